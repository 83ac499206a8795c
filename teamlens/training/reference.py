"""Reference ranges: what the rolled-up figures come to in real meetings."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.analysis.rollup import ENOUGH_LINES, line_values, polarity_density
from teamlens.classifiers.scoring import score_passages, score_utterances

REAL_MEETINGS = ("ami", "delidata", "multicat", "weights_task", "justhink")
WINDOW_SECONDS = 900
_MEETINGS_PER_CORPUS = 60
_CAPTION_WORDS = 25


def reference_lines(corpora: pd.DataFrame) -> pd.DataFrame:
    """Choose meetings from every corpus of real talk. Half of AMI's are cut as captions would cut them."""
    real = corpora[corpora["corpus"].isin(REAL_MEETINGS)]
    real = real[real.groupby("meeting")["text"].transform("size") >= ENOUGH_LINES]
    shuffled = real.drop_duplicates("meeting").sample(frac=1, random_state=0)
    real = real[real["meeting"].isin(shuffled.groupby("corpus").head(_MEETINGS_PER_CORPUS)["meeting"])]
    ami = real["corpus"] == "ami"
    captioned = ami & real["meeting"].isin(real.loc[ami, "meeting"].unique()[::2])
    return pd.concat([real[~captioned], as_captions(real[captioned])], ignore_index=True)


def as_captions(acts: pd.DataFrame) -> pd.DataFrame:
    """Join dialogue acts into turns of a few sentences, without the murmurs that captioning leaves out."""
    acts = acts[acts[["ami:backchannel", "ami:stall", "ami:fragment"]].sum(axis=1) == 0]
    turn = (acts[["meeting", "speaker"]] != acts[["meeting", "speaker"]].shift()).any(axis=1).cumsum()
    part = (acts["text"].str.count(" ") + 1).groupby(turn).cumsum() // _CAPTION_WORDS
    first = dict.fromkeys(("team", "meeting", "speaker", "start"), "first")
    return acts.groupby([turn, part]).agg(first | {"end": "max", "text": " ".join}).assign(corpus="ami_captions")


def windows(scored: pd.DataFrame) -> list[pd.DataFrame]:
    """List the 15-minute windows that hold enough talk."""
    groups = scored.groupby(["meeting", scored["start"] // WINDOW_SECONDS])
    return [window for _, window in groups if len(window) >= ENOUGH_LINES]


def write_reference(corpora: pd.DataFrame, out: Path) -> None:
    """Write `reference.json` for the model in `out`. Each corpus weighs the same, however many meetings it has."""
    lines = reference_lines(corpora)
    scored = [score_passages(own, model=str(out)).table.assign(corpus=name) for name, own in lines.groupby("corpus")]
    passages = pd.concat(scored, ignore_index=True)
    means = pd.DataFrame(line_values(passages)).groupby([passages["corpus"], passages["meeting"]]).mean()
    corpus = means.index.get_level_values("corpus").to_series()
    ranges = {key: _quantiles(means[key].tolist(), corpus, [0.1, 0.9]) for key in means.columns}
    # Levels are taken from passages, and a window's polarity from its lines.
    spoken = windows(score_utterances(lines, model=str(out)))
    corpus = pd.Series([window["corpus"].iloc[0] for window in spoken])
    low, centre, high = _quantiles([polarity_density(window) for window in spoken], corpus, [0.16, 0.5, 0.84])
    about = {"meetings": len(means), "windows": len(spoken)}
    polarity = [centre, round((high - low) / 2, 4)]
    (out / "reference.json").write_text(json.dumps(about | {"ranges": ranges, "polarity": polarity}, indent=1) + "\n")


def _quantiles(values: list, corpus: pd.Series, levels: list[float]) -> list[float]:
    weights = 1 / corpus.map(corpus.value_counts()).to_numpy(float)
    return np.quantile(values, levels, weights=weights, method="inverted_cdf").round(4).tolist()
