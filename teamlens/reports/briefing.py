"""A team at a glance, and a student across the term: the same sections for the review and for the pages."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from teamlens.course.feedback import Feedback, Status
from teamlens.course.findings import CONCERNS
from teamlens.course.flags import FLAG_LIMITS
from teamlens.course.records import word_shares
from teamlens.course.text import count, natural_key
from teamlens.reports.changes import changes
from teamlens.reports.meeting import MeetingReport, load_meeting
from teamlens.reports.messages import has_arrived, message_point, note_point
from teamlens.reports.overview import Overview, Period, TeamOverview, presence
from teamlens.reports.points import Place, Point, finding_point, flag_point, item_point, task_point
from teamlens.reports.students import StudentDirectory, StudentOverview
from teamlens.store import Store
from teamlens.store.notes import Note

PRESENCE = {"present": "heard", "absent": "not heard", "unknown": "not known, as a speaker has yet to be identified"}
_RUN_AGAIN = "TeamLens 0.1 read these meetings, and looked for no flag or task. Run the course again to find them."


class Section(NamedTuple):
    key: str
    title: str
    points: list[Point]
    remark: str = ""
    """Shown after the points, or in their place."""


def looked_for(meetings: Sequence[MeetingReport]) -> str:
    """Say what "nothing found" covers in these meetings."""
    measured = {kind for meeting in meetings for kind in meeting.analysis.measured}
    titles = [title[0].lower() + title[1:] for kind, title in CONCERNS.items() if kind in measured]
    if any(meeting.predates_flags for meeting in meetings):
        return _RUN_AGAIN
    if not any(meeting.analysis.scored or meeting.judgment for meeting in meetings):
        return "The talk is not in English, so it was not searched for flags."
    return f"{FLAG_LIMITS} It also looked for: {'; '.join(titles)}." if titles else FLAG_LIMITS


class Briefings:
    """Sections on any team or student, read from the store on demand. It keeps the meetings that were last used."""

    def __init__(self, store: Store, overview: Overview) -> None:
        self._store, self.overview = store, overview
        self.meeting = lru_cache(maxsize=64)(partial(load_meeting, store))

    @cached_property
    def students(self) -> StudentDirectory:
        return StudentDirectory(self.overview)

    @cached_property
    def _notes(self) -> list[Note]:
        return self._store.notes.all()[::-1]

    @cached_property
    def doubts(self) -> list[str]:
        """What the course's files, or the age of its analyses, leave in doubt. A run renews all analyses at once."""
        first = next((headline.meeting for headline in self.overview.headlines if headline.scores), None)
        meeting = self.meeting(first.team, first.name) if first else None
        return [*([_RUN_AGAIN] if meeting and meeting.predates_flags else []), *self.overview.intake.doubts]

    def meetings(self, period: Period) -> list[MeetingReport]:
        found = (self.meeting(headline.meeting.team, headline.meeting.name) for headline in period.meetings)
        return [meeting for meeting in found if meeting]

    def messages(self, team: str) -> list[Feedback]:
        """Return a team's messages and its students', newest first."""
        current = [item for item in self._store.feedback.all(team) if item.status != Status.SUPERSEDED]
        return _newest_first(current)

    def message(self, item: Feedback, recipient: str = "") -> Point:
        return message_point(self._store, item, self.overview.intake.week_title(item.period), recipient)

    def team(self, team: TeamOverview) -> list[Section]:
        """Answer in order: who needs me, what did the team do and promise, what changed, and what did I last ask?"""
        held = [(period, meetings) for period in team.held[-2:] if (meetings := self.meetings(period))]
        period, newest = held[-1] if held else (None, [])
        unread = [reason.flag for reason in team.reasons if reason.flag]
        read = [flag_point(m.team, m.name, flag) for m in newest for flag in m.analysis.flags if flag.read]
        concerns = list(self._concerns(team, newest))
        sections = [
            Section("flags", "Flags", [*unread, *read], FLAG_LIMITS if unread or read else ""),
            Section("concerns", "Needs a look", concerns),
        ]
        if period:
            sections += [Section("attendance", f"Attendance, {period.label}", _attendance(newest))]
            sections += [self._last_tasks(team, *held[0], newest)] if len(held) > 1 else []
            sections += _minutes(newest)
        if period and len(held) > 1:
            moved = list(changes(held[0][0], period, held[0][1], newest))
            remark = "" if moved else "No large change."
            sections += [Section("changes", f"Changed since {held[0][0].label}", moved, remark)]
        notes = [note_point(note) for note in self._notes if note.team == team.name]
        sections += [self._last_step(team.name), Section("notes", "Private notes", notes)]
        if not (concerns or unread):
            sections.append(Section("nothing", "Nothing found to look into", [], looked_for(newest)))
        return [section for section in sections if section.points or section.remark]

    def _concerns(self, team: TeamOverview, newest: Sequence[MeetingReport]) -> Iterator[Point]:
        found = {(f.kind, f.speaker): finding_point(m, f) for m in newest for f in m.analysis.standing}
        for reason in (reason for reason in team.reasons if not reason.flag):
            plain = Point("concern", team.name, newest[-1].name if newest else "", reason.title, reason.detail)
            yield replace(found.get((reason.kind, reason.speaker), plain), title=reason.headline)

    def _last_tasks(
        self, team: TeamOverview, period: Period, before: Sequence[MeetingReport], newest: Sequence[MeetingReport]
    ) -> Section:
        """List the last period's tasks, and those of the two before it that the newest meetings speak of."""
        names = {meeting.name for meeting in newest}
        with_tasks = (earlier for earlier in team.held[-4:-2] if any(headline.tasks for headline in earlier.meetings))
        older = (meeting for earlier in with_tasks for meeting in self.meetings(earlier))
        points = [task_point(meeting, task) for meeting in before for task in meeting.summary.tasks]
        points += [task_point(m, t) for m in older for t in m.summary.tasks if t.update and t.update.meeting in names]
        return Section("last_tasks", f"Tasks from {period.label}", points, "" if points else "None was found.")

    def _last_step(self, team: str) -> Section:
        own = (item for item in self.messages(team) if not item.addressee)
        if not (item := next((item for item in own if has_arrived(self._store, item)), None)):
            return Section("step", "Last advice sent", [], "Nothing has been sent to the team yet.")
        step = item.step if item.step and item.step in item.text else item.text
        return Section("step", "Last advice sent", [replace(self.message(item), detail=step)])

    def attended(self, student: StudentOverview) -> list[tuple[MeetingReport, Period, str]]:
        """Return the meetings that a student was at or might have been, oldest first, with their presence."""
        found = ((self.meeting(one.headline.meeting.team, one.headline.meeting.name), one) for one in student.meetings)
        return [(meeting, one.period, one.presence) for meeting, one in found if meeting]

    def messages_to(self, student: StudentOverview) -> list[Feedback]:
        """Return every message to a student, alone or with any team of theirs, newest first."""
        name, uid = student.name, student.person.uid
        return _newest_first(
            item
            for team in student.teams or [""]
            for item in self.messages(team)[::-1]
            if any(to.name == name and to.uid in ("", uid) for to in item.recipients)
            or (item.addressee == name and not item.recipients)
        )

    def student(self, student: StudentOverview) -> list[Section]:
        name, attended = student.name, self.attended(student)[::-1]
        meetings = [meeting for meeting, _, _ in attended]
        flags = [flag_point(m.team, m.name, f) for m in meetings for f in m.analysis.flags if f.speaker == name]
        concerns = [
            replace(finding_point(meeting, finding), title=f"{finding.title}, {period.label}")
            for meeting, period, _ in attended
            for finding in meeting.analysis.standing
            if finding.concern and finding.speaker == name
        ]
        tasks = [
            replace(point, title=f"{period.label}{point.title.removeprefix(name)}")
            for meeting, period, _ in attended
            for task in meeting.summary.tasks
            if task.owner == name
            for point in [task_point(meeting, task, followed=meeting is not meetings[0])]
        ]
        notes = [n for n in self._notes if n.student and self.students.find(n.team, n.student) is student]
        sections = [
            Section("flags", "Flags on their lines", flags, FLAG_LIMITS if flags else ""),
            Section("concerns", "Needs a look", concerns),
            Section("notes", "Private notes", [note_point(note) for note in notes]),
            Section("attendance", "Attendance and talk", [_turnout(name, *one) for one in attended]),
            Section("tasks", "Tasks", tasks, "" if tasks else "None was found."),
            Section("messages", "Messages", [self.message(item, name) for item in self.messages_to(student)]),
        ]
        return [section for section in sections if section.points or section.remark]


def _newest_first(items: Iterable[Feedback]) -> list[Feedback]:
    return sorted(items, key=lambda item: (natural_key(item.period), item.handwritten))[::-1]


def _minutes(newest: Sequence[MeetingReport]) -> list[Section]:
    decided = [item_point(m, "Decided", item) for m in newest for item in m.summary.decisions]
    blockers = [item_point(m, "Still open", item) for m in newest for item in m.summary.open_questions]
    promised = [task_point(m, task, followed=m is not newest[-1]) for m in newest for task in m.summary.tasks]
    points = [*decided, *blockers]
    return [
        Section("decisions", "Decisions and blockers", points, "" if points else "None was found."),
        Section("tasks", "Tasks taken on", promised, "" if promised else "None was found."),
    ]


def _attendance(newest: Sequence[MeetingReport]) -> list[Point]:
    last, analyses = newest[-1], [meeting.analysis for meeting in newest]
    present, share = presence(analysis.attendance for analysis in analyses), word_shares(analyses)
    heard = sorted((name for name in present if present[name] == "present"), key=lambda name: -share.get(name, 0))
    listed = ", ".join(f"{name} {share[name]:.0%}" if name in share else name for name in heard)
    title = f"{len(heard)} of {len(present)} heard" if present else "Not known, as the transcript names no student"
    points = [Point("fact", last.team, last.name, title, f"{listed} of the words" if share else listed)]
    for name, state in present.items():
        if state != "present":
            points.append(Point("fact", last.team, last.name, name, PRESENCE[state], student=name))
    return points


def _turnout(name: str, meeting: MeetingReport, period: Period, state: str) -> Point:
    part, detail = meeting.part(name), PRESENCE[state]
    if part and part.share is not None and meeting.even_share:
        turns = count(part.turns, "turn")
        detail = f"{part.share:.0%} of the words, in {turns}. An even share is {meeting.even_share:.0%}."
    places = tuple(Place(meeting.name, line.number) for line in meeting.lines if line.speaker == name)
    return Point("fact", meeting.team, meeting.name, f"{period.label}, {meeting.team}", detail, places, student=name)
