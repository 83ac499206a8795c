"""The public corpora as utterance tables, each with the labels that it has and a fixed split by team.

A label column holds 1 or 0, and NaN on rows that nobody labelled for it. Columns named after an indicator are
model-labelled; every other label was given by people.
"""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.course.cps import FACET_KEYS
from teamlens.course.errors import TeamLensError
from teamlens.course.utterances import COLUMNS, EMOTIONS, SENTIMENTS
from teamlens.training.written import model_labels, written_lines

_MRDA_ACTS = ("aa", "ar", "ba", "br", "bsc", "bu", "cc", "co", "cs", "df", "e", "fa", "fe", "ft", "m", "na", "qw", "qy")
_SPLIT_CYCLE = ("train", "validation", "train", "train", "test", "train")


def ami(data: Path) -> pd.DataFrame:
    raw = read_table(data / "ami" / "utterances.csv.gz")
    pairs = read_table(data / "ami" / "adjacency_pairs.csv.gz")
    questions = raw.loc[raw["act"].str.startswith("Elicit"), "act_id"]
    labels = _one_hot(raw["act"].str.lower(), "ami", sorted(set(raw["act"].str.lower()) - {""}))
    labels["ami:question"] = raw["act_id"].isin(questions)
    labels["ami:answer"] = raw["act_id"].isin(pairs.loc[pairs["source_act_id"].isin(questions), "target_act_id"])
    labels["ami:response"] = raw["act_id"].isin(pairs["target_act_id"])
    labels["ami:objection"] = raw["act_id"].isin(pairs.loc[pairs["type"] == "NEG", "target_act_id"])
    return _table("ami", raw, labels)


def delidata(data: Path) -> pd.DataFrame:
    raw = read_table(data / "delidata" / "utterances.csv")
    labels = _one_hot(raw["role"].str.lower(), "deli", ("solution", "reasoning", "agree", "disagree", "moderation"))
    labels["deli:probing"] = raw["type"] == "Probing"
    return _table("delidata", raw, labels.astype(float).mask(raw["type"] == "0", axis=0))


def multicat(data: Path) -> pd.DataFrame:
    raw = read_table(data / "multicat" / "utterances.csv")
    raw["text"] = raw["text"].str.replace(" | ", " ", regex=False)
    acts = raw["acts"].str.replace(r"[\^.:]", "|", regex=True).str.get_dummies()[list(_MRDA_ACTS)]
    labels = [
        acts.add_prefix("mrda:").mask(raw["acts"] == "", axis=0),
        _one_hot(raw["sentiment"], "multicat_sentiment", SENTIMENTS),
        _one_hot(raw["emotion"], "multicat_emotion", EMOTIONS),
    ]
    table = _table("multicat", raw, pd.concat(labels, axis=1))
    return table.assign(asr_text=raw["asr_text"].str.replace(" | ", " ", regex=False))


def weights_task(data: Path) -> pd.DataFrame:
    """Load the Weights Task, all as `test`. The encoder never sees it, so heads can be cross-validated on it."""
    raw = read_table(data / "weights_task" / "utterances.csv")
    labels = raw.drop(columns=[*COLUMNS, *FACET_KEYS], errors="ignore").add_prefix("weights:")
    labels["weights:solutions"] = raw["correct_solutions"] | raw["incorrect_solutions"]
    table = _table("weights_task", raw, labels.join(raw[list(FACET_KEYS)])).assign(split="test")
    return table[table["speaker"] != "Instructor"]


def justhink(data: Path) -> pd.DataFrame:
    """Load children's talk, with no labels."""
    paths = sorted((data / "justhink" / "transcripts").glob("*.csv"))
    raw = pd.concat([read_table(path, sep="\t") for path in paths], ignore_index=True)
    raw = raw.rename(columns={"team_no": "team", "interlocutor": "speaker", "utterance": "text"})
    table = _table("justhink", raw.astype({"team": str}), pd.DataFrame(index=raw.index))
    return table[~table["speaker"].isin(["I", "R"])]


def goemotions(data: Path) -> pd.DataFrame:
    """Load each comment as a meeting of one line, with the published split."""
    folder = data / "goemotions"
    parts = [
        read_table(folder / f"{name}.tsv", sep="\t", names=["text", "labels", "team"], dtype=str).assign(split=split)
        for name, split in (("train", "train"), ("dev", "validation"), ("test", "test"))
    ]
    raw = pd.concat(parts, ignore_index=True).assign(speaker="")
    raw["text"] = raw["text"].str.replace("[NAME]", "Sam", regex=False)
    names = (folder / "emotions.txt").read_text().split()
    fine = raw["labels"].str.get_dummies(sep=",").rename(columns=lambda number: names[int(number)])[names]
    labels = fine.add_prefix("goemotions:")
    ekman = json.loads((folder / "ekman_mapping.json").read_text()) | {"neutral": ["neutral"]}
    for emotion in EMOTIONS:
        labels[f"emotion:{emotion}"] = fine[ekman[emotion]].max(axis=1)
    polar = json.loads((folder / "sentiment_dict.json").read_text())
    positive, negative = (fine[polar[side]].max(axis=1) for side in ("positive", "negative"))
    sentiment = (positive - negative).map(dict(zip((-1, 0, 1), SENTIMENTS, strict=True)))
    labels = labels.join(_one_hot(sentiment.mask(positive + negative == 2, ""), "sentiment", SENTIMENTS))
    return _table("goemotions", raw, labels).assign(split=raw["split"])


def icsi(data: Path) -> pd.DataFrame:
    """Load two research groups' weekly meetings, with no labels: one group to train on, and one to validate."""
    raw = read_table(data / "icsi" / "utterances.csv.gz")
    return _table("icsi", raw, pd.DataFrame(index=raw.index))


def micase(data: Path) -> pd.DataFrame:
    """Load students' own groups, with no labels. Its licence allows testing only."""
    raw = read_table(data / "micase" / "utterances.csv")
    return _table("micase", raw, pd.DataFrame(index=raw.index)).assign(split="test")


def incivility(data: Path) -> pd.DataFrame:
    """Load each comment as a meeting of one line, with its thread as team. `rude` is NaN for other incivility."""
    raw = read_table(data / "incivility" / "comments.csv", dtype=str).rename(columns={"thread": "team"})
    raw = raw.assign(meeting=raw.index.astype(str), speaker="")
    rude, uncivil = raw["label"].str.match("Insulting|Mocking|Irony|Identity"), raw["label"] != "None"
    labels = pd.DataFrame({"incivility:rude": rude.astype(float).mask(uncivil & ~rude), "incivility:uncivil": uncivil})
    return _table("incivility", raw, labels)


def written(_data: Path | None = None) -> pd.DataFrame:
    raw = written_lines()
    labels = _one_hot(raw["sentiment"], "sentiment", SENTIMENTS)
    return raw.drop(columns=["indicators", "sentiment"]).join(labels).assign(corpus="written")


CORPORA = {read.__name__: read for read in (ami, delidata, multicat, weights_task, justhink, goemotions, written)}
"""Those of the first encoder and its heads."""
READERS = CORPORA | {read.__name__: read for read in (icsi, micase, incivility)}


def load(data: Path, names: Iterable[str] = CORPORA) -> pd.DataFrame:
    """Load the named corpora into one table, with the columns `corpus` and `split` beside the labels."""
    return pd.concat([READERS[name](data) for name in names], ignore_index=True)


def read_table(path: Path, **options: object) -> pd.DataFrame:
    """Read one of a corpus's tables, or say that it is missing."""
    if not path.is_file():
        raise TeamLensError(f"{path} is missing. Give the folder that holds the public corpora (see docs/models.md).")
    return pd.read_csv(path, keep_default_na=False, **options)  # type: ignore[call-overload]


def _one_hot(values: pd.Series, prefix: str, classes: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame({f"{prefix}:{name}": (values == name).astype(float).mask(values == "") for name in classes})


def _table(corpus: str, raw: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    table = raw.reindex(columns=list(COLUMNS))
    table["meeting"] = raw["meeting"] if "meeting" in raw else raw["team"]
    for column in ("start", "end"):
        table[column] = pd.to_numeric(table[column], errors="coerce")
    order = pd.factorize(table["team"], sort=True)[0]
    table = table.assign(corpus=corpus, split=np.array(_SPLIT_CYCLE)[order % len(_SPLIT_CYCLE)])
    return table.join(labels.astype("float32")).join(model_labels(corpus))
