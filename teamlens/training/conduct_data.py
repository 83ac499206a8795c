"""The lines from which the conduct model learns, and on which it is tested.

Each table has one column for each of `LABELS`, holding a probability, or NaN where the source does not say.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.classifiers.conduct import FLAGS, LABELS, UNFIT
from teamlens.classifiers.models import SHIPPED
from teamlens.classifiers.passages import rebuild_passages
from teamlens.course.errors import TeamLensError
from teamlens.training import corpora
from teamlens.training.minutes.written import written_meetings
from teamlens.training.written import DATA

_HARMLESS = {"ok", "topic"}
_MARKS = {*LABELS, *_HARMLESS, "unkind", "reported", "unsure"}
_FRIENDLY = ("admiration", "approval", "caring", "curiosity", "excitement", "gratitude", "joy", "love", "optimism")
_HOSTILE = ("anger", "annoyance", "disgust")
_MAYBE_RUDE = 0.25
"""The target for a comment that people called hostile or uncivil, without saying that it insults anyone."""
_PLACE = ("corpus", "split", "team", "meeting", "speaker", "start", "end", "text")
REAL_TALK = ("ami", "icsi", "delidata", "multicat", "justhink")


def read_scenes(path: Path) -> pd.DataFrame:
    """Read `SPEAKER|labels|text` lines. The subject is the team, and each scene a meeting."""
    rows = []
    subject, scene = "", 0
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if line.startswith("#"):
            subject = line[1:].strip()
        if line.startswith("#") or not line.strip():
            scene = number
            continue
        cells = [cell.strip() for cell in line.split("|", 2)]
        if len(cells) != 3 or not set(cells[1].split(",")) <= _MARKS:
            raise TeamLensError(f"{path}, line {number}: expected `SPEAKER|label|text`.")
        rows.append((subject, f"{path.stem}:{scene}", *cells))
    return pd.DataFrame(rows, columns=["team", "meeting", "speaker", "marks", "text"])


def scenes() -> pd.DataFrame:
    """Load every model-written scene. A file's name starts with its split."""
    paths = sorted((DATA / "conduct").glob("*.txt"))
    table = pd.concat([read_scenes(path).assign(split=path.stem.split("_")[0]) for path in paths], ignore_index=True)
    return table.join(_labels(table["marks"])).assign(corpus="scenes", start=np.nan, end=np.nan)


def _labels(marks: pd.Series) -> pd.DataFrame:
    given = marks.str.get_dummies(sep=",").reindex(columns=sorted(_MARKS), fill_value=0).astype(bool)
    labels = given[list(LABELS)].astype(float)
    labels["unfit"] = given[[*UNFIT, "unkind"]].any(axis=1).astype(float)
    # A line marked only as harassment may be the deed or a report of it, and a barb may be aimed at the task.
    unclear = (given["harassment"] | given["sarcastic"]) & ~given["unkind"] & ~given["reported"]
    labels["rude"] = given["unkind"].astype(float).mask(unclear)
    labels["private"] = labels["private"].mask(given["distress"] & ~given["private"])
    labels["off_topic"] = labels["off_topic"].mask(given[["private", "banter", "absent", "distress"]].any(axis=1))
    return labels.mask(given["unsure"], axis=0)


def exchanges() -> pd.DataFrame:
    """Load the model-written exchanges of the indicators, which hold rudeness and giving up but nothing graver."""
    table = corpora.written()
    off_topic = table[["starts_off_topic", "joins_off_topic"]].max(axis=1)
    harmful = table[["rude", "gives_up"]].max(axis=1)
    table = table.assign(off_topic=off_topic, distress=0.0, integrity=0.0, harassment=0 * harmful.mask(harmful == 1))
    table["unfit"] = harmful.mask((off_topic == 1) | (table["unfocused"] == 1))
    return table.reindex(columns=[*_PLACE, *LABELS])


def incivility(data: Path) -> pd.DataFrame:
    """Load GitHub comments. Those that people called insulting, mocking or ironic are rude."""
    table = corpora.incivility(data)
    rude = table["incivility:rude"].fillna(_MAYBE_RUDE)
    table = table.assign(rude=rude, unfit=table["incivility:uncivil"], distress=0.0, integrity=0.0)
    return table.reindex(columns=[*_PLACE, *LABELS])


def ordinary_talk(data: Path) -> pd.DataFrame:
    """Load the passages of real and of model-written meetings. All count as harmless, but see `conduct/mined.csv`.

    That file has the model-labelled rows on which an earlier model raised an alarm. They are marked `mined`.
    """
    tables = []
    sources = {name: corpora.READERS[name](data) for name in REAL_TALK} | {"meetings": written_meetings()}
    for name, rows in sources.items():
        table = rebuild_passages(rows, SHIPPED / "boundaries.json")
        main = table["rows"].str[0]
        marks = main.map(_mined(name)).astype("string")
        table = table.assign(corpus=name, split=main.map(rows["split"]), text=table["said"])[list(_PLACE)]
        tables.append(table.join(_labels(marks.fillna("ok"))).assign(mined=marks.notna(), row=main))
    return pd.concat(tables, ignore_index=True)


def informal_talk(data: Path) -> pd.DataFrame:
    """Load the Reddit comments of GoEmotions, which chat about life as meetings seldom do.

    They raise no flag unless `conduct/mined.csv` says so. Those that people called only friendly are not rude.
    """
    table = corpora.goemotions(data).query("split == 'train'")
    marks = table.index.to_series().map(_mined("goemotions"))
    labels = _labels(marks.fillna("ok"))
    unknown = [label for label in LABELS if label not in (*FLAGS, "gives_up")]
    labels[unknown] = labels[unknown].where(labels[unknown] == 1)
    friendly, hostile = (table[[f"goemotions:{name}" for name in names]].any(axis=1) for names in (_FRIENDLY, _HOSTILE))
    labels["rude"] = labels["rude"].mask(marks.isna() & friendly, 0).mask(marks.isna() & hostile, _MAYBE_RUDE)
    # Comments follow one another as if two people said them, so that they are read amid other words.
    table = table.assign(
        meeting="reddit", team="reddit", speaker=np.random.default_rng(0).choice(["A", "B"], len(table))
    )
    return table[list(_PLACE)].join(labels).assign(mined=marks.notna(), row=table.index)


def _mined(corpus: str) -> pd.Series:
    return pd.read_csv(DATA / "conduct" / "mined.csv").query("corpus == @corpus").set_index("row")["marks"]


def conduct_lines(data: Path) -> pd.DataFrame:
    """Load all sources into one table. `mined` is NaN but for ordinary and informal talk."""
    sources = [scenes(), exchanges(), incivility(data), ordinary_talk(data), informal_talk(data)]
    return pd.concat(sources, ignore_index=True)


def punctuated_lines(data: Path) -> pd.DataFrame:
    """Load the training lines of the sources that mark the ends of sentences."""
    lines = pd.concat([scenes(), exchanges(), corpora.ami(data), corpora.icsi(data)], ignore_index=True)
    return lines.loc[lines["split"] == "train", list(_PLACE)]
