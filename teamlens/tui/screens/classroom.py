"""The first screen: who needs the instructor, and each team at a glance."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from math import inf
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widgets import Static

from teamlens.course.feedback import Status
from teamlens.course.flags import FLAG_LIMITS
from teamlens.course.text import count
from teamlens.reports.overview import Reason, TeamOverview
from teamlens.reports.points import Point
from teamlens.tui.screens.dialogs import Notice
from teamlens.tui.screens.find import FindScreen
from teamlens.tui.screens.ranking import RankingScreen
from teamlens.tui.screens.reviewers import ReviewersScreen
from teamlens.tui.screens.students import StudentsScreen
from teamlens.tui.screens.writing import WritingScreen
from teamlens.tui.views import classroom, points
from teamlens.tui.views.text import ink, wrap
from teamlens.tui.widgets.inputs import Search
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import TALL, Page, Rows


class ClassScreen(WritingScreen):
    AUTO_FOCUS = "#teams"
    LEGEND = (
        f"{points.LEGEND}\n∅ handed in nothing. Heard: how many members spoke in the team's newest week.\n"
        f"{FLAG_LIMITS}\n"
        "Trends run oldest first, on one scale for the whole class. A dot is a week that was not measured. Brackets "
        "hold 95% intervals. Rating is that of the newest meeting, from 1 to 5; with a ~ it is the model's guess."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        *(key(str(n + 1), f"need({n})", f"Open {n + 1}", "Open that flag, or that student's record") for n in range(9)),
        key("enter", "review", "Drafts", "Review the drafts, from this team on", show=True),
        key("i", "team", "Team", "Open the team, to check or correct each point", show=True),
        key("p", "students", "Students", "List every student, those who most need you first", show=True),
        key("slash", "search", "Search", "Find a team or a student, by name or by a finding", show=True),
        key("s", "app.send", "Send", "Preview and send what is approved", show=True),
        key("f", "find", "Find in talk", "Search the transcripts", show=True),
        key("m", "meeting", "Meeting", "Open the team's newest meeting", show=True),
        key("v", "reviewers", "Reviewers", "Assign teams to reviewers, and see who has not finished", show=True),
        key("y", "scope", "Yours or all", "Switch between your own teams and the whole class"),
        key("w", "app.speakers", "Speakers", "Say who the unidentified speakers are"),
        key("d", "file_faults", "Files", "List the files that could not be read, or that need checking"),
        key("r", "app.rate", "Rate", "Rate meetings from 1 to 5, seeing only their transcripts"),
        key("n", "ranking", "Ranking", "See the raters' agreement, and the unrated meetings in the model's order"),
        key("o", "order", "Order", "Order the teams by rating, or by findings again"),
        key("R", "app.run_again", "Read the folder again", "Read new or corrected files, without an LLM"),
        key("space", "more('#team')", "More", "Scroll the team's details"),
        key("escape", "back", "Clear the search"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.teams: list[TeamOverview] = []
        self._drafts: dict[str, Counter[Status]] = {}
        self._openers: list[Callable[[], None]] = []
        self._points: list[Point] = []
        self._by_rating = False
        self._rows = Rows(self._draw, moved=self._show_team, chosen=self.action_team, id="teams")
        self._search = Search("team, student or finding", self.redraw)

    def body(self) -> ComposeResult:
        yield Static(id="notices", classes="banner")
        yield self._search
        yield Page(id="needs")
        with Container(id="class"):
            with Vertical(id="table"):
                yield Page(id="columns")
                yield self._rows
            yield Page(id="team")

    @property
    def team(self) -> TeamOverview | None:
        return self.teams[self._rows.cursor] if self.teams else None

    @property
    def subject(self) -> tuple[str, str] | None:
        return (self.team.name, "") if self.team else None

    def redraw(self) -> None:
        session, chosen = self.session, self.team
        self._table = classroom.TeamTable(session)
        self._drafts = defaultdict(Counter)
        for item in session.select("Open"):
            self._drafts[item.team][item.status] += 1
        self.teams = session.find_teams(self._search.value)
        if self._by_rating:
            values = {name: rating.value for name, rating in self._table.ratings.items()}
            self.teams.sort(key=lambda team: values.get(team.name) or inf)
        self._rows.show(len(self.teams), self._place_of(chosen) if chosen else 0)
        self.query_one("#columns", Page).show(lambda width: [ink("  ", self._table.header(width - 2))])
        self.show_banner(classroom.notices(session))
        scope = f"your {count(len(session.own_teams), 'team')}; y shows all" if session.narrowed else ""
        place = (session.course.folder.resolve().name, session.week(session.overview.period), scope)
        self.show_place(" · ".join(filter(None, place)))
        self._show_needs()
        self._show_team()

    def on_resize(self) -> None:
        self._show_needs()

    def _show_needs(self) -> None:
        """List the flags and sensitive findings or, during a search, the students who were found."""
        page, session, tall = self.query_one("#needs", Page), self.session, self.app.size.height >= TALL
        most = 9 if tall else 5
        if self._search.value.strip():
            students = session.students(self._search.value)
            self._openers = [partial(self.app.open_record, one.team, one.name) for one in students[:most]]
            page.border_title, page.border_subtitle = ink(f"{count(len(students), 'student')} found"), ink("1–9 open")
            page.show(lambda width: classroom.students_found(students[:most], width))
            return
        needs = [(team, reason) for team, reason in session.overview.pressing if session.shows(team.name)]
        shown = classroom.foremost(needs, most)
        self._openers = [partial(self._open_need, *need) for need in shown]
        more = f"{len(needs) - len(shown)} more among the teams · " if len(needs) > len(shown) else ""
        page.border_title = ink("Who needs you")
        page.border_subtitle = ink(more, "1–9 open" if tall else "not a crisis service: it misses some")
        page.show(lambda width: classroom.needs(shown, width, with_limits=tall or not shown))

    def _open_need(self, team: TeamOverview, reason: Reason) -> None:
        if reason.flag:
            self.app.open_point(reason.flag)
        else:
            self.app.open_record(team.name, reason.speaker or "")

    def _place_of(self, chosen: TeamOverview) -> int:
        """Find a team by its name or, if settling a speaker has changed that, by its meetings' words."""
        names = [team.name for team in self.teams]
        if chosen.name in names:
            return names.index(chosen.name)
        words = set() if chosen.name in self.session.teams else {g.meeting.signature for g in chosen.meetings} - {""}
        return next((n for n, team in enumerate(self.teams) if words & {g.meeting.signature for g in team.meetings}), 0)

    def _draw(self, at: int, width: int) -> Content:
        return self._table.row(self.teams[at], self._drafts[self.teams[at].name], width)

    def _show_team(self) -> None:
        team, page, briefings = self.team, self.query_one("#team", Page), self.session.briefings
        found = briefings.team(team) if team else []
        if self.app.size.height >= TALL:  # the limits of flags then stand just above
            found = [section._replace(remark="") if section.key == "flags" else section for section in found]
        self._points = [point for section in found for point in section.points]

        def lines(width: int) -> list[Content]:
            if not team:
                return [ink("No team matches.")]
            rating = self._table.ratings.get(team.name)
            rows = wrap(width, rating.long, lead="Rating: ") if rating else []
            return rows + points.briefing(found, briefings, width) + classroom.trends(team, briefings.overview, width)

        page.border_title, page.border_subtitle = ink(team.name if team else ""), ink("i open · space more")
        page.show(lines)

    def action_need(self, n: int) -> None:
        if n < len(self._openers):
            self._openers[n]()

    def action_point(self, n: int) -> None:
        self.app.open_point(self._points[n])

    def action_review(self) -> None:
        if team := self.team:
            self.app.open_queue(team.name)

    def action_team(self) -> None:
        if team := self.team:
            self.app.open_record(team.name)

    def action_meeting(self) -> None:
        if (team := self.team) and team.meetings:
            self.app.open_meeting(team.name, team.meetings[-1].meeting.name)
        elif team:
            self.app.tell(f"{team.name} has handed in no meeting.")

    def action_students(self) -> None:
        self.app.push_screen(StudentsScreen())

    def action_find(self) -> None:
        self.app.push_screen(FindScreen())

    def action_reviewers(self) -> None:
        self.app.push_screen(ReviewersScreen())

    def action_file_faults(self) -> None:
        self.app.push_screen(Notice("The files", self.session.file_faults() or ["There is no problem with the files."]))

    def action_ranking(self) -> None:
        self.app.push_screen(RankingScreen())

    def action_scope(self) -> None:
        if self.session.own_teams:
            self.session.whole_class = not self.session.whole_class
            self.redraw()
        else:
            self.app.tell(f"No team is assigned to {self.session.actor}, so you see them all. Press v to assign.")

    def action_order(self) -> None:
        if self._by_rating or any(rating.value for rating in self._table.ratings.values()):
            self._by_rating = not self._by_rating
            self.redraw()
            self.app.tell("The lowest rating comes first." if self._by_rating else "The worst finding comes first.")
        else:
            self.app.tell("There is no rating to order by. Press r to rate, or n to see the ratings so far.")
