"""The two indicators that lie in time and absence, not in words: `interrupts` and `ignores`.

No corpus codes either as it is defined, so each is a product of conditions, every one of them between 0 and 1.
"""

import re

import numpy as np

from teamlens.classifiers.encoder import sigmoid
from teamlens.classifiers.features import Features
from teamlens.classifiers.heads import Head

INDICATORS = ("interrupts", "ignores")

_WORD = re.compile(r"[^\W\d_]+")
_YOU = frozenset({"you", "your", "u", "ur"})
_EVERYONE = re.compile(r"\b(any(one|body)|every(one|body)|some(one|body)|guys|y'?all|you (all|two|both|lot))\b")
_LOOK_BACK = 3
_SLOW_WORD = 0.4
"""Seconds."""


def interrupts(features: Features) -> np.ndarray:
    """Score the lines that start well before a teammate has finished, say something, and keep the floor.

    NaN in chat, without times or speakers, and in meetings whose captions never overlap.
    """
    talk = features.talk
    listening = features.encoded.probability("ami:backchannel", "ami:stall").sum(axis=1).clip(0, 1)
    length = np.array([len(text.split()) for text in talk.text])
    says_something = (1 - listening) * sigmoid(1.5 * (length - 3.0))
    # Some transcripts pad a line with the silence after it, so no line lasts longer than its words could.
    end = np.minimum(talk.end, talk.start + 1 + _SLOW_WORD * length)
    # A turn may be cut into several lines.
    following = talk.neighbour(1)[0]
    goes_on = talk.neighbour(1)[1] & ~talk.other_speaker(1) & (talk.start[following] < end + 0.5)
    until = np.where(goes_on, np.fmax(end, end[following]), end)

    chance, was_speaking = np.zeros(len(talk)), np.zeros(len(talk), bool)
    for back in range(1, _LOOK_BACK + 2):
        at, exists = talk.neighbour(-back)
        other = talk.other_speaker(-back)
        was_speaking |= exists & ~other & (end[at] > talk.start - 0.3)
        early = sigmoid(5 * (end[at] - talk.start - 1.0))
        had_the_floor = says_something[at] * sigmoid(5 * (talk.start - talk.start[at] - 0.5))
        outlasts = 0.15 + 0.85 * sigmoid(4 * (until - end[at]))
        chance = np.fmax(chance, other * early * had_the_floor * outlasts)
    chance *= says_something * np.where(was_speaking, 0.2, 1)
    return np.where(talk.shows_overlaps & np.isfinite(talk.end) & (talk.speaker != ""), chance, np.nan)


def ignores(features: Features, unrelated: Head) -> np.ndarray:
    """Score the lines by which someone who was asked a question speaks of something else.

    `unrelated` tells a line that does not answer a question from one that does. NaN unless two speakers are named.
    """
    talk = features.talk
    asks = features.encoded.probability("ami:question", "deli:probing", "asks_to_confirm", "asks_suggestions").max(
        axis=1
    )
    asks = np.maximum(asks, [0.85 * text.rstrip().endswith("?") for text in talk.text])
    chance = np.zeros(len(talk))
    pairs = [pair for question in np.flatnonzero(asks > 0.1).tolist() for pair in _addressees(features, question)]
    if pairs:
        question, reply, addressed = map(np.array, zip(*pairs, strict=True))
        # The answer may come in the second line of the turn.
        following, exists = talk.neighbour(1)
        second = np.where((exists & ~talk.other_speaker(1))[reply], following[reply], reply)
        missed = np.minimum(*(unrelated.predict_proba(pair_blocks(features, question, at)) for at in (reply, second)))
        heard = ~(talk.start[reply] < talk.end[question] - 0.5)
        np.maximum.at(chance, reply, asks[question] * addressed * missed * heard)
    named = np.array([len(voices) > 1 for voices in talk.voices], bool) & (talk.speaker != "")
    return np.where(named, chance, np.nan)


def pair_blocks(features: Features, question: np.ndarray, reply: np.ndarray) -> dict[str, np.ndarray]:
    """Compute what shows whether each line of `reply` answers the matching line of `question`."""
    topic = (features.words[question] * features.words[reply]).sum(axis=1)
    agreement = features.logits[reply] * features.cues[question]
    return {"logits": features.logits[reply], "cues": features.cues[reply], "echo": agreement, "topic": topic[:, None]}


def _addressees(features: Features, question: int) -> list[tuple[int, int, float]]:
    """List each teammate's first line after a question, with the chance that the question was meant for them."""
    talk = features.talk
    asker, voices, text = talk.speaker[question], talk.voices[question], talk.text[question].lower()
    words = set(_WORD.findall(text))
    named = {speaker for speaker, called in voices.items() if called in words and speaker != asker}
    to_one = bool(words & _YOU) and not _EVERYONE.search(text)
    nearby = range(max(0, question - _LOOK_BACK), min(len(talk), question + _LOOK_BACK + 1))
    others = [at for at in nearby if talk.meeting[at] == talk.meeting[question] and talk.speaker[at] not in (asker, "")]
    last_speaker = next((talk.speaker[at] for at in reversed(others) if at < question), None)

    found = []
    seen: set[str] = set()
    for at in (at for at in others if at > question and asker):
        speaker = talk.speaker[at]
        if speaker in seen:
            continue
        if named:
            addressed = float(speaker in named)
        elif at > question + 1:
            addressed = 0.0
        elif len(voices) == 2:
            addressed = 0.9 if to_one else 0.7
        else:
            addressed = (0.75 if speaker == last_speaker else 0.45) if to_one else 0.25
        # Once someone else has taken the question up, it is less plainly left hanging.
        found.append((question, at, addressed * (0.7 if seen else 1)))
        seen.add(speaker)
    return found
