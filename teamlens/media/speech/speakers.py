"""Sort voice embeddings into speakers, and say when the result is not to be trusted.

Each second of speech has a GE2E embedding. The grouping is tried on 16 random parts of the speech, and the most
typical result is kept. It is doubted if two groups are alike, a group is tiny, a search for one more speaker finds
one, or the tries disagree.
"""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment

from teamlens.course.text import count
from teamlens.media.speech.voices import STEP_SECONDS, Voices

_SAMPLE = 1500
"""The most windows that are grouped, which bounds time and memory. The others go to the nearest group."""
_TRIES, _KEPT, _BLOCK = 16, 0.7, 3
_APART = 1.5
"""Seconds between windows that share no sound."""
_PRIOR_PAIRS = 10
_STEADY = 0.92
_TWO_VOICES, _ONE_VOICE = 0.85, 0.93
"""Groups less alike than the first are two people, and more alike than the second are one. Between is doubt."""
_LEAST_SECONDS, _LEAST_EXTRA = 3, 0.05
_MOST_GUESSED = 6


@dataclass(frozen=True)
class Grouping:
    fit: np.ndarray
    """(windows, speakers): the cosine of each window with each speaker."""
    doubt: str
    """Why shares of talk cannot be trusted; empty if they can."""


def group_voices(voices: Voices, speakers: int | None) -> Grouping:
    if len(voices.times) < 5 * (speakers or _MOST_GUESSED):
        return Grouping(np.ones((len(voices.times), 1)), "there is too little speech")
    rows = np.unique(np.linspace(0, len(voices.times) - 1, _SAMPLE).round().astype(int))
    sample = Voices(voices.times[rows], voices.embeddings[rows])
    if speakers is None:
        guess = _centres_once(sample, 2 * _MOST_GUESSED, 1, _TWO_VOICES)
        return Grouping(voices.embeddings @ guess.T, "the number of speakers was not given")
    groups, steadiness = _agreed(sample, speakers)
    fit = voices.embeddings @ _centres(sample.embeddings, groups).T
    likeness = _Likeness(sample)
    if likeness.between(groups).max() >= _TWO_VOICES:
        return Grouping(fit, f"some voices sound alike, or fewer than {speakers} people spoke")
    if np.bincount(fit.argmax(axis=1), minlength=speakers).min() * STEP_SECONDS < _LEAST_SECONDS:
        return Grouping(fit, f"fewer than {count(speakers, 'voice')} were heard for long enough")
    if _has_another(sample, speakers, likeness):
        return Grouping(fit, f"there may be more voices than {speakers}")
    return Grouping(fit, "" if steadiness >= _STEADY else "the voices can be sorted in more than one way")


def _has_another(voices: Voices, speakers: int, likeness: "_Likeness") -> bool:
    """Tell whether a search for one more speaker finds a sizeable group that is not part of another."""
    groups, _ = _agreed(voices, speakers + 1)
    alike, sizes = likeness.between(groups), np.bincount(groups)
    smaller = sizes[list(np.unravel_index(alike.argmax(), alike.shape))].min()
    sizeable = smaller >= max(_LEAST_SECONDS / STEP_SECONDS, _LEAST_EXTRA * len(groups))
    return bool(len(sizes) > speakers and sizeable and alike.max() < _ONE_VOICE)


def _agreed(voices: Voices, speakers: int) -> tuple[np.ndarray, float]:
    """Try many parts of the speech; return the result that agrees best with the others, and how well."""
    rng, tries = np.random.default_rng(0), []
    blocks = np.arange(len(voices.times)) // _BLOCK
    for _ in range(_TRIES):
        kept = rng.permutation(blocks.max() + 1)[blocks] < _KEPT * (blocks.max() + 1)
        part = Voices(voices.times[kept], voices.embeddings[kept])
        centres = _centres_once(part, round(speakers * rng.uniform(1.5, 3)), speakers)
        tries.append((voices.embeddings @ centres.T).argmax(axis=1))
    agreement = np.array([np.mean([_overlap(one, other, speakers) for other in tries]) for one in tries])
    return _settled(voices.embeddings, _renumbered(tries[agreement.argmax()])), agreement.max()


def _overlap(one: np.ndarray, other: np.ndarray, size: int) -> float:
    together = np.bincount(one * size + other, minlength=size * size).reshape(size, size)
    return together[linear_sum_assignment(-together)].sum() / len(one)


def _centres_once(voices: Voices, start: int, fewest: int, least_alike: float = -1) -> np.ndarray:
    """Make more groups than there are speakers, then join the most alike.

    Asked for the speakers directly, a clustering halves whoever talks most, and so hides what matters most.
    """
    groups, likeness = _renumbered(fcluster(linkage(voices.embeddings, "ward"), start, "maxclust")), _Likeness(voices)
    while groups.max() >= fewest and (alike := likeness.between(groups)).max() > least_alike:
        one, other = np.unravel_index(alike.argmax(), alike.shape)
        groups = _renumbered(np.where(groups == one, other, groups))
    return _centres(voices.embeddings, _settled(voices.embeddings, groups))


def _settled(embeddings: np.ndarray, groups: np.ndarray) -> np.ndarray:
    for _ in range(3):
        groups = _renumbered((embeddings @ _centres(embeddings, groups).T).argmax(axis=1))
    return groups


class _Likeness:
    """How alike two groups' windows are, over how alike each group's own are: near 1 for one voice, at any size."""

    def __init__(self, voices: Voices) -> None:
        self._pairs = (np.abs(voices.times[:, None] - voices.times) >= _APART).astype(np.float32)
        self._cosines = voices.embeddings @ voices.embeddings.T * self._pairs

    def between(self, groups: np.ndarray) -> np.ndarray:
        member = np.eye(groups.max() + 1, dtype=np.float32)[groups]
        total, pairs = member.T @ self._cosines @ member, member.T @ self._pairs @ member
        usual = np.trace(total) / np.trace(pairs) if np.trace(pairs) else 1.0
        own = (np.diag(total) + _PRIOR_PAIRS * usual) / (np.diag(pairs) + _PRIOR_PAIRS)
        # Groups with no such pair are parts of one utterance.
        alike = np.where(pairs > 0, total / np.maximum(pairs, 1) / np.sqrt(np.outer(own, own)), 1.0)
        np.fill_diagonal(alike, -1)
        return alike


def _renumbered(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_inverse=True)[1]


def _centres(embeddings: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums = np.array([embeddings[groups == group].sum(axis=0) for group in range(groups.max() + 1)])
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)
