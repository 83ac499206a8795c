"""Know a meeting again after its file was corrected, moved or renamed, and tell when another has taken its place."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from teamlens.course.intake import FileReport, Meeting
from teamlens.course.registry import KeptLine, KnownMeeting
from teamlens.course.sketch import SAME_MEETING, overlap
from teamlens.intake.parts import MARKS, Part
from teamlens.intake.weeks import week_number
from teamlens.readers.transcript import NAN, Line, Transcript


class KnownMeetings:
    """The meetings of earlier readings, to be found among the parts of this one."""

    def __init__(self, known: list[KnownMeeting], unreadable: set[str]) -> None:
        self.all, self._unreadable = known, unreadable
        self._found: dict[str, Part] = {}
        self._taken: set[tuple[str, str]] = set()
        self._by_words: dict[str, list[KnownMeeting]] = defaultdict(list)
        self._by_place: dict[tuple[str, str], list[KnownMeeting]] = defaultdict(list)
        self._by_sample: dict[int, list[KnownMeeting]] = defaultdict(list)
        for one in known:
            self._by_words[one.meeting.signature].append(one)
            for file in one.meeting.files:
                self._by_place[file, one.meeting.signature].append(one)
            for value in one.sketch:
                self._by_sample[value].append(one)

    def recognise(self, parts: list[Part]) -> None:
        """Set each part's `earlier`: first by file and words, then by words alone. Exact words go before like ones."""
        for part in parts:
            self._match(part, self._by_place.get((str(part.path), part.signature), []), in_place=True)
        for part in (part for part in parts if not part.earlier):
            self._match(part, (one for one in self._by_words.get(part.signature, []) if self._is_free(one, part)))
        alike = {part: self._alike(part) for part in parts if not part.earlier}
        for part, known in alike.items():
            here = (one for one in known if str(part.path) in one.meeting.files)
            self._match(part, (one for one in here if part.whole or not _at_another_time(one, part)), in_place=True)
        for part, known in alike.items():
            if not part.earlier:
                self._match(part, (one for one in known if self._is_free(one) and not _at_another_time(one, part)))

    def _match(self, part: Part, known: Iterable[KnownMeeting], *, in_place: bool = False) -> None:
        """Make the best of these the part's earlier meeting. One file holds a meeting only once."""
        free = (one for one in known if (str(part.path), one.meeting.uid) not in self._taken)
        best = max(free, key=lambda k: (k.filed_under == part.team, k.meeting.name == part.meeting), default=None)
        if best:
            part.earlier, part.in_place = best, in_place
            self._taken.add((str(part.path), best.meeting.uid))
            self._found.setdefault(best.meeting.uid, part)

    def _is_free(self, one: KnownMeeting, copy: Part | None = None) -> bool:
        """Say whether no other file has the meeting, unless `copy` is an exact copy of that."""
        holder = self._found.get(one.meeting.uid)
        if not holder or not copy:
            return not holder and not self.is_unreadable(one.meeting)
        return (holder.lines == copy.lines or holder.labels == copy.labels) and not (
            holder.team != copy.team or _at_another_time(one, copy) or holder.meeting != copy.meeting
        )

    def is_unreadable(self, meeting: Meeting) -> bool:
        """Say whether a file of it, or the folder or zip that holds one, could not be read this time."""
        places = (place for file in map(PurePosixPath, meeting.files) for place in (file, *file.parents))
        return bool(self._unreadable) and not self._unreadable.isdisjoint(map(str, places))

    def _alike(self, part: Part) -> list[KnownMeeting]:
        """List the known meetings that share much of a part's words, the most alike first."""
        if not self._by_sample:
            return []
        hashes = part.shingles()
        touched = {one.meeting.uid: one for value in hashes & self._by_sample.keys() for one in self._by_sample[value]}
        shares = {uid: overlap(one.sketch, hashes) for uid, one in touched.items()}
        ranked = sorted(shares, key=lambda uid: (-shares[uid], uid))
        return [touched[uid] for uid in ranked if shares[uid] >= SAME_MEETING]

    def unfound(self) -> Iterator[KnownMeeting]:
        """Yield the meetings that the last reading had, and no file has now."""
        return (one for one in self.all if not one.gone and one.meeting.uid not in self._found)

    def drop_outdated(self, parts: list[Part]) -> list[Part]:
        """Leave out older copies of a meeting whose newest version was saved over, so that its corrections stand."""
        copies: dict[str, list[Part]] = defaultdict(list)
        for part in parts:
            if part.earlier and part.whole:
                copies[part.earlier.meeting.uid].append(part)
        replaced, outdated = _replaced(parts), set()
        for one in (one for one in self.all if one.lines or replaced.intersection(one.meeting.files[:1])):
            own = copies[one.meeting.uid]
            if own and all(part.reports[0].arrived < one.arrived for part in own):
                del self._found[one.meeting.uid]
                outdated.update(own)
                for part in own:
                    part.reports[0].skipped = f"It is an older version of {one.meeting.name}, which TeamLens has kept."
        return [part for part in parts if part not in outdated]

    def saved_over(self, parts: list[Part]) -> list[KnownMeeting]:
        """List the meetings whose file now holds only other meetings."""
        replaced, transcripts = _replaced(parts), (one for one in self.unfound() if not one.meeting.by_voice)
        return [one for one in transcripts if replaced.intersection(one.meeting.files[:1])]


def _replaced(parts: list[Part]) -> set[str]:
    """Find the files that hold none of the meetings that they held before."""
    return {str(part.path) for part in parts} - {str(part.path) for part in parts if part.in_place}


def _at_another_time(one: KnownMeeting, part: Part) -> bool:
    meeting = one.meeting
    if meeting.date and part.date:
        return abs((meeting.date - part.date).days) > 1
    then, now = week_number(meeting.name, *meeting.files[:1]), part.week_number
    return then is not None and now is not None and then != now


def kept_path(meeting: Meeting) -> str:
    """Name what stands for the file of a meeting that another was saved over."""
    return f"{meeting.files[0]} (earlier: {meeting.name})"


def kept_part(one: KnownMeeting, path: str, kept: list[KeptLine]) -> Part:
    """Make a part of a meeting's stored lines, so that consent and new names apply to them as to any file."""
    lines = [
        Line(k.speaker, NAN if k.start is None else k.start, NAN if k.end is None else k.end, k.text) for k in kept
    ]
    transcript = Transcript("Kept", lines, separated=one.meeting.separated)
    part = Part([FileReport(path=path)], transcript, lines, [line.medium for line in kept], whole=True, kept=True)
    part.earlier, part.in_place, part.date, part.signature = one, True, one.meeting.date, one.meeting.signature
    return part


def moved_files(parts: Iterable[Part], earlier: list[Meeting]) -> dict[str, str]:
    """Map each transcript of the last run that has left its path to the new one, or to "" if another is there.

    Answers about anonymous labels go by this. A new transcription of the same meeting numbers its voices anew, so
    here it counts as another.
    """
    whole = {str(part.path): part for part in parts if part.whole}
    paths = {part.signature: path for path, part in whole.items()} if earlier else {}
    moved = {}
    for meeting in (meeting for meeting in earlier if not meeting.by_voice):
        path = meeting.files[0] if meeting.files else ""
        if path in whole and whole[path].signature == meeting.signature:
            continue
        if meeting.signature in paths:
            moved[path] = paths[meeting.signature]
        elif path in whole and len(meeting.marks) == MARKS and whole[path].line_pairs().isdisjoint(meeting.marks):
            moved[path] = ""
    return moved
