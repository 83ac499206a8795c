"""What every screen of the review has: the session, and the line that says how the week stands."""

from teamlens.course.feedback import BY_HAND, RULES, Status
from teamlens.tui.base import FullScreen
from teamlens.tui.host import ReviewHost
from teamlens.tui.session import ReviewSession
from teamlens.tui.views.text import GOOD, MUTED, WARN, ink


class ReviewScreen(FullScreen):
    app: ReviewHost

    @property
    def session(self) -> ReviewSession:
        return self.app.session

    def show_place(self, place: str) -> None:
        session, tally = self.session, self.session.tally()
        drafters = {item.drafted_by for item in session.drafts.values()} - {BY_HAND}
        drafters = drafters or {session.course.settings.llm or RULES}
        by = "rules, no LLM" if drafters == {RULES} else "LLM and rules" if RULES in drafters else "LLM"
        standing = ink(f"{tally[Status.DRAFT]} waiting  ", (f"{tally[Status.APPROVED]} approved", GOOD))
        if self.app.busy:
            standing = ink((f"{self.app.busy[0]}…", f"bold {WARN}"))
        self.show_title(place, standing, (f"  drafts by {by}", MUTED))
