"""One meeting that is under way."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd

from teamlens.analysis.meeting import analyse
from teamlens.classifiers.conversation import REACH
from teamlens.course.findings import Finding
from teamlens.course.intake import Meeting
from teamlens.course.records import Analysis
from teamlens.course.utterances import Role

RECENT = 120
"""Findings rest on this many of the newest lines, so that they are about what is happening now."""


@dataclass(frozen=True, eq=False)
class LiveMeeting:
    """A meeting so far. It never changes, so a screen may draw one while the next is worked out."""

    meeting: Meeting
    said: pd.DataFrame
    """Every line so far, numbered from 1."""
    scored: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The recent lines as they stood when last scored, under the same numbers."""
    analysis: Analysis | None = None
    """Of `scored`. Its line numbers count from the first of those."""
    pending: bool = True
    """Whether there are lines to score."""
    grown: bool = False
    """Whether lines have been added since it was first seen. A finished transcript gets no nudge."""
    heard_at: float = field(default_factory=time.monotonic)

    @property
    def concerns(self) -> list[Finding]:
        findings = self.analysis.findings if self.analysis else []
        return [finding for finding in findings if finding.concern and finding.kind != "too_little_talk"]

    def hear(self, meeting: Meeting, said: pd.DataFrame) -> "LiveMeeting":
        if said.equals(self.said) and meeting == self.meeting:
            return self
        if len(said) > len(self.said):
            return replace(self, meeting=meeting, said=said, pending=True, grown=True, heard_at=time.monotonic())
        return replace(self, meeting=meeting, said=said, pending=True)

    def catch_up(self, score: Callable[[pd.DataFrame], pd.DataFrame], model: str | None) -> "LiveMeeting":
        """Score the lines that are new or corrected, and the few before them whose scores they bear on."""
        recent = self.said.tail(RECENT)
        first = max(self._first_change(recent) - REACH, recent.index[0])
        fresh = score(self.said.loc[max(first - REACH, 1) :]).loc[first:]
        scored = pd.concat([self.scored.loc[recent.index[0] : first - 1], fresh]) if first > recent.index[0] else fresh
        lines = scored.set_axis(range(1, len(scored) + 1))
        members = self.said["speaker"][self.said["role"].isin((Role.STUDENT, Role.PEER_LEADER))]
        unheard = sorted({*self.meeting.absent, *members} - set(recent["speaker"]))
        analysis = analyse(self.meeting.model_copy(update={"absent": unheard}), lines, lines[:0], model=model)
        return replace(self, scored=scored, analysis=analysis, pending=False)

    def _first_change(self, recent: pd.DataFrame) -> int:
        before = self.scored.reindex(index=recent.index, columns=recent.columns)
        same = ((before == recent) | (before.isna() & recent.isna())).all(axis="columns")
        return int(recent.index[-1 if same.all() else int(same.argmin())])
