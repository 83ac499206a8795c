"""Raises flags: the lines of a meeting that the instructor should read herself. One line can be enough."""

from itertools import chain

import numpy as np
import pandas as pd

from teamlens.analysis.findings.evidence import Evidence
from teamlens.course.cps import SHOWS
from teamlens.course.flags import FLAG_TITLES, Flag
from teamlens.course.quote import Quote
from teamlens.course.utterances import Role


def raise_flags(evidence: Evidence) -> list[Flag]:
    """Make one flag for each kind and speaker, the most pressing first, that quotes whole lines, the gravest first."""
    talk, flags = evidence.passages, []
    staff = (talk.lines["role"] == Role.STAFF).to_numpy()
    for kind in FLAG_TITLES:
        # Staff warn against cheating and offer help as a matter of course.
        chances = talk.lines[kind].to_numpy(float)
        flagged = (chances >= SHOWS) & (~staff | (kind in ("distress", "harassment")))
        for speaker in dict.fromkeys(talk.speakers[flagged]):
            own = np.flatnonzero(flagged & (talk.speakers == speaker))
            spanned = talk.lines["rows"].to_numpy()[own[np.argsort(-chances[own], kind="stable")]]
            quotes = [_whole_line(evidence, int(number)) for number in dict.fromkeys(chain(*spanned))]
            flags.append(Flag(kind=kind, speaker=speaker or None, quotes=quotes, confidence=chances[own].max()))
    return flags


def _whole_line(evidence: Evidence, number: int) -> Quote:
    speaker, start, text = (evidence.lines[column][number] for column in ("speaker", "start", "text"))
    start = None if pd.isna(start) else float(start)
    return Quote(meeting=evidence.meeting.name, line=number, speaker=speaker, start=start, text=text)
