"""The class: who needs the instructor, and one row for each team."""

from collections import Counter
from collections.abc import Iterable, Sequence

from textual.content import Content

from teamlens.course.feedback import Status
from teamlens.course.flags import FLAG_LIMITS
from teamlens.course.records import TRENDS, Estimate
from teamlens.course.text import count
from teamlens.output.charts import NOT_MEASURED
from teamlens.reports.overview import MISSING, Overview, Reason, TeamOverview
from teamlens.reports.scores import MEANINGS, figure
from teamlens.reports.students import StudentOverview
from teamlens.tui.session import ReviewSession
from teamlens.tui.views.draft import STATES
from teamlens.tui.views.points import CONCERN, FLAG, GRAVE
from teamlens.tui.views.text import ACCENT, MUTED, WARN, cell, fit, heading, ink, wrap

Need = tuple[TeamOverview, Reason]

_BARS = "▁▂▃▄▅▆▇█"
_HEARD, _RATING, _DRAFTS = 6, 7, 11


def sparkline(trend: Sequence[Estimate | None], span: tuple[float, float]) -> str:
    """Draw a score over time. A dot stands for a period that was not measured."""
    low, high = span
    steps = (len(_BARS) - 1) / (high - low) if high > low else 0
    return "".join(_BARS[round((point.value - low) * steps)] if point else "·" for point in trend)


def _sign(reasons: Sequence[Reason]) -> Content:
    if not reasons:
        return ink(("· ", MUTED))
    first = reasons[0]
    sign = FLAG if first.flag else GRAVE if first.pressing else ("∅", WARN) if first.kind == MISSING else CONCERN
    return ink(sign, " ")


def _numbered(rows: Iterable[Content], width: int) -> list[Content]:
    """Give each row the key, and the click, that opens it."""
    return [
        fit(ink((f"{n + 1} ", f"bold {ACCENT}"), row), width).stylize(f"@click=screen.need({n})")
        for n, row in enumerate(rows)
    ]


def foremost(found: Sequence[Need], most: int) -> list[Need]:
    """Choose those that there is room for. Flags come first, but leave a third of the rows to findings."""
    flags, findings = [need for need in found if need[1].flag], [need for need in found if not need[1].flag]
    return [*flags[: most - min(len(findings), round(most / 3))], *findings][:most]


def needs(found: Sequence[Need], width: int, *, with_limits: bool) -> list[Content]:
    rows = (
        ink(_sign([reason]), (reason.headline, "bold"), f" · {team.name}  ", (" ".join(reason.detail.split()), MUTED))
        for team, reason in found
    )
    limits = wrap(width, (FLAG_LIMITS, MUTED)) if with_limits else []
    return [*(_numbered(rows, width) or [ink("No unread flag and no sensitive finding.")]), *limits]


def students_found(students: Sequence[StudentOverview], width: int) -> list[Content]:
    return _numbered((student_row(student, width - 2) for student in students), width) or [ink("No student matches.")]


def student_row(student: StudentOverview, width: int) -> Content:
    names, why = min(width // 4, 24), "; ".join(reason.title for reason in student.reasons)
    who = ink(cell(student.name, names - 1, "bold"), " ", cell(student.team, names // 2), " ")
    record = f"{student.attendance}; {student.task_record}"
    return fit(ink(_sign(student.reasons), who, (f"{why} · " if why else "", WARN), (record, MUTED)), width)


class TeamTable:
    """The rows of the class's teams, whose columns give way as the width shrinks."""

    def __init__(self, session: ReviewSession) -> None:
        self.ratings, self._reviewers = session.ratings(), {} if session.narrowed else session.reviewers
        self._rating, self._reviewer = _RATING if self.ratings else 0, 9 if self._reviewers else 0
        self._names = min(max(map(len, session.teams), default=0), 24) + 2

    def _columns(self, width: int) -> tuple[int, int]:
        names = max(min(self._names, width // 4), 6)
        return names, width - 2 - names - _HEARD - self._reviewer - self._rating - _DRAFTS

    def header(self, width: int) -> Content:
        names, why = self._columns(width)
        widths = {"Team": names, "Needs attention": why, "Heard": _HEARD, "Reviewer": self._reviewer}
        titles = [cell(title, room) for title, room in (widths | {"Rating": self._rating}).items()]
        return ink("  ", *titles, "Drafts").stylize(f"bold {MUTED}")

    def row(self, team: TeamOverview, drafts: Counter[Status], width: int) -> Content:
        names, why = self._columns(width)
        reasons = "; ".join(dict.fromkeys(reason.title for reason in team.reasons))
        return ink(
            _sign(team.reasons),
            cell(team.name, names - 1, "bold"),
            " ",
            cell(reasons or "nothing found", why - 1, "" if reasons else MUTED),
            " ",
            cell(team.heard, _HEARD),
            cell(self._reviewers.get(team.name, "–"), self._reviewer - 1, MUTED),
            " " if self._reviewer else "",
            cell(self.ratings[team.name].short if team.name in self.ratings else "", self._rating),
            fit(_drafts(drafts), _DRAFTS),
        )


def _drafts(drafts: Counter[Status]) -> Content:
    for status in (Status.FAILED, Status.UNKNOWN, Status.DRAFT, Status.SENDING, Status.APPROVED, Status.REJECTED):
        if drafts[status]:
            _, word, style = STATES[status]
            return ink((f"{drafts[status]} {word}", style))
    return ink(("none waiting", MUTED))


def trends(team: TeamOverview, overview: Overview, width: int) -> list[Content]:
    rows = []
    for key, title in TRENDS.items() if team.held else ():
        line = sparkline(team.trend(key)[-14:], overview.spans[key])
        rows.append(ink(cell(title, 17), (line, ACCENT), "  ", figure(team.held[-1].score(key)) or NOT_MEASURED))
        rows += wrap(width, (MEANINGS[key], MUTED), lead="  ")
    return rows and [heading("Scores, which are not grades", width), *rows]


def notices(session: ReviewSession) -> tuple[str, str]:
    """Say what else waits for the instructor."""
    teams, questions = session.overview.teams, session.questions()
    missing = sum(team.handed_in_nothing for team in teams if session.shows(team.name))
    faults = session.file_faults()
    unseen = sum(reason.flag is not None for team, reason in session.overview.pressing if not session.shows(team.name))
    behind = [f"{row.name or 'unassigned'} ({row.standing})" for row in session.progress() if not row.finished]
    parts = {
        f"{count(unseen, 'unread flag')} in other teams: press y": unseen,
        f"{count(len(questions), 'speaker')} to identify: press w": questions,
        f"{count(len(faults), 'problem')} with the files: press d": faults,
        f"{count(missing, 'team')} handed in nothing": missing,
        f"not finished: {', '.join(behind)}": behind,
    }
    return " · ".join(part for part, holds in parts.items() if holds), f"bold {WARN}"
