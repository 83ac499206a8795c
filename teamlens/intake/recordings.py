"""A course's recordings: one that has no transcript gets one, and on request voices and faces are measured."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import Intake, Meeting
from teamlens.course.settings import Settings
from teamlens.intake.consent import Consent
from teamlens.intake.files import CourseFiles
from teamlens.intake.meetings import MeetingFiles
from teamlens.intake.parts import Part, cut
from teamlens.intake.recording_sets import (
    Recording,
    RecordingSet,
    beside_broken_transcripts,
    find_transcripts,
    gather_takes,
)
from teamlens.intake.speakers import Speakers
from teamlens.intake.tasks import Kind, RecordingTask, Tasks
from teamlens.readers.source import unpacking
from teamlens.readers.transcript import Transcript, spoken
from teamlens.store.forgotten import ERASED
from teamlens.store.known import Known
from teamlens.store.recordings import RECORDING, identify

_MEASURES: tuple[Kind, ...] = ("voice", "faces")
_BARRED = (
    "It may hold the voice of a student who opted out, which cannot be taken out of the others', so it was not "
    "transcribed. Put the platform's transcript beside it, or have Zoom record an audio file for each participant."
)


class Recordings:
    def __init__(self, folder: Path, settings: Settings, read: CourseFiles, known: Known) -> None:
        files = read.recordings
        self._settings, self._files, self._reports = settings, files, read.reports
        self._takes, self._tasks = gather_takes(files), Tasks(folder, settings, known.failures)
        self.due = self._tasks.due
        self._earlier = {report.path: report for report in known.intake.files if report.format == RECORDING}
        self._of: dict[tuple[str, str], list[RecordingSet]] = {}
        for file in files:
            file.report.format = RECORDING
            file.report.skipped = "It is a recording. The transcript beside it was read in its place."

    def moved(self) -> dict[str, str]:
        """As `known_meetings.moved_files`, for the recordings that the last run found without a transcript."""
        known = {path: report.identity for path, report in self._earlier.items() if report.identity}
        now = {}
        for file in self._files if known else ():
            if file.report.path in known or file.report.path not in self._earlier:
                with suppress(TeamLensError):
                    now[file.report.path] = _identify(file)
        paths = {value: path for path, value in now.items()}
        gone = {path: value for path, value in known.items() if now.get(path) != value}
        return {path: paths.get(value, "") for path, value in gone.items() if value in paths or path in now}

    def transcribe(self, gathered: list[MeetingFiles], speakers: Speakers, consent: Consent) -> list[Part]:
        """The parts of those recordings that have no transcript among those `gathered`."""
        find_transcripts(self._takes, gathered)
        planned: list[tuple[RecordingSet, RecordingTask]] = []
        waiting = beside_broken_transcripts(self._takes, self._reports)
        for file in (file for take in waiting for file in take.everything):
            file.report.skipped = "The transcript beside it could not be read. Correct or remove it."
        for take in (take for take in self._takes if not take.part and take not in waiting):
            for file in take.everything:
                file.report.skipped = f"It is the same recording as {take.sound.report.path}."
            with self._reporting(take.sound):
                planned += [(take, task) for task in self._plan_transcript(take, speakers, consent)]
        for take, task in planned:
            outcome = self._tasks.outcome(task)
            take.sound.report.skipped = "It is a recording. Run `teamlens run` to transcribe it."
            with self._reporting(take.sound):
                if isinstance(outcome, TeamLensError):
                    raise outcome
                take.part = self._part(take, outcome) if outcome else None
        return [take.part for take, _ in planned if take.part]

    def _plan_transcript(self, take: RecordingSet, speakers: Speakers, consent: Consent) -> Iterator[RecordingTask]:
        report, media = take.sound.report, self._settings.media
        team, tracks = consent.team(take), consent.allowed_tracks(take)
        take.by_voice, take.withheld_tracks = not take.tracks, len(take.tracks) - len(tracks)
        for track in (track for track in take.tracks if track not in tracks):
            track.report.skipped = (
                "It may be the track of a student who opted out, so it was not transcribed. "
                "If it is someone else's, put their full name in the file's name."
            )
        report.withheld = bool(take.withheld_tracks) or (take.by_voice and not consent.allows_mix(take))
        report.identity = _identify(take.sound)
        if consent.was_forgotten(report.identity):
            report.skipped = ERASED
            return
        if report.withheld and not tracks:
            report.skipped = _BARRED + _way_out(team, speakers)
            return
        size = media.speakers or speakers.team_size(team) or None
        # A student who joins or leaves the team later was no part of this meeting, so the size itself is not in it.
        voices = [(track.source.stem, _identify(track)) for track in tracks] or (media.speakers, bool(size))
        task = self._tasks.make(
            "transcript",
            report.path,
            Path(take.sound.source.location),
            (report.identity, media.whisper, media.language, voices),
            speakers=size,
            tracks=tuple(Path(track.source.location) for track in tracks),
        )
        report.cached.append(task.entry)
        yield task

    def _part(self, take: RecordingSet, heard: dict[str, Any]) -> Part | None:
        report = take.sound.report
        transcript = Transcript(RECORDING, spoken(heard["lines"]), separated=heard["separated"])
        report.notes += heard["notes"]
        report.lines, report.speakers = len(transcript.lines), len(transcript.labels)
        report.skipped = "" if transcript.lines else "No speech was heard in it. Check that the microphones were on."
        return next(iter(cut([(report, transcript)], self._settings.reading)), None)

    def attach(self, gathered: list[MeetingFiles]) -> None:
        hosts = {part: sources for sources in gathered for part in sources.everything}
        for take in self._takes:
            if take.part in hosts:
                hosts[take.part].recordings += [file.report.path for file in take.everything]

    def describe(self, meeting: Meeting, sources: MeetingFiles) -> None:
        """Say how the meeting's lines came about."""
        takes = [take for take in self._takes if take.part in sources.everything] if sources.recordings else []
        self._of[meeting.team, meeting.name] = takes
        if sources.parts[0].kept:
            return
        meeting.separated = all(part.transcript.separated for part in sources.parts)
        meeting.by_voice = any(take.by_voice for take in takes if take.part in sources.parts)
        meeting.withheld_tracks = sum(take.withheld_tracks for take in takes if take.part in sources.parts)

    def measure(
        self, intake: Intake, staff: dict[tuple[str, str], list[tuple[float, float]]], consent: Consent
    ) -> None:
        """Fill in each meeting's `signals`. `staff` holds the times at which others than students spoke."""
        planned: list[tuple[Meeting, Recording, RecordingTask]] = []
        for meeting in intake.meetings:
            if takes := self._of[meeting.team, meeting.name]:
                barred = bool(meeting.withheld or meeting.withheld_tracks or consent.bars(meeting.team))
                planned += self._plan_measures(meeting, takes, barred, staff[meeting.team, meeting.name])
        for meeting, file, task in planned:
            outcome = self._tasks.outcome(task)
            if isinstance(outcome, TeamLensError):
                file.report.problem = file.report.problem or f"--{task.kind} could not be applied. {outcome}"
            elif outcome:
                meeting.signals[task.kind] = task.entry
                meeting.notes += outcome["notes"]
                file.report.notes += outcome["notes"]
                if outcome.get("measured") and not file.report.lines:
                    file.report.notes.append(f"It was analysed for --{task.kind}.")

    def _plan_measures(
        self, meeting: Meeting, takes: list[RecordingSet], barred: bool, staff: list[tuple[float, float]]
    ) -> Iterator[tuple[Meeting, Recording, RecordingTask]]:
        wanted = [kind for kind in _MEASURES if getattr(self._settings, kind)]
        for report in (file.report for take in takes for file in take.everything):
            report.withheld = barred
            # Figures that were asked for once are kept for the next time that they are.
            before = [] if barred or report.path not in self._earlier else self._earlier[report.path].cached
            report.cached += [e for e in before if e.partition("-")[0] not in ("transcript", *wanted)]
        if not wanted:
            return
        take = takes[0]
        if barred or len(takes) > 1 or not take.files:
            why = (
                "the recording may hold a student who opted out, and nobody in it is identified"
                if barred
                else "it is not one recording of the whole meeting"
            )
            meeting.notes.append(f"Voices and faces were not measured: {why}.")
            take.sound.report.notes.append(meeting.notes[-1])
            return
        for kind in wanted:
            file = take.sound if kind == "voice" else take.picture
            if file is None:
                meeting.notes.append("Faces were not measured: the recording has no picture.")
                continue
            leave_out = tuple(staff) if kind == "voice" else ()
            with self._reporting(file):
                location = Path(file.source.location)
                task = self._tasks.make(
                    kind, file.report.path, location, (_identify(file), leave_out), leave_out=leave_out
                )
                file.report.cached.append(task.entry)
                yield meeting, file, task

    @contextmanager
    def _reporting(self, file: Recording) -> Iterator[None]:
        try:
            yield
        except TeamLensError as problem:
            report = file.report
            report.problem, report.skipped = str(problem), ""
            if not report.cached and not report.withheld and report.path in self._earlier:
                report.cached = list(self._earlier[report.path].cached)


def _way_out(team: str, speakers: Speakers) -> str:
    if speakers.has_unplaced_opt_out():
        return " Someone who opted out is in no known team, so may be in any. Give them a team in the roster."
    return "" if speakers.team_size(team) else " If it is another team's, put it in a folder named after that team."


def _identify(file: Recording) -> str:
    if file.source.archive:
        raise TeamLensError("A recording is not read inside a zip. Unpack the zip into the course.")
    with unpacking():
        return identify(Path(file.source.location))
