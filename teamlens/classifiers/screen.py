"""Chooses the lines that the conduct model reads, and weighs its opinion of them with the first encoder's.

The two err on different lines, and the phrase model on others again, so a flag rests on all three.
"""

from collections.abc import Mapping

import numpy as np

from teamlens.classifiers.conduct import FLAGS, LABELS, ConductModel
from teamlens.classifiers.encoder import sigmoid
from teamlens.classifiers.features import Features
from teamlens.classifiers.heads import Head

_DOUBTED = 0.2
_SHARP, _OFF_TOPIC = ("rude", "gives_up"), ("starts_off_topic", "joins_off_topic")
_FEWEST_WORDS = 3
"""In a flagged line."""
_NEIGHBOUR_DISCOUNT = 2.0
_UNREAD = -5.0
"""About the logit that the conduct model would give a line which the screens hold back."""
_SECOND_SHARE = 0.7
_ANGRY, _ANGER_WEIGHT, _ANGER_USUAL = 0.3, 0.3, -2.0
_ANGRY_WORDS = 12
"""Shorter lines that sound angry are many, and the other screens find the rude ones among them."""
_SCREEN_WEIGHT, _SCREEN_USUAL, _SCREEN_MOST = 0.4, 3.0, 8.0
_PHRASE_WEIGHT = 0.6


def second_look(
    model: ConductModel, screens: Mapping[str, Head], features: Features, scores: Mapping[str, np.ndarray], flags: bool
) -> dict[str, np.ndarray]:
    """Return new scores for `rude`, `gives_up` and off-topic talk and, if `flags`, one for each kind of flag.

    The screen `sharp` looks for rudeness and giving up, and `grave` for flags. Each lets a line through from a logit of
    0. Screens belong to one encoder, and with none the model reads every line.
    """
    talk = features.talk
    screened = {name: np.full(len(talk), _SCREEN_USUAL) for name in ("sharp", "grave")}
    screened |= {name: head.decision_function(features.blocks(head.weights))[:, 0] for name, head in screens.items()}
    # A long turn may have been cut in the middle of a grave sentence, so its parts share their suspicion.
    for at, exists, other in [(*talk.neighbour(offset), talk.other_speaker(offset)) for offset in (-1, 1)]:
        borrowed = np.where(exists & ~other, screened["grave"][at] - _NEIGHBOUR_DISCOUNT, -np.inf)
        screened["grave"] = np.maximum(screened["grave"], borrowed)
    words, anger = (
        np.array([len(text.split()) for text in talk.text]),
        scores["emotion_anger"] + scores["emotion_disgust"],
    )
    sayable = words >= _FEWEST_WORDS
    read = (screened["sharp"] >= 0) | (np.maximum(*(scores[key] for key in _SHARP)) >= _DOUBTED)
    read |= sum(scores[key] for key in _OFF_TOPIC) >= 2 * _DOUBTED
    read |= (anger >= _ANGRY) & (words >= _ANGRY_WORDS)
    if flags:
        read |= sayable & (screened["grave"] >= 0)

    logits = np.full((len(talk), len(LABELS)), _UNREAD)
    for meeting in np.unique(talk.meeting[read]):
        first, last = np.searchsorted(talk.meeting, [meeting, meeting + 1])
        positions, speakers = np.flatnonzero(read[first:last]), talk.speaker[first:last].tolist()
        logits[first + positions] = model.decision_function(speakers, talk.nameless[first:last], positions.tolist())
    second = dict(zip(LABELS, logits.T, strict=True))

    blended = {key: _SECOND_SHARE * second[key] + (1 - _SECOND_SHARE) * _logit(scores[key]) for key in _SHARP}
    blended["rude"] += _ANGER_WEIGHT * (_logit(anger) - _ANGER_USUAL)
    found = {key: sigmoid(values) for key, values in blended.items()}
    # The first look knows the run of the talk, and the second whether this may be the subject of study.
    # Small talk comes in runs, so its opinion is averaged over the neighbours that it read.
    agrees, opinions = talk.mean_of(np.column_stack([read * sigmoid(second["off_topic"]), read]), -2, -1, 0, 1, 2).T
    doubt = np.where(read, np.minimum(1, 2 * agrees / np.maximum(opinions, 1e-9)), 1)
    found |= {key: scores[key] * doubt for key in _OFF_TOPIC}
    if flags:
        lift = _SCREEN_WEIGHT * (np.minimum(screened["grave"], _SCREEN_MOST) - _SCREEN_USUAL)
        if model.phrases:
            lift[read] += [_PHRASE_WEIGHT * model.phrases.logit(talk.nameless[at]) for at in np.flatnonzero(read)]
        found |= _flags(np.column_stack([second[kind] + lift for kind in FLAGS]), read & sayable)
    return found


def _flags(logits: np.ndarray, read: np.ndarray) -> dict[str, np.ndarray]:
    """Give the likeliest kind the odds of all four, as a grave line's odds are often split between two."""
    logits[np.arange(len(logits)), logits.argmax(axis=1)] = np.logaddexp.reduce(logits, axis=1)
    return dict(zip(FLAGS, np.where(read, sigmoid(logits.T), 0), strict=True))


def _logit(chances: np.ndarray) -> np.ndarray:
    chances = chances.clip(1e-5, 1 - 1e-5)
    return np.log(chances / (1 - chances))
