"""Chooses the lines that the conduct model reads, and lets it correct the first encoder's scores for them."""

from collections.abc import Mapping

import numpy as np

from teamlens.classifiers.conduct import FLAGS, ConductModel
from teamlens.classifiers.features import Features
from teamlens.classifiers.heads import Head

SCREENS = ("sharp", "grave")
"""`sharp` looks for rudeness and giving up, and `grave` for the flags. Each lets a line through from 0.5."""

_DOUBTED = 0.2
_OFF_TOPIC = ("starts_off_topic", "joins_off_topic")
_FEWEST_WORDS = {"sharp": 1, "grave": 3}


def second_look(
    model: ConductModel, screens: Mapping[str, Head], features: Features, scores: Mapping[str, np.ndarray], flags: bool
) -> dict[str, np.ndarray]:
    """Return new scores for `rude`, `gives_up` and off-topic talk and, if `flags`, one for each kind of flag.

    With no `screens`, which belong to one encoder, the model reads every line.
    """
    talk, drift = features.talk, sum(scores[key] for key in _OFF_TOPIC)
    doubted = (np.maximum(scores["rude"], scores["gives_up"]) >= _DOUBTED) | (drift >= 2 * _DOUBTED) | (not screens)
    lengths = np.array([len(text.split()) for text in talk.text])
    for name, head in screens.items():
        if flags or name == "sharp":
            doubted |= (head.predict_proba(features.blocks(head.weights)) >= 0.5) & (lengths >= _FEWEST_WORDS[name])

    found = {key: scores[key].copy() for key in ("rude", "gives_up", *_OFF_TOPIC)}
    found |= {kind: np.zeros(len(talk)) for kind in FLAGS if flags}
    for meeting in np.unique(talk.meeting[doubted]):
        first, last = np.searchsorted(talk.meeting, [meeting, meeting + 1])
        positions = np.flatnonzero(doubted[first:last])
        chances = model.predict_proba(talk.speaker[first:last].tolist(), talk.nameless[first:last], positions.tolist())
        for key, column in found.items():
            if key in _OFF_TOPIC:
                # The first look knows the run of the talk, and the second whether this may be the subject of study.
                column[first + positions] *= np.minimum(1, chances["off_topic"].to_numpy() / _DOUBTED)
            else:
                column[first + positions] = chances[key]
    return found
