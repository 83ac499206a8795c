"""Exactly who gets what, and then what became of it."""

from collections import Counter
from functools import partial
from itertools import groupby
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Status
from teamlens.course.progress import Progress
from teamlens.course.text import count
from teamlens.delivery import Outcome, Parcel
from teamlens.pipeline.catch_up import CaughtUp
from teamlens.tui.host import ReviewHost
from teamlens.tui.screens.dialogs import Choose
from teamlens.tui.screens.review import ReviewScreen
from teamlens.tui.views.text import BAD, GOOD, MUTED, WARN, cell, ink, sections, wrap
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Page, Rows

ROUTES = {
    "files": "Save files in the outbox, for you to send",
    "email": "One message to each student",
    "canvas": "Comments on their submissions",
    "moodle": "Fill in the grading worksheet",
}
_SIGNS = {"unknown": ("?", WARN), "failed": ("✗", BAD), "waiting": ("!", WARN), "ready": ("→", ""), "sent": ("✓", GOOD)}
"""The worst first."""


def begin_send(app: ReviewHost) -> None:
    """Ask for a route, and preview what is approved for the teams that the reviewer sees."""
    session = app.session

    def prepare(via: str) -> tuple[CaughtUp, list[Parcel]]:
        return session.course.catch_up(), session.course.preview(via)

    def show(via: str, prepared: tuple[CaughtUp, list[Parcel]]) -> None:
        news, parcels = prepared
        if shown := [parcel for parcel in parcels if session.shows(parcel.feedback.team)]:
            app.push_screen(SendScreen(via, shown))
        elif not news.withdrawn:
            app.tell("Every approved message has already been sent.")
        app.show_changes(news.changes, news.withdrawn)

    def preview(via: str) -> None:
        with app.refusals():
            app.route = via
            session.take_in_settings()
            app.change_course("Making the preview", partial(prepare, via), partial(show, via))

    if session.tally()[Status.APPROVED]:
        app.ask(Choose("How should they be sent?", ROUTES, app.route), preview)
    else:
        app.tell("Nothing is approved yet. Press a on a draft to approve it.")


class SendProgress(Progress):
    """Carries a send's progress out of its thread, and a wish to stop into it."""

    def __init__(self, screen: "SendScreen") -> None:
        self._screen, self._done, self._total, self.stop = screen, 0, 0, False

    def stage(self, label: str, total: int) -> None:
        self._total = total

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self.stop and self._done < self._total:
            raise TeamLensError(f"Stopped after {self._done} of {self._total}. The rest stay approved.")
        self.say(f"Sending: {self._done} of {self._total}. Escape stops it.")

    def say(self, message: str) -> None:
        self._screen.call_later(self._screen.show_progress, message)


class SendScreen(ReviewScreen):
    AUTO_FOCUS = "#parcels"
    LEGEND = "→ will go   ! cannot go yet, and stays approved   ✓ sent   ✗ failed   ? may or may not have gone"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("s,enter", "send", "Send", "Send all that is listed, after a confirmation", show=True),
        key("space", "more('#parcel')", "More", "Scroll the message", show=True),
        key("escape", "back", "Back", "Stop sending after the current message, or go back", show=True),
    ]

    def __init__(self, via: str, parcels: list[Parcel]) -> None:
        super().__init__()
        self._via, self._parcels = via, parcels
        self._messages = [list(own) for _, own in groupby(parcels, lambda parcel: parcel.feedback.id)]
        self._outcomes: dict[tuple[str, str], Outcome] = {}
        self._sending: SendProgress | None = None
        self._tried = False
        self._rows = Rows(self._draw, moved=self._show_message, id="parcels")

    def body(self) -> ComposeResult:
        return Static(classes="banner"), Container(self._rows, Page(id="parcel"), classes="pair")

    def _fate(self, parcel: Parcel) -> tuple[str, str]:
        if outcome := self._outcomes.get((parcel.feedback.id, parcel.recipient.name)):
            return outcome.status, outcome.detail
        if parcel.obstacle:
            return "waiting", parcel.obstacle
        return "ready", "May have it already." if parcel.in_doubt else ""

    def redraw(self) -> None:
        self.show_place(f"Send by {self._via}")
        self._rows.border_title = ink(count(len(self._messages), "approved text"))
        self._rows.show(len(self._messages), self._rows.cursor)
        self._show_message()
        if not self._sending:
            self.show_banner(self._summary())

    def _summary(self) -> str:
        tally = Counter(self._fate(parcel)[0] for parcel in self._parcels)
        rest = "".join(f"; {tally[fate]} {fate}" for fate in ("failed", "unknown", "waiting") if tally[fate])
        if not self._tried:
            return f"Preview: {count(tally['ready'], 'message')} will go by {self._via}{rest}. Nothing is sent yet."
        if not self._outcomes:
            return "The send did not finish. Go back and preview again to see what is left."
        places = {o.detail for o in self._outcomes.values() if o.status == "sent" and self._via in ("files", "moodle")}
        step = " In Moodle, upload " if self._via == "moodle" else " They are in "
        return f"{count(tally['sent'], 'message')} sent by {self._via}{rest}." + "".join(step + p for p in places)

    def _draw(self, at: int, width: int) -> Content:
        parcels = self._messages[at]
        item, fates = parcels[0].feedback, {self._fate(parcel)[0] for parcel in parcels}
        name = f"{item.team}: {item.addressee or count(len(parcels), 'member')}"
        return ink(next(sign for fate, sign in _SIGNS.items() if fate in fates), " ", cell(name, width - 2))

    def _show_message(self) -> None:
        parcels, page = self._messages[self._rows.cursor], self.query_one("#parcel", Page)
        page.border_title = ink(parcels[0].subject)
        page.show(lambda width: sections([self._recipients(parcels, width), wrap(width, parcels[0].text)]))

    def _recipients(self, parcels: list[Parcel], width: int) -> list[Content]:
        rows = []
        for parcel in parcels:
            fate, detail = self._fate(parcel)
            address = "" if detail.startswith(parcel.address) else parcel.address
            words = (parcel.recipient.name, "bold"), (f"  {address}  ", MUTED), (detail, _SIGNS[fate][1])
            rows += wrap(width, *words, lead=ink(_SIGNS[fate], " "))
        return rows

    def action_send(self) -> None:
        going = [parcel for parcel in self._parcels if not parcel.obstacle]
        if not going:
            self.app.tell(f"None of these can go by {self._via}. The reason is shown beside each name.", fault=True)
            return
        question, detail = f"Send {count(len(going), 'message')} by {self._via}?", "Sending cannot be undone."
        if self._via == "files":
            detail = "Once saved in the outbox they count as sent, and TeamLens will not send them again."
        self.app.confirm(question, detail, "Send", self._send)

    def _send(self) -> None:
        self._sending, self._tried = SendProgress(self), True
        self.refresh_bindings()
        course, actor = self.session.course, self.session.actor
        send = partial(course.send, self._via, only=self._parcels, by=actor, progress=self._sending)

        def job() -> None:
            try:
                self._outcomes = {(o.parcel.feedback.id, o.parcel.recipient.name): o for o in send()}
            finally:
                self._sending = None

        self.session.history.clear()
        self.app.change_course("Sending", job)

    def show_progress(self, text: str) -> None:
        if self._sending:
            self.show_banner(text)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (self._tried and action == "send")

    async def action_back(self) -> None:
        if sending := self._sending:
            sending.stop = True
        else:
            self.dismiss()
