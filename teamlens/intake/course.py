"""Read a course's folder: every meeting, with the right person on every line."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import FileReport, Intake, Meeting
from teamlens.course.parallel import ParallelMap
from teamlens.course.progress import Progress
from teamlens.course.roster import Student
from teamlens.course.settings import SETTINGS_FILE, Settings
from teamlens.course.text import natural_key
from teamlens.course.utterances import Role
from teamlens.intake import identity, meetings, moves, people
from teamlens.intake.consent import Consent
from teamlens.intake.files import Files, read_files
from teamlens.intake.meetings import MeetingFiles
from teamlens.intake.parts import Part, cut
from teamlens.intake.recordings import Recordings
from teamlens.intake.speakers import Speakers
from teamlens.intake.tasks import Work
from teamlens.intake.teams import Teams
from teamlens.readers.single import frame
from teamlens.readers.source import collector_paused
from teamlens.store import Store
from teamlens.store.forgotten import Forgotten

MAX_LABELS = 500


@collector_paused()
def read_course(
    folder: Path,
    settings: Settings,
    *,
    tables: Sequence[pd.DataFrame] = (),
    progress: Progress | None = None,
    skip: Collection[str] | None = None,
    map: ParallelMap = map,
    work: Work | None = None,
) -> tuple[Intake, pd.DataFrame]:
    """What the folder holds, and the lines of all its meetings under `COURSE_COLUMNS`.

    It writes one file, `identity.ANSWERS_FILE`, and only where labels wait or have waited for the instructor.
    With `skip`, the paths of files to pass over, it sees only part of the course and so writes nothing.
    Files are read through `map`. Recordings go to `work`, whose results are cached; without it, only those are used.
    """
    if not folder.is_dir():
        raise TeamLensError(f"{folder} is not a folder. Name the folder that holds the course's transcripts.")
    earlier, generated, forgotten = _last_run(folder)
    files = read_files(folder, settings, tables, generated, progress or Progress(), skip or (), map)
    _check_rosters(folder, files.reports, earlier)
    answers_report = FileReport(path=identity.ANSWERS_FILE, format="Answers about speakers")
    parts = cut(files.transcripts, settings.reading)
    recordings = Recordings(folder, settings, files, earlier, work)
    moved = moves.moved_files(parts, earlier.meetings) | (recordings.moved() if skip is None else {})
    for meeting in earlier.meetings:
        meeting.files = [moved.get(path) or path for path in meeting.files]
    speakers, unlisted = _speakers(folder, files, settings, earlier, answers_report, moved if skip is None else {})
    if forgotten:
        forgotten.opt_out(speakers.people)
    teams = Teams(speakers, {file: meeting.team for meeting in earlier.meetings for file in meeting.files})
    consent = Consent(teams, speakers, forgotten)
    unplaced = {part for part in parts if not teams.assign(part)}
    parts = [part for part in parts if part in unplaced or not _refuse_crowd(part)]
    if files.recordings and skip is None:
        heard = recordings.transcribe(_before_recordings(parts, unplaced, speakers), speakers, consent)
        unplaced |= {part for part in heard if not teams.assign(part)}
        parts += heard
    gathered = _gathered(parts, unplaced, teams, recordings, speakers, earlier.meetings)
    lines = _Lines()
    found = [lines.add(sources, speakers) for sources in gathered]
    for meeting, sources in zip(found, gathered, strict=True):
        recordings.describe(meeting, sources)
    _check_opt_outs(unlisted, speakers, files.reports)
    _mark_absent(found, lines.heard, speakers)
    intake = Intake(
        meetings=_numbered([meeting for meeting in found if lines.heard[meeting.team, meeting.name]]),
        people=speakers.everyone,
        files=files.reports,
        questions=speakers.questions,
    )
    intake, table = forgotten.leave_out(intake, lines.table()) if forgotten else (intake, lines.table())
    if skip is None:
        recordings.measure(intake, lines.staff, consent)
        _update_answers(folder, intake, speakers, answers_report)
    for report in intake.files:
        report.notes = list(dict.fromkeys(report.notes))
    return intake, table


def _last_run(folder: Path) -> tuple[Intake, set[Path], Forgotten | None]:
    """What it found, the files that TeamLens itself has written, and what must not be read again."""
    if not Store.exists(folder):
        return Intake(), set(), None
    with Store(folder) as store:
        return store.meetings.intake(), store.generated.paths(), Forgotten(store.database)


def _refuse_crowd(part: Part) -> bool:
    """No team is so large, and the work of drafting for each member grows with the square of their number."""
    if crowded := len(part.labels) > MAX_LABELS:
        part.reports[0].problem = (
            f"One meeting in it has more than the limit of {MAX_LABELS} speakers. "
            "Check which column names the speaker, or add columns for the team and the meeting."
        )
    return crowded


def _check_rosters(folder: Path, reports: list[FileReport], earlier: Intake) -> None:
    """Neither an opt-out nor an approval must lapse because the roster has become unreadable."""
    rosters = {report.path for report in earlier.files if report.students}
    broken = next((report for report in reports if report.problem and report.path in rosters), None)
    if broken:
        raise TeamLensError(
            f"{folder / broken.path}: {broken.problem} Until then it is not known who is enrolled or who opted out."
        )


def _speakers(
    folder: Path, files: Files, settings: Settings, earlier: Intake, report: FileReport, moved: dict[str, str]
) -> tuple[Speakers, list[Student]]:
    roster = people.merge(files.rosters)
    has_roster = people.has_students(roster)
    people.tell_apart(roster)
    if kept := people.keep_opt_outs(roster, earlier.people):
        note = (
            f"Still opted out, as an earlier roster said: {', '.join(kept)}. "
            'To take someone back, list them in a roster with "no" under "opted out".'
        )
        files.reports.append(FileReport(path="earlier rosters", format="Opt-outs", notes=[note]))
    unlisted = people.apply_settings(roster, settings.reading)
    try:
        identity.follow_moves(folder, moved)
        answers = identity.load_answers(folder)
    except TeamLensError as error:
        answers, report.problem = [], str(error)
    return Speakers(roster, answers, has_roster), unlisted


def _before_recordings(parts: list[Part], unplaced: set[Part], speakers: Speakers) -> list[MeetingFiles]:
    """The meetings that have a transcript already. They also show who is in which team, and so who may be recorded."""
    gathered = meetings.gather([part for part in parts if part not in unplaced])
    for part in (part for sources in gathered for part in sources.parts if part.team):
        speakers.note_presence(part)
    return [*gathered, *(MeetingFiles([part]) for part in unplaced)]


def _gathered(
    parts: list[Part],
    unplaced: set[Part],
    teams: Teams,
    recordings: Recordings,
    speakers: Speakers,
    earlier: list[Meeting],
) -> list[MeetingFiles]:
    gathered = meetings.gather([part for part in parts if part not in unplaced])
    teams.name_the_rest([sources.everything for sources in gathered])
    recordings.attach(gathered)
    meetings.give_names(gathered, earlier)
    used = {id(report) for sources in gathered for part in sources.parts for report in part.reports}
    for part, why in _left_out(gathered, unplaced):
        for report in part.reports:
            if id(report) in used:
                report.notes.append(f"Some of it was left out. {why}")
            else:
                report.skipped = why
    for sources in gathered:
        for part in sources.parts:
            speakers.note_presence(part)
            for report in part.reports:
                report.teams += [part.team] * (part.team not in report.teams)
    return meetings.in_order(gathered)


def _left_out(gathered: list[MeetingFiles], unplaced: set[Part]) -> Iterator[tuple[Part, str]]:
    for part in unplaced:
        yield (
            part,
            "Its speakers are from several teams. If it is one team's, put it in a folder named after that team.",
        )
    for sources in gathered:
        for copy in sources.copies:
            yield copy, f"It is the same meeting as {sources.parts[0].path}."


@dataclass
class _Lines:
    """The course's table as it grows. Lines of students who opted out never enter it."""

    rows: list[tuple[str, float, float, str, str, str]] = field(default_factory=list)
    teams: list[str] = field(default_factory=list)
    meetings: list[str] = field(default_factory=list)
    heard: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    """For each meeting, who has a line in it, or may have."""
    staff: dict[tuple[str, str], list[tuple[float, float]]] = field(default_factory=dict)
    """For each meeting that has a recording, when staff and peer leaders spoke."""

    def add(self, sources: MeetingFiles, speakers: Speakers) -> Meeting:
        order = meetings.timeline(sources)
        shown: dict[Part, dict[str, tuple[str, str]]] = {}
        heard = self.heard[sources.team, sources.name] = set()
        for part in sources.parts:
            labels = dict.fromkeys(line.speaker for line in part.lines)
            verdicts = {label: speakers.resolve(label, part, sources.name) for label in labels}
            shown[part] = {label: (v.name, v.role.value) for label, v in verdicts.items() if not v.withheld}
            heard |= {name for name, _ in shown[part].values()}
            doubtful = {name for v in verdicts.values() if v.question for name in v.question.candidates}
            heard |= doubtful if heard else set()
        before = len(self.rows)
        for part, row in order:
            label, start, end, text = part.lines[row]
            if who := shown[part].get(label):
                self.rows.append((who[0], start, end, text, who[1], part.media[row]))
        kept = len(self.rows) - before
        if sources.recordings:
            leading = (row for row in self.rows[before:] if row[4] in (Role.STAFF, Role.PEER_LEADER))
            self.staff[sources.team, sources.name] = [(start, end) for _, start, end, *_ in leading if end > start]
        self.teams += [sources.team] * kept
        self.meetings += [sources.name] * kept
        if not kept:
            sources.parts[0].reports[0].notes.append(
                f"Every line of {sources.name} may be that of a student who opted out, so it was left out. To go on, "
                "say who its speakers are (`teamlens speakers` lists them). If it is in no team's folder, move it."
            )
        return Meeting(
            team=sources.team,
            name=sources.name,
            date=sources.date,
            files=sources.files,
            signature=sources.signature,
            marks=moves.marks(sources.parts[0]),
            withheld=len(order) - kept,
        )

    def table(self) -> pd.DataFrame:
        table = frame(self.teams, self.meetings, self.rows)
        table["role"] = pd.Series([row[4] for row in self.rows], dtype=str)
        table["medium"] = pd.Series([row[5] for row in self.rows], dtype=str)
        return table


def _check_opt_outs(unlisted: list[Student], speakers: Speakers, reports: list[FileReport]) -> None:
    """A misspelt name must not let a student's words through."""
    missing = [f'"{person.name}"' for person in unlisted if person.opted_out and person.name not in speakers.matched]
    if not missing:
        return
    fault = f"The setting reading.opted_out names {', '.join(missing)}"
    if speakers.has_roster:
        raise TeamLensError(f"{fault}, who is not on the roster. Write the name as the roster has it, or remove it.")
    note = f"{fault}, but no speaker has that label. If they did speak, give their label there."
    reports.append(FileReport(path=SETTINGS_FILE, format="Settings", notes=[note]))


def _mark_absent(found: list[Meeting], heard: dict[tuple[str, str], set[str]], speakers: Speakers) -> None:
    """Members with no line, except in a meeting from before they joined the team or one that names no speaker."""
    members: dict[str, list[str]] = defaultdict(list)
    for person in speakers.people:
        if person.team and person.role == Role.STUDENT and not person.opted_out:
            members[person.team].append(person.name)
    visits: dict[str, list[Meeting]] = defaultdict(list)
    for meeting in found:
        for name in heard[meeting.team, meeting.name]:
            visits[name].append(meeting)
    for meeting in found:
        present = heard[meeting.team, meeting.name]
        if present.intersection(members[meeting.team]):
            unheard = (name for name in members[meeting.team] if name not in present)
            meeting.absent = [name for name in unheard if not _joined_later(meeting, visits[name])]


def _joined_later(meeting: Meeting, visits: list[Meeting]) -> bool:
    """Whether a student had not yet been heard in this team, and was still heard in another that week or after."""
    here = [visit for visit in visits if visit.team == meeting.team]
    elsewhere = [visit for visit in visits if visit.team != meeting.team]
    if any(_not_after(visit, meeting) for visit in here):
        return False
    return any(_not_after(meeting, visit) or (visit.week and visit.week == meeting.week) for visit in elsewhere)


def _not_after(one: Meeting, other: Meeting) -> bool:
    if one.date and other.date:
        return one.date <= other.date
    return natural_key(one.name) <= natural_key(other.name)


def _numbered(found: list[Meeting]) -> list[Meeting]:
    positions: dict[str, int] = defaultdict(int)
    for meeting in found:
        meeting.position = positions[meeting.team]
        positions[meeting.team] += 1
    return found


def _update_answers(folder: Path, intake: Intake, speakers: Speakers, report: FileReport) -> None:
    try:
        if not report.problem:
            identity.list_waiting(folder, intake.questions)
    except TeamLensError as error:
        report.problem = str(error)
    report.problem = report.problem or " ".join(dict.fromkeys(speakers.faults))
    if report.problem:
        intake.files.append(report)
