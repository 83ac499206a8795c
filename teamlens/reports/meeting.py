"""One stored meeting, as the review and the pages show it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from teamlens.course.cps import INDICATORS, SHOWS
from teamlens.course.judgment import Comparison, Judgment, standing_minutes
from teamlens.course.minutes import Summary
from teamlens.course.records import Analysis, Participant
from teamlens.course.utterances import Role
from teamlens.store import Store


class TranscriptLine(NamedTuple):
    number: int
    speaker: str
    role: str
    start: float | None
    end: float | None
    text: str
    indicators: list[str]


LINE_COLUMNS = TranscriptLine._fields[1:-1]
"""The fields that are columns of an utterance table."""


@dataclass
class MeetingReport:
    """A meeting's analysis and any LLM's judgment of it. Its lines are read when they are first asked for."""

    analysis: Analysis
    judgment: Judgment | None
    store: Store = field(repr=False, compare=False)

    @property
    def team(self) -> str:
        return self.analysis.meeting.team

    @property
    def name(self) -> str:
        return self.analysis.meeting.name

    @property
    def label(self) -> str:
        """Its day or, if that is not known, its name."""
        date = self.analysis.meeting.date
        return f"{date.day} {date:%b}" if date else self.name

    @cached_property
    def summary(self) -> Summary:
        return standing_minutes(self.analysis, self.judgment)

    @property
    def minutes(self) -> dict[str, Summary]:
        """Each version of its minutes under a heading, the one that stands first."""
        if self.summary is self.analysis.summary:
            return {"Minutes": self.summary}
        by_llm = "Minutes by the LLM, used for the drafts"
        return {by_llm: self.summary, "Minutes by the classifiers": self.analysis.summary}

    @property
    def predates_flags(self) -> bool:
        """Whether it was last analysed by release 0.1, which stored no usual ranges and raised no flags."""
        return bool(self.analysis.scores) and not self.analysis.usual

    @property
    def comparisons(self) -> dict[str, Comparison]:
        return {one.dimension: one for one in self.judgment.comparisons} if self.judgment else {}

    @property
    def even_share(self) -> float | None:
        students = sum(person.role == Role.STUDENT for person in self.analysis.participants)
        return 1 / students if students else None

    def part(self, name: str) -> Participant | None:
        return next((person for person in self.analysis.participants if person.speaker == name), None)

    @cached_property
    def lines(self) -> list[TranscriptLine]:
        table = self.store.meetings.plain_lines(self.team, self.name)
        if not table.get("data"):
            return []
        plain = [table["columns"].index(name) for name in LINE_COLUMNS]
        scored = [(at, name) for at, name in enumerate(table["columns"]) if name in INDICATORS]
        lines = []
        for number, row in enumerate(table["data"], 1):
            shown = [key for at, key in scored if (row[at] or 0) >= SHOWS]
            lines.append(TranscriptLine._make((number, *[row[at] for at in plain], shown)))
        return lines

    def passages(self, numbers: Iterable[int], around: int = 1) -> list[list[TranscriptLine]]:
        """Return the numbered lines in the order spoken, with their neighbours, as runs of adjoining lines."""
        shown = {near for number in numbers for near in range(number - around, number + around + 1)}
        runs: list[list[TranscriptLine]] = []
        for line in (line for line in self.lines if line.number in shown):
            if line.number - 1 not in shown or not runs:
                runs.append([])
            runs[-1].append(line)
        return runs


def load_meeting(store: Store, team: str, name: str) -> MeetingReport | None:
    analysis = store.meetings.analysis(team, name)
    return MeetingReport(analysis, store.meetings.judgment(team, name), store) if analysis else None
