"""The columns of the one table in which utterances travel between stages.

A row is one cue, message or table row, as its file has it. `start` and `end` are seconds, NaN where the file gives
none. `speaker` is "" where the file names nobody. Each stage adds columns and changes none.
"""

import math
from enum import StrEnum
from typing import TYPE_CHECKING

from teamlens.course.cps import FACET_KEYS, INDICATORS

if TYPE_CHECKING:
    import pandas as pd

MAX_SPEAKERS = 20
"""In one recording."""

COLUMNS = ("team", "meeting", "speaker", "start", "end", "text")

COURSE_COLUMNS = (*COLUMNS, "role", "medium")
"""Within a course, `speaker` is the person and not the label, and a meeting's rows are in the order spoken."""

SENTIMENTS = ("negative", "neutral", "positive")
EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise", "neutral")
EMOTION_COLUMNS = tuple(f"emotion_{emotion}" for emotion in EMOTIONS)

SCORE_COLUMNS = (
    *FACET_KEYS,
    *INDICATORS,
    "sentiwordnet",
    "sentiment",
    "sentiment_score",
    "emotion",
    *EMOTION_COLUMNS,
)
"""What scoring adds. A number that was not measured is NaN, and such a label is ""."""

CODED = "_coded"
"""For a researcher's own code, `CODE` holds the probability and `CODE_coded` the decision, as 1 or 0."""


def own_code_columns(scored: "pd.DataFrame") -> list[str]:
    """Name the columns that hold the probabilities of a researcher's own codes: `CODE`, or each `CODE_CLASS`."""
    names, found = scored.columns.tolist(), []
    for code in (name.removesuffix(CODED) for name in names if name.endswith(CODED)):
        if code in names and code not in SCORE_COLUMNS:
            # A code's columns lie together, with the decision last.
            found += names[names.index(code) + 1 : names.index(code + CODED)] or [code]
    return found


class Role(StrEnum):
    STUDENT = "student"
    PEER_LEADER = "peer_leader"
    """Runs the meeting, so is left out of the students' shares of talk."""
    STAFF = "staff"
    """Instructors, assistants and note-taking bots: context only."""
    UNSETTLED = "unsettled"
    """A label that is missing, or waits for the instructor to say who it is."""


class Medium(StrEnum):
    SPEECH = "speech"
    CHAT = "chat"


def clock(seconds: float | None) -> str:
    """Write elapsed time as `M:SS` or `H:MM:SS`; "" for a time that is not known."""
    if seconds is None or math.isnan(seconds):
        return ""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def cue_time(seconds: float) -> str:
    """Write elapsed time as WebVTT does."""
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{thousandths:03}"
