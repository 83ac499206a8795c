"""What the pages and tables show of one team and its students, gathered from the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from teamlens.course.feedback import Feedback, Status, digest
from teamlens.course.findings import Finding
from teamlens.course.judgment import Comparison, Judgment
from teamlens.course.quote import Quote
from teamlens.course.records import Analysis, Estimate, Participant
from teamlens.course.text import file_name, natural_key
from teamlens.course.utterances import Role
from teamlens.reports.overview import TeamOverview
from teamlens.store import Store
from teamlens.store.experiment import Experiment

_QUOTES = 3


def page_name(*parts: str) -> str:
    """The digest keeps apart names that differ only in case or punctuation."""
    return "_".join([*map(file_name, parts), digest(*parts)[:6]]) + ".html"


@dataclass
class MeetingReport:
    analysis: Analysis
    judgment: Judgment | None
    store: Store = field(repr=False)

    @property
    def name(self) -> str:
        return self.analysis.meeting.name

    @property
    def label(self) -> str:
        return str(self.analysis.meeting.date or self.name)

    @property
    def comparisons(self) -> dict[str, Comparison]:
        return {one.dimension: one for one in self.judgment.comparisons} if self.judgment else {}

    @property
    def even_share(self) -> float | None:
        students = sum(person.role == Role.STUDENT for person in self.analysis.participants)
        return 1 / students if students else None

    def part(self, name: str) -> Participant | None:
        return next((person for person in self.analysis.participants if person.speaker == name), None)

    def evidence(self, finding: Finding) -> list[Quote]:
        return finding.quotes[:_QUOTES] or self.quotes(finding.lines)

    def quotes(self, numbers: Sequence[int]) -> list[Quote]:
        rows = [(number, self._lines[number - 1]) for number in numbers[:_QUOTES] if 0 < number <= len(self._lines)]
        return [Quote.model_validate(row | {"meeting": self.name, "line": number}) for number, row in rows]

    @cached_property
    def _lines(self) -> list[dict[str, Any]]:
        table = self.store.meetings.plain_lines(self.analysis.meeting.team, self.name)
        return [dict(zip(table["columns"], row, strict=True)) for row in table.get("data", [])]


@dataclass
class StudentReport:
    team: str
    name: str
    meetings: list[MeetingReport]
    """Those in which they spoke, or might have."""
    feedback: list[Feedback]
    figures_withheld: bool = False
    """Their own figures are individual feedback, which an experiment may withhold."""

    @property
    def page(self) -> str:
        return page_name(self.team, self.name)

    @cached_property
    def parts(self) -> list[Participant | None]:
        return [meeting.part(self.name) for meeting in self.meetings]

    def trend(self, key: str) -> list[Estimate | None]:
        return [part.scores.get(key) if part else None for part in self.parts]

    def shown(self, indicator: str) -> int | None:
        """How many of their lines show it; None if no meeting could."""
        counts = [part.counts[indicator] for part in self.parts if part and indicator in part.counts]
        return sum(counts) if counts else None

    @property
    def approved(self) -> list[Feedback]:
        """A draft or a rejected message has no approval, and one whose words were erased no longer fits it."""
        return [item for item in self.feedback if item.approval == item.seal()]

    def when(self, period: str) -> str:
        """For their own page. A meeting is named after its file, which means nothing to them and may name someone."""
        for number, meeting in enumerate(self.meetings, 1):
            if meeting.name == period:
                return str(meeting.analysis.meeting.date or f"Meeting {number}")
        return period

    def own_figures(self) -> list[dict[str, Any]]:
        """For their own page: plain values, of the meetings that approved feedback covers, and nobody else's."""
        covered = {name for item in self.approved for name in item.meetings if not self.figures_withheld}
        keys = {"turns", "words", "share", "talk_seconds"}
        return [
            {"label": self.when(meeting.name), "part": part and part.model_dump(include=keys)}
            for meeting, part in zip(self.meetings, self.parts, strict=True)
            if meeting.name in covered and meeting.analysis.meeting.shows_shares
        ]


class TeamReport:
    def __init__(self, store: Store, overview: TeamOverview) -> None:
        self.overview, self.name = overview, overview.name
        self.page = page_name(self.name)
        self.meetings = [
            MeetingReport(analysis, store.meetings.judgment(self.name, analysis.meeting.name), store)
            for analysis in store.meetings.analyses(self.name)
        ]
        self.feedback = [item for item in store.feedback.all(self.name) if item.status != Status.SUPERSEDED]
        attended: dict[str, list[MeetingReport]] = {}
        for meeting in self.meetings:
            analysis = meeting.analysis
            heard = [p.speaker for p in analysis.participants if p.role in (Role.STUDENT, Role.PEER_LEADER)]
            for name in dict.fromkeys([*heard, *analysis.meeting.absent]):
                attended.setdefault(name, []).append(meeting)
        withheld = bool(Experiment(store.database).withholds(self.name, "individual"))
        self.students = {
            name: StudentReport(
                self.name, name, attended[name], [item for item in self.feedback if name in item.to], withheld
            )
            for name in sorted(attended, key=natural_key)
        }
