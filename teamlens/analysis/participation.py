"""Who took part, and how much: turns, words, talk time, overlaps and who answers whom."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from teamlens.course.records import Participant
from teamlens.course.utterances import Medium, Role

# Chinese and Japanese have no spaces; a pair of characters is about a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\u3040-\u30ff\u3400-\u9fff][^\s\u3040-\u30ff\u3400-\u9fff]*")
_ACKNOWLEDGEMENT = re.compile(
    r"\W*(?:(?:m+|h+m+|m+h+m+|u+[hm]+|huh|oh|ah|yeah|yep|yup|yes|ok|okay|kay|right|alright|sure|nice|cool|true)\b\W*){0,3}",
    re.IGNORECASE,
)
_OVERLAP = 0.25
"""Seconds. Less is the rounding of caption times."""


def word_counts(lines: pd.DataFrame) -> np.ndarray:
    return np.array([len(_WORD.findall(text)) for text in lines["text"].tolist()], dtype=int)


def turn_numbers(lines: pd.DataFrame) -> np.ndarray:
    """Number the turn of each line, from 0, or -1 for a mere "mm-hm".

    Captions cut one turn into several lines, also round a listener's acknowledgement. Those lines share a number.
    """
    numbers = np.full(len(lines), -1)
    turn, holder = -1, None
    for row, (speaker, text) in enumerate(zip(lines["speaker"].tolist(), lines["text"].tolist(), strict=True)):
        if speaker == holder or not _ACKNOWLEDGEMENT.fullmatch(text):
            turn += speaker != holder
            holder, numbers[row] = speaker, turn
    return numbers


def measure_participation(lines: pd.DataFrame, words: np.ndarray, turns: np.ndarray) -> list[Participant]:
    """Make one record for each speaker of one meeting, in the order in which they first spoke."""
    speakers, roles = lines["speaker"].to_numpy(object), lines["role"].to_numpy(object)
    start, end = lines["start"].to_numpy(float), lines["end"].to_numpy(float)
    spoken = (lines["medium"] == Medium.SPEECH).to_numpy()
    timed = spoken & (end >= start)
    has_lengths = timed.sum() > spoken.sum() / 2

    numbers, firsts = np.unique(turns, return_index=True)
    firsts = firsts[numbers >= 0]
    replies = Counter(zip(speakers[firsts[1:]], speakers[firsts[:-1]], strict=True))
    # Captions that never overlap cannot show that people did not.
    shows_overlaps = has_lengths and bool((start[timed][1:] < end[timed][:-1] - _OVERLAP).any())
    held = np.where(timed & (turns >= 0), end, -np.inf)
    held_until = np.maximum.reduceat(held, firsts) if len(firsts) else held[:0]
    overlapping = firsts[1:][timed[firsts[1:]] & (start[firsts[1:]] < held_until[:-1] - _OVERLAP)]

    totals = {
        Role.STUDENT: words[roles == Role.STUDENT].sum(),
        Role.PEER_LEADER: words[(roles == Role.STUDENT) | (roles == Role.PEER_LEADER)].sum(),
    }
    participants = []
    for speaker in dict.fromkeys(speakers):
        own = speakers == speaker
        role = Role(roles[own][0])
        participants.append(
            Participant(
                speaker=speaker,
                role=role,
                lines=int(own.sum()),
                turns=int(own[firsts].sum()),
                words=int(words[own].sum()),
                share=words[own].sum() / totals[role] if totals.get(role) else None,
                talk_seconds=round((end - start)[own & timed].sum(), 2) if has_lengths else None,
                overlaps=int(own[overlapping].sum()) if shows_overlaps else None,
                answers={other: times for (who, other), times in replies.items() if who == speaker and other},
            )
        )
    return participants
