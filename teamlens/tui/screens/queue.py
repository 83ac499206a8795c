"""The drafts, one at a time, each beside its evidence."""

from functools import partial
from typing import ClassVar, Self

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Horizontal
from textual.content import Content

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Status
from teamlens.course.text import count
from teamlens.feedback.policy import EDITABLE, FILTERS
from teamlens.tui.screens.dialogs import Ask, Choose
from teamlens.tui.screens.writing import WritingScreen
from teamlens.tui.views import draft
from teamlens.tui.views.text import ink
from teamlens.tui.widgets.draft_pane import DraftPane, EvidencePane
from teamlens.tui.widgets.inputs import Search, edit_outside
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Rows

_STALE = "This draft was changed outside this window. Press any key to see the new version."


class QueueScreen(WritingScreen):
    AUTO_FOCUS = "#queue"
    LEGEND = (
        "   ".join(f"{sign} {word}" for sign, word, _ in draft.STATES.values())
        + "\n* edited   ! read it closely: it is never approved in bulk"
        + "\n⚑ flag   ▲ concern   ” what the draft says   ▌ a line given as evidence"
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("a", "approve", "Approve", "Approve this draft, and go to the next unreviewed one", show=True),
        key("e", "edit", "Edit", "Edit the text here", show=True),
        key("E", "edit_outside", "Edit in $EDITOR", "Edit the text in your own editor"),
        key("r", "redraft", "Redraft", "Ask for new wording, with a note", show=True),
        key("x", "reject", "Reject", "Reject this draft, and go to the next unreviewed one", show=True),
        key("u", "undo", "Undo", "Take back the last approval, rejection, edit or redraft", show=True),
        key("d", "changes", "What changed", "Show or hide the changes to the text, and who did what"),
        key("enter,m", "claim(0)", "Meeting", "Open the meeting, at the draft's first evidence", show=True),
        key("i", "team", "Team", "See the team at a glance, or the student's record"),
        key("s", "app.send", "Send", "Preview and send what is approved", show=True),
        *(key(str(n + 1), f"claim({n})", f"Evidence {n + 1}", "Open that item of evidence") for n in range(9)),
        key("space", "turn(1)", "More", "Scroll down the draft, then its evidence"),
        key("b", "turn(-1)", "Less", "Scroll back up"),
        key("slash", "search", "Search", "Find drafts by team, student, finding or wording", show=True),
        key("f", "filter", "Filter", "List only some drafts: waiting, routine, sent and so on", show=True),
        key("l", "list", "List", "Show or hide the list of drafts"),
        key("A", "approve_all", "Approve all listed", "Approve all the listed drafts, except those marked !"),
        key("escape", "back", "Class", "Clear the search, or go back to the class", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.listed: list[Feedback] = []
        self.shown: Feedback | None = None
        """The draft exactly as it is on screen. Only this is ever acted on."""
        self._in_view = False
        """Whether the user has been looking at it, and not at another screen."""
        self._team, self._filter, self._changes = "", "Open", False
        self._rows = Rows(self._draw, moved=self._moved, chosen=partial(self.action_claim, 0), id="queue")
        self._search = Search("team, student, finding or wording", self._relist)
        self._draft, self._evidence = DraftPane(), EvidencePane(id="evidence")

    def body(self) -> ComposeResult:
        return self._search, Horizontal(self._rows, Container(self._draft, self._evidence, id="reading"))

    def at(self, team: str) -> Self:
        """Start afresh from this team. The screen is kept, as building it takes longer than filling it."""
        self._team, self._filter, self._changes = team, "Open", False
        if self.is_mounted:
            self.remove_class("-other-list")
            self._start()
        return self

    def on_mount(self) -> None:
        self._rows.border_title = ink("Drafts")
        self._start()

    def _start(self) -> None:
        self.listed = self.session.select(self._filter)
        rank = {name: n for n, name in enumerate(self.session.teams)}
        onward = [item for item in self.listed if rank.get(item.team, len(rank)) >= rank.get(self._team, 0)]
        waiting = (item for item in onward if item.team == self._team and item.status == Status.DRAFT)
        self._show(next(waiting, next(iter(onward or self.listed), None)))
        if self.shown and self.shown.team != self._team:
            self.app.tell(f"{self._team} has no open draft, so this is the next team's.")

    # Showing

    def redraw(self) -> None:
        """Show the queue, but never swap a draft that someone else has changed: the reader might approve it unread."""
        kept = {item.id for item in (*self.listed, *self.session.select(self._filter, self._search.value))}
        self.listed = [item for item in self.session.drafts.values() if item.id in kept]
        if self.shown and self._stale and self._in_view and not self._draft.editing:
            self._show_list()
            self._draft.show(self.shown, self.session.week(self.shown.period), [_STALE], from_top=False)
        else:
            self._show(self._successor(self.shown), from_top=False)

    @property
    def _stale(self) -> bool:
        return self.shown is not None and self.shown != self.session.drafts.get(self.shown.id)

    def on_screen_resume(self, _event: events.ScreenResume) -> None:
        self._in_view = False

    def _successor(self, item: Feedback | None) -> Feedback | None:
        """Find the listed draft that is this one, or has taken its place; failing that, another of its team's."""
        team = [other for other in self.listed if item and other.team == item.team]
        same = [other for other in team if item and other.addressee == item.addressee]
        nearest = self.listed[min(self._rows.cursor, len(self.listed) - 1) :][:1] if self.listed else []
        return next((o for o in same if item and o.id == item.id), next(iter(same or team or nearest), None))

    def _show(self, item: Feedback | None, *, from_top: bool = True) -> None:
        drafts = self.session.drafts
        self.listed = [drafts[listed.id] for listed in self.listed if listed.id in drafts]
        if self._draft.editing:
            self._show_list()
            return
        self.shown = item = item and drafts.get(item.id)
        self._in_view = True
        self._show_list()
        if item is None:
            self._draft.show_nothing("No draft is listed. Press f for another filter, or Escape to go back.")
        elif self._changes:
            messages, week = self.session.store.feedback, self.session.week(item.period)
            self._draft.show_changes(item, week, messages.versions(item.id), messages.log(item.id))
        else:
            caution = self.session.policy.caution(item) if item.status == Status.DRAFT and not item.note else ""
            warnings = [f"Read it closely: there is {caution}."] if caution else []
            self._draft.show(item, self.session.week(item.period), warnings, from_top=from_top)
        self._evidence.explain(item, self.session.briefings, from_top=from_top)

    def _show_list(self) -> None:
        marked = self.shown and self._successor(self.shown)
        at = next((n for n, item in enumerate(self.listed) if item is marked), None)
        self._rows.show(len(self.listed), self._rows.cursor if at is None else at)
        self.show_place(f"{self._filter}: {self._rows.cursor + bool(self.listed)} of {len(self.listed)}")

    def _draw(self, at: int, width: int) -> Content:
        item = self.listed[at]
        under_team = at > 0 and self.listed[at - 1].team == item.team
        return draft.queue_row(item, bool(self.session.policy.caution(item)), under_team, width)

    def _moved(self) -> None:
        self.session.history.clear()
        self._show(self.listed[self._rows.cursor])

    def _relist(self) -> None:
        self.listed = self.session.select(self._filter, self._search.value)
        self.session.history.clear()
        self._show(next(iter(self.listed), None))

    # Deciding

    def action_approve(self) -> None:
        if self.shown and self.shown.status == Status.UNKNOWN:
            detail = "The last attempt may have arrived. If it did, its readers will get the message twice."
            approve = partial(self._decide, self.shown, approve=True)
            self.app.confirm("Approve it for sending again?", detail, "Approve", approve)
        elif self.shown:
            self._decide(self.shown, approve=True)

    def action_reject(self) -> None:
        if self.shown:
            self._decide(self.shown, approve=False)

    def _decide(self, item: Feedback, *, approve: bool) -> None:
        try:
            (self.session.approve if approve else self.session.reject)(item)
        except TeamLensError as error:
            self._refused(error)
            return
        at, drafts = self._rows.cursor, self.session.drafts
        others = (drafts.get(other.id) for other in (*self.listed[at + 1 :], *self.listed[:at]))
        following = next((other for other in others if other and other.status == Status.DRAFT), None)
        self._changes = False
        self._show(following or item)
        if not following:
            self.app.tell("No listed draft is waiting. Press s to preview and send.")

    def _refused(self, error: TeamLensError) -> None:
        self._look_again()
        self.app.tell(str(error), fault=True)

    def _look_again(self) -> None:
        self._in_view = False
        self.redraw()

    def action_approve_all(self) -> None:
        batch = self.session.policy.batch(self.listed)
        plain, left = batch.plain, "".join(f"\n{sentence}" for sentence in batch.omissions)
        if not plain:
            self.app.tell(f"None of the listed drafts can be approved in bulk.{left}")
            return

        def approve() -> None:
            with self.app.refusals():
                self.session.approve_together(plain)
                drafts = (self.session.drafts[item.id] for item in self.listed if item.id in self.session.drafts)
                self._show(next((item for item in drafts if item.status == Status.DRAFT), self.shown))
                self.app.tell(f"Approved {count(len(plain), 'draft')}. Press u to undo.")

        teams = count(len({item.team for item in plain}), "team")
        detail = f"They are for {teams}, and will be approved as they are now worded. Nothing is sent yet.{left}"
        self.app.confirm(f"Approve {count(len(plain), 'draft')}?", detail, "Approve", approve)

    def action_undo(self) -> None:
        try:
            restored = self.session.undo(self.shown)
        except TeamLensError as error:
            self._refused(error)
            return
        self._show(restored[0])
        self.app.tell("Undone." if len(restored) == 1 else f"Undone, for {len(restored)} drafts.")

    # Wording

    def _editable(self) -> Feedback | None:
        if self._stale:
            self._look_again()
            return None
        if self.shown and self.shown.status not in EDITABLE:
            self.app.tell(f"This message is {self.shown.status}, so its text cannot change.", fault=True)
            return None
        return self.shown

    def action_edit(self) -> None:
        if item := self._editable():
            self._open_editor(item.text)

    def _open_editor(self, text: str) -> None:
        self._draft.edit(text)
        self._rows.disabled = self._search.disabled = True

    def action_edit_outside(self) -> None:
        with self.app.refusals():
            if item := self._editable():
                self._open_editor(edit_outside(self.app, item.text, self.session.store.database.path.parent))
                self.action_save()

    def action_save(self) -> None:
        """Save the edit. If it is refused, the editor stays open with all that was typed."""
        assert self.shown
        try:
            self.session.edit(self.shown, self._draft.typed)
        except TeamLensError as error:
            current = self.session.drafts.get(self.shown.id) or self._successor(self.shown)
            if current and (current.team, current.addressee) == (self.shown.team, self.shown.addressee):
                self._show_conflict(current, str(error))
            else:
                self._draft.warn(str(error))
        else:
            self._close_editor()

    def _show_conflict(self, current: Feedback, refusal: str) -> None:
        assert self.shown
        if current.text != self.shown.text and current.status in EDITABLE:
            refusal = "Someone else has changed this draft. Save again to replace their text with yours."
            self._evidence.show_other(current)
            self.shown = current
        self._draft.warn(refusal)

    def action_discard(self) -> None:
        if self.shown and self._draft.typed.strip() == self.shown.text:
            self._close_editor()
        else:
            self.app.confirm("Discard your edit?", "What you typed will be lost.", "Discard", self._close_editor)

    def _close_editor(self) -> None:
        self._rows.disabled = self._search.disabled = False
        self.set_focus(self._rows)
        self._draft.close_editor()
        self._look_again()

    def save_before_leaving(self) -> str:
        """Save any edit, and return its text if that was refused."""
        if self._draft.editing:
            self.action_save()
        return self._draft.typed if self._draft.editing else ""

    def action_redraft(self) -> None:
        if not (item := self._editable()):
            return
        course = self.session.course

        def done(new: Feedback) -> None:
            self.session.keep(new)
            self._look_again()
            self.app.tell(f"Redrafted for {new.addressee or new.team}. d shows what changed; u brings back the old.")

        def redraft(note: str | None) -> None:
            if note is not None:
                self.app.slowly("Redrafting", partial(course.redraft, item, note, by=self.session.actor), done)

        detail = (
            f'Any instruction for {course.settings.llm}, such as "mention the prototype". It may be empty.'
            if course.settings.llm
            else 'Without an LLM, you can type only "shorter" or "longer". Leave it empty to get new wording.'
        )
        self.app.push_screen(Ask("Redraft with a note", detail), redraft)

    # Getting about

    def action_changes(self) -> None:
        self._changes = not self._changes
        self._show(self.shown)

    def action_claim(self, n: int) -> None:
        points, item = self._evidence.points, self.shown
        if n < len(points):
            self.app.open_point(points[n])
        elif item and item.meeting and n == 0:
            self.app.open_meeting(item.team, item.meeting)

    @property
    def subject(self) -> tuple[str, str] | None:
        return (self.shown.team, self.shown.addressee) if self.shown else None

    def action_team(self) -> None:
        if self.subject:
            self.app.open_record(*self.subject)

    def action_turn(self, pages: int) -> None:
        first, second = (self._draft.page, self._evidence)[::pages]
        if not first.turn(pages):
            second.turn(pages)

    def action_list(self) -> None:
        self.toggle_class("-other-list")

    def action_filter(self) -> None:
        def apply(name: str) -> None:
            self._filter = name
            self._relist()

        def choose(name: str) -> None:
            if name == "Sent" and not self.session.with_sent:
                self.session.with_sent = True
                self.app.change_course("Reading sent messages", lambda: name, apply)
            else:
                apply(name)

        sizes = {name: str(len(self.session.select(name, self._search.value))) for name in FILTERS} | {"Sent": ""}
        self.app.ask(Choose("Show", sizes, self._filter), choose)
