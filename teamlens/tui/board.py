"""The live board: the meetings that are under way, and the nudges that wait for a key."""

import asyncio
from collections import Counter
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from teamlens.course.feedback import Feedback, Status
from teamlens.course.text import count
from teamlens.delivery import Outcome
from teamlens.live import PAUSE_SECONDS, Board, LiveMeeting, Watcher
from teamlens.tui.base import BaseApp, FullScreen
from teamlens.tui.views import live as views
from teamlens.tui.views.text import MUTED, WARN, ink, wrap
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Page, Rows


class BoardApp(BaseApp):
    def __init__(self, watcher: Watcher) -> None:
        super().__init__()
        self.watcher, self.board = watcher, Board([], {}, [])

    def get_default_screen(self) -> Screen[None]:
        return BoardScreen()

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    async def _follow(self) -> None:
        while True:
            boards = self.watcher.poll()
            with self.refusals():
                while board := await asyncio.to_thread(next, boards, None):
                    self.board = board
                    self.redraw()
            await asyncio.sleep(0 if self.watcher.behind else PAUSE_SECONDS)


class NewestLines(Page):
    """As many of a meeting's newest lines as fit, laid out anew when the height changes too."""

    def on_resize(self) -> None:
        self.fit_width()


class BoardScreen(FullScreen):
    app: BoardApp
    AUTO_FOCUS = "#board"
    LEGEND = (
        "● a nudge to approve   ▲ a finding in the newest lines\n"
        "A nudge goes to the whole team, names nobody, and expires if you leave it. The week's drafts are not touched."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("a", "approve", "Approve and send", "Approve the nudge that is shown, and send it at once", show=True),
        key("x", "reject", "Reject", "Send nothing, and do not propose it again in this meeting", show=True),
        key("n", "next_nudge", "Next nudge", "Go to the next team that has a nudge to approve", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._board = Board([], {}, [])
        self._drawn: object = None
        self._rows = Rows(self._draw, moved=self.redraw, id="board")

    def body(self) -> ComposeResult:
        yield Static(id="notices", classes="banner")
        yield self._rows
        yield Page(id="nudge")
        yield NewestLines(id="talk")

    @property
    def _live(self) -> LiveMeeting | None:
        return self._board.meetings[self._rows.cursor] if self._board.meetings else None

    def _open_nudge(self, live: LiveMeeting | None) -> Feedback | None:
        nudge = self._board.nudges.get(live.meeting.team) if live else None
        return nudge if nudge and nudge.status in (Status.DRAFT, Status.APPROVED) else None

    def redraw(self) -> None:
        """Show the board. The cursor stays on its team, so no key sends to one that has just taken that row."""
        board, chosen = self.app.board, self._live
        state = (board, self._rows.cursor, [views.time_left(n) for n in board.nudges.values()], list(self.app.busy))
        if state == self._drawn:
            return
        self._board, self._drawn = board, state
        places = [(live.meeting.team, live.meeting.files) for live in board.meetings]
        place = (chosen.meeting.team, chosen.meeting.files) if chosen else None
        teams = [team for team, _ in places]
        at = places.index(place) if place in places else teams.index(place[0]) if place and place[0] in teams else 0
        self._rows.show(len(places), at)
        self._rows.border_title = ink(f"{count(len(places), 'meeting')} under way")
        waiting = sum(nudge.status == Status.DRAFT for nudge in board.nudges.values())
        standing = f"{self.app.busy[0]}…" if self.app.busy else f"{count(waiting, 'nudge')} waiting"
        by = (f"  drafts by rules, no LLM · sent by {self.app.watcher.via}", MUTED)
        self.show_title("Live", (standing, f"bold {WARN}" if waiting else ""), by)
        self.show_banner(" · ".join(board.problems))
        self._show_meeting()

    def _draw(self, at: int, width: int) -> Content:
        live = self._board.meetings[at]
        return views.row(live, self._board.nudges.get(live.meeting.team), width)

    def _show_meeting(self) -> None:
        live, nudge = self._live, self._open_nudge(self._live)
        offer, talk = self.query_one("#nudge", Page), self.query_one("#talk", Page)
        offer.display = bool(nudge)
        if nudge:
            offer.border_title = ink(f"Nudge for {nudge.team}")
            offer.border_subtitle = ink(f"expires in {views.time_left(nudge)}")
            offer.show(partial(views.nudge, nudge))
        talk.border_title = ink(f"{live.meeting.team} · {live.meeting.name}" if live else "")
        empty = "No file has changed lately. Save captions into the course's folder, and they show here as they grow."
        talk.show(lambda width: views.talk(live, width, talk.size.height) if live else wrap(width, (empty, MUTED)))

    def action_approve(self) -> None:
        if not (nudge := self._open_nudge(self._live)):
            self.app.tell("This team has no nudge to approve. Press n for the next team that has one.")
        elif not self.app.busy:
            self.app.slowly("Sending", partial(self.app.watcher.approve_and_send, nudge), self._sent)

    def _sent(self, outcomes: list[Outcome]) -> None:
        tally = Counter(outcome.status for outcome in outcomes)
        faults = [f" {o.parcel.recipient.name}: {o.status}. {o.detail}" for o in outcomes if o.status != "sent"]
        said = f"Sent to {count(tally['sent'], 'student')} by {self.app.watcher.via}.{''.join(faults)}"
        self.app.tell(said, fault=bool(faults))

    def action_reject(self) -> None:
        with self.app.refusals():
            if nudge := self._open_nudge(self._live):
                self.app.watcher.reject(nudge)

    def action_next_nudge(self) -> None:
        meetings, here = self._board.meetings, self._rows.cursor
        order = [*range(here + 1, len(meetings)), *range(here)]
        self._rows.action_step(next((at for at in order if self._open_nudge(meetings[at])), here) - here)
