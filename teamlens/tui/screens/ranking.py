"""What the ratings have come to: the raters' agreement, how good the model is, and the meetings that it ranks."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from teamlens.tui.screens.review import ReviewScreen
from teamlens.tui.views.text import MUTED, cell, ink, wrap
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Page, Rows

if TYPE_CHECKING:
    from teamlens.ratings.learner import PredictedRating


class RankingScreen(ReviewScreen):
    AUTO_FOCUS = "#ranking"
    LEGEND = (
        "~ is the rating that the model expects from 1 to 5; in brackets, where 95% of people's ratings should lie. "
        "It is a guess from your own ratings, not a grade. Students never see it."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back", "Class", "Go back to the class", show=True),
        key("enter,m", "meeting", "Meeting", "Open this meeting", show=True),
        key("r", "app.rate", "Rate", "Rate meetings from 1 to 5, seeing only their transcripts", show=True),
        key("space", "more('#account')", "More", "Scroll the text at the top"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._ranking: list[PredictedRating] = []
        self._rows = Rows(self._draw, chosen=self.action_meeting, id="ranking")

    def body(self) -> ComposeResult:
        return Page(id="account"), self._rows

    def redraw(self) -> None:
        self.show_place("Ratings")
        learner, chosen = self.session.learner, self._ranking[self._rows.cursor].unit if self._ranking else None
        waiting = "Learning from the ratings…" if self.session.store.ratings.count() else "No rating yet: press r."
        sentences = learner.account() if learner else [waiting]
        self.query_one("#account", Page).show(
            lambda width: [row for sentence in sentences for row in wrap(width, sentence, lead=("· ", MUTED))]
        )
        self._ranking = learner.ranking if learner else []
        self._rows.border_title = ink("Unrated meetings, the lowest expected rating first")
        self._rows.show(len(self._ranking), next((n for n, g in enumerate(self._ranking) if g.unit == chosen), 0))

    def _draw(self, at: int, width: int) -> Content:
        guess, names = self._ranking[at], width // 5
        meeting = cell(guess.unit.name, min(width - names - 36, 48))
        return ink(cell(guess.unit.team, names, "bold"), " ", meeting, f" ~{guess}")

    def action_meeting(self) -> None:
        if self._ranking:
            unit = self._ranking[self._rows.cursor].unit
            self.app.open_meeting(unit.team, unit.name)
