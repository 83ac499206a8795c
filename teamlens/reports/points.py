"""The things that TeamLens says of a meeting, each with the lines against which it can be checked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from teamlens.course.feedback import Feedback
from teamlens.course.findings import Finding
from teamlens.course.flags import Flag
from teamlens.course.minutes import Idea, IdeaOutcome, Item, Summary, Task, TaskStatus
from teamlens.course.quote import Quote
from teamlens.course.records import DIMENSIONS
from teamlens.reports.meeting import MeetingReport
from teamlens.store.notes import Note

TASK_STATES: dict[TaskStatus, str] = {
    "done": "done",
    "in_progress": "under way",
    "not_done": "not done",
    "unmentioned": "not mentioned since",
}
IDEA_OUTCOMES: dict[IdeaOutcome, str] = {"taken_up": "taken up", "declined": "declined", "no_response": "no response"}

NO_MINUTES = "No decision, task or open question was found."

PointKind = Literal["flag", "concern", "strength", "minutes", "task", "llm", "claim", "fact", "message", "note"]


class Place(NamedTuple):
    meeting: str
    line: int


@dataclass(frozen=True)
class Point:
    """One statement for the instructor. Most have lines, which may lie in several of the team's meetings."""

    kind: PointKind
    team: str
    meeting: str
    """The one that it was made of; empty if it is about no meeting."""
    title: str
    detail: str = ""
    places: tuple[Place, ...] = ()
    """In the order spoken."""
    best: tuple[Place, ...] = ()
    """Those to show where there is no room for all, the clearest first."""
    student: str = ""
    """Whom it is about, if one student."""
    source: Flag | Finding | Task | Feedback | Note | None = field(default=None, compare=False)

    @property
    def first(self) -> Place | None:
        return next(iter(self.best or self.places), None)

    def is_about(self, other: "Point") -> bool:
        """Say whether both are the same point, though a correction may have changed the words of one."""
        alike = (self.kind, self.meeting, self.places[:1]) == (other.kind, other.meeting, other.places[:1])
        return alike and (self.title == other.title or self.kind in ("flag", "task"))

    def lines_in(self, meeting: str) -> list[int]:
        return [place.line for place in self.places if place.meeting == meeting]

    def shown(self, most: int) -> dict[str, list[int]]:
        """Choose at most so many of its lines, the best among them, and return them by meeting in the order spoken."""
        kept = set(list(dict.fromkeys((*self.best, *self.places)))[:most])
        meetings = dict.fromkeys(place.meeting for place in self.places if place in kept)
        return {name: [line for line in self.lines_in(name) if (name, line) in kept] for name in meetings}


def _places(quotes: Iterable[Quote | None]) -> tuple[Place, ...]:
    return tuple(dict.fromkeys(Place(quote.meeting, quote.line) for quote in quotes if quote))


def _numbered(meeting: MeetingReport, lines: Iterable[int]) -> tuple[Place, ...]:
    return tuple(Place(meeting.name, line) for line in sorted(set(lines)))


def _worded(item: Item) -> str:
    return item.says or f"“{item.text}”"


def flag_point(team: str, meeting: str, flag: Flag) -> Point:
    said = " ".join(f"{quote.speaker or 'Someone'}: “{quote.text}”" for quote in flag.quotes[:2])
    title = f"{flag.title} (marked as read)" if flag.read else flag.title
    places = _places(flag.quotes)
    return Point("flag", team, meeting, title, said, tuple(sorted(places)), places, flag.speaker or "", flag)


def finding_point(meeting: MeetingReport, finding: Finding) -> Point:
    rulings = meeting.judgment.rulings if meeting.judgment else []
    against = [r.why for r in rulings if not r.stands and (r.kind, r.speaker) == (finding.kind, finding.speaker)]
    best = _places(finding.quotes)
    earlier = [place for place in best if place.meeting != meeting.name]
    own = _numbered(meeting, [*finding.lines, *(place.line for place in best if place.meeting == meeting.name)])
    return Point(
        "concern" if finding.concern else "strength",
        meeting.team,
        meeting.name,
        f"{finding.title} ({finding.speaker})" if finding.speaker else finding.title,
        " ".join([finding.detail, *(f"The LLM overruled this: {why}" for why in against)]),
        (*earlier, *own),
        best,
        finding.speaker or "",
        finding,
    )


def task_point(meeting: MeetingReport, task: Task, *, followed: bool = True) -> Point:
    """Word a task and its fate. Until the team has met again it is not `followed`, and nobody could mention it."""
    owner = task.owner or "No owner"
    fate = TASK_STATES[task.status] if followed or task.status != "unmentioned" else ""
    notes = [
        f"Due: {task.due}." if task.due else "",
        f"Later, {task.update.speaker}: “{task.update.text}”" if task.update else "",
        task.activity,
        "Corrected by hand." if task.corrected else "",
    ]
    return Point(
        "task",
        meeting.team,
        meeting.name,
        f"{owner}, {fate}" if fate else owner,
        " ".join(filter(None, (_worded(task), *notes))),
        _places([task, task.update]),
        student=task.owner or "",
        source=task,
    )


def item_point(meeting: MeetingReport, title: str, item: Item) -> Point:
    places = _places([item, item.response if isinstance(item, Idea) else None])
    return Point("minutes", meeting.team, meeting.name, title, _worded(item), places)


def minutes_points(meeting: MeetingReport, summary: Summary, *, followed: bool = True) -> list[Point]:
    return [
        *(item_point(meeting, "Decided", item) for item in summary.decisions),
        *(task_point(meeting, task, followed=followed) for task in summary.tasks),
        *(item_point(meeting, "Still open", item) for item in summary.open_questions),
        *(item_point(meeting, f"Idea, {IDEA_OUTCOMES[idea.outcome]}", idea) for idea in summary.ideas),
    ]


def episode_points(meeting: MeetingReport) -> list[Point]:
    return [
        Point("llm", meeting.team, meeting.name, "Episode", f"{e.happened} {e.result}", _numbered(meeting, e.lines))
        for e in (meeting.judgment.episodes if meeting.judgment else [])
    ]


def rating_points(meeting: MeetingReport, *, disputed: bool) -> Iterator[Point]:
    """Yield the LLM's ratings that the classifiers contradict, or else the rest of them."""
    for view in meeting.comparisons.values():
        if view.llm and (view.verdict == "disagree") == disputed:
            kept = {
                "llm": "The LLM kept its own view.",
                "classifier": "The LLM then agreed with the classifiers.",
                None: "",
            }[view.kept]
            title = f"LLM: {DIMENSIONS[view.dimension].lower()} is {view.llm}"
            said = (f"The classifiers say: {view.classifier or 'no verdict'}.", kept, view.why)
            places = _numbered(meeting, view.lines)
            yield Point("llm", meeting.team, meeting.name, title, " ".join(filter(None, said)), places)


def meeting_points(meeting: MeetingReport, *, followed: bool = True) -> list[Point]:
    """List the flags, the concerns, where the LLM differs, the minutes that stand, and then the rest."""
    findings = [finding_point(meeting, finding) for finding in meeting.analysis.findings]
    return [
        *(flag_point(meeting.team, meeting.name, flag) for flag in meeting.analysis.flags),
        *(point for point in findings if point.kind == "concern"),
        *rating_points(meeting, disputed=True),
        *episode_points(meeting),
        *minutes_points(meeting, meeting.summary, followed=followed),
        *(point for point in findings if point.kind != "concern"),
        *rating_points(meeting, disputed=False),
    ]


def draft_points(item: Feedback, meetings: Sequence[MeetingReport]) -> list[Point]:
    """List what to check before a draft is approved: flags, concerns that bear on its reader, claims and quotes."""
    flags = [flag_point(m.team, m.name, flag) for m in meetings for flag in m.analysis.flags]
    findings = [
        (meeting, finding)
        for meeting in meetings
        for finding in meeting.analysis.standing
        if finding.concern and (not item.addressee or finding.speaker in (None, item.addressee))
    ]
    findings.sort(key=lambda pair: pair[1].kind != item.focus)
    claims = [
        Point("claim", item.team, item.meeting, claim.text, _if_cut(item, claim.text), _places(claim.lines))
        for claim in item.claims
    ]
    cited = {place for claim in claims for place in claim.places}
    quotes = [
        Point("claim", item.team, quote.meeting, f"“{quote.text}”", "", _places([quote]))
        for quote in item.quotes
        if (quote.meeting, quote.line) not in cited
    ]
    return [*flags, *(finding_point(*pair) for pair in findings), *claims, *quotes]


def _if_cut(item: Feedback, sentence: str) -> str:
    return "Since edited." if sentence in item.drafted_text and sentence not in item.text else ""
