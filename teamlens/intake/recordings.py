"""A course's recordings: one that has no transcript gets one, and on request voices and faces are measured."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import FileReport, Intake, Meeting
from teamlens.course.settings import Settings
from teamlens.intake.consent import Consent
from teamlens.intake.files import CourseFiles
from teamlens.intake.meetings import MeetingFiles
from teamlens.intake.parts import Part, cut
from teamlens.intake.recording_sets import (
    RecordingFile,
    RecordingSet,
    beside_broken_transcripts,
    find_transcripts,
    gather_sets,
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
        self._sets, self._tasks = gather_sets(files), Tasks(folder, settings, known.failures)
        self.due = self._tasks.due
        self._earlier = {report.path: report for report in known.intake.files if report.format == RECORDING}
        self._of: dict[tuple[str, str], list[RecordingSet]] = {}
        for file in files:
            file.report.format = RECORDING
            file.report.skipped = "It is a recording. The transcript beside it was read in its place."

    def moved(self) -> dict[str, str]:
        """Do as `known_meetings.moved_files` does, for the recordings that the last run found without a transcript."""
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
        """Make the parts of those recordings that have no transcript among those `gathered`."""
        find_transcripts(self._sets, gathered)
        planned: list[tuple[RecordingSet, RecordingTask]] = []
        waiting = beside_broken_transcripts(self._sets, self._reports)
        for file in (file for recording in waiting for file in recording.everything):
            file.report.skipped = "The transcript beside it could not be read. Correct or remove it."
        for recording in (recording for recording in self._sets if not recording.part and recording not in waiting):
            for file in recording.everything:
                file.report.skipped = f"It is the same recording as {recording.sound.report.path}."
            with self._reporting(recording.sound):
                planned += [(recording, task) for task in self._plan_transcript(recording, speakers, consent)]
        for recording, task in planned:
            outcome = self._tasks.outcome(task)
            recording.sound.report.skipped = "It is a recording. Run `teamlens run` to transcribe it."
            with self._reporting(recording.sound):
                if isinstance(outcome, TeamLensError):
                    raise outcome
                recording.part = self._part(recording, outcome) if outcome else None
        return [recording.part for recording, _ in planned if recording.part]

    def _plan_transcript(
        self, recording: RecordingSet, speakers: Speakers, consent: Consent
    ) -> Iterator[RecordingTask]:
        report, media = recording.sound.report, self._settings.media
        team, tracks = consent.team(recording), consent.allowed_tracks(recording)
        recording.by_voice, recording.withheld_tracks = not recording.tracks, len(recording.tracks) - len(tracks)
        for track in (track for track in recording.tracks if track not in tracks):
            track.report.skipped = (
                "It may be the track of a student who opted out, so it was not transcribed. "
                "If it is someone else's, put their full name in the file's name."
            )
        report.withheld = bool(recording.withheld_tracks) or (recording.by_voice and not consent.allows_mix(recording))
        report.identity = _identify(recording.sound)
        if consent.was_forgotten(report.identity):
            report.skipped = ERASED
            return
        if report.withheld and not tracks:
            report.skipped = _BARRED + _way_out(team, speakers)
            return
        size = media.speakers or speakers.team_size(team) or None
        # A student who joins or leaves the team later was no part of this meeting, so the size itself is not in it.
        voices = [(track.source.stem, _identify(track)) for track in tracks] or (media.speakers, bool(size))
        depends_on = (report.identity, media.whisper, media.language, voices)
        paths = tuple(Path(track.source.location) for track in tracks)
        yield self._tasks.make("transcript", recording.sound, depends_on, speakers=size, tracks=paths)

    def _part(self, recording: RecordingSet, heard: dict[str, Any]) -> Part | None:
        report = recording.sound.report
        transcript = Transcript(RECORDING, spoken(heard["lines"]), separated=heard["separated"])
        report.notes += heard["notes"]
        report.lines, report.speakers = len(transcript.lines), len(transcript.labels)
        report.skipped = "" if transcript.lines else "No speech was heard in it. Check that the microphones were on."
        return next(iter(cut([(report, transcript)], self._settings.reading)), None)

    def attach(self, gathered: list[MeetingFiles]) -> None:
        hosts = {part: sources for sources in gathered for part in sources.everything}
        for recording in self._sets:
            if recording.part in hosts:
                hosts[recording.part].recordings += [file.report.path for file in recording.everything]

    def describe(self, meeting: Meeting, sources: MeetingFiles) -> None:
        """Say how the meeting's lines came about."""
        sets = (
            [recording for recording in self._sets if recording.part in sources.everything]
            if sources.recordings
            else []
        )
        self._of[meeting.team, meeting.name] = sets
        if sources.parts[0].kept:
            return
        meeting.separated = all(part.transcript.separated for part in sources.parts)
        meeting.by_voice = any(recording.by_voice for recording in sets if recording.part in sources.parts)
        meeting.withheld_tracks = sum(
            recording.withheld_tracks for recording in sets if recording.part in sources.parts
        )

    def measure(
        self, intake: Intake, staff: dict[tuple[str, str], list[tuple[float, float]]], consent: Consent
    ) -> None:
        """Fill in each meeting's `signals`. `staff` holds the times at which others than students spoke."""
        for meeting in intake.meetings:
            if sets := self._of[meeting.team, meeting.name]:
                barred = bool(meeting.withheld or meeting.withheld_tracks or consent.bars(meeting.team))
                for file, task in list(self._plan_measures(meeting, sets, barred, staff[meeting.team, meeting.name])):
                    self._add_signal(meeting, file.report, task)

    def _add_signal(self, meeting: Meeting, report: FileReport, task: RecordingTask) -> None:
        outcome = self._tasks.outcome(task)
        if isinstance(outcome, TeamLensError):
            report.problem = report.problem or f"--{task.kind} could not be applied. {outcome}"
        elif outcome:
            meeting.signals[task.kind] = task.entry
            meeting.notes += outcome["notes"]
            report.notes += outcome["notes"]
            if outcome.get("measured") and not report.lines:
                report.notes.append(f"It was analysed for --{task.kind}.")

    def _plan_measures(
        self, meeting: Meeting, sets: list[RecordingSet], barred: bool, staff: list[tuple[float, float]]
    ) -> Iterator[tuple[RecordingFile, RecordingTask]]:
        wanted = [kind for kind in _MEASURES if getattr(self._settings, kind)]
        for report in (file.report for recording in sets for file in recording.everything):
            report.withheld = barred
            # Figures that were asked for once are kept for the next time that they are.
            before = [] if barred or report.path not in self._earlier else self._earlier[report.path].cached
            report.cached += [e for e in before if e.partition("-")[0] not in ("transcript", *wanted)]
        if not wanted:
            return
        recording = sets[0]
        if barred or len(sets) > 1 or not recording.files:
            why = (
                "the recording may hold a student who opted out, and nobody in it is identified"
                if barred
                else "it is not one recording of the whole meeting"
            )
            meeting.notes.append(f"Voices and faces were not measured: {why}.")
            recording.sound.report.notes.append(meeting.notes[-1])
            return
        for kind in wanted:
            file = recording.sound if kind == "voice" else recording.picture
            if file is None:
                meeting.notes.append("Faces were not measured: the recording has no picture.")
                continue
            leave_out = tuple(staff) if kind == "voice" else ()
            with self._reporting(file):
                task = self._tasks.make(kind, file, (_identify(file), leave_out), leave_out=leave_out)
                yield file, task

    @contextmanager
    def _reporting(self, file: RecordingFile) -> Iterator[None]:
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


def _identify(file: RecordingFile) -> str:
    if file.source.archive:
        raise TeamLensError("A recording is not read inside a zip. Unpack the zip into the course.")
    with unpacking():
        return identify(Path(file.source.location))
