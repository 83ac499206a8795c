"""What the encoders are shown: which lines, how often, with which targets and weights."""

import random
from collections.abc import Mapping

import numpy as np
import pandas as pd

from teamlens.training.augment import augment
from teamlens.training.written import TEXT_INDICATORS

_WEIGHTS = {"goemotions": 0.5, "multicat_emotion": 0.5, "emotion": 1.5, "": 1.5}
"""By the prefix of a cue; the indicators have none. Others weigh 1."""
_ONE_PER_LINE = ("sentiment", "emotion", "multicat_", "goemotions")
_TEACHER_SHARE = 0.4
ACCUSATIONS = ["rude", "gives_up", "unfocused"]


def training_lines(corpora: pd.DataFrame) -> pd.DataFrame:
    """Select the rows that an encoder may learn from. `source` tells model-labelled rows from the rest."""
    lines = corpora[(corpora["split"] == "train") & (corpora["text"].str.strip() != "")].reset_index(drop=True)
    labelled = lines["rude"].notna() & (lines["corpus"] != "written")
    off_topic = lines[["starts_off_topic", "joins_off_topic"]].max(axis=1)
    return lines.assign(source=lines["corpus"].mask(labelled, "labelled"), off_topic=off_topic)


def cue_names(lines: pd.DataFrame) -> list[str]:
    """List every label that the encoder predicts, whether or not these lines have it."""
    human = sorted(name for name in lines.columns if ":" in name and not name.startswith("weights:"))
    return [*TEXT_INDICATORS, "off_topic", *human]


def doubt_accusations(lines: pd.DataFrame, teacher: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Turn the teacher's false alarms into hard negatives, under the source `doubtful`.

    The corpora's teams are hardly ever rude, defeated or distracted. Where the teacher says so of an unlabelled line,
    it has nearly always been misled by a phrase such as "I'm done" or "sorry, I was".
    """
    real = lines["source"].isin(["ami", "delidata", "multicat", "justhink"]) & (lines["ami:be-negative"] != 1)
    doubtful = real & (teacher[ACCUSATIONS].max(axis=1) > 0.15)
    corrected = teacher.assign(**{key: teacher[key].mask(real, teacher[key] / 10) for key in ACCUSATIONS})
    return lines.assign(source=lines["source"].mask(doubtful, "doubtful")), corrected


def lesson(
    lines: pd.DataFrame, passes: Mapping[str, float], teacher: pd.DataFrame | None = None, seed: int = 0
) -> tuple[list[str], pd.DataFrame, pd.DataFrame]:
    """Draw augmented texts, targets and weights, with each source repeated `passes[source]` times.

    `teacher` holds a larger model's probabilities for some of the lines. They soften the labels that a line has, and
    stand in for those that it lacks.
    """
    rng = np.random.default_rng(seed)
    targets, weights = _targets(lines, teacher)
    repeats = lines["source"].map(passes).fillna(0).to_numpy(float)
    # "Yeah" and "Okay" fill a fifth of a meeting, and teach little after the first hundred.
    copies = lines.groupby(["source", lines["text"].str.lower()])["text"].transform("size").to_numpy()
    repeats = repeats * np.minimum(1, 10 / np.sqrt(copies))
    rows = np.repeat(np.arange(len(lines)), (repeats + rng.random(len(lines))).astype(int))

    texts = lines["text"].to_numpy(object)[rows]
    if "asr_text" in lines:
        heard = lines["asr_text"].fillna("").to_numpy(object)[rows]
        texts = np.where((heard != "") & (rng.random(len(rows)) < 0.2), heard, texts)
    wanted, weight = targets.to_numpy()[rows], weights.to_numpy()[rows]

    # Captions run several of a speaker's sentences together.
    turn = lines[["meeting", "speaker"]]
    continues = (turn == turn.shift(-1)).all(axis=1).to_numpy()
    joined = continues[rows] & (rng.random(len(rows)) < 0.15)
    following = rows[joined] + 1
    texts[joined] = texts[joined] + " " + lines["text"].to_numpy(object)[following]
    wanted[joined] = np.fmax(wanted[joined], targets.to_numpy()[following])
    weight[joined] = np.minimum(weight[joined], weights.to_numpy()[following])
    weight[np.ix_(joined, targets.columns.str.startswith(_ONE_PER_LINE))] = 0

    # Whether a line is off topic, or how it feels, lies in the very words that masking would hide.
    maskable = ((lines["off_topic"] != 1) & (lines["rude"] != 1) & (lines["corpus"] != "goemotions")).to_numpy()[rows]
    topic_words, chance = _topic_words(lines), random.Random(seed)
    varied = [
        augment(text, chance, topic_words if mask else frozenset()) for text, mask in zip(texts, maskable, strict=True)
    ]
    return varied, pd.DataFrame(wanted, columns=targets.columns), pd.DataFrame(weight, columns=targets.columns)


def _targets(lines: pd.DataFrame, teacher: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    targets = lines[cue_names(lines)].astype("float32")
    weights = targets.notna().astype("float32")
    if teacher is not None:
        soft = teacher.reindex(index=lines.index, columns=targets.columns)
        wanted_everywhere = [":" not in cue or cue.startswith("sentiment") for cue in targets.columns]
        weights = weights.mask(targets.isna() & soft.notna(), 1) * np.where(
            targets.notna(), 1, np.where(wanted_everywhere, 0.6, 0.15)
        )
        targets = (targets + _TEACHER_SHARE * (soft - targets).fillna(0)).fillna(soft)
    by_cue = [_WEIGHTS.get(cue.rpartition(":")[0], 1.0) for cue in targets.columns]
    return targets, (weights * by_cue).astype("float32")


def _topic_words(lines: pd.DataFrame) -> frozenset[str]:
    """Find the long words that only one corpus uses, or two."""
    words = lines["text"].str.lower().str.findall(r"[a-z]{7,}").explode().dropna()
    spread = lines["corpus"][words.index].groupby(words.to_numpy()).nunique()
    return frozenset(spread.index[spread <= 2])
