"""Apply what has changed since the last run, before anything goes out. It reads no new meeting and asks no LLM."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Status
from teamlens.course.intake import Intake, Meeting
from teamlens.course.packed_lines import PackedLines
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings, load_settings
from teamlens.pipeline.fingerprint import FactsFingerprint, hash_files
from teamlens.pipeline.weeks import follow_teams
from teamlens.store import Store
from teamlens.store.known import Known, recall
from teamlens.store.locks import catch_up_lock


@dataclass
class CaughtUp:
    changes: list[str] = field(default_factory=list)
    """What had changed, in sentences."""
    withdrawn: list[Feedback] = field(default_factory=list)
    """Messages that need approval again. Each has a note that says why."""


def catch_up(folder: Path, options: dict[str, Any], progress: Progress) -> CaughtUp:
    """Bring the store up to date with the files. `options`, on who is in the course, go before the last run's."""
    # A connection of its own, so that an open review notices what it writes.
    with Store(folder) as store:
        last = store.meetings.intake()
        if not last.files:
            return CaughtUp()
        reading = last.options.get("reading", {}) | options.get("reading", {})
        options = last.options | options | ({"reading": reading} if reading else {})
        settings = load_settings(folder, **options)
        # An option replaces the settings' list, but must not hide a student who has been added there since.
        opted_out = [*settings.reading.opted_out, *load_settings(folder).reading.opted_out]
        settings.reading.opted_out = list(dict.fromkeys(opted_out))
        if FactsFingerprint(store, settings, hash_files(folder, settings), last).holds():
            return CaughtUp()
        with catch_up_lock(store):
            approved = {item.id for item in store.feedback.in_state(Status.APPROVED)}
            changes = _apply(store, settings, options, progress)
            return CaughtUp(changes, [item for item in store.feedback.in_state(Status.DRAFT) if item.id in approved])


def _apply(store: Store, settings: Settings, options: dict[str, Any], progress: Progress) -> list[str]:
    from teamlens.feedback.queue import Queue
    from teamlens.pipeline.reading import read_folder, store_reading
    from teamlens.pipeline.run import score_meetings
    from teamlens.prompts import Prompts

    known, hashes = recall(store.folder), hash_files(store.folder, settings)
    reading = read_folder(store.folder, settings, known, progress=progress, hold=True)
    intake = reading.intake
    _require_roster(store.folder, known, intake)
    intake.options, intake.from_tables = options, known.intake.from_tables
    FactsFingerprint.clear(store)
    changes = store_reading(store, known, reading, hold=True)
    # Only the lines count here: newer models wait for the next run.
    stale = [meeting for meeting in intake.meetings if not _is_stored(store, meeting, reading.lines)]
    if stale:
        score_meetings(store, settings, intake.model_copy(update={"meetings": stale}), reading.lines, progress)
    follow_teams(store, settings, progress)
    lost = {meeting.uid for meeting in known.intake.meetings} - {meeting.uid for meeting in intake.meetings}
    teams = {one.meeting.team for one in reading.registry.meetings if one.meeting.uid in lost}
    Queue(store, settings, Prompts(store.folder), None).follow(teams | {meeting.team for meeting in stale})
    FactsFingerprint(store, settings, hashes, intake).set()
    return changes


def _require_roster(folder: Path, known: Known, intake: Intake) -> None:
    rosters = [report.path for report in known.intake.files if report.students]
    if rosters and not any(report.students for report in intake.files):
        raise TeamLensError(
            f"The roster, {rosters[-1]}, is gone, so it is not known who is enrolled or who opted out. "
            f"Put it back or, to go on without one, run the course again: teamlens run {folder}"
        )


def _is_stored(store: Store, meeting: Meeting, lines: PackedLines) -> bool:
    """Tell whether the store has these very lines and absences and, if so, update the rest of the meeting."""
    analysis = store.meetings.analysis(meeting.team, meeting.name)
    if not analysis or (analysis.meeting.absent, analysis.meeting.withheld) != (meeting.absent, meeting.withheld):
        return False
    said = [[speaker, text, role] for speaker, _, _, text, role, _ in lines.rows(meeting)]
    if store.meetings.rows(meeting, ["speaker", "text", "role"]) != said:
        return False
    if analysis.meeting != meeting:
        store.meetings.update(analysis.model_copy(update={"meeting": meeting}))
    return True
