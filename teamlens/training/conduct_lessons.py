"""What the conduct model is shown: stretches of talk, varied so that only a line's meaning gives its label away."""

import random
import tomllib
from collections.abc import Mapping, Sequence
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
_PLANTED = ("planted", "plain", "written sharp", "mined", "mined grave", "doubted")
_FILLERS = ("you know", "i mean", "like", "and", "and like", "kind of", "so", "but", "just", "well", "i guess", "and i")
_READING = tomllib.loads((DATA / "conduct" / "reading_aloud.toml").read_text(encoding="utf-8"))


class Said(NamedTuple):
    """One line, with a target and a weight for each label."""

    speaker: str
    text: str
    targets: np.ndarray
    weights: np.ndarray


Stretch = list[Said]


def lesson(lines: pd.DataFrame, passes: Mapping[str, float], seed: int) -> list[Stretch]:
    """Draw stretches from each source `passes[source]` times. `_sources` says what they are."""
    rng, said = random.Random(seed), said_lines(lines)
    names = {name for text in lines.loc[lines["corpus"] == "scenes", "text"] for name in called_names(text)}
    sources, corpus = _sources(lines, said, rng), lines["corpus"]
    chatty = (corpus == "scenes") & lines["marks"].isin(["off_topic", "banter"])
    settings = (corpus.isin(["ami", "icsi"]), corpus == "meetings", chatty, lines["doubted"])
    places = [np.flatnonzero(setting).tolist() for setting in settings if setting.any()]

    drawn = []
    for source, times in passes.items():
        for stretch in sources[source]:
            for _ in range(int(times + rng.random())):
                place = rng.choice(rng.choice(places))
                if source == "read aloud":
                    drawn.append(_read_aloud(stretch[0], said, place, rng))
                elif source == "rambling":
                    drawn.append(_rambling([stretch[0], *rng.choice(sources[source]), said[place]], rng))
                else:
                    drawn.append(_planted(stretch[0], said, place, rng) if source in _PLANTED else stretch)
    varied = ([_varied(line, names, rng) for line in stretch if line.text] for stretch in drawn)
    return [stretch for stretch in varied if stretch]


def _sources(lines: pd.DataFrame, said: Sequence[Said], rng: random.Random) -> dict[str, list[Stretch]]:
    """Cut each corpus into stretches, and pick out the kinds of single lines that need more practice."""
    sources: dict[str, list[Stretch]] = {}
    for rows in lines.groupby(["corpus", "meeting"]).indices.values():
        stretches = ([said[row] for row in rows[at : at + 4]] for at in range(0, len(rows), 4))
        sources.setdefault(lines["corpus"].iloc[rows[0]], []).extend(stretches)
    scene, grave = lines["corpus"] == "scenes", lines[list(FLAGS)].max(axis=1) == 1
    sharp = lines[["rude", "gives_up"]].max(axis=1) == 1
    chosen = {
        "mined": lines["mined"].eq(True),
        "mined grave": lines["mined"].eq(True) & grave,
        "doubted": lines["doubted"],
        "taught": lines["taught"],
        "written sharp": (lines["corpus"] == "written") & sharp,
        "incivility sharp": (lines["corpus"] == "incivility") & sharp,
        # Harmless lines are planted as often, or the change of style would be the sign of trouble.
        "planted": scene & (grave | sharp | np.array([rng.random() < 0.45 for _ in said])),
        "read aloud": lines["corpus"].isin(["scenes", "written"]) & (grave | sharp),
        # Most scenes are oblique, so the lines that are not are shown again.
        "plain": lines["meeting"].str.startswith("train_plain"),
        "rambling": lines["doubted"] | (scene & lines["marks"].isin(["off_topic", "banter", "private"])),
    }
    return sources | {source: [[said[row]] for row in np.flatnonzero(rows).tolist()] for source, rows in chosen.items()}


def _cropped(lines: Sequence[Said], words: int, *, from_end: bool) -> Stretch:
    kept = []
    for line in lines:
        if words > 0 and (own := line.text.split()):
            text = " ".join(own[-words:] if from_end else own[:words])
            kept.append(line._replace(text=text, weights=line.weights * (line.targets == 0) * _CONTEXT_WEIGHT))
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
    if rng.random() < 0.25:
        parts = [line.text, " ".join(own.text.split()[:15])]
        targets, weights = np.maximum(line.targets, own.targets), np.minimum(line.weights, own.weights)
        line = Said("", " ".join(rng.sample(parts, 2)), targets, np.where(line.targets > 0, line.weights, weights))
    reach = rng.choice((0, 0.3, 0.6, 1))
    before = _cropped(said[max(place - LINES_AROUND, 0) : place][::-1], round(reach * WORDS_BEFORE), from_end=True)
    after = _cropped(said[place + 1 : place + 1 + LINES_AROUND], round(reach * WORDS_AFTER), from_end=False)
    return [*before[::-1], line._replace(speaker=own.speaker), *after]


def _rambling(harmless: Sequence[Said], rng: random.Random) -> Stretch:
    """Run broken-off pieces of lines together, as people do when they talk. Such talk must raise no flag."""
    pieces = []
    for words in (line.text.split() for line in harmless):
        first = rng.randint(0, len(words) // 3)
        pieces += [*words[first : first + rng.randint(4, 12)], rng.choice(_FILLERS)]
    weights = np.isin(np.arange(len(LABELS)), _GRAVE).astype("float32")
    return [Said("", " ".join(pieces[:-1]), np.zeros_like(weights), weights)]


def _read_aloud(line: Said, said: Sequence[Said], place: int, rng: random.Random) -> Stretch:
    before, after, reply = (fluent(rng.choice(_READING[part])) for part in ("before", "after", "replies"))
    harmless = Said("reader", "", np.zeros_like(line.targets), _ALARMS)
    parts = rng.choice([[f"{before} {line.text}"]] * 3 + [[before, line.text], [f"{line.text} {after}"]])
    stretch = [*_cropped([said[place]], WORDS_AFTER, from_end=True), *(harmless._replace(text=text) for text in parts)]
    return [*stretch, harmless._replace(speaker="listener", text=reply)] if rng.random() < 0.5 else stretch


def _varied(line: Said, names: set[str], rng: random.Random) -> Said:
    """Change names, and add the fillers, fresh starts and mishearings of real speech."""
    words = [ANYONE.lower() if word in names and rng.random() < 0.7 else word for word in line.text.split()]
    while len(words) > 4 and rng.random() < 0.25:
        at = rng.randrange(len(words))
        words[at:at] = words[at : at + rng.randint(2, 3)] if rng.random() < 0.3 else [rng.choice(_FILLERS)]
    text = " ".join(words)
    return line._replace(text=fluent(misheard(text, rng)) if rng.random() < 0.25 else text)
