"""Recognise the same meeting saved twice, or in two formats."""

import math
import string
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from teamlens.intake import paths, versions
from teamlens.intake.names import is_anonymous
from teamlens.intake.parts import Part
from teamlens.readers.transcript import DAY

_PUNCTUATION = string.punctuation.encode()
_PROBES = 80
_SHORT = 200
"""Characters. So few words may well be said in two meetings."""
_SHARED = 0.4
"""Two speech recognisers that agree on 85% of the words agree on about half of the runs of four."""


class PartWords:
    """A part's words, compared without case, punctuation, speakers or the breaks between lines."""

    def __init__(self, part: Part) -> None:
        self.part = part

    @cached_property
    def text(self) -> bytes:
        text = " ".join([line.text for line in self.part.lines]).lower().replace("’", "")
        return text.encode().translate(None, _PUNCTUATION)

    @cached_property
    def runs(self) -> dict[bytes, int]:
        """Runs of four words in order of first use. Only those that open with four letters are kept, to save time."""
        words = self.text.split()
        found = dict.fromkeys([b" ".join(words[at : at + 4]) for at, word in enumerate(words) if len(word) == 4])
        return {run: at for at, run in enumerate(found)}

    @cached_property
    def probes(self) -> list[bytes]:
        return list(self.runs)[:: len(self.runs) // _PROBES + 1]

    @cached_property
    def names(self) -> set[str]:
        return {label for label in self.part.labels if not is_anonymous(label)}

    def worth(self) -> tuple[object, ...]:
        """Rank a copy: the better has names, then clearly more of the talk, then more times."""
        part, head = self.part, self.part.lines[:20]
        timed = sum(not math.isnan(time) for line in head for time in (line.start, line.end)) / len(head)
        length = _length(part) * (1 + timed / 10)
        read_before = bool(part.earlier and part.earlier.meeting.files[:1] == [str(part.path)])
        named = (bool(self.names), bool(part.labels), not part.transcript.by_account)
        return *named, length, read_before, -len(part.path.name)


def are_copies(one: PartWords, other: PartWords) -> bool:
    a, b = one.part, other.part
    if a.transcript is b.transcript or a.is_chat != b.is_chat or (a.team and b.team and a.team != b.team):
        return False
    strangers = one.names and other.names and not one.names & other.names
    if strangers and a.transcript.format == b.transcript.format:
        return False
    if a.earlier and a.earlier is b.earlier:
        return True
    if one.text == other.text and len(one.text) > _SHORT and not (a.meeting and b.meeting):
        return True
    return not _distinct(a, b) and _alike(one, other)


def choose_version(copies: list[Part], doubts: list[str]) -> Part:
    """Choose which copy of a meeting to read. They come best first, but a correction counts for more than length."""
    edited = [part for part in copies if part.reports[0].edited]
    chosen = max(edited, key=lambda part: part.reports[0].arrived) if edited else copies[0]
    for part in copies:
        if _may_replace(part, chosen) and versions.is_newer(part.reports[0], chosen.reports[0]):
            chosen = part
    versions_of_it = (part for part in copies if _may_replace(part, chosen) and not part.transcript.channel)
    rivals = [part for part in versions_of_it if not versions.is_newer(chosen.reports[0], part.reports[0])]
    if rivals:
        # Until the instructor answers, no line is read that she may have deleted.
        chosen, other = sorted((chosen, rivals[0]), key=lambda part: (_length(part), len(part.path.name)))
        doubts.append(
            f"{chosen.path} and {other.path} are two versions of one meeting, and TeamLens cannot tell which is newer. "
            f"Remove the one that is out of date. Until then {chosen.path} is read."
        )
    return chosen


def _length(part: Part) -> int:
    return sum(len(line.text) for line in part.lines)


def differs(one: Part, other: Part) -> bool:
    """Say whether two copies in one format do not have the same lines."""
    same_format = (one.transcript.format, one.path.suffix) == (other.transcript.format, other.path.suffix)
    return same_format and [(s, t) for s, _, _, t in one.lines] != [(s, t) for s, _, _, t in other.lines]


def _may_replace(part: Part, chosen: Part) -> bool:
    """Say whether it is another version of the same file, and not a fragment or one that has lost its names."""
    if not differs(part, chosen) or 2 * _length(part) < _length(chosen):
        return False
    return bool(PartWords(part).names or not PartWords(chosen).names)


def _distinct(a: Part, b: Part) -> bool:
    """Say whether times or names say that these are two meetings, however alike their words."""
    if a.channel and b.channel and a.origin and b.origin:
        first, second = sorted((a, b), key=lambda part: part.origin or 0)
        # Two exports of one channel may be in different time zones.
        return (second.origin or 0) > (first.origin or 0) + first.lines[-1].start + DAY / 2
    if a.date and b.date and abs((a.date - b.date).days) > 1:
        return True
    return a.meeting != b.meeting if a.meeting and b.meeting else paths.in_one_series(a.path, b.path)


def _alike(one: PartWords, other: PartWords) -> bool:
    small, large = sorted((one, other), key=lambda wording: len(wording.text))
    if len(small.probes) >= 20:
        places = [large.runs[run] for run in small.probes if run in large.runs]
        in_order = sum(before < after for before, after in pairwise(places))
        return len(places) >= _SHARED * len(small.probes) and in_order >= 0.85 * (len(places) - 1)
    same_start = one.part.origin is not None and one.part.origin == other.part.origin
    if small.text == large.text or ((same_start or len(small.text) > _SHORT / 2) and small.text in large.text):
        return True
    if not _SHORT / 2 < len(small.text) <= len(large.text) < 5 * _SHORT:
        return False
    matcher = SequenceMatcher(None, small.text.split(), large.text.split(), autojunk=False)
    return matcher.quick_ratio() > 0.8 and matcher.ratio() > 0.8
