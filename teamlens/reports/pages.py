"""The HTML pages. Each holds its own styles and charts, and escapes every value."""

from collections import Counter
from datetime import date

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from teamlens.analysis.rollup import reference
from teamlens.course import cps, findings, records
from teamlens.course.text import count, printable
from teamlens.course.utterances import clock
from teamlens.output import charts
from teamlens.reports.overview import Overview
from teamlens.reports.team import StudentReport, TeamReport, page_name


def _plain(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _figure(value: float | None, style: str = "z.2f") -> str:
    if value is None:
        return Markup('<span class="none">{}</span>').format(charts.NOT_MEASURED)
    return clock(value) if style == "clock" else format(value, style)


def environment(*packages: str) -> Environment:
    """For the reports' templates, and those of any further packages, which may extend them."""
    jinja = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in ("teamlens.reports", *packages)]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_plain,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters.update(figure=_figure, counted=count, clock=clock)
    return jinja


class Pages:
    def __init__(self, course: str, overview: Overview) -> None:
        self._overview = overview
        self._jinja = environment()
        self._jinja.globals.update(
            course=course,
            today=date.today(),
            spans=overview.spans,
            charts=charts,
            cps=cps,
            records=records,
            findings=findings,
            reference=reference,
            page_name=page_name,
        )

    def _render(self, template: str, **values: object) -> bytes:
        return self._jinja.get_template(f"{template}.html").render(values).encode(errors="replace")

    def course(self, statuses: dict[str, Counter[str]], models: set[str]) -> bytes:
        """`statuses` counts each team's messages, and `models` are the LLMs that judged any meeting."""
        teams = self._overview.teams
        reasons = Counter(title for team in teams for title in dict.fromkeys(reason.title for reason in team.reasons))
        total = sum(statuses.values(), Counter[str]())
        return self._render(
            "course", overview=self._overview, statuses=statuses, total=total, reasons=reasons, models=sorted(models)
        )

    def team(self, team: TeamReport) -> bytes:
        return self._render("team", team=team)

    def student(self, student: StudentReport) -> bytes:
        return self._render("student", student=student)

    def for_student(self, student: StudentReport) -> bytes:
        """The template is given nothing that the student may not see."""
        order = {meeting.name: n for n, meeting in enumerate(student.meetings)}
        messages = [
            {"period": student.when(item.period), "own": bool(item.addressee), "text": item.text}
            for item in sorted(student.approved, key=lambda item: -order.get(item.meeting, -1))
        ]
        figures = student.own_figures()
        return self._render("for_student", name=student.name, team=student.team, messages=messages, figures=figures)
