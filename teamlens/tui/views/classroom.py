"""The class: one row for each team, and why the chosen one stands where it does."""

from collections import Counter
from collections.abc import Mapping, Sequence

from textual.content import Content

from teamlens.course.feedback import Status
from teamlens.course.findings import SENSITIVE
from teamlens.course.records import TRENDS, Estimate
from teamlens.course.text import count
from teamlens.reports.overview import MISSING, Overview, TeamOverview
from teamlens.tui.views.draft import STATES
from teamlens.tui.views.meeting import figure
from teamlens.tui.views.ratings import Standing
from teamlens.tui.views.text import ACCENT, BAD, GOOD, MUTED, WARN, cell, fit, ink, sections, wrap

_BARS = "▁▂▃▄▅▆▇█"
_SHORT = {"shared_knowledge": "Knowl.", "negotiation": "Negot.", "team_function": "Team", "sentiment_score": "Sentim."}
_DRAFTS, _RATING = 11, 7


def sparkline(trend: Sequence[Estimate | None], span: tuple[float, float]) -> str:
    """A dot stands for a period that was not measured."""
    low, high = span
    steps = (len(_BARS) - 1) / (high - low) if high > low else 0
    return "".join(_BARS[round((point.value - low) * steps)] if point else "·" for point in trend)


def _sign(kind: str) -> tuple[str, str]:
    return ("!!", f"bold {BAD}") if kind in SENSITIVE else ("∅ ", WARN) if kind == MISSING else ("▲ ", WARN)


class Table:
    """Its columns give way as the width shrinks."""

    def __init__(self, overview: Overview, standings: Mapping[str, Standing]) -> None:
        self._overview, self._standings, self._rated = overview, standings, _RATING * bool(standings)
        self._names = min(max((len(team.name) for team in overview.teams), default=0), 24) + 2
        self._weeks = max((len(team.periods) for team in overview.teams), default=0)

    def _columns(self, width: int) -> tuple[int, int, list[str], int]:
        names = max(min(self._names, width // 5), 6)
        keys = list(TRENDS)[: 4 if width >= 100 else 3]
        trend = min(max(self._weeks, 7), 12 if width >= 140 else 8 if width >= 100 else 6) + 1
        return names, width - 3 - names - trend * len(keys) - self._rated - _DRAFTS, keys, trend

    def header(self, width: int) -> Content:
        names, why, keys, trend = self._columns(width)
        titles = [cell("Team", names), cell("Needs attention", why), *(cell(_SHORT[key], trend) for key in keys)]
        return ink("   ", *titles, cell("Rating", self._rated), "Drafts").stylize(f"bold {MUTED}")

    def row(self, team: TeamOverview, drafts: Counter[Status], width: int) -> Content:
        names, why, keys, trend = self._columns(width)
        reasons = "; ".join(reason.headline for reason in team.reasons)
        if len(reasons) > why - 2:
            reasons = "; ".join(dict.fromkeys(reason.title for reason in team.reasons))
        lines = (sparkline(team.trend(key)[1 - trend :], self._overview.spans[key]) for key in keys)
        return ink(
            _sign(team.reasons[0].kind) if team.reasons else ("· ", MUTED),
            " ",
            cell(team.name, names - 1, "bold"),
            " ",
            cell(reasons or "nothing found", why - 2, "" if reasons else MUTED),
            "  ",
            *(cell(line, trend, ACCENT) for line in lines),
            cell(standing.short if (standing := self._standings.get(team.name)) else "", self._rated),
            fit(_drafts(drafts), _DRAFTS),
        )

    def detail(self, team: TeamOverview, width: int) -> list[Content]:
        why = [
            row
            for reason in team.reasons
            for row in wrap(width, (f"{reason.headline}. ", "bold"), reason.detail, lead=ink(_sign(reason.kind), " "))
        ]
        held = [period for period in team.periods if period.meetings]
        trends = (
            [ink(" " * 17, (f"{count(len(team.meetings), 'meeting')}; newest in {held[-1].name}", MUTED))]
            if held
            else []
        )
        for key, title in TRENDS.items() if held else ():
            line = sparkline(team.trend(key)[-24:], self._overview.spans[key])
            earlier = held[-2].score(key) if len(held) > 1 else None
            before = f"  before: {earlier.value:.2f}" if earlier else ""
            trends.append(
                ink(cell(title, 17), (line, ACCENT), "  ", cell(figure(held[-1].score(key)), 22), (before, MUTED))
            )
        if standing := self._standings.get(team.name):
            trends.insert(1, ink(cell("Rating", 17), standing.long))
        return sections([why or [ink(("No finding calls for attention.", GOOD))], trends])


def _drafts(drafts: Counter[Status]) -> Content:
    for status in (Status.FAILED, Status.UNKNOWN, Status.DRAFT, Status.SENDING, Status.APPROVED, Status.REJECTED):
        if drafts[status]:
            _, word, style = STATES[status]
            return ink((f"{drafts[status]} {word}", style))
    return ink(("none open", MUTED))


def notices(overview: Overview) -> Content:
    """What else waits for the instructor."""
    intake = overview.intake
    missing, broken = sum(team.handed_in_nothing for team in overview.teams), [f for f in intake.files if f.problem]
    parts = {
        f"{count(len(intake.questions), 'speaker')} to settle: press w": intake.questions,
        f"{count(missing, 'team')} handed in nothing": missing,
        f"could not read {', '.join(report.path for report in broken)}": broken,
    }
    return ink((" · ".join(part for part, holds in parts.items() if holds), f"bold {WARN}"))
