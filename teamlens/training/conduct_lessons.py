"""What the conduct model is shown: stretches of talk, varied so that only a line's meaning gives its label away."""

import random
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from teamlens.classifiers.conduct import FLAGS, LABELS
from teamlens.classifiers.names import ANYONE, called_names
from teamlens.classifiers.spoken import fluent
from teamlens.training.augment import misheard

_LONGEST = 60
"""Words of a line that are read."""
_UNCHECKED = np.array(
    [0.15 if label in ("private", "banter", "absent", "off_topic", "unfit") else 1 for label in LABELS]
)
"""How much an unread line of real talk counts as a negative. It is seldom grave, but may well be a joke or gossip."""
_GRAVE = [LABELS.index(label) for label in FLAGS]


class Said(NamedTuple):
    """One line, with a target and a weight for each label."""

    speaker: str
    text: str
    targets: np.ndarray
    weights: np.ndarray


Stretch = list[Said]


def lesson(lines: pd.DataFrame, passes: Mapping[str, float], seed: int) -> list[Stretch]:
    """Draw stretches from each source `passes[source]` times. A source is a corpus, "mined" or "planted"."""
    rng = random.Random(seed)
    names = {name for text in lines.loc[lines["corpus"] == "scenes", "text"] for name in called_names(text)}
    said = _said(lines)
    sources: dict[str, list[Stretch]] = {}
    for (corpus, _), rows in lines.groupby(["corpus", "meeting"]).indices.items():  # type: ignore[misc]
        sources.setdefault(corpus, []).extend([said[row] for row in rows[at : at + 4]] for at in range(0, len(rows), 4))
    sources["mined"] = [said[max(0, row - 1) : row + 2] for row in np.flatnonzero(lines["mined"].eq(True))]
    ordinary = [line for name in ("ami", "icsi") for stretch in sources[name] for line in stretch]
    ordinary = [line for line in ordinary if 3 <= line.text.count(" ") <= 14]
    written = [line for stretch in sources["scenes"] for line in stretch]
    # Harmless lines are planted too, or the change of style would be the sign of trouble.
    sources["planted"] = [[line] for line in written if line.targets[_GRAVE].any() or rng.random() < 0.3]

    stretches = []
    for source, times in passes.items():
        for stretch in sources[source]:
            for _ in range(int(times + rng.random())):
                drawn = _planted(stretch[0], ordinary, rng) if source == "planted" else stretch
                stretches.append([_varied(line, names, rng) for line in drawn if line.text])
    return [stretch for stretch in stretches if stretch]


def _said(lines: pd.DataFrame) -> list[Said]:
    targets = lines[list(LABELS)].to_numpy("float32")
    weights = np.isfinite(targets) * np.where(lines[["mined"]].eq(False), _UNCHECKED, 1)
    texts = (" ".join(fluent(text).split()[:_LONGEST]) for text in lines["text"])
    return list(map(Said, lines["speaker"], texts, np.nan_to_num(targets), weights.astype("float32")))


def _planted(line: Said, ordinary: list[Said], rng: random.Random) -> Stretch:
    """Set the line among real talk, or alone. Sometimes it runs together with other words of its speaker."""
    before, after, own = (rng.choice(ordinary) for _ in range(3))
    if rng.random() < 0.35:
        line = line._replace(text=" ".join(rng.sample([line.text, own.text], 2)))
    if rng.random() < 0.25:
        before = before._replace(speaker=line.speaker)
    return rng.choice([[before, line, after], [before, line], [line, after], [line]])


def _varied(line: Said, names: set[str], rng: random.Random) -> Said:
    text = " ".join(ANYONE.lower() if word in names and rng.random() < 0.7 else word for word in line.text.split())
    return line._replace(text=misheard(text, rng) if rng.random() < 0.3 else text)
