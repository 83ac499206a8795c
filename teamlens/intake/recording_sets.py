"""Which files are one recording, and which transcript lies beside it. Their names alone decide, so none is opened."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from teamlens.course.intake import FileReport
from teamlens.intake import paths
from teamlens.intake.meetings import MeetingFiles
from teamlens.intake.parts import Part
from teamlens.readers.source import SOUND_ONLY, Source
from teamlens.readers.tracks import track_speaker

_ZOOM_LOCAL = re.compile(r"(?:zoom_|audio_only_?|audio|video)(\d*)", re.IGNORECASE)
_LEAST_ZOOM_NUMBER = 1000
_GALLERY = re.compile(r"gallery|_gvo_", re.IGNORECASE)
_SCREEN_ONLY = re.compile(r"_as_\d+x\d+", re.IGNORECASE)


@dataclass(eq=False)
class RecordingFile:
    report: FileReport
    source: Source


@dataclass(eq=False)
class RecordingSet:
    """The files of one recording: Zoom saves its sound, several views of it, and a track for each participant."""

    files: list[RecordingFile] = field(default_factory=list)
    tracks: list[RecordingFile] = field(default_factory=list)
    part: Part | None = None
    """The transcript beside it, or its own once it is transcribed."""
    by_voice: bool = False
    withheld_tracks: int = 0

    @property
    def everything(self) -> list[RecordingFile]:
        return self.files + self.tracks

    @property
    def sound(self) -> RecordingFile:
        """The file that stands for all of them."""
        return next((file for file in self.files if file.source.suffix in SOUND_ONLY), self.everything[0])

    @property
    def picture(self) -> RecordingFile | None:
        """The view that shows the most people."""
        views = {file.source.path.name: file for file in self.files if file.source.suffix not in SOUND_ONLY}
        best = min(views, key=lambda name: (not _GALLERY.search(name), bool(_SCREEN_ONLY.search(name))), default="")
        return views.get(best)

    @property
    def path(self) -> PurePosixPath:
        """The recording's path or, for tracks with none beside them, the path that it would have."""
        path = self.sound.source.path
        return path if self.files else path.parent.with_name("recording")


def _key(path: PurePosixPath) -> tuple[object, ...]:
    """Make a key that is equal for files of one recording, such as "video1.mp4" and "audio1.m4a"."""
    stem = paths.stem(path)
    if zoom := _ZOOM_LOCAL.fullmatch(stem):
        return path.parent, int(zoom[1] or 0)
    return path.parent, paths.subject(path) or stem.casefold()


def gather_sets(recordings: list[RecordingFile]) -> list[RecordingSet]:
    sets: dict[tuple[object, ...], RecordingSet] = defaultdict(RecordingSet)
    for file in recordings:
        if not track_speaker(file.source.path):
            sets[_key(file.source.path)].files.append(file)
    by_folder: dict[object, dict[object, RecordingSet]] = defaultdict(dict)
    for (folder, name), recording in sets.items():
        by_folder[folder][name] = recording
    for file in recordings:
        if track_speaker(path := file.source.path):
            near = by_folder[path.parent.parent]
            # Where the recording was stopped and started again, a track's name ends in the number of its piece.
            numbers: list[object] = [name for name in near if isinstance(name, int) and name >= _LEAST_ZOOM_NUMBER]
            own = [name for name in numbers if path.stem.endswith(str(name))] or list(near)
            (near[own[0]] if len(own) == 1 else sets[path.parent, None]).tracks.append(file)
    return list(sets.values())


def find_transcripts(sets: list[RecordingSet], gathered: list[MeetingFiles]) -> None:
    """Set each `part` to the transcript of its name. A name such as "video.mp4" fits its folder's only one."""
    named: dict[tuple[object, ...], Part] = {}
    near: dict[PurePosixPath, dict[MeetingFiles, Part]] = defaultdict(dict)
    for sources in gathered:
        for part in sources.everything:
            if part.whole and not part.is_chat:
                named.setdefault(_key(part.path), part)
                near[part.path.parent].setdefault(sources, part)
    crowd = Counter(recording.path.parent for recording in sets)
    for recording in sets:
        recording.part, folder = named.get(_key(recording.path)), recording.path.parent
        if recording.part or len(near[folder]) != 1 or not _is_unnamed(recording.path):
            continue
        [part] = near[folder].values()
        # Zoom writes one file of captions for all the pieces of a recording.
        if crowd[folder] == 1 or not (paths.subject(part.path) or _ZOOM_LOCAL.fullmatch(paths.stem(part.path))):
            recording.part = part


def beside_broken_transcripts(sets: list[RecordingSet], reports: list[FileReport]) -> set[RecordingSet]:
    faulty = (PurePosixPath(report.path) for report in reports if report.problem)
    broken = {_key(path) for path in faulty if path.suffix.lower() in (".vtt", ".srt", ".docx")}
    return {recording for recording in sets if not recording.part and _key(recording.path) in broken}


def _is_unnamed(path: PurePosixPath) -> bool:
    return not paths.subject(path) or bool(_ZOOM_LOCAL.fullmatch(paths.stem(path)))
