"""Speech to timed words, with faster-whisper."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.models import loading
from teamlens.media.sound import RATE, Sound, at_a_pause, find_speech, levelled
from teamlens.media.speech.whisper_files import whisper_folder

if TYPE_CHECKING:
    from faster_whisper import WhisperModel
    from faster_whisper.transcribe import Segment

PIECE_SECONDS = 300
"""The most that is held in memory, and the most that an interruption loses."""
_LANGUAGE_SECONDS = 90
_LOOPING = 2.4
"""Text that compresses by more than this is Whisper repeating itself."""
_NO_SPEECH, _UNSURE = 0.6, -1.0
"""Whisper's own rule for dropping what it wrote for a noise."""
_SHORT_WORD = 0.3


class TimedWord(NamedTuple):
    start: float
    end: float
    text: str
    """With the space before it, in languages that have one."""


class Recogniser:
    def __init__(self, settings: Settings, checkpoint: Checkpoint, progress: Progress) -> None:
        self._folder = whisper_folder(settings, progress)
        self._checkpoint, self._progress = checkpoint, progress
        self._stated = settings.media.language

    @cached_property
    def model(self) -> "WhisperModel":
        from faster_whisper import WhisperModel

        with loading(self._folder) as path:
            return WhisperModel(path, device="cpu", compute_type="int8")

    def language(self, sounds: Sequence[Sound]) -> str | None:
        """Take the language as set, or else from each track's first speech; None if there is no speech."""
        if self._stated:
            code = self._stated.strip().lower().replace("_", "-").partition("-")[0]
            if code not in self.model.supported_languages:
                known = ", ".join(sorted(self.model.supported_languages))
                raise TeamLensError(f"This Whisper model has no language {self._stated!r}. Choose from: {known}.")
            return code
        if not self.model.model.is_multilingual:
            return "en"
        speech = [run for sound in sounds for run in _first_speech(sound, _LANGUAGE_SECONDS / len(sounds))]
        if not speech:
            return None
        return self.model.detect_language(
            np.concatenate(speech), language_detection_segments=3, language_detection_threshold=0.9
        )[0]

    def words(self, sound: Sound, language: str) -> list[TimedWord]:
        found = []
        for piece in sound.pieces(PIECE_SECONDS, self._progress, at_a_pause, "Transcribing"):
            key = f"words {self._folder} {language} {piece.digest}"
            if (heard := self._checkpoint.get(key)) is None:
                heard = self.hear(levelled(piece.samples), language)
                self._checkpoint.put(key, heard)
            found += [TimedWord(piece.start + start, piece.start + end, text) for start, end, text in heard]
        return found

    def hear(self, samples: np.ndarray, language: str) -> list[TimedWord]:
        """Transcribe levelled sound. Whisper hears only where there is a voice: it invents words in silence."""
        from faster_whisper import BatchedInferencePipeline

        if not (runs := find_speech(samples)):
            return []
        quick = BatchedInferencePipeline(self.model).transcribe(
            samples, language, beam_size=2, word_timestamps=True, batch_size=2
        )
        segments = list(quick[0])
        ends = [0.0, *(segment.end for segment in segments)]
        starts = [*(segment.start for segment in segments), len(samples) / RATE]
        words = []
        for segment, before, after in zip(segments, ends, starts[1:], strict=False):
            if segment.compression_ratio > _LOOPING:
                words += self._hear_again(samples[round(before * RATE) : round(after * RATE)], language, before)
            elif segment.no_speech_prob < _NO_SPEECH or segment.avg_logprob > _UNSURE:
                words += _words([segment], 0)
        return within_speech(words, np.array(runs) / RATE)

    def _hear_again(self, samples: np.ndarray, language: str, offset: float) -> list[TimedWord]:
        """Transcribe a passage again, slowly and unable to repeat a phrase."""
        segments, _ = self.model.transcribe(
            samples,
            language,
            temperature=0,
            no_repeat_ngram_size=6,
            condition_on_previous_text=False,
            vad_filter=True,
            word_timestamps=True,
        )
        return _words(segments, offset)


def within_speech(words: list[TimedWord], runs: np.ndarray) -> list[TimedWord]:
    """Trim words to the speech. Whisper stretches a word over the pause beside it, which would count as talk."""
    trimmed = []
    for start, end, text in words:
        shared = np.minimum(runs[:, 1], end) - np.maximum(runs[:, 0], start)
        first, last = runs[shared.argmax()] if shared.max() > 0 else (end - _SHORT_WORD, end)
        trimmed.append(TimedWord(float(max(start, first)), float(min(end, last)), text))
    return trimmed


def _words(segments: Iterable["Segment"], offset: float) -> list[TimedWord]:
    return [TimedWord(offset + w.start, offset + w.end, w.word) for segment in segments for w in segment.words or []]


def _first_speech(sound: Sound, seconds: float) -> list[np.ndarray]:
    speech: list[np.ndarray] = []
    for piece in sound.pieces(_LANGUAGE_SECONDS, Progress(), at_a_pause):
        samples = levelled(piece.samples)
        for first, last in find_speech(samples, margin=0.2):
            speech.append(samples[first:last].copy())
            if sum(map(len, speech)) >= seconds * RATE:
                return speech
    return speech
