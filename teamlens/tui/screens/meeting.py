"""One meeting: every claim about it, each leading to its lines; and its figures."""

from functools import partial
from typing import ClassVar, Self

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.content import Content

from teamlens.tui.dossier import Claim, Dossier
from teamlens.tui.screens.review import ReviewScreen
from teamlens.tui.views import engagement, evidence, meeting
from teamlens.tui.views.text import MUTED, fit, heading, ink, sections, wrap
from teamlens.tui.widgets.keys import KeyBar, key
from teamlens.tui.widgets.lines import Page, Rows
from teamlens.tui.widgets.masthead import Masthead
from teamlens.tui.widgets.transcript import Timeline, Transcript


class MeetingScreen(ReviewScreen):
    AUTO_FOCUS = "#claims"
    LEGEND = (
        "▲ concern   + strength   → habit to grow   • from the summary   ◆ the LLM's view\n"
        "▌ marks the claim's lines, and ▲ their place on the timeline. ‹+gives_reasons› is an indicator that the "
        "classifiers see in a line; one with a minus counts against its facet."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back", "Back", "Go back", show=True),
        key("n,enter", "next_line(1)", "Next line", "Go to the claim's next line", show=True),
        key("p", "next_line(-1)", "Previous line", "Go to the claim's previous line"),
        key("x", "dismiss_finding", "Dismiss", "Say that this finding is wrong, or take that back", show=True),
        key(
            "o",
            "figures",
            "Figures",
            "Switch between the lines and the timeline, scores, engagement and summary",
            show=True,
        ),
        key("tab", "app.focus_next", "Transcript", "Move between the claims and the transcript"),
        key("space", "turn(1)", "More", "Scroll down the transcript or the figures"),
        key("b", "turn(-1)", "Less", "Scroll back up"),
        key("left_square_bracket", "other(-1)", "Earlier", "Open the team's previous meeting", show=True),
        key("right_square_bracket", "other(1)", "Later", "Open the team's next meeting", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._team = self._meeting = ""
        self._asked: Claim | None = None
        self._dossier: Dossier | None = None
        self.claims: list[Claim] = []
        self._rows = Rows(self._draw, moved=self._show_claim, chosen=partial(self.action_next_line, 1), id="claims")
        self._transcript, self._figures = Transcript(), Page(id="figures")
        self._timeline = Timeline(self._transcript.go_to)

    def at(self, team: str, name: str, claim: Claim | None) -> Self:
        """Turn to this meeting. The screen is kept, as building it takes longer than filling it."""
        self._team, self._meeting, self._asked = team, name, claim
        self._dossier, self.claims = None, []
        if self.is_mounted:
            self.remove_class("-figures")
            self.set_focus(self._rows)
            self.redraw()
        return self

    def compose(self) -> ComposeResult:
        yield Masthead()
        with Vertical(id="lines"):
            yield self._timeline
            with Container(id="claims-and-lines"):
                yield self._rows
                with Vertical():
                    yield Page(id="claim")
                    yield self._transcript
        yield self._figures
        yield KeyBar()

    @property
    def claim(self) -> Claim | None:
        return self.claims[self._rows.cursor] if self.claims else None

    def redraw(self) -> None:
        dossier, before = self.session.dossier(self._team, self._meeting), self._dossier
        date = dossier.analysis.meeting.date if dossier else None
        self.show_place(" · ".join(filter(None, (self._team, f"{date:%d %b}" if date else "", self._meeting))))
        if dossier and dossier == before:
            return
        self._dossier, wanted = dossier, self._asked or self.claim
        self.claims = dossier.claims() if dossier else []
        at = next((n for n, claim in enumerate(self.claims) if wanted and _same(claim, wanted)), None)
        if self._asked and dossier and at is None:
            self.claims.insert(0, self._asked)
        self._rows.border_title = ink("Claims")
        self._rows.show(len(self.claims), at or 0, centre=True)
        if not (before and dossier and before.lines == dossier.lines):
            self._transcript.load(dossier.lines if dossier else [])
        self._show_figures()
        self._show_claim()
        if self._asked and self._asked.first:
            self._transcript.go_to(self._asked.first)
        self._asked = None

    def _show_figures(self) -> None:
        dossier = self._dossier if self.has_class("-figures") else None
        self._figures.show(lambda width: _figures(dossier, width) if dossier else [])

    def _draw(self, at: int, width: int) -> Content:
        return fit(evidence.claim_row(self.claims[at]), width)

    def _show_claim(self) -> None:
        claim, dossier = self.claim, self._dossier
        lines = claim.lines if claim else ()
        about = ink("Nothing was found in this meeting." if dossier else "This meeting is no longer in the course.")
        if claim:
            about = ink((f"{claim.title}. ", "bold"), claim.detail, (f"  {evidence.support(claim)}", MUTED))
        self.query_one("#claim", Page).show(lambda width: wrap(width, about))
        self._timeline.load(dossier.lines if dossier else [], lines)
        self._transcript.mark(lines)
        self._transcript.go_to((claim and claim.first) or 1)

    def action_next_line(self, step: int) -> None:
        """From the last it goes round to the first."""
        lines, here = sorted(self.claim.lines if self.claim else ())[::step], self._transcript.line
        if lines:
            self._transcript.go_to(next((line for line in lines if (line - here) * step > 0), lines[0]))

    def action_dismiss_finding(self) -> None:
        finding = self.claim.finding if self.claim else None
        if not finding or not self._dossier:
            self.app.tell("Only a finding can be dismissed: a concern (▲) or a strength (+).")
            return
        wrong, session = not finding.dismissed, self.session
        job = partial(
            session.course.dismiss, self._dossier.analysis.meeting, finding, by=session.actor, dismissed=wrong
        )
        said = "Dismissed. Drafts that nobody has touched now do without it." if wrong else "The finding stands again."
        self.app.change_course("Updating the drafts", job, lambda: self.app.tell(said))

    def action_figures(self) -> None:
        self.toggle_class("-figures")
        self._show_figures()
        self.set_focus(None if self.has_class("-figures") else self._rows)

    def on_key(self, event: events.Key) -> None:
        if self.has_class("-figures") and event.key in ("down", "j", "up", "k"):
            self._figures.scroll_relative(y=1 if event.key in ("down", "j") else -1, animate=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (self.has_class("-figures") and action in ("next_line", "dismiss_finding"))

    def action_turn(self, pages: int) -> None:
        if self.has_class("-figures"):
            self._figures.turn(pages)
        else:
            self._transcript.action_page(pages)

    def action_other(self, step: int) -> None:
        team = self.session.teams.get(self._team)
        names = [headline.meeting.name for headline in team.meetings] if team else []
        if self._meeting in names and 0 <= (at := names.index(self._meeting) + step) < len(names):
            self._meeting, self.claims = names[at], []
            self.redraw()
        else:
            self.app.tell(f"The team has no {'later' if step > 0 else 'earlier'} meeting.")

    def action_back(self) -> None:
        self.dismiss()


def _same(one: Claim, other: Claim) -> bool:
    return (one.meeting, one.title, list(one.lines)) == (other.meeting, other.title, list(other.lines))


def _figures(dossier: Dossier, width: int) -> list[Content]:
    return sections(
        [
            [heading("Who spoke when", width), *meeting.timeline(dossier.lines, width)],
            meeting.side_by_side(dossier, width),
            engagement.windows(dossier.analysis, width),
            meeting.summary(dossier, width),
            meeting.participation(dossier.analysis, width),
            meeting.limits(dossier.analysis, width),
        ]
    )
