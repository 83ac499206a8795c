"""What the pages and `term.csv` say of one student, from every meeting that they were at or might have been."""

from functools import cached_property
from typing import Any

from teamlens.course.feedback import Feedback
from teamlens.course.records import Estimate, Participant
from teamlens.reports.briefing import Briefings
from teamlens.reports.meeting import MeetingReport
from teamlens.reports.messages import has_arrived
from teamlens.reports.points import TASK_STATES
from teamlens.reports.students import StudentOverview
from teamlens.store import Store

NO_GRADE = "This is not a grade: a transcript misses work done elsewhere, and may mishear."


class StudentReport:
    def __init__(self, store: Store, briefings: Briefings, overview: StudentOverview) -> None:
        self._store, self._briefings, self.overview = store, briefings, overview
        self.name, self.team = overview.name, overview.team
        self.attended = briefings.attended(overview)
        self.parts: list[Participant | None] = [meeting.part(self.name) for meeting, _, _ in self.attended]
        self.messages = briefings.messages_to(overview)

    def trend(self, key: str) -> list[Estimate | None]:
        return [part.scores.get(key) if part else None for part in self.parts]

    def shown(self, indicator: str) -> int | None:
        """Count their lines that show an indicator; None if no meeting could."""
        counts = [part.counts[indicator] for part in self.parts if part and indicator in part.counts]
        return sum(counts) if counts else None

    @cached_property
    def approved(self) -> list[Feedback]:
        """What their own page may hold. A message whose words were erased no longer fits its approval."""
        if self.overview.person.opted_out or not self.overview.on_roster:
            return []
        return [item for item in self.messages if self.name in item.to and item.approval == item.seal()]

    def _when(self, team: str, period: str) -> str:
        """Word a period for the student. A meeting's name is its file's, which means nothing and may name someone."""
        title = self._briefings.overview.intake.week_title(period)
        if title != period:
            return title[0].upper() + title[1:]
        named = ((n, m) for n, (m, _, _) in enumerate(self.attended, 1) if (m.team, m.name) == (team, period))
        return next((_day(meeting, n) for n, meeting in named), "A meeting")

    def own_messages(self) -> list[dict[str, Any]]:
        """List the approved texts for their own page, newest first."""
        return [
            {"period": self._when(item.team, item.period), "own": bool(item.addressee), "text": item.text}
            for item in self.approved
        ]

    def own_figures(self) -> list[dict[str, Any]]:
        """List plain values for their own page: of the meetings that approved feedback covers, and nobody else's."""
        experiment, keys = self._store.experiment, {"turns", "words", "share", "talk_seconds"}
        open_to_them = [item for item in self.approved if not experiment.withholds(item.team, "individual")]
        covered = {(item.team, name) for item in open_to_them for name in item.meetings}
        return [
            {"label": _day(meeting, n), "part": part and part.model_dump(include=keys)}
            for n, ((meeting, _, presence), part) in enumerate(zip(self.attended, self.parts, strict=True), 1)
            if (meeting.team, meeting.name) in covered and meeting.analysis.meeting.shows_shares
            if presence != "unknown"
        ]

    def term_row(self) -> dict[str, Any]:
        """Sum up their term. Of a student who opted out there is only the roster's entry."""
        student, person = self.overview, self.overview.person
        row = {**vars(person), "earlier_teams": student.teams[:-1], "role": person.role.value, "note": NO_GRADE}
        if person.opted_out:
            return row | {"note": "Opted out, so nothing is recorded."}
        shares = [
            (part.share, meeting.even_share)
            for (meeting, _, _), part in zip(self.attended, self.parts, strict=True)
            if part and part.share is not None and meeting.even_share
        ]
        arrived = [item for item in self.messages if has_arrived(self._store, item, self.name)]
        return row | {
            "meetings": len(student.meetings),
            "heard": student.presence["present"],
            "not_heard": student.presence["absent"],
            "not_known": student.presence["unknown"],
            "share_of_talk": round(sum(share for share, _ in shares) / len(shares), 3) if shares else None,
            "even_share": round(sum(even for _, even in shares) / len(shares), 3) if shares else None,
            "tasks": student.tasks.total(),
            **{f"tasks_{status}": student.tasks[status] for status in TASK_STATES},
            "messages_sent": len(arrived),
        }


def _day(meeting: MeetingReport, number: int) -> str:
    return meeting.label if meeting.analysis.meeting.date else f"Meeting {number}"
