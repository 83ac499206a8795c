"""From timed words to lines: who said each word, and where a line ends."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from teamlens.media.speech.words import TimedWord

Line = tuple[str, float, float, str]

_SENTENCE_ENDS = tuple(".?!…。？！؟")
_PAUSE, _LONG_PAUSE, _LONG_LINE = 0.25, 1.5, 20
_AT_A_BREAK, _MID_PHRASE = 0.005, 0.15
"""What a change of speaker costs, in cosine times seconds. A second of a clear voice is worth about 0.15."""
_SHORTEST = 0.1
_SHARE_GAP = 0.1


def label_words(words: Sequence[TimedWord], times: np.ndarray, fit: np.ndarray) -> list[str]:
    """Label words SPEAKER_01 and so on, in order of first speech, by the path that fits the voices best."""
    if not words or fit.shape[1] == 1:
        return ["SPEAKER_01"] * len(words)
    starts, ends = np.array([word[:2] for word in words]).T
    nearest = np.searchsorted((times[1:] + times[:-1]) / 2, np.linspace(starts, ends, 5)[1:-1])
    gains = fit[nearest].mean(axis=0) * np.maximum(ends - starts, _SHORTEST)[:, None]
    best, came_from = gains[0], []
    for (before, word), gain in zip(pairwise(words), gains[1:], strict=True):
        breaks = word.start - before.end >= _PAUSE or before.text.endswith(_SENTENCE_ENDS)
        changed = best.max() - (_AT_A_BREAK if breaks else _MID_PHRASE)
        came_from.append(np.where(best >= changed, np.arange(len(best)), best.argmax()))
        best = np.maximum(best, changed) + gain
    path = [int(best.argmax())]
    for step in reversed(came_from):
        path.append(int(step[path[-1]]))
    path.reverse()
    names = {speaker: f"SPEAKER_{number:02}" for number, speaker in enumerate(dict.fromkeys(path), 1)}
    return [names[speaker] for speaker in path]


def words_match_voices(words: Sequence[TimedWord], labels: Sequence[str], fit: np.ndarray) -> bool:
    """Tell whether words and voices have the same shares of time: not if Whisper skipped a faint speaker."""
    written = np.bincount(np.unique(labels, return_inverse=True)[1], [word.end - word.start for word in words])
    heard = np.bincount(fit.argmax(axis=1)) / len(fit)
    return len(written) == len(heard) and np.allclose(np.sort(written) / written.sum(), np.sort(heard), atol=_SHARE_GAP)


def into_lines(words: Sequence[TimedWord], speakers: Sequence[str]) -> Iterator[Line]:
    """Join words into lines: one speaker's sentence, or as much of it as comes without a long pause."""
    first = 0
    for last, word in enumerate(words):
        if last + 1 == len(words) or speakers[last + 1] != speakers[last] or _ends(words[first], word, words[last + 1]):
            text = " ".join("".join(word.text for word in words[first : last + 1]).split())
            if any(map(str.isalnum, text)):
                start = round(words[first].start, 3)
                yield speakers[last], start, round(max(word.end, start + _SHORTEST), 3), text
            first = last + 1


def _ends(first: TimedWord, word: TimedWord, following: TimedWord) -> bool:
    pause, length = following.start - word.end, word.end - first.start
    title = word.text.strip() in ("Dr.", "Mr.", "Mrs.", "Ms.", "Prof.")
    return (
        (word.text.endswith(_SENTENCE_ENDS) and not title)
        or pause >= (_PAUSE if length >= _LONG_LINE else _LONG_PAUSE)
        or length >= 2 * _LONG_LINE
    )
