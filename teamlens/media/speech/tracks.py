"""The audio file that Zoom can save for each participant."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from teamlens.course.intake import FileReport
from teamlens.intake.recording_sets import RecordingFile, gather_sets
from teamlens.media.speech.words import TimedWord
from teamlens.readers.source import RECORDINGS, on_disk
from teamlens.readers.tracks import track_speaker

_ECHO_SECONDS, _ECHO_SHARE, _ECHO_LEAST = 0.5, 0.1, 3


def participant_tracks(path: Path) -> list[Path]:
    """Find the files in "Audio Record" that belong to this recording; none where that cannot be told."""
    folder = path.absolute().parent
    files = [*_recordings(folder, "*"), *filter(track_speaker, _recordings(folder, "*/*"))]
    sets = gather_sets([RecordingFile(FileReport(path=file.name), on_disk(file)) for file in files])
    own = (recording for recording in sets if any(file.source.location == path.absolute() for file in recording.files))
    return [Path(track.source.location) for recording in own for track in recording.tracks]


def _recordings(folder: Path, pattern: str) -> list[Path]:
    return sorted(file for file in folder.glob(pattern) if file.suffix.lower() in RECORDINGS and file.name[0] != ".")


def echoed(words: Mapping[str, Sequence[TimedWord]]) -> list[str]:
    """Find whose tracks hold words that another has at the same moment, as when two sit in one room."""
    phrases = {name: _phrases(spoken) for name, spoken in words.items()}
    heard = defaultdict(list)
    for start, phrase, name in sorted((*phrase, who) for who, own in phrases.items() for phrase in own):
        heard[phrase].append((start, name))

    def elsewhere(start: float, phrase: str, name: str) -> bool:
        times = heard[phrase]
        near = times[bisect_left(times, (start - _ECHO_SECONDS,)) : bisect_right(times, (start + _ECHO_SECONDS,))]
        return any(other != name for _, other in near)

    return [
        name
        for name, own in phrases.items()
        if sum(elsewhere(*phrase, name) for phrase in own) >= max(_ECHO_LEAST, _ECHO_SHARE * len(own))
    ]


def _phrases(words: Sequence[TimedWord]) -> list[tuple[float, str]]:
    plain = ["".join(filter(str.isalnum, word.text.casefold())) for word in words]
    return [(words[at + 1].start, " ".join(plain[at : at + 3])) for at in range(len(words) - 2)]
