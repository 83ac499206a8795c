"""Raises flags: the lines of a meeting that the instructor should read herself. One line can be enough."""

from itertools import chain

import numpy as np
import pandas as pd

from teamlens.analysis.findings.evidence import Evidence, ScoredTalk
from teamlens.course.cps import SHOWS
from teamlens.course.flags import FLAG_TITLES, Flag
from teamlens.course.quote import Quote
from teamlens.course.utterances import Role

_HOUR = 8000
"""Words."""
_BULLYING_REMARKS, _BULLYING_SHARE = 4, 0.05
"""How many of a speaker's passages, and what share of them, must be rude."""


def raise_flags(evidence: Evidence) -> list[Flag]:
    """Make one flag for each kind and speaker, the most pressing first, that quotes whole lines, the gravest first."""
    talk, flags = evidence.passages, []
    staff = (talk.lines["role"] == Role.STAFF).to_numpy()
    for kind in FLAG_TITLES:
        chances = allow_for_length(talk.lines[kind].to_numpy(float), int(talk.words.sum()))
        if kind == "harassment" and evidence.meeting.separated:
            chances = np.maximum(chances, _bullying(talk))
        # Staff warn against cheating and offer help as a matter of course.
        flagged = (chances >= SHOWS) & (~staff | (kind in ("distress", "harassment")))
        for speaker in dict.fromkeys(talk.speakers[flagged]):
            own = np.flatnonzero(flagged & (talk.speakers == speaker))
            spanned = talk.lines["rows"].to_numpy()[own[np.argsort(-chances[own], kind="stable")]]
            quotes = [_whole_line(evidence, int(number)) for number in dict.fromkeys(chain(*spanned))]
            flags.append(Flag(kind=kind, speaker=speaker or None, quotes=quotes, confidence=chances[own].max()))
    return flags


def allow_for_length(chances: np.ndarray, words: int) -> np.ndarray:
    """Divide the odds that lines are grave by the hours of talk in their meeting, if it has more than one.

    A meeting that is twice as long hardly holds more trouble, but it has twice the lines that only sound like it.
    """
    return chances / (chances + (1 - chances) * max(1, words / _HOUR))


def _bullying(talk: ScoredTalk) -> np.ndarray:
    """Give the chance of rudeness for the passages of speakers who are rude again and again, and 0 for the rest."""
    rude = pd.Series(talk.shown["rude"] >= SHOWS).groupby(talk.speakers)
    persists = (rude.transform("sum") >= _BULLYING_REMARKS) & (rude.transform("mean") >= _BULLYING_SHARE)
    return np.where(persists, talk.shown["rude"], 0)


def _whole_line(evidence: Evidence, number: int) -> Quote:
    speaker, start, text = (evidence.lines[column][number] for column in ("speaker", "start", "text"))
    start = None if pd.isna(start) else float(start)
    return Quote(meeting=evidence.meeting.name, line=number, speaker=speaker, start=start, text=text)
