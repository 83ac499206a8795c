"""From a recording to lines: Whisper for the words; Zoom's tracks, or else voice embeddings, for who spoke."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.models import model_file
from teamlens.media.sound import Sound
from teamlens.media.speech.lines import Line, into_lines, label_words, words_match_voices
from teamlens.media.speech.speakers import group_voices
from teamlens.media.speech.tracks import echoed, participant_tracks
from teamlens.media.speech.voices import embed_voices
from teamlens.media.speech.words import Recogniser, TimedWord
from teamlens.readers.tracks import track_speaker

__all__ = ["Transcription", "participant_tracks", "transcribe"]

_SAME_LENGTH = 5


@dataclass
class Transcription:
    lines: pd.DataFrame
    """`speaker`, `start`, `end` and `text`, in order of time. Empty if nobody speaks."""
    separated: bool
    """False where who spoke is too doubtful to speak of shares of talk, or to put a quote to a name."""
    language: str | None
    notes: list[str]


def transcribe(
    path: Path,
    settings: Settings,
    *,
    speakers: int | None,
    tracks: Sequence[Path] = (),
    checkpoint: Checkpoint,
    progress: Progress,
) -> Transcription:
    """Transcribe a recording, or only its `tracks` if given. The checkpoint gets words and times, no voices."""
    if tracks:
        heard = _from_tracks(tracks, Recogniser(settings, checkpoint, progress))
    else:
        heard = _from_voices(Sound(path), settings, speakers, checkpoint, progress)
    if heard.lines.empty:
        heard.notes.append(f"No speech was heard in {path.name}.")
    return heard


def _from_voices(
    sound: Sound, settings: Settings, speakers: int | None, checkpoint: Checkpoint, progress: Progress
) -> Transcription:
    # Fetched first, so that a missing model does not come to light after an hour's work.
    encoder = None if speakers == 1 else model_file("ge2e.onnx", settings, progress)
    recogniser = Recogniser(settings, checkpoint, progress)
    language = recogniser.language([sound])
    words = recogniser.words(sound, language) if language else []
    labels, doubt = ["SPEAKER_01"] * len(words), ""
    if words and encoder:
        voices = embed_voices(sound, encoder, progress)
        grouping = group_voices(voices, speakers)
        labels, doubt = label_words(words, voices.times, grouping.fit), grouping.doubt
        if not doubt and not words_match_voices(words, labels, grouping.fit):
            doubt = "much of one voice could not be made out as words"
    doubts = (
        [f"It is unclear who spoke in {sound.path.name}: {doubt}. Shares of talk will not be shown."] if doubt else []
    )
    return Transcription(_table(into_lines(words, labels)), not doubt, language, sound.notes + doubts)


def _from_tracks(tracks: Sequence[Path], recogniser: Recogniser) -> Transcription:
    sounds, faults = [], []
    for track in tracks:
        try:
            sounds.append(Sound(track))
        except TeamLensError as error:
            faults.append(str(error))
    if not sounds:
        raise TeamLensError(faults[0])
    language = recogniser.language(sounds)
    words, lines = defaultdict[str, list[TimedWord]](list), list[Line]()
    for sound in sounds:
        name = track_speaker(sound.path) or sound.path.stem
        spoken = recogniser.words(sound, language) if language else []
        words[name] += spoken
        lines += into_lines(spoken, [name] * len(spoken))
        faults += sound.notes
    if names := echoed(words):
        faults.append(f"The tracks of {', '.join(names)} hold the same words, as when people share a room.")
    notes = [*faults, "Shares of talk will not be shown."] if faults else []
    longest = max(sound.duration for sound in sounds)
    if short := [sound.path.name for sound in sounds if sound.duration < longest - _SAME_LENGTH]:
        notes.append(f"Shorter than the other tracks, and taken to start with them: {', '.join(short)}.")
    return Transcription(_table(lines), not faults, language, notes)


def _table(lines: Iterable[Line]) -> pd.DataFrame:
    types = {"speaker": str, "start": float, "end": float, "text": str}
    return pd.DataFrame(sorted(lines, key=lambda line: line[1]), columns=list(types)).astype(types)
