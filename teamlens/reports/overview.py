"""The class at a glance: who needs attention first and why, trends, and teams that handed in nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from statistics import median

from teamlens.course.findings import CONCERNS, SENSITIVE, Finding
from teamlens.course.intake import Intake
from teamlens.course.records import DIMENSIONS, TRENDS, Estimate, MeetingHeadline
from teamlens.course.text import natural_key
from teamlens.course.utterances import Role
from teamlens.store import Store

MISSING = "handed_in_nothing"
_PRESSING = (
    *(kind for kind in CONCERNS if kind in SENSITIVE),
    MISSING,
    *(kind for kind in CONCERNS if kind not in SENSITIVE),
    "falling",
    "disagreement",
    "not_scored",
)
_MARKED_FALL = 0.1
"""Long meetings have narrow intervals, which the ordinary difference between two agendas is enough to part."""


@dataclass(frozen=True)
class Reason:
    """Why a team needs attention. It may name a student, so it is for the instructor only."""

    kind: str
    """A concern, or `handed_in_nothing`, `falling`, `disagreement` or `not_scored`."""
    title: str
    detail: str
    speaker: str | None = None
    running: int = 1
    """For how many of the team's periods in a row it has held."""

    @property
    def headline(self) -> str:
        notes = [self.speaker or "", f"{self.running} times running" * (self.running > 1)]
        return self.title + (f" ({', '.join(filter(None, notes))})" if any(notes) else "")


@dataclass(frozen=True)
class Period:
    """A week's meetings of one team, or one undated meeting. It has none if the team skipped that week."""

    name: str
    meetings: Sequence[MeetingHeadline]

    @property
    def concerns(self) -> list[Finding]:
        return [finding for headline in self.meetings for finding in headline.concerns]

    def score(self, key: str) -> Estimate | None:
        """The mean over the lines of all its meetings; None if it was not measured."""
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
    def handed_in_nothing(self) -> bool:
        return any(reason.kind == MISSING for reason in self.reasons)

    def trend(self, key: str) -> list[Estimate | None]:
        """One of `TRENDS`, for each period."""
        return [period.score(key) for period in self.periods]


@dataclass(frozen=True)
class Overview:
    teams: list[TeamOverview]
    """The team that most needs attention comes first."""
    period: str
    """The one that the class has reached; empty if its teams' meetings share no dates or names."""
    intake: Intake

    @cached_property
    def spans(self) -> dict[str, tuple[float, float]]:
        """One scale for each trend, on which all teams can be drawn."""
        headlines = [headline for team in self.teams for headline in team.meetings]
        return {
            key: _span([headline.scores[key] for headline in headlines if key in headline.scores]) for key in TRENDS
        }


def overview(store: Store) -> Overview:
    intake = store.meetings.intake()
    met: dict[str, dict[str, list[MeetingHeadline]]] = {
        person.team: {}
        for person in intake.people
        if person.team and person.role == Role.STUDENT and not person.opted_out
    }
    weeks = set()
    for headline in store.meetings.headlines():
        week = headline.meeting.week
        weeks.add(week)
        met.setdefault(headline.meeting.team, {}).setdefault(week or headline.meeting.name, []).append(headline)
    weeks.discard("")
    reached = _reached(list(met.values()), weeks)
    teams = []
    for name, own in met.items():
        dated = own.keys() <= weeks
        periods = [Period(period, own.get(period, [])) for period in (sorted(weeks) if dated else own)]
        # A week and the name of an undated meeting cannot be put in order.
        due = reached if dated == (reached in weeks) else ""
        reasons = sorted(_reasons([period for period in periods if period.meetings], due), key=_urgency)
        teams.append(TeamOverview(name, periods, reasons))
    teams.sort(key=lambda team: ([*map(_urgency, team.reasons), (len(_PRESSING), 0)], natural_key(team.name)))
    return Overview(teams, reached, intake)


def _span(estimates: list[Estimate]) -> tuple[float, float]:
    """All the values, with a usual interval to spare, so that mere noise never fills the scale."""
    if not estimates:
        return 0, 1
    values, margin = [e.value for e in estimates], median(e.high - e.low for e in estimates) / 2
    return min(values) - margin, max(values) + margin


def _urgency(reason: Reason) -> tuple[int, int]:
    return _PRESSING.index(reason.kind), -reason.running


def _reached(teams: Sequence[Iterable[str]], weeks: set[str]) -> str:
    """The newest period for which half of the teams have a meeting. One early team makes nobody late."""
    held = Counter(period for periods in teams for period in periods)
    active = sum(map(bool, teams))
    common = [period for period, n in held.items() if 2 * n >= active and (period in weeks or n > 1)]
    return max(common, key=lambda period: (period in weeks, natural_key(period)), default="")


def _reasons(periods: list[Period], due: str) -> Iterator[Reason]:
    if not periods:
        yield Reason(MISSING, "Handed in nothing", "The team is on the roster, and the course has no meeting of it.")
        return
    newest = periods[-1]
    if due and all(natural_key(period.name) < natural_key(due) for period in periods):
        yield Reason(MISSING, f"Handed in nothing for {due}", f"The last that it handed in is {newest.name}.")
    for (kind, speaker), finding in {(f.kind, f.speaker): f for f in newest.concerns}.items():
        held = ((kind, speaker) in {(f.kind, f.speaker) for f in period.concerns} for period in reversed(periods))
        yield Reason(kind, finding.title, finding.detail, speaker, len(list(takewhile(bool, held))))
    if len(periods) > 1:
        yield from _falls(periods[-2], newest)
    if disputed := dict.fromkeys(DIMENSIONS[key].lower() for headline in newest.meetings for key in headline.disputed):
        yield Reason("disagreement", "LLM and classifiers disagree", f"They differ on {', '.join(disputed)}.")
    if not any(headline.scored for headline in newest.meetings):
        yield Reason("not_scored", "Not scored", "The talk is not in English. Only participation was measured.")


def _falls(earlier: Period, later: Period) -> Iterator[Reason]:
    """Only where both periods support a verdict and their intervals do not meet."""
    if not all(any(headline.measured for headline in period.meetings) for period in (earlier, later)):
        return
    for key, title in TRENDS.items():
        then, now = earlier.score(key), later.score(key)
        if then and now and now.high < then.low and then.value - now.value >= _MARKED_FALL:
            yield Reason("falling", f"{title} fell", f"From {then.value:.2f} in {earlier.name} to {now.value:.2f}.")
