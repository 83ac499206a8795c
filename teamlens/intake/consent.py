"""Whether a recording may be analysed. It is decided before the recording is decoded."""

from collections.abc import Sequence

from teamlens.course.intake import FileReport
from teamlens.course.utterances import Medium
from teamlens.intake.parts import Part
from teamlens.intake.recording_sets import RecordingFile, RecordingSet
from teamlens.intake.speakers import Speakers
from teamlens.intake.teams import Teams
from teamlens.readers.tracks import track_speaker
from teamlens.readers.transcript import NAN, Line, Transcript
from teamlens.store.forgotten import Forgotten


class Consent:
    def __init__(self, teams: Teams, speakers: Speakers, forgotten: Forgotten) -> None:
        self._teams, self._speakers, self._forgotten = teams, speakers, forgotten

    def bars(self, team: str) -> bool:
        """Say whether a recording of this team ("" for any) may hold someone who opted out or was forgotten."""
        marks, names = self._forgotten, self._teams.known.names(team)
        gone = marks.in_team("team", names) if team else marks.has("someone")
        return gone or self._speakers.may_record_opted_out(team)

    def was_forgotten(self, identity: str) -> bool:
        return self._forgotten.has("recording", identity)

    def team(self, recording: RecordingSet) -> str:
        """Find a recording's team by its tracks' names, the answers on its voices or its place, if any shows it."""
        return self._outline(recording).team

    def allows_mix(self, recording: RecordingSet) -> bool:
        """Say whether the track that holds all the voices may be transcribed."""
        part, by_place = self._outline(recording), outline(recording.sound.report.path, [], self._teams)
        teams = {part.team, by_place.team or part.team, self._teams.earlier_team(part) or part.team}
        return not any(map(self.bars, teams)) and not self._speakers.answered_opted_out(part)

    def allowed_tracks(self, recording: RecordingSet) -> list[RecordingFile]:
        """Select the tracks that may be transcribed. Where someone opted out, only those that are surely others'."""
        part = self._outline(recording)
        wary = self.bars(part.team) or self.bars(self._teams.earlier_team(part) or part.team)
        labelled = zip(recording.tracks, self._labels(recording), strict=False)
        return [track for track, label in labelled if self._speakers.consents(label, part, surely=wary)]

    def _labels(self, recording: RecordingSet) -> list[str]:
        tracks = [track_speaker(track.source.path) or "" for track in recording.tracks]
        return tracks or self._speakers.answered_labels(recording.sound.report.path)

    def _outline(self, recording: RecordingSet) -> Part:
        return outline(recording.sound.report.path, self._labels(recording), self._teams)


def outline(path: str, labels: Sequence[str], teams: Teams) -> Part:
    """Describe a file as a part that has its speakers and its team, but no words."""
    lines = [Line(label, NAN, NAN, "") for label in labels]
    part = Part([FileReport(path=path)], Transcript("", lines), lines, [Medium.SPEECH] * len(lines), whole=True)
    teams.assign(part)
    part.team_names = [*teams.known.names(part.team), *teams.known.names(teams.earlier_team(part))]
    return part
