"""A meeting as an LLM sees it: numbered, pseudonymised lines, in parts that fit its context."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property

import pandas as pd

from teamlens.agent.client import estimate_tokens
from teamlens.agent.pseudonyms import Pseudonyms
from teamlens.course.quote import Quote
from teamlens.course.roster import Student
from teamlens.course.utterances import Role

Line = tuple[int, str]
"""A line's number, and how it stands in a prompt."""


class Transcript:
    def __init__(self, lines: pd.DataFrame, people: Sequence[Student]) -> None:
        self.table = lines
        self.pseudonyms = Pseudonyms(lines["speaker"].tolist(), people, lines["text"].tolist())

    @cached_property
    def lines(self) -> dict[int, str]:
        table, names = self.table, self.pseudonyms
        marks = {Role.STAFF: " (staff)", Role.PEER_LEADER: " (leader)"}
        return {
            number: f"{number} {names.speaker(speaker)}{marks.get(role, '')}: {' '.join(names.hide(text).split())}"
            for number, speaker, role, text in zip(
                table.index, table["speaker"], table["role"], table["text"], strict=True
            )
        }

    def excerpt(self, first: int, last: int) -> "Transcript":
        """These lines alone, still hiding every name that the rest of the meeting gave away."""
        excerpt = copy(self)
        excerpt.lines = {number: line for number, line in self.lines.items() if first <= number <= last}
        return excerpt

    def parts(self, room: int) -> list[list[Line]]:
        """All lines, in parts of about equal size that take at most `room` tokens each."""
        pieces = [(number, piece) for number, line in self.lines.items() for piece in _cut(number, line, room)]
        sizes = [estimate_tokens(piece) + 1 for _, piece in pieces]
        aim = sum(sizes) / -(-sum(sizes) // room)
        parts: list[list[Line]] = [[]]
        used = 0
        for piece, size in zip(pieces, sizes, strict=True):
            if parts[-1] and (used + size > room or used >= aim):
                parts.append([])
                used = 0
            parts[-1].append(piece)
            used += size
        return parts

    def show(self, numbers: Iterable[int], room: int) -> str:
        """As many of these lines as fit."""
        shown: list[str] = []
        for number in numbers:
            if number in self.lines:
                line = _cut(number, self.lines[number], max(room // 3, 40))[0]
                if (room := room - estimate_tokens(line) - 1) < 0:
                    break
                shown.append(line)
        return "\n".join(shown) or "(no lines)"

    def quote(self, number: int) -> Quote:
        row = self.table.loc[number].to_dict()
        start = None if pd.isna(row["start"]) else row["start"]
        return Quote(meeting=row["meeting"], line=number, speaker=row["speaker"], start=start, text=row["text"])


def _cut(number: int, line: str, room: int) -> list[str]:
    if estimate_tokens(line) < room:
        return [line]
    middle = line.rfind(" ", len(line) // 3, len(line) // 2) + 1 or len(line) // 2
    return _cut(number, line[:middle], room) + _cut(number, f"{number} … {line[middle:]}", room)
