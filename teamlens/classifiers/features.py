"""What a head sees of a line: its encoding, its neighbours, the change of speaker and the timing."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from teamlens.classifiers.conversation import REACH, Conversation
from teamlens.classifiers.encoder import Encoded, sigmoid


class Features:
    """Named blocks of shape (lines, k), each computed when a head first asks for it."""

    def __init__(self, talk: Conversation, encoded: Encoded) -> None:
        self.talk, self.encoded = talk, encoded

    def blocks(self, names: Iterable[str], rows: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        return {name: getattr(self, name)[rows] for name in names}

    @property
    def sentence(self) -> np.ndarray:
        return self.encoded.sentence

    @property
    def words(self) -> np.ndarray:
        return self.encoded.words

    @property
    def logits(self) -> np.ndarray:
        return self.encoded.logits

    @cached_property
    def cues(self) -> np.ndarray:
        return sigmoid(self.logits)

    @cached_property
    def before(self) -> np.ndarray:
        return self.talk.mean_of(self.cues, -1)

    @cached_property
    def lately(self) -> np.ndarray:
        """What teammates did in the last three lines, which is what this line may answer."""
        recent = [self.cues[self.talk.neighbour(-n)[0]] * self.talk.other_speaker(-n)[:, None] for n in (1, 2, 3)]
        return np.maximum.reduce(recent)

    @cached_property
    def around(self) -> np.ndarray:
        return self.talk.mean_of(self.cues, -4, -3, -2, -1, 1, 2, 3, 4)

    @cached_property
    def nearby(self) -> np.ndarray:
        """What the three lines on either side are about."""
        return self.talk.mean_of(self.words, -3, -2, -1, 1, 2, 3)

    @cached_property
    def stretch(self) -> np.ndarray:
        """What the wider stretch of talk is about."""
        return self.talk.mean_of(self.words, *range(-REACH, 0), *range(1, REACH + 1))

    @cached_property
    def terms(self) -> Any:
        """The line's words and pairs of words, sparse. They are hashed, so that a model holds no list of words."""
        from sklearn.feature_extraction.text import HashingVectorizer

        hasher = HashingVectorizer(token_pattern=r"\w+|\?", ngram_range=(1, 2), n_features=2**14, binary=True)
        return hasher.transform(self.talk.nameless)

    @cached_property
    def turn(self) -> np.ndarray:
        """Changes of speaker, the line's length, and how near its topic is to what came before and comes after."""
        talk = self.talk
        topics = (talk.mean_of(self.words, -3, -2, -1), talk.mean_of(self.words, 1, 2, 3))
        return np.column_stack(
            [
                talk.other_speaker(-1),
                talk.other_speaker(1),
                talk.neighbour(-1)[1],
                np.log1p([min(len(text.split()), 40) for text in talk.text]),
                *((self.words * topic).sum(axis=1) for topic in topics),
            ]
        )

    @cached_property
    def timing(self) -> np.ndarray:
        """The line's duration and the silences round it, as 0 where typical or unknown.

        Overlap counts as no silence, so that interrupting can never raise a score.
        """
        talk = self.talk
        (last, has_last), (following, has_following) = talk.neighbour(-1), talk.neighbour(1)
        seconds = [
            (talk.end - talk.start) / 2,
            np.where(has_last, talk.start - talk.end[last], np.nan),
            np.where(has_following, talk.start[following] - talk.end, np.nan),
        ]
        return np.nan_to_num(np.log1p(np.clip(np.column_stack(seconds), 0, 10)) - np.log(2))
