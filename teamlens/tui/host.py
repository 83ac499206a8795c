"""The part of the review that every screen uses: the session, kept in step with the store and the settings."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

from teamlens.course.feedback import Feedback
from teamlens.course.text import count
from teamlens.pipeline import Course
from teamlens.pipeline.result import RunResult
from teamlens.reports.points import Point
from teamlens.tui.base import BaseApp
from teamlens.tui.screens.dialogs import Notice
from teamlens.tui.session import ReviewSession, Snapshot

T = TypeVar("T")

_POLL_SECONDS = 2


class ReviewHost(BaseApp):
    """The app itself adds the ways from one screen to another, so that no screen imports it."""

    def __init__(self, course: Course, actor: str) -> None:
        super().__init__()
        self.session = ReviewSession(course, actor)
        self.route = ""
        """That of the last preview."""

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self._poll)
        self.call_after_refresh(self.relearn)

    def _poll(self) -> None:
        # Given a coroutine, a worker that quitting cancels before it starts would leave a warning in the terminal.
        self.run_worker(self.catch_up, group="catch up", exclusive=True)  # type: ignore[arg-type]

    def relearn(self) -> None:
        """Fit the rating model in a worker, so that the class never waits for it."""

        async def work() -> None:
            with self.refusals():
                learner = await asyncio.to_thread(self.session.learn)
                if learner is not self.session.learner:
                    self.session.learner = learner
                    self.redraw()

        self.run_worker(work(), group="learn", exclusive=True)

    async def catch_up(self) -> None:
        """Take in what another review, a run or a send has done, and any change of the settings."""
        with self.refusals():
            actions = self.session.actions
            # A worker may hold the store, and the keys must not wait for it.
            if self.busy:
                return
            if self.session.take_in_settings():
                self.tell("The new settings are in use. To draft with them, press R on the class screen.")
            if not self.session.outdated:
                return
            snapshot = await asyncio.to_thread(self.session.read)
            if actions == self.session.actions:
                self.session.adopt(snapshot)
                self.redraw()
                self.relearn()

    def change_course(self, doing: str, job: Callable[[], T], done: Callable[[T], object] = lambda _: None) -> None:
        """Run slow work that may change any draft or meeting, read them again, and give its result to `done`."""

        def work() -> tuple[T, int, Snapshot]:
            try:
                result = job()
            finally:
                # Work that is refused halfway has changed things too.
                self.session.mark_outdated()
            return result, self.session.actions, self.session.read()

        def finish(outcome: tuple[T, int, Snapshot]) -> None:
            result, actions, snapshot = outcome
            self.session.adopt(snapshot if actions == self.session.actions else self.session.read())
            self.relearn()
            done(result)

        self.slowly(doing, work, finish)

    def open_point(self, point: Point) -> None:
        if point.meeting:
            self.open_meeting(point.team, point.meeting, point)
        else:
            self.tell("This item is not linked to a meeting.")

    def open_meeting(self, team: str, name: str, point: Point | None = None) -> None:
        raise NotImplementedError

    def open_queue(self, team: str) -> None:
        raise NotImplementedError

    def open_record(self, team: str, student: str = "") -> None:
        raise NotImplementedError

    def action_run_again(self) -> None:
        def done(result: RunResult) -> None:
            unread = f" {count(len(result.problems), 'file')} could not be read: press d." if result.problems else ""
            self.tell(f"The drafts are up to date. No LLM was asked.{unread}", fault=bool(unread))
            self.show_changes([*result.changes, *result.undrafted], result.withdrawn)

        self.change_course("Reading and scoring", self.session.course.run_again, done)

    def show_changes(self, changes: Sequence[str], withdrawn: Sequence[Feedback]) -> None:
        again = [
            f"The message to {item.addressee or item.team} needs approval again. {item.note}" for item in withdrawn
        ]
        if changes or again:
            self.push_screen(Notice("What has changed", [*again, *changes]))
