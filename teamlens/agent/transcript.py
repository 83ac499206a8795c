"""Meetings as an LLM sees them: numbered, pseudonymised lines, whole, in parts or as chosen passages."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property

import pandas as pd

from teamlens.agent.client import estimate_tokens
from teamlens.agent.pseudonyms import Pseudonyms
from teamlens.course.quote import Quote
from teamlens.course.records import Analysis
from teamlens.course.roster import Student
from teamlens.course.utterances import Role
from teamlens.store import Store

Line = tuple[int, str]
"""A line's number, and how it stands in a prompt."""

GAP = "[...]"
_TURN_WORDS = 60
_ROLES = {Role.STAFF: " (staff)", Role.PEER_LEADER: " (leader)", Role.UNSETTLED: " (unidentified)"}


class NumberedTalk:
    """The rows of a meeting, or of a week's meetings one after another.

    `table` is indexed from 1. With `turns`, a speaker's consecutive rows are shown as one line, under the number of
    the first, so that the LLM reads sentences however the platform cut them.
    """

    def __init__(self, table: pd.DataFrame, people: Sequence[Student], *, turns: bool = False) -> None:
        self.table, self._turns = table, turns
        self.pseudonyms = Pseudonyms(table["speaker"].tolist(), people, table["text"].tolist())

    @classmethod
    def of_meetings(cls, store: Store, analyses: Sequence[Analysis], people: Sequence[Student] = ()) -> "NumberedTalk":
        """Join stored meetings, oldest first. Numbers run on from one to the next.

        `people` are all whom the course has ever listed, and are read from the store unless given.
        """
        tables = [store.meetings.lines(one.meeting.team, one.meeting.name) for one in analyses]
        table = pd.concat([table.assign(line=table.index) for table in tables], ignore_index=True)
        transcript = cls(table.set_axis(table.index + 1), people or store.meetings.intake().everyone, turns=True)
        # Labels are given out in order of need. With the talk first, it reads the same in every prompt.
        _ = transcript.lines
        return transcript

    @cached_property
    def quotes(self) -> dict[int, Quote]:
        """Each row as it was said, by its number here."""
        table = self.table
        columns = (table["meeting"], table.get("line", table.index), table["speaker"], table["start"], table["text"])
        return {
            number: Quote(meeting=meeting, line=line, speaker=who, start=None if pd.isna(start) else start, text=text)
            for number, meeting, line, who, start, text in zip(table.index, *columns, strict=True)
        }

    @cached_property
    def rows(self) -> dict[int, list[int]]:
        """The rows that make up each line."""
        groups: list[list[int]] = []
        words, last = 0, None
        for number, quote in self.quotes.items():
            voice = (quote.meeting, quote.speaker)
            if not (self._turns and quote.speaker and voice == last and words < _TURN_WORDS):
                groups.append([])
                words = 0
            groups[-1].append(number)
            words, last = words + quote.text.count(" ") + 1, voice
        return {group[0]: group for group in groups}

    @cached_property
    def _line_of_row(self) -> dict[int, int]:
        return {row: number for number, rows in self.rows.items() for row in rows}

    @cached_property
    def _row_of_quote(self) -> dict[tuple[str, int], int]:
        return {(quote.meeting, quote.line): number for number, quote in self.quotes.items()}

    @cached_property
    def lines(self) -> dict[int, str]:
        names, roles, lines = self.pseudonyms, self.table["role"].to_dict(), {}
        for number, rows in self.rows.items():
            said = " ".join(names.hide(" ".join(self.quotes[row].text for row in rows)).split())
            lines[number] = (
                f"{number} {names.speaker(self.quotes[number].speaker)}{_ROLES.get(roles[number], '')}: {said}"
            )
        return lines

    @cached_property
    def _sizes(self) -> dict[int, int]:
        return {number: estimate_tokens(line) + 1 for number, line in self.lines.items()}

    @property
    def tokens(self) -> int:
        return sum(self._sizes[number] for number in self.lines)

    def size(self, numbers: Iterable[int]) -> int:
        """Count the tokens that `show` takes for these lines."""
        return sum(self._sizes[number] + 2 for number in self.real(numbers))

    def real(self, numbers: Iterable[int]) -> list[int]:
        """Give the lines that hold these rows, once each. A number that does not exist is dropped."""
        return list(dict.fromkeys(self._line_of_row[number] for number in numbers if number in self._line_of_row))

    def numbers(self, meeting: str, lines: Iterable[int]) -> list[int]:
        """Give the numbers here of lines as their own meeting counts them."""
        return self.real(self._row_of_quote.get((meeting, line), 0) for line in lines)

    def row(self, quote: Quote) -> int:
        return self._row_of_quote[quote.meeting, quote.line]

    def cited(self, numbers: Iterable[int]) -> list[Quote]:
        """Give every row of these lines, in the order spoken."""
        return [self.quotes[row] for number in sorted(self.real(numbers)) for row in self.rows[number]]

    def around(self, numbers: Iterable[int], reach: int) -> list[int]:
        """Give these lines and their neighbours, the nearest first."""
        order = list(self.lines)
        places = {number: place for place, number in enumerate(order)}
        centres = [places[number] for number in self.real(numbers) if number in places]
        near = (centre + step for step in sorted(range(-reach, reach + 1), key=abs) for centre in centres)
        return list(dict.fromkeys(order[place] for place in near if 0 <= place < len(order)))

    def excerpt(self, first: int, last: int) -> "NumberedTalk":
        """Keep these lines alone, still hiding every name that the rest of the meeting gave away."""
        excerpt = copy(self)
        excerpt.lines = {number: line for number, line in self.lines.items() if first <= number <= last}
        return excerpt

    def parts(self, room: int) -> list[list[Line]]:
        """Cut all lines into parts of about equal size that take at most `room` tokens each."""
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

    def show(self, wanted: Iterable[int], room: int) -> str:
        """Show as many of these lines as fit, taken in the order given and laid out in the order spoken."""
        chosen: dict[int, str] = {}
        longest = max(room // 3, 40)
        for number in wanted:
            if number in self.lines and number not in chosen:
                line = _cut(number, self.lines[number], longest)[0]
                if (room := room - estimate_tokens(line) - 3) < 0:
                    break
                chosen[number] = line
        return self._lay_out(chosen) or "(no lines)"

    def fitted(self, wanted: Iterable[int], room: int) -> str:
        """Show everything if it fits, and otherwise the lines that are most wanted."""
        return self._lay_out(self.lines) if self.tokens <= room else self.show(wanted, room)

    def _lay_out(self, chosen: dict[int, str]) -> str:
        shown: list[str] = []
        meeting, skipped = "", False
        for number in self.lines:
            if number not in chosen:
                skipped = True
                continue
            if meeting not in ("", self.quotes[number].meeting):
                shown.append("[their next meeting]")
            elif skipped and shown:
                shown.append(GAP)
            shown.append(chosen[number])
            meeting, skipped = self.quotes[number].meeting, False
        return "\n".join(shown)


def _cut(number: int, line: str, room: int) -> list[str]:
    if len(line) < room // 3 or estimate_tokens(line) < room:
        return [line]
    middle = line.rfind(" ", len(line) // 3, len(line) // 2) + 1 or len(line) // 2
    return _cut(number, line[:middle], room) + _cut(number, f"{number} … {line[middle:]}", room)
