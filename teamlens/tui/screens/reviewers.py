"""Who reviews which teams, and who has not finished."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from teamlens.course.text import count, natural_key
from teamlens.tui.screens.dialogs import Ask, Choose
from teamlens.tui.screens.review import ReviewScreen
from teamlens.tui.views.text import GOOD, MUTED, WARN, cell, ink, wrap
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Page, Rows

_ANOTHER, _NOBODY = "Another name…", "No reviewer"
_NAMES = "Use each reviewer's login, or the name that they give with --as."


class ReviewersScreen(ReviewScreen):
    AUTO_FOCUS = "#assignments"
    LEGEND = "A reviewer who has teams sees those by default. Anyone can still open every team."
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back", "Class", "Go back to the class", show=True),
        key("enter", "assign", "Assign", "Choose this team's reviewer", show=True),
        key("D", "deal", "Share out", "Share the teams that have no reviewer evenly between some names", show=True),
        key("space", "more('#account')", "More", "Scroll the reviewers"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._teams: list[str] = []
        self._rows = Rows(self._draw, chosen=self.action_assign, id="assignments")

    def body(self) -> ComposeResult:
        return Page(id="account"), self._rows

    def redraw(self) -> None:
        self.show_place("Reviewers")
        self._teams, standings = sorted(self.session.teams, key=natural_key), self.session.progress()
        rows = []
        for row in standings:
            who = cell(row.name or _NOBODY, 24, "bold"), cell(count(len(row.teams), "team"), 12)
            rows.append(ink(*who, (row.standing, GOOD if row.finished else WARN)))
        self.query_one("#account", Page).show(lambda width: rows or wrap(width, f"No team has a reviewer. {_NAMES}"))
        self._rows.border_title = ink("Teams")
        self._rows.show(len(self._teams), self._rows.cursor)

    def _draw(self, at: int, width: int) -> Content:
        team = self._teams[at]
        return ink(cell(team, min(width // 2, 34), "bold"), self.session.reviewers.get(team) or ("–", MUTED))

    def _assign(self, reviewers: list[str], teams: list[str]) -> None:
        self.app.change_course("Saving", partial(self.session.course.assign, reviewers, teams))

    def action_assign(self) -> None:
        def chosen(name: str) -> None:
            if name == _ANOTHER:
                self.app.ask(Ask(f"Who reviews {team}?", _NAMES), chosen)
            else:
                self._assign([] if name == _NOBODY else [name], [team])
                self._rows.action_step(1)

        if self._teams:
            team, names = self._teams[self._rows.cursor], sorted({self.session.actor, *self.session.reviewers.values()})
            options = dict.fromkeys([*names, _ANOTHER, _NOBODY], "")
            self.app.ask(Choose(f"Who reviews {team}?", options, self.session.reviewers.get(team, "")), chosen)

    def action_deal(self) -> None:
        dialog = Ask("Share the teams that have no reviewer", f"Name the reviewers, with commas between. {_NAMES}")
        self.app.ask(dialog, lambda names: self._assign(names.split(","), []))
