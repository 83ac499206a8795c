"""Put parts together as meetings: one for all the files of a sitting, with a lasting name and a place in time."""

import datetime
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from teamlens.course.intake import Meeting
from teamlens.course.text import natural_key
from teamlens.intake import moves, paths
from teamlens.intake.copies import Wording, are_copies
from teamlens.intake.parts import Part, sort_times
from teamlens.readers.transcript import DAY, NAN, shifted


@dataclass(eq=False)
class MeetingFiles:
    """A meeting, before its speakers are settled."""

    parts: list[Part]
    """The transcript first."""
    copies: list[Part] = field(default_factory=list)
    recordings: list[str] = field(default_factory=list)
    name: str = ""

    @property
    def team(self) -> str:
        return self.parts[0].team

    @property
    def date(self) -> datetime.date | None:
        return next((part.date for part in self.everything if part.date), None)

    @cached_property
    def signature(self) -> str:
        return moves.signature(self.parts[0])

    @property
    def everything(self) -> list[Part]:
        return self.parts + self.copies

    @property
    def files(self) -> list[str]:
        read = (report.path for part in self.everything for report in part.reports)
        return list(dict.fromkeys([*read, *self.recordings]))

    def add(self, part: Part, into: list[Part]) -> None:
        into.append(part)
        team = self.team or part.team
        for member in self.everything:
            member.team = team


def gather(parts: list[Part]) -> list[MeetingFiles]:
    """Leave copies out, then join each chat to its transcript."""
    distinct = _without_copies(parts)
    by_team: dict[str, list[MeetingFiles]] = defaultdict(list)
    by_subject: dict[object, list[MeetingFiles]] = defaultdict(list)
    gathered = []
    folders = Counter(sources.parts[0].path.parent for sources in distinct if not sources.parts[0].is_chat)
    crowded = {PurePosixPath(), *(folder for folder, transcripts in folders.items() if transcripts > 1)}
    for sources in sorted(distinct, key=lambda s: (s.parts[0].is_chat, not s.parts[0].labels)):
        part = sources.parts[0]
        others = by_team[part.team] + by_team[""] if part.team else [s for group in by_team.values() for s in group]
        # The one guest who typed in a meeting's chat does not make that chat their own team's.
        namesakes = by_subject[_subject(part)] if part.is_chat else []
        if host := namesakes[0] if len(namesakes) == 1 else _host(part, others, crowded):
            twin = not part.is_chat and not part.labels and not part.meeting
            host.add(part, host.copies if twin else host.parts)
            for copy in sources.copies:
                host.add(copy, host.copies)
        else:
            gathered.append(sources)
            by_team[part.team].append(sources)
            if not part.is_chat and _subject(part):
                by_subject[_subject(part)].append(sources)
    return gathered


def _subject(part: Part) -> tuple[object, ...]:
    """Empty unless the part is a whole file with a name of its own."""
    subject = paths.subject(part.path) if part.whole and not part.meeting else ()
    return subject and (part.path.parent, *subject)


def _without_copies(parts: list[Part]) -> list[MeetingFiles]:
    if len({id(part.transcript) for part in parts}) < 2:
        return [MeetingFiles([part]) for part in parts]
    kept: dict[str, list[tuple[Wording, MeetingFiles]]] = defaultdict(list)
    sitting_of: dict[Part, MeetingFiles] = {}
    for wording in sorted(map(Wording, parts), key=Wording.worth, reverse=True):
        part = wording.part
        rivals = kept[part.team] + kept[""] if part.team else [entry for group in kept.values() for entry in group]
        original = next((s for other, s in rivals if are_copies(wording, other)), None)
        if original:
            original.add(part, original.copies)
        else:
            sitting_of[part] = MeetingFiles([part])
            kept[part.team].append((wording, sitting_of[part]))
    return [sitting_of[part] for part in parts if part in sitting_of]


def _host(part: Part, others: list[MeetingFiles], crowded: set[PurePosixPath]) -> MeetingFiles | None:
    """The one sitting that a part belongs to: by the meeting that both name, by file name, or by date."""
    others = [s for s in others if not part.team or s.team in ("", part.team)]
    others = [s for s in others if not (s.date and part.date and abs((s.date - part.date).days) > 1)]
    if part.meeting:
        same = [s for s in others if s.parts[0].meeting == part.meeting and s.parts[0].channel == part.channel]
        return same[0] if same and (part.team or part.channel) else None
    if not part.whole or (part.labels and not part.is_chat):
        return None
    others = [s for s in others if not s.parts[0].is_chat]
    beside = _named_alike(part.path, others)
    if part.team and not paths.subject(part.path) and part.path.parent in crowded:
        # Only a folder of their own shows that a "chat.txt" and a transcript of unknown voices are one meeting.
        beside = [s for s in beside if s.team]
    if not part.is_chat:
        beside = [s for s in beside if paths.subject(part.path) and s.parts[0].labels]
    elif not beside and part.team and part.date:
        beside = [s for s in others if s.team == part.team and s.date == part.date]
    return beside[0] if len(beside) == 1 else None


def _named_alike(path: PurePosixPath, gathered: list[MeetingFiles]) -> list[MeetingFiles]:
    """Those with a file of the same subject in the same folder. A name such as "chat.txt" fits any in its folder."""
    subject = paths.subject(path)
    near = [(s, part.path) for s in gathered for part in s.everything if part.whole and part.path.parent == path.parent]
    alike = [sources for sources, other in near if paths.subject(other) == subject]
    return list(dict.fromkeys(alike or [sources for sources, _ in near if not subject]))


def give_names(gathered: list[MeetingFiles], earlier: list[Meeting]) -> None:
    """A name that is unique in its team. One that an earlier run gave stays, wherever its file has gone since."""
    by_words = {(meeting.team, meeting.signature): meeting for meeting in earlier}
    same = {sources: by_words.get((sources.team, sources.signature)) for sources in gathered}
    known = {(meeting.team, file): meeting.name for meeting in earlier for file in meeting.files}
    taken: set[tuple[str, str]] = set()

    def remembered(sources: MeetingFiles) -> list[str]:
        files = (str(part.path) for part in sources.everything if part.whole and not part.meeting)
        names = [name for file in (*files, *sources.recordings) if (name := known.get((sources.team, file)))]
        return [meeting.name, *names] if (meeting := same[sources]) else names

    for sources in sorted(gathered, key=lambda s: (not s.parts[0].meeting, not same[s], not remembered(s))):
        if (meeting := same[sources]) and not sources.date:
            sources.parts[0].date = meeting.date
        part = sources.parts[0]
        conversation = part.channel if not part.meeting and part.channel != sources.team and not part.whole else ""
        plain = part.meeting or " ".join(filter(None, (paths.meeting_name(part.path), conversation, part.ending)))
        numbered = (f"{plain} ({number})" for number in range(2, len(gathered) + 2))
        choices = (*([] if part.meeting else remembered(sources)), plain, f"{plain} ({part.path})")
        sources.name = next(
            name for names in (choices, numbered) for name in names if (sources.team, name) not in taken
        )
        taken.add((sources.team, sources.name))


def in_order(gathered: list[MeetingFiles]) -> list[MeetingFiles]:
    """By team and date. An undated meeting keeps the place that its name gives it."""
    teams: dict[str, list[MeetingFiles]] = defaultdict(list)
    for sources in sorted(gathered, key=lambda s: (natural_key(s.team), s.team, natural_key(s.name), s.name)):
        teams[sources.team].append(sources)
    ordered = []
    for own in teams.values():
        dated = iter(sorted((s for s in own if s.date), key=lambda s: s.date or datetime.date.min))
        ordered += [next(dated) if sources.date else sources for sources in own]
    return ordered


def timeline(sources: MeetingFiles) -> list[tuple[Part, int]]:
    """Each line's part and row, in the order spoken. It moves the parts onto the transcript's clock."""
    first, *rest = sources.parts
    rows = [(first, row) for row in range(len(first.lines))]
    times, after = sort_times(first.lines) if rest else [], []
    for part in rest:
        own = [(part, row) for row in range(len(part.lines))]
        if (part.origin is None) != (first.origin is None):
            part.lines = [line._replace(start=NAN, end=NAN) for line in part.lines]
            part.reports[0].notes.append("Its clock is not the transcript's, so its lines follow the talk, untimed.")
        elif part.origin is not None and first.origin is not None:
            part.lines = shifted(part.lines, (part.origin - first.origin + DAY / 2) % DAY - DAY / 2)
        continues = part.is_chat == first.is_chat and set(part.labels) & set(first.labels)
        if continues or times[-1] < 0 or part.lines[0].start != part.lines[0].start:
            after += own
        else:
            rows += own
            times += sort_times(part.lines)
    if times and (earliest := min((time for time in times if time > float("-inf")), default=0)) < 0:
        for part in sources.parts:
            part.lines = shifted(part.lines, -earliest)
    return ([rows[at] for at in sorted(range(len(rows)), key=times.__getitem__)] if rest else rows) + after
