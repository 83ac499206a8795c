"""Lines in the order spoken, with what each one needs to know of its meeting. No look goes beyond the meeting."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from teamlens.classifiers.language import is_english
from teamlens.classifiers.names import without_names
from teamlens.classifiers.passages import whole_sentences
from teamlens.course.utterances import Medium

REACH = 8
"""No score depends on a line further away than this."""

_ROUNDING = 0.25
"""Seconds. A shorter overlap may be no more than the rounding of caption times."""
_LONGEST = 2000
"""Characters. The encoder reads no further into a line."""
_NAME_WORD = re.compile(r"[^\W\d_]{2,}")
_NOT_NAMES = frozenset("speaker participant student guest user unknown the he she they him her them dr mr ms".split())  # noqa: SIM905


@dataclass(frozen=True)
class Conversation:
    """Arrays with one entry per line. A meeting's lines lie together."""

    row: np.ndarray
    """The line's position in the table that it came from."""
    meeting: np.ndarray
    speaker: np.ndarray
    text: np.ndarray
    sentence: np.ndarray
    """The text or, where it was cut in mid-sentence, the sentences that it is part of."""
    start: np.ndarray
    end: np.ndarray
    """NaN for chat, and where the times make no sense."""
    shows_overlaps: np.ndarray
    """Whether anyone in the meeting is ever recorded speaking over someone else."""
    voices: np.ndarray
    """For each speaker of the meeting, the word by which others would call them, or ""."""

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> "Conversation":
        """Take the rows that can be scored: those with text, in meetings that are in English."""
        text, speaker = (table[column].fillna("").astype(str).to_numpy(object) for column in ("text", "speaker"))
        start, end = (pd.to_numeric(table[column], errors="coerce").to_numpy(float) for column in ("start", "end"))
        spoken = (table["medium"] != Medium.CHAT).to_numpy(bool) if "medium" in table else True
        end = np.where(spoken & (end >= start), end, np.nan)
        meeting = table.groupby(["team", "meeting"], sort=False, dropna=False).ngroup().to_numpy()
        shows_overlaps, voices = np.zeros(len(table), bool), np.empty(len(table), object)

        order = np.argsort(meeting, kind="stable")
        order = order[np.array([bool(line.strip()) for line in text[order]], bool)]
        kept = [order[:0]]
        for rows in np.split(order, np.flatnonzero(np.diff(meeting[order])) + 1):
            if not is_english(text[rows]):
                continue
            if np.isfinite(start[rows]).all():
                rows = rows[np.argsort(start[rows], kind="stable")]
            timed = rows[np.isfinite(end[rows]) & (speaker[rows] != "")]
            earlier, later = timed[:-1], timed[1:]
            shows_overlaps[rows] = (
                (start[later] < end[earlier] - _ROUNDING) & (speaker[later] != speaker[earlier])
            ).any()
            voices[rows] = [{name: given_name(name) for name in set(speaker[rows]) - {""}}]
            kept.append(rows)
        row = np.concatenate(kept)
        arrays = (meeting, speaker, text, np.array(whole_sentences(table), object), start, end, shows_overlaps, voices)
        return cls(row, *(array[row] for array in arrays))

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def nameless(self) -> list[str]:
        """The text with one name for everyone."""
        return self._without_names(self.text)

    @cached_property
    def encoder_input(self) -> list[str]:
        return self.nameless if (self.sentence == self.text).all() else self._without_names(self.sentence)

    def _without_names(self, texts: np.ndarray) -> list[str]:
        lines = zip(texts, self.voices, strict=True)
        return [without_names(text[:_LONGEST], voices.values()) + text[_LONGEST:] for text, voices in lines]

    def pieces(self, size: int) -> Iterator[tuple["Conversation", slice]]:
        """Yield runs of `size` lines with a margin of context, each with the slice that leaves the margin out."""
        for at in range(0, len(self), size):
            first = max(0, at - REACH)
            arrays = (getattr(self, field.name)[first : at + size + REACH] for field in fields(self))
            yield Conversation(*arrays), slice(at - first, at - first + size)

    def neighbour(self, offset: int) -> tuple[np.ndarray, np.ndarray]:
        """Give for each line the position of the line `offset` away, and whether the meeting has such a line."""
        wanted = np.arange(len(self)) + offset
        at = wanted.clip(0, len(self) - 1)
        return at, (at == wanted) & (self.meeting[at] == self.meeting)

    def other_speaker(self, offset: int) -> np.ndarray:
        """Say whether the line `offset` away is known to be someone else's."""
        at, exists = self.neighbour(offset)
        return exists & (self.speaker[at] != self.speaker) & (self.speaker[at] != "") & (self.speaker != "")

    def mean_of(self, values: np.ndarray, *offsets: int) -> np.ndarray:
        """Average (lines, k) values over the neighbours at these offsets; 0 where there are none."""
        total, found = np.zeros_like(values), np.zeros((len(self), 1), values.dtype)
        for at, exists in map(self.neighbour, offsets):
            total += values[at] * exists[:, None]
            found += exists[:, None]
        return total / np.maximum(found, 1)


def given_name(name: str) -> str:
    """Find the given name, in lower case, in "Ana Ruiz" or "Ruiz, Ana"."""
    words = _NAME_WORD.findall(name.partition("(")[0].rpartition(",")[2].lower())
    return next((word for word in words if word not in _NOT_NAMES), "")
