"""Put parts together as meetings: one for all the files of a call, with a lasting name and a place in time."""

import datetime
import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from teamlens.course.intake import Meeting
from teamlens.course.registry import KnownMeeting
from teamlens.course.sketch import sketch
from teamlens.course.text import natural_key
from teamlens.course.weeks import week_key
from teamlens.intake import paths, versions, weeks
from teamlens.intake.copies import PartWords, are_copies, choose_version, differs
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
    uid: str = ""
    placed_in: str = ""
    earlier: KnownMeeting | None = None

    @property
    def team(self) -> str:
        return self.parts[0].team

    @property
    def date(self) -> datetime.date | None:
        return next((part.date for part in self.everything if part.date), None)

    @property
    def week(self) -> str:
        return week_key(self.date) if self.date else self.placed_in

    @property
    def signature(self) -> str:
        return self.parts[0].signature

    @cached_property
    def sketch(self) -> list[int]:
        unchanged = self.earlier and self.earlier.meeting.signature == self.signature and self.earlier.sketch
        return unchanged or sketch(self.parts[0].shingles())

    def meeting(self) -> Meeting:
        return Meeting(
            team=self.team,
            name=self.name,
            uid=self.uid,
            date=self.date,
            placed_in=self.placed_in,
            files=self.files,
            signature=self.signature,
            marks=self.parts[0].marks(),
        )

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


def gather(parts: list[Part], doubts: list[str]) -> list[MeetingFiles]:
    """Leave copies out, then join each chat to its transcript."""
    distinct = _without_copies(parts, doubts)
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
    """Return the folder and subject of a whole file with a name of its own, and nothing for any other part."""
    subject = paths.subject(part.path) if part.whole and not part.meeting else ()
    return subject and (part.path.parent, *subject)


def _without_copies(parts: list[Part], doubts: list[str]) -> list[MeetingFiles]:
    if len({id(part.transcript) for part in parts}) < 2:
        return [MeetingFiles([part]) for part in parts]
    kept: dict[str, list[tuple[PartWords, MeetingFiles]]] = defaultdict(list)
    meeting_of: dict[Part, MeetingFiles] = {}
    for wording in sorted(map(PartWords, parts), key=PartWords.worth, reverse=True):
        part = wording.part
        rivals = kept[part.team] + kept[""] if part.team else [entry for group in kept.values() for entry in group]
        if original := next((s for other, s in rivals if are_copies(wording, other)), None):
            original.add(part, original.copies)
        else:
            meeting_of[part] = MeetingFiles([part])
            kept[part.team].append((wording, meeting_of[part]))
    for sources in meeting_of.values():
        chosen = choose_version(sources.everything, doubts)
        sources.parts, sources.copies = [chosen], [part for part in sources.everything if part is not chosen]
    return [meeting_of[part] for part in parts if part in meeting_of]


def why_not_read(copy: Part, read: Part) -> str:
    if differs(copy, read) and versions.is_newer(read.reports[0], copy.reports[0]):
        return f"{read.path} is a newer version of it."
    return f"It is the same meeting as {read.path}."


def _host(part: Part, others: list[MeetingFiles], crowded: set[PurePosixPath]) -> MeetingFiles | None:
    """Find the one meeting that a part belongs to: by the meeting that both name, by file name, or by date."""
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
    """Find those with a file of the same subject in the same folder.

    A name such as "chat.txt" fits any in its folder.
    """
    subject = paths.subject(path)
    near = [(s, part.path) for s in gathered for part in s.everything if part.whole and part.path.parent == path.parent]
    alike = [sources for sources, other in near if paths.subject(other) == subject]
    return list(dict.fromkeys(alike or [sources for sources, _ in near if not subject]))


def link_to_earlier(gathered: list[MeetingFiles]) -> None:
    """Give each meeting the earlier one that its files were. Where two claim one, that with its very words has it."""
    claims = [(sources, part, part.earlier) for sources in gathered for part in sources.everything if part.earlier]
    claims.sort(key=lambda claim: (claim[1].signature != claim[2].meeting.signature, not claim[1].in_place))
    taken = set()
    for sources, _, earlier in claims:
        if not sources.earlier and earlier.meeting.uid not in taken:
            sources.earlier = earlier
            taken.add(earlier.meeting.uid)


def place_in_weeks(gathered: list[MeetingFiles], first_day: datetime.date | None, doubts: list[str]) -> None:
    """Date the meetings whose names lack only the year, and put the undated ones in the week that their names give."""
    dates = sorted(sources.date for sources in gathered if sources.date)
    before = (sources.earlier.meeting.date for sources in gathered if sources.earlier)
    near = first_day or next(iter(dates[len(dates) // 2 :]), None) or next(filter(None, before), None)
    for sources in (sources for sources in gathered if not sources.date):
        part = sources.parts[0]
        # With nothing else to go by, a meeting is more likely months ago than months ahead.
        around = near or datetime.date.today() - datetime.timedelta(days=120)
        part.date = weeks.date_near([part.meeting, part.written_date, *reversed(part.path.parts)], around)
        if not part.date and sources.earlier and part.week_number is None:
            part.date = sources.earlier.meeting.date
        near = near or part.date
    numbered = [(sources, sources.parts[0].week_number) for sources in gathered]
    calendar = weeks.Calendar(((n, s.date) for s, n in numbered if n is not None and s.date), first_day)
    for sources, number in (pair for pair in numbered if not pair[0].date):
        part = sources.parts[0]
        sources.placed_in = weeks.calendar_week(part.meeting, str(part.path))
        if not sources.placed_in and number is not None:
            sources.placed_in = calendar.week(number)
    kinds = {sources.week[:1].isdecimal() for sources in gathered if sources.week}
    if len(kinds) > 1:
        doubts.append(weeks.UNALIGNED)
    for sources in (sources for sources in gathered if kinds and not sources.week):
        sources.parts[0].reports[0].notes.append(weeks.NO_WEEK)


def give_names(gathered: list[MeetingFiles], holders: dict[tuple[str, str], str]) -> None:
    """Give each meeting a name that is unique in its team. One that it had before stays, and is never another's.

    `holders` has, by team and name, the id of every meeting that the course has had, since stored feedback names them.
    """
    paths_of: dict[str, PurePosixPath] = {}
    for at, sources in enumerate(sorted(gathered, key=lambda s: (not s.earlier, not s.parts[0].meeting))):
        part, uid = sources.parts[0], sources.earlier.meeting.uid if sources.earlier else str(at)
        conversation = part.channel if not part.meeting and part.channel != sources.team and not part.whole else ""
        plain = part.meeting or " ".join(filter(None, (paths.meeting_name(part.path), conversation, part.ending)))
        choices = [plain]
        if sources.earlier and (not part.meeting or sources.earlier.meeting.name.startswith(f"{part.meeting} (")):
            choices.insert(0, sources.earlier.meeting.name)
        if paths_of.get(holders.get((sources.team, plain), ""), part.path) != part.path:
            choices.append(f"{plain} ({part.path})")
        numbered = (f"{plain} ({number})" for number in itertools.count(2))
        names = itertools.chain(choices, numbered)
        sources.name = next(name for name in names if holders.get((sources.team, name), uid) == uid)
        holders[sources.team, sources.name] = uid
        if not part.kept:
            paths_of[uid] = part.path


def in_order(gathered: list[MeetingFiles]) -> list[MeetingFiles]:
    """Sort by team, week and date. A meeting with no known week keeps the place that its name gives it."""
    teams: dict[str, list[MeetingFiles]] = defaultdict(list)
    for sources in sorted(gathered, key=lambda s: (natural_key(s.team), s.team, natural_key(s.name), s.name)):
        teams[sources.team].append(sources)
    ordered = []
    for own in teams.values():
        timed = sorted((s for s in own if s.week), key=lambda s: (natural_key(s.week), s.date or datetime.date.max))
        ordered += [timed.pop(0) if sources.week else sources for sources in own]
    return ordered


def timeline(sources: MeetingFiles) -> list[tuple[Part, int]]:
    """List each line's part and row, in the order spoken, and move the parts onto the transcript's clock."""
    first, *rest = sources.parts
    rows = [(first, row) for row in range(len(first.lines))]
    times, after = sort_times(first.lines) if rest else [], []
    for part in rest:
        own = [(part, row) for row in range(len(part.lines))]
        if (part.origin is None) != (first.origin is None):
            part.lines = [line._replace(start=NAN, end=NAN) for line in part.lines]
            part.reports[0].notes.append(
                "Its times do not match the transcript's, so its lines come after the talk, with no times."
            )
        elif part.origin is not None and first.origin is not None:
            part.lines = shifted(part.lines, (part.origin - first.origin + DAY / 2) % DAY - DAY / 2)
        continues = part.is_chat == first.is_chat and set(part.labels) & set(first.labels)
        if continues or times[-1] < 0 or math.isnan(part.lines[0].start):
            after += own
        else:
            rows += own
            times += sort_times(part.lines)
    if times and (earliest := min((time for time in times if time > float("-inf")), default=0)) < 0:
        for part in sources.parts:
            part.lines = shifted(part.lines, -earliest)
    return ([rows[at] for at in sorted(range(len(rows)), key=times.__getitem__)] if rest else rows) + after
