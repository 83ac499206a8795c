"""Erase a meeting or everything. The course's own files are the instructor's, and stay as they are."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Status
from teamlens.course.intake import Intake, Meeting
from teamlens.course.packed_lines import PackedLines
from teamlens.course.registry import Registry
from teamlens.store import Store
from teamlens.store.access import delete
from teamlens.store.database import NO_WAL
from teamlens.store.erasure import delete_message, erase_from
from teamlens.store.forgotten import ERASED, Forgotten
from teamlens.store.locks import run_lock
from teamlens.store.recordings import CACHE_FOLDER, RECORDING, RecordingCache, identify


@dataclass
class Erased:
    what: str
    teams: set[str] = field(default_factory=set)
    messages: set[str] = field(default_factory=set)
    """The ids of those that were deleted or changed."""
    files: int = 0
    """Reports and outbox files that were deleted or lost rows."""
    sources: set[str] = field(default_factory=set)
    """The instructor's own transcripts that still hold it."""
    kept_reports: set[Path] = field(default_factory=set)
    """In a copy of a course, the folders of the original's reports, which were left as they are."""
    remainder: tuple[Intake, PackedLines] | None = None
    """The team's meetings without the student, to be scored again."""


@contextmanager
def alone(store: Store) -> Iterator[None]:
    """Keep out every run, send, report and comparison, which might write back what is being erased."""
    with run_lock(store, "send", "report", "compare"):
        store.deliveries.settle()
        yield


@contextmanager
def erasing(store: Store, erased: Erased) -> Iterator[Forgotten]:
    """Open an erasure. The files go before the store commits, so one that is interrupted can be asked for again."""
    with store.database.transaction():
        yield (forgotten := Forgotten(store.database))
        forgotten.save(store.database)
        for team in erased.teams:
            store.calls.remove(team)
        erased.files = store.generated.withdraw(erased.messages) + store.generated.withdraw_reports()
        erased.kept_reports = {path.parent for path in store.generated.of_the_original() if path.exists()}
    RecordingCache(store.folder).keep_only(store.meetings.intake())
    own = (store.database.path.name, NO_WAL, CACHE_FOLDER)
    for path in store.database.path.parent.iterdir():
        if not path.name.startswith(own) and path.suffix != ".lock":
            delete(path)
    store.database.shred()


def forget_meeting(store: Store, name: str, team: str | None) -> Erased:
    request, registry = ("request", team or "", name), store.meetings.registry()
    meetings = [meeting for meeting in _meetings(store, registry) if team in (None, meeting.team)]
    found = [meeting for meeting in meetings if name == meeting.name]
    found = found or [meeting for meeting in meetings if name in (str(meeting.date), *meeting.files)]
    found = found or [m for m in meetings if any(name in (file.name, file.stem) for file in map(Path, m.files))]
    if not found:
        return asked_again(store, request, f"No meeting is called {name!r}. Give its name, its date or its file.")
    if len(found) > 1:
        listed = "; ".join(f"{meeting.name} of {meeting.team}" for meeting in found[:8])
        raise TeamLensError(f"More than one meeting fits {name!r} ({listed}). Give its name, and --team.")
    [meeting] = found
    erased = Erased(f"{meeting.name} of {meeting.team}", {meeting.team}, sources=set(meeting.files))
    with erasing(store, erased) as forgotten:
        forgotten.add(*request)
        erase_meeting(store, erased, forgotten, meeting, registry)
    return erased


def _meetings(store: Store, registry: Registry) -> list[Meeting]:
    """List every meeting that the course has had, even one whose file is gone."""
    stored = (headline.meeting for headline in store.meetings.headlines())
    return list({(m.team, m.name): m for m in (*(known.meeting for known in registry.meetings), *stored)}.values())


def _mark_meetings(store: Store, forgotten: Forgotten, meetings: list[Meeting], registry: Registry) -> None:
    """Mark them by their words and, where a file holds nothing else, by that file's content."""
    intake, sketches = store.meetings.intake(), {known.meeting.uid: known.sketch for known in registry.meetings}
    reports = {report.path: report for report in intake.files}
    uses = Counter(path for meeting in intake.meetings for path in meeting.files)
    for meeting in meetings:
        forgotten.add_meeting(meeting, sketches.get(meeting.uid, []))
        for report in (reports[path] for path in meeting.files if path in reports):
            if report.format == RECORDING:
                with suppress(OSError):
                    forgotten.add("recording", report.identity or identify(store.folder / report.path))
            if report.content and uses[report.path] == 1:
                forgotten.add("content", report.content)


def erase_meeting(store: Store, erased: Erased, forgotten: Forgotten, meeting: Meeting, registry: Registry) -> None:
    key, intake = (meeting.team, meeting.name), store.meetings.intake()
    _mark_meetings(store, forgotten, [meeting], registry)
    _forget_feedback_on(store, erased, meeting)
    store.ratings.erase(*key)
    said = "\n".join(text for (text,) in store.meetings.rows(meeting, ["text"]))
    store.meetings.remove(*key)
    for table, columns in store.database.team_tables().items():
        if "meeting" in columns:
            store.database.query(f"DELETE FROM {table} WHERE team = ? AND meeting = ?", *key)
    registry.meetings = [known for known in registry.meetings if (known.meeting.team, known.meeting.name) != key]
    intake.meetings = [other for other in intake.meetings if (other.team, other.name) != key]
    teams, used = {m.team for m in intake.meetings}, {path for other in intake.meetings for path in other.files}
    intake.questions = [q for q in intake.questions if (q.team, q.meeting) != key and (q.team in teams or q.meeting)]
    for question in intake.questions:
        question.samples = [sample for sample in question.samples if sample.rstrip("… ") not in said]
    for report in intake.files:
        if report.path in meeting.files and report.path not in used:
            report.skipped, report.cached, report.notes = ERASED, [], []
    store.meetings.save_intake(intake, registry)


def _forget_feedback_on(store: Store, erased: Erased, meeting: Meeting) -> None:
    """Delete a meeting's messages. One that also covers another is only cut, so that it is not sent again."""
    for item in store.feedback.all(meeting.team, nudges=True):
        rest = [name for name in item.meetings if name != meeting.name]
        if rest != item.meetings and (not rest or item.status == Status.SUPERSEDED):
            delete_message(store, item.id)
        elif not erase_from(store, item, lambda quote: quote.meeting == meeting.name, meetings=rest):
            continue
        erased.messages.add(item.id)


def forget_everything(store: Store) -> Erased:
    registry = store.meetings.registry()
    meetings = _meetings(store, registry)
    sources = {path for meeting in meetings for path in meeting.files}
    erased = Erased("everything", messages={item.id for item in store.feedback.all(nudges=True)}, sources=sources)
    with erasing(store, erased) as forgotten:
        _mark_meetings(store, forgotten, meetings, registry)
        for table in set(store.database.tables()) - {"forgotten", "generated", "outside"}:
            store.database.query(f"DELETE FROM {table}")
        # The marks refer to ids, which must not be given out again.
        store.meetings.save_intake(Intake(), Registry(issued=registry.issued, readings=registry.readings))
    return erased


def asked_again(store: Store, request: tuple[str, ...], refusal: str) -> Erased:
    """Finish an erasure that was asked for before and may have been cut short, or else refuse."""
    if not Forgotten(store.database).has(*request):
        raise TeamLensError(f"{refusal} `teamlens export {store.folder} --json` lists what the course holds.")
    with erasing(store, erased := Erased(request[-1])):
        return erased
