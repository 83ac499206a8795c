"""Read a course's folder: every meeting, with the right person on every line."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from teamlens.course.collector import collector_paused
from teamlens.course.errors import TeamLensError
from teamlens.course.intake import FileReport, Intake, Meeting
from teamlens.course.names import name_words
from teamlens.course.packed_lines import PackedLines
from teamlens.course.parallel import ParallelMap
from teamlens.course.progress import Progress
from teamlens.course.registry import KnownMeeting, Registry, Renames
from teamlens.course.roster import Student
from teamlens.course.settings import Settings
from teamlens.intake import meetings, versions, who_is_who
from teamlens.intake.attendance import Membership, mark_absent
from teamlens.intake.consent import Consent
from teamlens.intake.enrolment import enrol, issue_ids
from teamlens.intake.files import CourseFiles, read_files
from teamlens.intake.known_meetings import KnownMeetings, kept_part, kept_path, moved_files
from teamlens.intake.lines import CourseLines
from teamlens.intake.meetings import MeetingFiles
from teamlens.intake.parts import Part, cut
from teamlens.intake.recordings import Recordings
from teamlens.intake.speakers import Speakers
from teamlens.intake.tasks import RecordingTask
from teamlens.intake.teams import Teams
from teamlens.store.forgotten import ERASED
from teamlens.store.known import Known

if TYPE_CHECKING:
    import pandas as pd

MAX_LABELS = 500

_TWO_TEAMS = "Its speakers fit two teams, as some have just moved. Put it in a folder named after its team."
_SEVERAL_TEAMS = "Its speakers are from several teams. If it is one team's, put it in a folder named after that team."


@dataclass
class CourseReading:
    """What a folder holds, how that differs from what was known, and the work that is due."""

    intake: Intake
    lines: PackedLines
    registry: Registry
    renames: Renames
    moved: dict[str, str]
    """Where the answers about each file's labels go, or "" if they lapse."""
    tasks: list[RecordingTask]
    """Work on recordings. Once it is in the cache, the next reading has its results."""
    wanted: list[Meeting]
    """Meetings that no file holds any more. The next reading keeps them if it is given their stored lines."""

    def table(self) -> "pd.DataFrame":
        """Unpack the lines of all its meetings, under `COURSE_COLUMNS`."""
        return self.lines.table(self.intake.meetings)


@collector_paused()
def read_course(
    folder: Path,
    settings: Settings,
    known: Known,
    *,
    tables: "Sequence[pd.DataFrame]" = (),
    progress: Progress | None = None,
    skip: Collection[str] | None = None,
    map: ParallelMap = map,
    hold: bool = False,
) -> CourseReading:
    """Read the folder in the light of what is `known`. Nothing is written.

    With `skip`, the paths of files to pass over, it sees only part of the course. Files are read through `map`.
    With `hold` it only follows what has changed about the known meetings and people: it leaves out new meetings,
    keeps those whose files are gone, and takes back nobody who opted out.
    """
    if not folder.is_dir():
        raise TeamLensError(f"{folder} is not a folder. Name the folder that holds the course's transcripts.")
    files = read_files(folder, settings, tables, known, progress or Progress(), skip or (), map)
    _check_rosters(folder, files.reports, known.intake)
    return _CourseReader(folder, settings, known, files, skip, hold).read()


def _check_rosters(folder: Path, reports: list[FileReport], earlier: Intake) -> None:
    """Stop if a roster has become unreadable, as neither an opt-out nor an approval must lapse for that."""
    rosters = {report.path for report in earlier.files if report.students}
    if broken := next((report for report in reports if report.problem and report.path in rosters), None):
        raise TeamLensError(
            f"{folder / broken.path}: {broken.problem} TeamLens needs it to know who is enrolled or opted out."
        )


class _CourseReader:
    def __init__(
        self,
        folder: Path,
        settings: Settings,
        known: Known,
        files: CourseFiles,
        skip: Collection[str] | None,
        hold: bool,
    ) -> None:
        self._folder, self._settings, self._known, self._files, self._hold = folder, settings, known, files, hold
        self._partial, self._earlier_people = skip is not None, [*known.intake.people, *known.intake.former]
        self._registry = known.registry.model_copy(
            update={"readings": known.registry.readings + 1, "versions": dict(known.registry.versions)}
        )
        versions.date_arrivals(files.reports, known.intake.files, self._registry)
        self._enrolment = enrol(files.rosters, settings.reading, known, hold=hold)
        seen = [one for one in known.registry.meetings if set(one.meeting.files).isdisjoint(skip or ())]
        self._meetings = KnownMeetings(seen, {report.path for report in files.reports if report.problem})
        self._recordings = Recordings(folder, settings, files, known)
        self._answers_report = FileReport(path=who_is_who.ANSWERS_FILE, format=who_is_who.FORMAT)
        self._wanted: list[Meeting] = []

    def read(self) -> CourseReading:
        parts = cut(self._files.transcripts, self._settings.reading)
        self._meetings.recognise(parts)
        parts = self._meetings.drop_outdated(parts)
        moved, saved_over = {}, []
        if not self._partial:
            saved_over = self._meetings.saved_over(parts)
            moved = moved_files(parts, self._known.intake.meetings) | self._recordings.moved()
            moved |= {one.meeting.files[0]: kept_path(one.meeting) for one in saved_over}
        speakers = self._speakers(moved)
        files = {moved.get(file) or file: m.team for m in self._known.intake.meetings for file in m.files}
        teams = Teams(speakers, files, self._enrolment.teams)
        consent = Consent(teams, speakers, self._known.forgotten)
        gathered = self._gather(parts, saved_over, speakers, teams, consent)
        lines, found = self._resolve(gathered, speakers)
        intake = self._intake(found, lines, speakers, self._identify(gathered, found, lines, speakers))
        if not self._partial:
            self._recordings.measure(intake, lines.staff, consent)
        self._report(intake, speakers)
        renames = self._renames(found, intake)
        return CourseReading(intake, lines.packed, self._registry, renames, moved, self._recordings.due, self._wanted)

    def _speakers(self, moved: dict[str, str]) -> Speakers:
        enrolment, names = self._enrolment, {person.uid: person.name for person in self._earlier_people}
        renamed = {names[p.uid]: p.name for p in enrolment.people if p.uid and names.get(p.uid, p.name) != p.name}
        try:
            answers = who_is_who.load_answers(self._folder, moved, renamed)
        except TeamLensError as error:
            answers, self._answers_report.problem = [], str(error)
        return Speakers(enrolment, answers, self._known.forgotten)

    def _gather(
        self, parts: list[Part], saved_over: list[KnownMeeting], speakers: Speakers, teams: Teams, consent: Consent
    ) -> list[MeetingFiles]:
        """Put the parts together as meetings, each with its team, week, name and id."""
        known_teams, doubts = self._enrolment.teams, self._enrolment.doubts
        unplaced = {part for part in parts if not teams.assign(part)}
        parts = [part for part in parts if part in unplaced or not _refuse_crowd(part)]
        known_teams.follow_meetings(part for part in parts if part not in unplaced)
        if self._files.recordings and not self._partial:
            heard = self._recordings.transcribe(_before_recordings(parts, unplaced, speakers), speakers, consent)
            self._meetings.recognise(heard)
            unplaced |= {part for part in heard if not teams.assign(part)}
            parts += heard
        gathered = meetings.gather([part for part in parts if part not in unplaced], doubts)
        teams.name_the_rest([sources.everything for sources in gathered])
        known_teams.follow_meetings(sources.parts[0] for sources in gathered)
        self._recordings.attach(gathered)
        gathered += self._kept(saved_over, consent)
        meetings.link_to_earlier(gathered)
        meetings.place_in_weeks(gathered, self._settings.course.first_day, doubts)
        earlier = (known.meeting for known in self._known.registry.meetings)
        meetings.give_names(gathered, {(known_teams.now(old.team), old.name): old.uid for old in earlier})
        _report_left_out(gathered, unplaced, teams.undecided)
        self._registry.undecided = sorted(teams.undecided)
        gathered = [sources for sources in self._not_forgotten(gathered) if sources.earlier or not self._hold]
        for sources in (ordered := meetings.in_order(gathered)):
            sources.uid = sources.earlier.meeting.uid if sources.earlier else self._registry.issue("m")
        return ordered

    def _kept(self, saved_over: list[KnownMeeting], consent: Consent) -> Iterator[MeetingFiles]:
        """Yield the meetings that stay though no file holds them: saved over, or unreadable this once."""
        replaced = {one.meeting.uid for one in saved_over}
        for one in () if self._partial else self._meetings.unfound():
            meeting, team = one.meeting, self._enrolment.teams.now(one.meeting.team)
            stays = one.lines or meeting.uid in replaced or self._hold or self._meetings.is_unreadable(meeting)
            if not stays or (meeting.by_voice and consent.bars(team)):
                continue
            if lines := one.lines or self._known.lines.get(meeting.uid):
                part = kept_part(one, kept_path(meeting) if meeting.uid in replaced else meeting.files[0], lines)
                part.team = team
                yield MeetingFiles([part])
            elif meeting.uid not in self._known.lines:
                self._wanted.append(meeting)

    def _not_forgotten(self, gathered: list[MeetingFiles]) -> list[MeetingFiles]:
        rest = [sources for sources in gathered if not self._was_forgotten(sources)]
        unused = {file for sources in gathered for file in sources.files} - {
            f for sources in rest for f in sources.files
        }
        for report in self._files.reports:
            if report.path in unused:
                report.skipped, report.cached, report.notes = ERASED, [], []
        return rest

    def _was_forgotten(self, sources: MeetingFiles) -> bool:
        marks, part = self._known.forgotten, sources.parts[0]
        if not marks.stored or part.in_place:
            return False
        report = part.reports[0]
        by_file = marks.has("content", report.content) or marks.has("file", str(part.path), str(report.lines))
        team_names = self._enrolment.teams.names(sources.team)
        return (part.whole and by_file) or marks.is_meeting(sources.meeting(), part.shingles(), team_names)

    def _resolve(self, gathered: list[MeetingFiles], speakers: Speakers) -> tuple[CourseLines, list[KnownMeeting]]:
        teams = self._enrolment.teams
        self._membership = Membership(self._known.registry.meetings, teams)
        for sources in gathered:
            former = [sources.earlier.meeting.team, *sources.earlier.former_teams] if sources.earlier else []
            for part in sources.parts:
                part.meeting_uid, part.team_names = sources.uid, list(dict.fromkeys([*teams.names(part.team), *former]))
                part.members = self._membership.possible(sources)
                part.members_settled = bool(self._membership.settled(sources))
                speakers.note_presence(part)
                for report in part.reports:
                    if part.team not in report.teams:
                        report.teams.append(part.team)
        present = (person for person in speakers.people if person.name not in self._enrolment.forgotten)
        self._others = {word for person in present for word in name_words(person.name)}
        lines, found = CourseLines(), []
        for sources in gathered:
            redact = self._known.forgotten.redactor(sources.parts[0].team_names, self._others)
            found.append(lines.add(sources, speakers, redact))
            self._recordings.describe(found[-1].meeting, sources)
        return lines, found

    def _identify(
        self, gathered: list[MeetingFiles], found: list[KnownMeeting], lines: CourseLines, speakers: Speakers
    ) -> list[Student]:
        """Give everyone their id, and remember who was in each meeting's team and behind its labels."""
        enrolment = self._enrolment
        spoken = [(s.earlier, s.signature, lines.people[s.uid]) for s in gathered if s.earlier]
        everyone = [person for person in speakers.everyone if person.name not in enrolment.forgotten]
        everyone = issue_ids(everyone, self._earlier_people, spoken, enrolment.teams, self._registry)
        for sources, known in zip(gathered, found, strict=True):
            before = sources.earlier.labels if sources.earlier and sources.parts[0].kept else {}
            known.labels = before | {label: person.uid for label, person in lines.people[sources.uid].items()}
            self._membership.record(known, sources, [person for person in speakers.members(sources.team) if person.uid])
        mark_absent(found, lines.heard, everyone)
        return everyone

    def _intake(
        self, found: list[KnownMeeting], lines: CourseLines, speakers: Speakers, everyone: list[Student]
    ) -> Intake:
        teams, registry = self._enrolment.teams, self._registry
        present = [*(team for person in everyone for team in person.teams), *(known.meeting.team for known in found)]
        registry.teams = teams.register(present, registry)
        team_uids = {team.name: team.uid for team in registry.teams}
        recent = teams.recent if self._hold else {}
        registry.recent_teams = {
            uid: [team_uids[teams.now(name)] for name in own if teams.now(name) in team_uids]
            for uid, own in recent.items()
        }
        uids = {known.meeting.uid for known in found}
        missing = (one for one in self._known.registry.meetings if one.meeting.uid not in uids)
        registry.meetings = found + [_gone(one, teams.now(one.meeting.team)) for one in missing]
        names = [name for team in registry.teams for name in (team.name, *team.former_names)]
        return Intake(
            meetings=_numbered([known.meeting for known in found if lines.heard[known.meeting.uid]]),
            people=[person for person in everyone if not person.left or person.opted_out],
            former=[person for person in everyone if person.left and not person.opted_out],
            mentioned=self._known.forgotten.mentioned(lines.packed.texts(known.meeting for known in found), names),
            team_uids=team_uids,
            first_day=self._settings.course.first_day,
            files=[*self._files.reports, *self._enrolment.reports, *self._enrolment.check_opt_outs(speakers.matched)],
            questions=speakers.questions,
            doubts=self._enrolment.doubts,
        )

    def _report(self, intake: Intake, speakers: Speakers) -> None:
        """Finish what the instructor will read, which must hold no forgotten name."""
        report, marks, teams = self._answers_report, self._known.forgotten, self._enrolment.teams
        report.problem = report.problem or " ".join(dict.fromkeys(speakers.faults))
        if report.problem:
            intake.files.append(report)
        redact = marks.redactor([name for team in intake.team_uids for name in teams.names(team)], self._others)
        intake.doubts = list(dict.fromkeys(map(redact, intake.doubts)))
        for report in intake.files:
            report.notes = list(dict.fromkeys(map(redact, report.notes)))
        for question in intake.questions:
            question.samples = list(map(marks.redactor(teams.names(question.team), self._others), question.samples))

    def _renames(self, found: list[KnownMeeting], intake: Intake) -> Renames:
        renames = Renames(dict(self._enrolment.teams.renamed))
        places = {known.meeting.uid: (known.meeting.team, known.meeting.name) for known in found}
        for old in (one.meeting for one in self._known.registry.meetings if one.meeting.uid in places):
            if places[old.uid] != renames.meeting(old.team, old.name):
                renames.meetings[old.team, old.name] = places[old.uid]
        names = {person.uid: person.name for person in (*intake.people, *intake.former)}
        for person in self._earlier_people:
            if names.get(person.uid, person.name) != person.name:
                renames.students["" if person.listed else person.team or "", person.name] = names[person.uid]
        return renames


def _gone(one: KnownMeeting, team: str) -> KnownMeeting:
    meeting = one.meeting.model_copy(update={"team": team, "absent": []})
    return one.model_copy(update={"meeting": meeting, "gone": True, "lines": []})


def _refuse_crowd(part: Part) -> bool:
    """Report a part with too many speakers, as the work of drafting grows with the square of their number."""
    if crowded := len(part.labels) > MAX_LABELS:
        part.reports[0].problem = (
            f"One meeting in it has more than the limit of {MAX_LABELS} speakers. "
            "Check which column names the speaker, or add columns for the team and the meeting."
        )
    return crowded


def _before_recordings(parts: list[Part], unplaced: set[Part], speakers: Speakers) -> list[MeetingFiles]:
    """Gather the meetings that have a transcript already.

    They show who is in which team, and so who may be recorded.
    """
    gathered = meetings.gather([part for part in parts if part not in unplaced], [])
    for part in (part for sources in gathered for part in sources.parts if part.team):
        speakers.note_presence(part)
    return [*gathered, *(MeetingFiles([part]) for part in unplaced)]


def _report_left_out(gathered: list[MeetingFiles], unplaced: set[Part], undecided: set[str]) -> None:
    used = {id(report) for sources in gathered for part in sources.parts for report in part.reports}
    left_out = [(part, _TWO_TEAMS if part.signature in undecided else _SEVERAL_TEAMS) for part in unplaced]
    left_out += [
        (copy, meetings.why_not_read(copy, sources.parts[0])) for sources in gathered for copy in sources.copies
    ]
    for part, why in left_out:
        for report in part.reports:
            if id(report) in used:
                report.notes.append(f"Some of it was left out. {why}")
            else:
                report.skipped = why


def _numbered(found: list[Meeting]) -> list[Meeting]:
    positions: dict[str, Iterator[int]] = defaultdict(count)
    for meeting in found:
        meeting.position = next(positions[meeting.team])
    return found
