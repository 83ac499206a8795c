"""Read a course's folder with what its store knows, do the work that is due, and store what was found."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import FileReport, Meeting
from teamlens.course.parallel import ParallelMap
from teamlens.course.progress import Progress
from teamlens.course.registry import KeptLine, Renames
from teamlens.course.settings import Settings
from teamlens.intake import who_is_who
from teamlens.intake.course import CourseReading, read_course
from teamlens.intake.tasks import Outcome, RecordingTask
from teamlens.pipeline.changes import describe_changes, describe_withdrawal
from teamlens.readers.formats import naming
from teamlens.store import Store
from teamlens.store.consent import erase_opted_out
from teamlens.store.known import Known
from teamlens.store.recordings import RecordingCache
from teamlens.store.renames import carry

if TYPE_CHECKING:
    import pandas as pd

Work = Callable[[list[RecordingTask]], Iterable[Outcome]]
"""Gives an outcome for each task, in order."""


def read_folder(
    folder: Path,
    settings: Settings,
    known: Known,
    *,
    tables: "Sequence[pd.DataFrame]" = (),
    progress: Progress | None = None,
    map: ParallelMap = map,
    work: Work | None = None,
    hold: bool = False,
) -> CourseReading:
    """Read until nothing more is due. Without a way to do the `work`, recordings have only their cached results."""
    tried: set[str] = set()
    while True:
        reading = read_course(folder, settings, known, tables=tables, progress=progress, map=map, hold=hold)
        tasks = [task for task in reading.tasks if task.entry not in tried] if work else []
        if not tasks and not reading.wanted:
            return reading
        if reading.wanted:
            with Store(folder) as store:
                known.lines |= {meeting.uid: _stored_lines(store, meeting) for meeting in reading.wanted}
        if work and tasks:
            tried |= {task.entry for task in tasks}
            known.failures |= _do(folder, tasks, work, reading.moved)


def _stored_lines(store: Store, meeting: Meeting) -> list[KeptLine]:
    columns = list(KeptLine.model_fields)
    return [KeptLine(**dict(zip(columns, row, strict=True))) for row in store.meetings.rows(meeting, columns)]


def _do(folder: Path, tasks: list[RecordingTask], work: Work, moved: dict[str, str]) -> dict[str, str]:
    """Cache each result as it comes, and return the failures. Two copies of a file cost one task."""
    cache, failures, distinct = RecordingCache(folder), {}, list({task.entry: task for task in tasks}.values())
    for task in distinct:
        cache.begin(task.entry)
    for done, outcome in zip(distinct, work(distinct), strict=True):
        if isinstance(outcome, TeamLensError):
            failures[done.entry] = str(outcome)
            continue
        # A new transcription numbers the voices anew, so the answers about them lapse.
        anew = {
            task.name for task in tasks if task.entry == done.entry and task.kind == "transcript" and not task.tracks
        }
        lapsed = (anew - moved.keys()) | {old for old, new in moved.items() if new in anew}
        with naming(folder / who_is_who.ANSWERS_FILE):
            who_is_who.follow(folder, dict.fromkeys(lapsed, ""), Renames())
        cache.finish(done.entry, outcome)
    return failures


def store_reading(store: Store, known: Known, reading: CourseReading, *, hold: bool = False) -> list[str]:
    """Make the store follow a reading: its names, consent and meetings. Return what changed, in sentences."""
    intake, present = reading.intake, {(meeting.team, meeting.name) for meeting in reading.intake.meetings}
    with store.database.transaction():
        carry(store, reading.renames)
        withdrawal = erase_opted_out(store, known.intake, intake)
        for headline in store.meetings.headlines():
            if (headline.meeting.team, headline.meeting.name) not in present:
                store.meetings.remove(headline.meeting.team, headline.meeting.name)
        if not hold or withdrawal.erased:
            RecordingCache(store.folder).keep_only(intake)
        if reading.moved or reading.renames:
            with naming(store.folder / who_is_who.ANSWERS_FILE):
                who_is_who.follow(store.folder, reading.moved, reading.renames)
        list_waiting(store.folder, reading)
        known.forgotten.save(store.database)
        store.meetings.save_intake(intake, reading.registry)
    if withdrawal.erased:
        store.database.shred()
    return describe_changes(known.intake, known.registry, intake, reading.registry) + describe_withdrawal(withdrawal)


def list_waiting(folder: Path, reading: CourseReading) -> None:
    """Write the waiting labels into the file of answers, or report why they cannot be."""
    files = reading.intake.files
    try:
        who_is_who.list_waiting(folder, reading.intake.questions)
    except TeamLensError as error:
        if all(report.path != who_is_who.ANSWERS_FILE for report in files):
            files.append(FileReport(path=who_is_who.ANSWERS_FILE, format=who_is_who.FORMAT, problem=str(error)))
