"""Text copied out of the transcript pane of Teams, with the labels that are meant for screen readers.

Each speaker's block has initials, the name and the time, first in words and then in digits. Each piece of it has the
name and the time in words.
"""

import re
from itertools import combinations

from teamlens.readers.labels import could_be_name, looks_like_name
from teamlens.readers.times import CLOCK, seconds
from teamlens.readers.transcript import Transcript
from teamlens.readers.turns import Turn, drop_notices, transcript_of

_UNIT = r"\d{1,3}\s?[^\W\d]{1,12}\.?,?\s?(?:[^\W\d]{1,3}\s)?"
_IN_WORDS = re.compile(rf"(?:{_UNIT}){{1,3}}")
_BLOCK_TIME = re.compile(rf"(?:{_UNIT}){{1,3}}({CLOCK})")
_PIECE = re.compile(rf"(.{{1,100}}?),?\s((?:{_UNIT}){{2,3}})")


def read_teams_pane(lines: list[str]) -> Transcript | None:
    if not any(_IN_WORDS.match(line.strip()) or _PIECE.fullmatch(line.strip()) for line in lines[:40]):
        return None
    lines = [line.strip() for line in lines if line.strip()]
    blocks, labels = _blocks(lines)
    names = {name for name, _ in blocks.values()} or _names_of_pieces(lines)
    turns: list[Turn] = []
    for at, line in enumerate(lines):
        if at in blocks:
            turns.append(Turn(*blocks[at]))
        elif at in labels:
            continue
        elif piece := _piece(line, names):
            turns.append(Turn(piece[0], _seconds(piece[1], turns[-1].start if turns else 0)))
        elif turns:
            turns[-1].lines.append(line)
    if len(turns) < 2 or len(turns) * 8 < len(lines):
        return None
    drop_notices(turns, names)
    return transcript_of("Teams transcript (pasted)", turns)


def _blocks(lines: list[str]) -> tuple[dict[int, tuple[str, float]], set[int]]:
    """Return each block's speaker and start by the line of its time, and the other lines of the blocks' heads."""
    blocks, labels = {}, set()
    for at in range(1, len(lines)):
        below = lines[at + 1] if at + 1 < len(lines) else ""
        apart = bool(_IN_WORDS.fullmatch(lines[at]) and re.fullmatch(CLOCK, below))
        time = _BLOCK_TIME.fullmatch(lines[at] + below if apart else lines[at])
        if time and could_be_name(name := lines[at - 1]):
            blocks[at] = (name, seconds(time[1]))
            labels |= {at - 1, at + 1} if apart else {at - 1}
            if at > 1 and _are_initials(lines[at - 2], name):
                labels.add(at - 2)
    return blocks, labels


def _are_initials(line: str, name: str) -> bool:
    return len(line) <= 3 and set(line) <= {word[0].upper() for word in re.findall(r"\w+", name)}


def _names_of_pieces(lines: list[str]) -> set[str]:
    names = [piece[1] for line in lines if (piece := _PIECE.fullmatch(line)) and looks_like_name(piece[1])]
    return set(names) if len(names) * 3 >= len(lines) and len(set(names)) < len(names) else set()


def _piece(line: str, names: set[str]) -> tuple[str, str] | None:
    """Split a piece's head into the name and the time in words."""
    for digit in re.finditer(r",?\s(?=\d)", line[:200]):
        if line[: digit.start()] in names and _IN_WORDS.fullmatch(line, digit.end()):
            return line[: digit.start()], line[digit.end() :]
    return None


def _seconds(words: str, previous: float) -> float:
    """Read a time in any language. A unit may be left out, so the reading that comes next after `previous` is taken."""
    numbers = [int(number) for number in re.findall(r"\d+", words)]
    readings = sorted(
        sum(number * unit for number, unit in zip(numbers, units, strict=True))
        for units in combinations((3600, 60, 1), len(numbers))
    )
    # People talk over each other, so a piece may start a little before the one above it.
    return float(next((reading for reading in readings if reading >= previous - 20), readings[0]))
