"""The review: its screens, and the ways between them."""

from textual.screen import Screen

from teamlens.course.feedback import Status
from teamlens.course.text import count, printable
from teamlens.reports.points import Point
from teamlens.tui.host import ReviewHost
from teamlens.tui.screens.classroom import ClassScreen
from teamlens.tui.screens.dialogs import Write
from teamlens.tui.screens.meeting import MeetingScreen
from teamlens.tui.screens.queue import QueueScreen
from teamlens.tui.screens.record import RecordScreen


class ReviewApp(ReviewHost):
    SCREENS = {"queue": QueueScreen, "meeting": MeetingScreen}  # noqa: RUF012
    _unsaved = ""

    def get_default_screen(self) -> Screen[None]:
        return ClassScreen()

    def open_queue(self, team: str) -> None:
        queue = self.get_screen("queue", QueueScreen).at(team)
        if queue in self.screen_stack:
            queue.pop_until_active()
        else:
            self.push_screen(queue)

    def open_meeting(self, team: str, name: str, point: Point | None = None) -> None:
        self.push_screen(self.get_screen("meeting", MeetingScreen).at(team, name, point))

    def open_record(self, team: str, student: str = "") -> None:
        self.push_screen(RecordScreen(team, student))

    def action_speakers(self) -> None:
        from teamlens.tui.screens.speakers import SpeakersScreen

        if questions := self.session.questions():
            self.push_screen(SpeakersScreen(questions))
        else:
            self.tell("No speaker is waiting to be identified.")

    def action_rate(self) -> None:
        from teamlens.tui.screens.rate import RateScreen

        self.push_screen(RateScreen(self.session.course.ratings, self.session.actor), lambda _: self.relearn())

    def action_send(self) -> None:
        from teamlens.tui.screens.send import begin_send

        begin_send(self)

    async def action_quit(self) -> None:
        self._unsaved = ""
        for screen in self.screen_stack:
            if isinstance(screen, QueueScreen):
                self._unsaved = screen.save_before_leaving()
            elif isinstance(screen, Write):
                self._unsaved = screen.editor.text
        await super().action_quit()

    def farewell(self) -> str:
        """Return what stays in the terminal when the review has closed."""
        tally = self.session.tally()
        said = f"{count(tally[Status.DRAFT], 'draft')} waiting; {tally[Status.APPROVED]} approved and not yet sent.\n"
        if self._unsaved:
            said += f"This edit could not be saved:\n\n{self._unsaved}\n"
        return printable(said)
