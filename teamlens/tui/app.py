"""The review: it holds the session, and keeps it in step with the store."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.screen import Screen

from teamlens.course.feedback import Status
from teamlens.course.text import count, printable
from teamlens.pipeline import Course
from teamlens.tui.base import BaseApp
from teamlens.tui.dossier import Claim
from teamlens.tui.screens.classroom import ClassScreen
from teamlens.tui.screens.dialogs import Choose
from teamlens.tui.screens.meeting import MeetingScreen
from teamlens.tui.screens.queue import QueueScreen
from teamlens.tui.session import ReviewSession, Snapshot

if TYPE_CHECKING:
    from teamlens.delivery import Parcel

_POLL_SECONDS = 2


class ReviewApp(BaseApp):
    SCREENS = {"queue": QueueScreen, "meeting": MeetingScreen}  # noqa: RUF012

    def __init__(self, course: Course, actor: str) -> None:
        super().__init__()
        self.session = ReviewSession(course, actor)
        self._unsaved = self._via = ""

    def get_default_screen(self) -> Screen[None]:
        return ClassScreen()

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, lambda: self.run_worker(self.catch_up(), group="catch up", exclusive=True))
        self.call_after_refresh(self.relearn)

    def relearn(self) -> None:
        """The class never waits for the rating model."""

        async def work() -> None:
            with self.refusals():
                learner = await asyncio.to_thread(self.session.learn)
                if learner is not self.session.learner:
                    self.session.learner = learner
                    self.redraw()

        self.run_worker(work(), group="learn", exclusive=True)

    async def catch_up(self) -> None:
        """Take in what another review, a run or a send has done."""
        with self.refusals():
            actions = self.session.actions
            # A worker may hold the store, and the keys must not wait for it.
            if self.busy or not self.session.outdated:
                return
            snapshot = await asyncio.to_thread(self.session.read)
            if actions == self.session.actions:
                self.session.adopt(snapshot)
                self.redraw()
                self.relearn()

    def change_course(self, doing: str, job: Callable[[], object], done: Callable[[], object] = lambda: None) -> None:
        """Run slow work that may change any draft or meeting, and then read them again."""

        def work() -> tuple[int, Snapshot]:
            try:
                job()
            finally:
                # Work that is refused halfway has changed things too.
                self.session.mark_outdated()
            return self.session.actions, self.session.read()

        def finish(result: tuple[int, Snapshot]) -> None:
            actions, snapshot = result
            self.session.adopt(snapshot if actions == self.session.actions else self.session.read())
            self.relearn()
            done()

        self.slowly(doing, work, finish)

    def open_queue(self, team: str) -> None:
        self.push_screen(self.get_screen("queue", QueueScreen).at(team))

    def open_meeting(self, team: str, name: str, claim: Claim | None = None) -> None:
        self.push_screen(self.get_screen("meeting", MeetingScreen).at(team, name, claim))

    def action_speakers(self) -> None:
        from teamlens.tui.screens.speakers import SpeakersScreen

        if questions := self.session.overview.intake.questions:
            self.push_screen(SpeakersScreen(questions))
        else:
            self.tell("No speaker is waiting to be settled.")

    def action_rate(self) -> None:
        from teamlens.tui.screens.rate import RateScreen

        self.push_screen(RateScreen(self.session.course.ratings, self.session.actor), lambda _: self.relearn())

    def action_run_again(self) -> None:
        def done() -> None:
            faults = [f"{file.path}: {file.problem}" for file in self.session.overview.intake.files if file.problem]
            self.tell("\n".join(faults[:3]) or "The drafts are up to date. No LLM was asked.", fault=bool(faults))

        self.change_course("Reading and scoring", self.session.course.run_again, done)

    def action_send(self) -> None:
        from teamlens.tui.screens.send import ROUTES, SendScreen

        def show(via: str, parcels: "list[Parcel]") -> None:
            if parcels:
                self.push_screen(SendScreen(via, parcels))
            else:
                self.tell("Everyone already has what is approved.")

        def preview(via: str | None) -> None:
            if via:
                self._via = via
                self.slowly("Making the preview", partial(self.session.course.preview, via), partial(show, via))

        if self.session.tally()[Status.APPROVED]:
            self.push_screen(Choose("Preview a send by", ROUTES, self._via), preview)
        else:
            self.tell("Nothing is approved yet. Press a on a draft to approve it.")

    async def action_quit(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, QueueScreen):
                self._unsaved = screen.save_before_leaving()
        await super().action_quit()

    def farewell(self) -> str:
        """What stays in the terminal when the review has closed."""
        tally = self.session.tally()
        said = f"{count(tally[Status.DRAFT], 'draft')} waiting; {tally[Status.APPROVED]} approved and not yet sent.\n"
        if self._unsaved:
            said += f"This edit could not be saved:\n\n{self._unsaved}\n"
        return printable(said)
