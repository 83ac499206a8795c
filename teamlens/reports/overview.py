"""The whole class: which teams need attention first and why, and their trends."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import takewhile
from statistics import median

from teamlens.course.findings import CONCERNS, KINDS, SENSITIVE, Finding
from teamlens.course.flags import FLAG_TITLES
from teamlens.course.intake import Intake
from teamlens.course.records import DIMENSIONS, TRENDS, Estimate, MeetingHeadline
from teamlens.course.text import natural_key
from teamlens.course.utterances import Role
from teamlens.reports.points import Point, flag_point
from teamlens.store import Store

MISSING = "handed_in_nothing"
_BY_NAME, _BY_NUMBER, _BY_DATE = range(3)
_PRESSING = (
    *FLAG_TITLES,
    *(kind for kind in CONCERNS if kind in SENSITIVE),
    MISSING,
    *(kind for kind in CONCERNS if kind not in SENSITIVE),
    "falling",
    "disagreement",
    "not_scored",
)
_MARKED = 0.1
"""Long meetings have narrow intervals, which the ordinary difference between two agendas is enough to part."""


@dataclass(frozen=True)
class Reason:
    """Why a team needs attention. It may name a student, so it is for the instructor only."""

    kind: str
    """A flag, a concern, or `handed_in_nothing`, `falling`, `disagreement` or `not_scored`."""
    title: str
    detail: str
    speaker: str | None = None
    running: int = 1
    """For how many of the team's periods in a row it has held."""
    flag: Point | None = None
    confidence: float = 1
    """Of a flag. Among flags of one kind, the surest comes first."""

    @property
    def pressing(self) -> bool:
        return self.flag is not None or self.kind in SENSITIVE

    @property
    def headline(self) -> str:
        notes = [self.speaker, f"{self.running} times running" if self.running > 1 else ""]
        return self.title + (f" ({', '.join(filter(None, notes))})" if any(notes) else "")


@dataclass(frozen=True)
class Period:
    """A week's meetings of one team, or one undated meeting. It has none if the team skipped that week."""

    name: str
    title: str
    """For a sentence: "Week 3", or "the week of 21 September"."""
    meetings: Sequence[MeetingHeadline]

    @property
    def label(self) -> str:
        """For a heading or a table: "Week 3", or "week of 21 Sep"."""
        return re.sub(r"^the (week of \d+ \w{3})\w*$", r"\1", self.title)

    @property
    def tick(self) -> str:
        """For a chart's axis: "Week 3", or "21 Sep"."""
        return self.label.removeprefix("week of ")

    @property
    def concerns(self) -> dict[tuple[str, str | None], Finding]:
        """By kind and speaker."""
        return {(finding.kind, finding.speaker): finding for meeting in self.meetings for finding in meeting.concerns}

    def score(self, key: str) -> Estimate | None:
        """Return the mean over the lines of all its meetings; None if it was not measured."""
        parts = [headline.scores[key] for headline in self.meetings if key in headline.scores]
        if len(parts) < 2:
            return parts[0] if parts else None
        lines = sum(part.lines for part in parts)
        value = sum(part.value * part.lines for part in parts) / lines
        below = sum(((part.value - part.low) * part.lines) ** 2 for part in parts) ** 0.5 / lines
        above = sum(((part.high - part.value) * part.lines) ** 2 for part in parts) ** 0.5 / lines
        return Estimate(value=value, low=value - below, high=value + above, lines=lines)


@dataclass(frozen=True)
class TeamOverview:
    name: str
    periods: list[Period]
    """Oldest first. Teams whose meetings are all dated have the same weeks, so their trends line up."""
    reasons: list[Reason]
    """The most pressing first."""

    @property
    def meetings(self) -> list[MeetingHeadline]:
        return [headline for period in self.periods for headline in period.meetings]

    @property
    def held(self) -> list[Period]:
        """The periods in which it met."""
        return [period for period in self.periods if period.meetings]

    @property
    def heard(self) -> str:
        """How many of its members spoke in its newest period, as "3/4"."""
        present = presence(headline.attendance for period in self.held[-1:] for headline in period.meetings)
        heard = list(present.values()).count("present")
        return f"{heard}/{len(present)}" if present and not self.handed_in_nothing else "–"

    @property
    def handed_in_nothing(self) -> bool:
        return any(reason.kind == MISSING for reason in self.reasons)

    def trend(self, key: str) -> list[Estimate | None]:
        """Return one of `TRENDS` for each period."""
        return [period.score(key) for period in self.periods]


@dataclass(frozen=True)
class Overview:
    teams: list[TeamOverview]
    """The team that most needs attention comes first."""
    period: str
    """The one that the class has reached; empty if its teams' meetings share no dates or names."""
    intake: Intake

    @cached_property
    def headlines(self) -> list[MeetingHeadline]:
        return [headline for team in self.teams for headline in team.meetings]

    @cached_property
    def pressing(self) -> list[tuple[TeamOverview, Reason]]:
        """The unread flags and the sensitive findings of the whole class, the most pressing first."""
        found = [(team, reason) for team in self.teams for reason in team.reasons if reason.pressing]
        return sorted(found, key=lambda pair: _urgency(pair[1]))

    @cached_property
    def spans(self) -> dict[str, tuple[float, float]]:
        """One scale for each trend, on which all teams can be drawn."""
        return {key: _span([h.scores[key] for h in self.headlines if key in h.scores]) for key in TRENDS}


def overview(store: Store) -> Overview:
    """Read every meeting's headline, and put the teams in the order in which they need the instructor."""
    intake = store.meetings.intake()
    students = (person for person in intake.people if person.role == Role.STUDENT and not person.opted_out)
    met: dict[str, dict[str, list[MeetingHeadline]]] = {person.team: {} for person in students if person.team}
    calendars = {}
    for headline in store.meetings.headlines():
        week = headline.meeting.week
        calendars[week or headline.meeting.name] = _BY_NAME if not week else _BY_NUMBER if week[0] == "w" else _BY_DATE
        met.setdefault(headline.meeting.team, {}).setdefault(week or headline.meeting.name, []).append(headline)
    title = cache(intake.week_title)
    teams, newest = [], {}
    # Dates, numbers of weeks and names cannot be put in one order, so a team is set beside those that use the same.
    for calendar in (_BY_NAME, _BY_NUMBER, _BY_DATE):
        alike = {name: own for name, own in met.items() if max((calendars[p] for p in own), default=0) == calendar}
        held = Counter(period for own in alike.values() for period in own if calendars[period] == calendar)
        weeks = [] if calendar == _BY_NAME else sorted(held, key=natural_key)
        reached = _reached(held, sum(map(bool, alike.values())), least=1 if weeks else 2)
        newest[reached] = len(alike) if reached else 0
        for name, own in alike.items():
            periods = [Period(key, title(key), own.get(key, [])) for key in dict.fromkeys([*weeks, *own])]
            reasons = _reasons([period for period in periods if period.meetings], Period(reached, title(reached), []))
            teams.append(TeamOverview(name, periods, sorted(reasons, key=_urgency)))
    teams.sort(key=lambda team: ([*map(_urgency, team.reasons), (len(_PRESSING), 0)], natural_key(team.name)))
    return Overview(teams, max(newest, key=newest.__getitem__), intake)


def presence(attendances: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Return each student's attendance over some meetings: present at any, else unknown at any, else absent."""
    seen = [pair for attendance in attendances for pair in attendance.items()]
    return dict(sorted(seen, key=lambda pair: ("absent", "unknown", "present").index(pair[1])))


def _span(estimates: list[Estimate]) -> tuple[float, float]:
    """Span all the values, with a usual interval to spare, so that mere noise never fills the scale."""
    if not estimates:
        return 0, 1
    values, margin = [e.value for e in estimates], median(e.high - e.low for e in estimates) / 2
    return min(values) - margin, max(values) + margin


def _urgency(reason: Reason) -> tuple[int, float]:
    return _PRESSING.index(reason.kind), -reason.confidence if reason.flag else -reason.running


def _reached(held: Counter[str], teams: int, least: int) -> str:
    """Find the newest period for which half of the teams have a meeting. One early team makes nobody late."""
    return max((period for period, n in held.items() if 2 * n >= teams and n >= least), key=natural_key, default="")


def _reasons(periods: list[Period], due: Period) -> Iterator[Reason]:
    if not periods:
        yield Reason(MISSING, "Handed in nothing", "The team is on the roster, but has handed in no meeting.")
        return
    newest = periods[-1]
    for period in reversed(periods):
        unread = [(one.meeting, flag) for one in period.meetings for flag in one.flags if not flag.read]
        for meeting, flag in unread:
            point = flag_point(meeting.team, meeting.name, flag)
            point = point if period is newest else replace(point, title=f"{point.title} ({period.label})")
            yield Reason(flag.kind, point.title, point.detail, flag=point, confidence=flag.confidence)
    if due.name and all(natural_key(period.name) < natural_key(due.name) for period in reversed(periods)):
        yield Reason(MISSING, f"Handed in nothing for {due.title}", f"Its last meeting is from {newest.title}.")
    for (kind, speaker), finding in newest.concerns.items():
        running = len(list(takewhile(bool, ((kind, speaker) in period.concerns for period in reversed(periods)))))
        yield Reason(kind, finding.title, finding.detail, speaker, 1 if KINDS[kind].across_weeks else running)
    for name, then, now in shifts(periods[-2], newest) if len(periods) > 1 else ():
        if now < then:
            yield Reason("falling", f"{name} fell", f"From {then:.2f} in {periods[-2].title} to {now:.2f}.")
    if disputed := dict.fromkeys(DIMENSIONS[key].lower() for headline in newest.meetings for key in headline.disputed):
        yield Reason("disagreement", "LLM and classifiers disagree", f"They differ on {', '.join(disputed)}.")
    if not any(headline.scored for headline in newest.meetings):
        yield Reason("not_scored", "Not scored", "The talk is not in English. Only participation was measured.")


def shifts(earlier: Period, later: Period) -> Iterator[tuple[str, float, float]]:
    """Yield each score that moved markedly, with both values. Both periods must support a verdict."""
    if not all(any(headline.measured for headline in period.meetings) for period in (earlier, later)):
        return
    for key, title in TRENDS.items():
        then, now = earlier.score(key), later.score(key)
        if then and now and (now.high < then.low or then.high < now.low) and abs(then.value - now.value) >= _MARKED:
            yield title, then.value, now.value
