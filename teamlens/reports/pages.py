"""The HTML pages. Each holds its own styles and charts, and escapes every value."""

from collections import Counter
from datetime import date
from functools import lru_cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from teamlens.course import cps, findings, records
from teamlens.course.feedback import digest
from teamlens.course.findings import Finding
from teamlens.course.flags import FLAG_LIMITS
from teamlens.course.names import fold
from teamlens.course.text import count, file_name, natural_key, printable
from teamlens.course.utterances import clock
from teamlens.feedback.handwritten import roster_recipients
from teamlens.feedback.reviewers import stored_progress
from teamlens.output import charts
from teamlens.reports import points, scores
from teamlens.reports.briefing import PRESENCE, Briefings, looked_for
from teamlens.reports.meeting import MeetingReport
from teamlens.reports.messages import authorship
from teamlens.reports.overview import TeamOverview
from teamlens.reports.student_report import StudentReport
from teamlens.reports.students import StudentOverview
from teamlens.store import Store

_MARKED_LINES = 20
"""A finding with more lines than this is about the whole meeting, and marking them would hide the other marks."""


@lru_cache(maxsize=256)
def _page_name(*parts: str) -> str:
    """Make a file's name. The digest keeps apart names that differ only in case or punctuation."""
    return "_".join([*map(file_name, parts), digest(*parts)[:6]]) + ".html"


def team_page(team: str) -> str:
    return f"team_{_page_name(team)}"


def meeting_page(team: str, meeting: str) -> str:
    return f"meeting_{_page_name(team, meeting)}"


def student_page(student: StudentOverview) -> str:
    return _page_name(student.team, student.name)


def _plain(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _figure(value: float | None, style: str = "z.2f") -> str:
    if value is None:
        return Markup('<span class="none">{}</span>').format(charts.NOT_MEASURED)
    return clock(value) if style == "clock" else format(value, style)


def environment(*packages: str) -> Environment:
    """Make the environment of the reports' templates, and those of any further packages, which may extend them."""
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
    def __init__(self, store: Store, briefings: Briefings) -> None:
        self._store, self._briefings, self._overview = store, briefings, briefings.overview
        self._jinja, self._letters = environment(), environment()
        self._letters.globals.update(charts=charts)
        helpers = (team_page, meeting_page, student_page, authorship, looked_for, scores.scores, scores.measured_score)
        makers = (
            points.draft_points,
            points.episode_points,
            points.finding_point,
            points.minutes_points,
            points.rating_points,
        )
        self._jinja.globals.update(
            {function.__name__: function for function in (*helpers, *makers)},
            course=store.folder.resolve().name,
            today=date.today(),
            briefings=briefings,
            spans=self._overview.spans,
            team_names={team.name for team in self._overview.teams},
            charts=charts,
            cps=cps,
            records=records,
            findings=findings,
            meanings=scores.MEANINGS,
            no_minutes=points.NO_MINUTES,
            presences=PRESENCE,
            flag_limits=FLAG_LIMITS,
        )

    def _render(self, template: str, here: str = "", **values: object) -> bytes:
        return self._jinja.get_template(f"{template}.html").render(values, here=here).encode(errors="replace")

    def course(self, statuses: dict[str, Counter[str]], models: set[str]) -> bytes:
        """Render the class page. `statuses` counts each team's messages, and `models` are the LLMs that judged."""
        titles = (dict.fromkeys(r.title for r in team.reasons if not r.pressing) for team in self._overview.teams)
        reasons = Counter(title for own in titles for title in own)
        students: dict[str, list[StudentOverview]] = {}
        for student in sorted(self._briefings.students.all, key=lambda student: natural_key(fold(student.name))):
            students.setdefault(fold(student.name)[:1].upper(), []).append(student)
        return self._render(
            "course",
            here="instructor/",
            overview=self._overview,
            students=students,
            statuses=statuses,
            total=sum(statuses.values(), Counter[str]()),
            shared=[pair for pair in reasons.most_common() if pair[1] > 1],
            models=sorted(models),
            reviewers=self._store.reviewers.all(),
            progress=stored_progress(self._store),
        )

    def team(self, team: TeamOverview) -> bytes:
        members = [person.name for person in roster_recipients(self._overview.intake, team.name, "")]
        newest = self._briefings.meetings(team.held[-1]) if team.held else []
        return self._render("team", team=team, members=members, usual=newest[-1].analysis.usual if newest else {})

    def meeting(self, meeting: MeetingReport, *, followed: bool) -> bytes:
        found = points.meeting_points(meeting, followed=followed)
        dismissed = [point for point in found if isinstance(point.source, Finding) and point.source.dismissed]
        marks: dict[int, list[str]] = {}
        for point in found:
            if point.kind not in ("strength", "llm") and point not in dismissed and len(point.places) <= _MARKED_LINES:
                for line in point.lines_in(meeting.name):
                    marks.setdefault(line, []).append(f"Task: {point.title}" if point.kind == "task" else point.title)
        values = {"points": found, "dismissed": dismissed, "marks": marks, "followed": followed}
        return self._render("meeting", "", meeting=meeting, **values)

    def student(self, student: StudentReport) -> bytes:
        return self._render("student", student=student)

    def for_student(self, student: StudentReport) -> bytes:
        """Render a student's own page. Its template is given nothing that the student may not see."""
        values = {"messages": student.own_messages(), "figures": student.own_figures()}
        template = self._letters.get_template("for_student.html")
        return template.render(values, name=student.name, team=student.team).encode(errors="replace")
