"""Know a meeting again after its file was moved or renamed, and tell when another has taken its place."""

import heapq
import zlib
from collections.abc import Iterable
from itertools import pairwise

from teamlens.course.feedback import digest
from teamlens.course.intake import Meeting
from teamlens.intake.parts import Part

_MARKS = 8


def signature(part: Part) -> str:
    """Of the words alone, so it outlasts a correction of the speakers."""
    return digest([line.text for line in part.lines])[:16]


def marks(part: Part) -> list[int]:
    """A sample of hashes of neighbouring lines. A corrected or longer file shares some; another meeting none."""
    return heapq.nsmallest(_MARKS, _hashes(part))


def _hashes(part: Part) -> set[int]:
    return {zlib.crc32(f"{one.text}\n{other.text}".encode(errors="replace")) for one, other in pairwise(part.lines)}


def moved_files(parts: Iterable[Part], earlier: list[Meeting]) -> dict[str, str]:
    """For each transcript of the last run that is no longer at its path: its new path, or "" if another is there."""
    whole = {str(part.path): part for part in parts if part.whole}
    signatures = {path: signature(part) for path, part in whole.items()} if earlier else {}
    paths = {value: path for path, value in signatures.items()}
    moved = {}
    for meeting in (meeting for meeting in earlier if not meeting.by_voice):
        path = meeting.files[0] if meeting.files else ""
        if signatures.get(path) == meeting.signature:
            continue
        if meeting.signature in paths:
            moved[path] = paths[meeting.signature]
        elif path in whole and len(meeting.marks) == _MARKS and _hashes(whole[path]).isdisjoint(meeting.marks):
            moved[path] = ""
    return moved
