"""The first screen: who needs attention, and why."""

from collections import Counter, defaultdict
from math import inf
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Static

from teamlens.course.feedback import Status
from teamlens.course.text import matches
from teamlens.reports.overview import TeamOverview
from teamlens.tui.screens.ranking import RankingScreen
from teamlens.tui.screens.review import ReviewScreen
from teamlens.tui.views import classroom
from teamlens.tui.views.ratings import Standing, standings
from teamlens.tui.views.text import ink
from teamlens.tui.widgets.inputs import Search
from teamlens.tui.widgets.keys import KeyBar, key
from teamlens.tui.widgets.lines import Page, Rows
from teamlens.tui.widgets.masthead import Masthead


class ClassScreen(ReviewScreen):
    AUTO_FOCUS = "#teams"
    LEGEND = (
        "!! a sensitive finding   ▲ something to look at   ∅ handed in nothing\n"
        "Trends show shared knowledge, negotiation, team function and sentiment, oldest first, on one scale for the "
        "whole class. A dot is a week that was not measured. Brackets hold 95% intervals. Scores are not grades.\n"
        "Rating is that of the newest meeting, from 1 to 5. With a ~ it is the model's guess from your ratings."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "review", "Review", "Review the drafts, from this team on", show=True),
        key("m", "meeting", "Meeting", "Open the team's newest meeting", show=True),
        key("slash", "search", "Search", "Find a team by its name, a member or a finding", show=True),
        key("w", "app.speakers", "Speakers", "Say who the unsettled speakers are", show=True),
        key("s", "app.send", "Send", "Preview and send what is approved", show=True),
        key("r", "app.rate", "Rate", "Rate meetings from 1 to 5, seeing only their transcripts", show=True),
        key("n", "ranking", "Ranking", "See the raters' agreement, and the unrated meetings in the model's order"),
        key("o", "order", "Order", "Order the teams by rating, or by findings again"),
        key("R", "app.run_again", "Read the folder again", "Take in new or corrected files, without an LLM"),
        key("space", "more", "More", "Scroll the team's details"),
        key("escape", "clear_search", "Clear the search"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.teams: list[TeamOverview] = []
        self._drafts: dict[str, Counter[Status]] = {}
        self._standings: dict[str, Standing] = {}
        self._by_rating = False
        self._rows = Rows(self._draw, moved=self._show_team, chosen=self.action_review, id="teams")
        self._search = Search("team, student or finding", self.redraw)

    def compose(self) -> ComposeResult:
        yield Masthead()
        yield Static(id="notices", classes="banner")
        yield self._search
        yield Page(id="columns")
        yield self._rows
        yield Page(id="team")
        yield KeyBar()

    @property
    def team(self) -> TeamOverview | None:
        return self.teams[self._rows.cursor] if self.teams else None

    def redraw(self) -> None:
        overview, chosen = self.session.overview, self.team
        self._standings = standings(self.session.learner, overview, self.session.actor)
        self._table, self._drafts = classroom.Table(overview, self._standings), defaultdict(Counter)
        for item in self.session.select("Open"):
            self._drafts[item.team][item.status] += 1
        members = defaultdict(list)
        for person in overview.intake.people:
            members[person.team].append(person.name)
        self.teams = [
            team
            for team in overview.teams
            if matches(self._search.value, team.name, *members[team.name], *(r.headline for r in team.reasons))
        ]
        if self._by_rating:
            values = {name: standing.value for name, standing in self._standings.items()}
            self.teams.sort(key=lambda team: values.get(team.name) or inf)
        self._rows.show(len(self.teams), self._place_of(chosen) if chosen else 0)
        self.query_one("#columns", Page).show(lambda width: [ink("  ", self._table.header(width - 2))])
        notices, shown = classroom.notices(overview), self.query_one("#notices", Static)
        shown.update(notices)
        shown.display = bool(notices)
        self.show_place(" · ".join(filter(None, (self.session.course.folder.resolve().name, overview.period))))
        self._show_team()

    def _place_of(self, chosen: TeamOverview) -> int:
        """A team is known by its name or, if settling a speaker has changed that, by its meetings' words."""
        names = [team.name for team in self.teams]
        if chosen.name in names:
            return names.index(chosen.name)
        words = set() if chosen.name in self.session.teams else {g.meeting.signature for g in chosen.meetings} - {""}
        return next((n for n, team in enumerate(self.teams) if words & {g.meeting.signature for g in team.meetings}), 0)

    def _draw(self, at: int, width: int) -> Content:
        return self._table.row(self.teams[at], self._drafts[self.teams[at].name], width)

    def _show_team(self) -> None:
        team, page = self.team, self.query_one("#team", Page)
        page.border_title = ink(team.name if team else "")
        page.show(lambda width: self._table.detail(team, width) if team else [ink("No team matches.")])

    def action_review(self) -> None:
        if team := self.team:
            self.app.open_queue(team.name)

    def action_meeting(self) -> None:
        if (team := self.team) and team.meetings:
            self.app.open_meeting(team.name, team.meetings[-1].meeting.name)
        elif team:
            self.app.tell(f"{team.name} has handed in no meeting.")

    def action_ranking(self) -> None:
        self.app.push_screen(RankingScreen())

    def action_order(self) -> None:
        if self._by_rating or any(standing.value for standing in self._standings.values()):
            self._by_rating = not self._by_rating
            self.redraw()
            self.app.tell("The lowest rating comes first." if self._by_rating else "The gravest finding comes first.")
        else:
            self.app.tell("There is no rating to order by. Press r to rate, or n to see how far the model is.")

    def action_search(self) -> None:
        self._search.open()

    async def action_clear_search(self) -> None:
        await self._search.action_close(clear=True)

    def action_more(self) -> None:
        self.query_one("#team", Page).read_on()
