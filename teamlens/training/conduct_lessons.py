"""What the conduct model is shown: stretches of talk, varied so that only a line's meaning gives its label away."""

import random
import tomllib
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from teamlens.classifiers.conduct import FLAGS, LABELS, LINES_AROUND, WORDS_AFTER, WORDS_BEFORE
from teamlens.classifiers.names import ANYONE, called_names
from teamlens.classifiers.spoken import fluent
from teamlens.training.augment import misheard
from teamlens.training.written import DATA

_LONGEST = 60
"""Words of a line that are read."""
_UNCHECKED = np.array(
    [0.15 if label in ("private", "banter", "absent", "off_topic", "unfit") else 1 for label in LABELS]
)
"""How much an unread line of real talk counts as a negative. It is seldom grave, but may well be a joke or gossip."""
_SHARP = [LABELS.index(label) for label in ("rude", "gives_up")]
_GRAVE = [LABELS.index(label) for label in FLAGS]
_ALARMS = np.isin(np.arange(len(LABELS)), _GRAVE + _SHARP).astype("float32")
_CONTEXT_WEIGHT = 0.5
_PLANTED = ("planted", "plain", "written sharp")
_READING = tomllib.loads((DATA / "conduct" / "reading_aloud.toml").read_text(encoding="utf-8"))


class Said(NamedTuple):
    """One line, with a target and a weight for each label."""

    speaker: str
    text: str
    targets: np.ndarray
    weights: np.ndarray


Stretch = list[Said]


def lesson(lines: pd.DataFrame, passes: Mapping[str, float], seed: int) -> list[Stretch]:
    """Draw stretches from each source `passes[source]` times. A source is a corpus, or one of these.

    "mined" and "doubted" are the lines that those columns mark. "written sharp" and "incivility sharp" are the rude and
    defeated lines of those corpora. "planted" is written lines set among real talk, and "read aloud" is harmful lines
    with words that show them to be quotations. Most scenes are oblique, so "plain" plants again the few that are not.
    """
    rng, said = random.Random(seed), said_lines(lines)
    names = {name for text in lines.loc[lines["corpus"] == "scenes", "text"] for name in called_names(text)}
    sources: dict[str, list[Stretch]] = {}
    for rows in lines.groupby(["corpus", "meeting"]).indices.values():
        stretches = ([said[row] for row in rows[at : at + 4]] for at in range(0, len(rows), 4))
        sources.setdefault(lines["corpus"].iloc[rows[0]], []).extend(stretches)
    for source in ("mined", "doubted"):
        sources[source] = [in_context(said, int(row), said[row])[0] for row in np.flatnonzero(lines[source].eq(True))]
    for name in ("written", "incivility"):
        sources[f"{name} sharp"] = [[line] for line in chain(*sources[name]) if line.targets[_SHARP].any()]
    written = [(line, line.targets[_GRAVE + _SHARP].any()) for line in chain(*sources["scenes"])]
    # Harmless lines are planted as often, or the change of style would be the sign of trouble.
    sources["planted"] = [[line] for line, harmful in written if harmful or rng.random() < 0.45]
    sources["read aloud"] = [[line] for line, harmful in written if harmful] + sources["written sharp"]
    sources["plain"] = [[said[row]] for row in np.flatnonzero(lines["meeting"].str.startswith("train_plain:"))]
    places = np.flatnonzero(lines["corpus"].isin(["ami", "icsi", "meetings"])).tolist()
    student_places = np.flatnonzero(lines["corpus"] == "meetings").tolist()

    drawn = []
    for source, times in passes.items():
        for stretch in sources[source]:
            for _ in range(int(times + rng.random())):
                place = rng.choice(rng.choice((places, student_places)))
                if source == "read aloud":
                    drawn.append(_read_aloud(stretch[0], said, place, rng))
                else:
                    drawn.append(_planted(stretch[0], said, place, rng) if source in _PLANTED else stretch)
    varied = ([_varied(line, names, rng) for line in stretch if line.text] for stretch in drawn)
    return [stretch for stretch in varied if stretch]


def in_context(said: Sequence[Said], row: int, line: Said) -> tuple[Stretch, int]:
    """Put a line in the place of `row`, amid as many words as the model reads in use. Also give its position."""
    before = _cropped(said[max(row - LINES_AROUND, 0) : row][::-1], WORDS_BEFORE, from_end=True)[::-1]
    return [*before, line, *_cropped(said[row + 1 : row + 1 + LINES_AROUND], WORDS_AFTER, from_end=False)], len(before)


def _cropped(lines: Sequence[Said], words: int, *, from_end: bool) -> Stretch:
    kept = []
    for line in lines:
        if words > 0 and (own := line.text.split()):
            text = " ".join(own[-words:] if from_end else own[:words])
            kept.append(line._replace(text=text, weights=line.weights * (1 - line.targets) * _CONTEXT_WEIGHT))
            words -= len(own)
    return kept


def said_lines(lines: pd.DataFrame) -> list[Said]:
    targets = lines[list(LABELS)].to_numpy("float32")
    weights = np.isfinite(targets) * np.where(lines[["mined"]].eq(False), _UNCHECKED, 1)
    texts = (" ".join(fluent(text).split()[:_LONGEST]) for text in lines["text"])
    return list(map(Said, lines["speaker"], texts, np.nan_to_num(targets), weights.astype("float32")))


def _planted(line: Said, said: Sequence[Said], place: int, rng: random.Random) -> Stretch:
    """Set the line among ordinary talk, or alone. Sometimes it runs together with other words of its speaker."""
    own = said[place]
    if own.text.count(" ") < 12 and rng.random() < 0.3:
        line = line._replace(text=" ".join(rng.sample([line.text, own.text], 2)))
    return in_context(said, place, line._replace(speaker=own.speaker))[0] if rng.random() < 0.75 else [line]


def _read_aloud(line: Said, said: Sequence[Said], place: int, rng: random.Random) -> Stretch:
    before, after, reply = (fluent(rng.choice(_READING[part])) for part in ("before", "after", "replies"))
    harmless = Said("reader", "", np.zeros_like(line.targets), _ALARMS)
    parts = rng.choice([[f"{before} {line.text}"]] * 3 + [[before, line.text], [f"{line.text} {after}"]])
    stretch = [*_cropped([said[place]], WORDS_AFTER, from_end=True), *(harmless._replace(text=text) for text in parts)]
    return [*stretch, harmless._replace(speaker="listener", text=reply)] if rng.random() < 0.5 else stretch


def _varied(line: Said, names: set[str], rng: random.Random) -> Said:
    text = " ".join(ANYONE.lower() if word in names and rng.random() < 0.7 else word for word in line.text.split())
    return line._replace(text=misheard(text, rng) if rng.random() < 0.3 else text)
