"""Which drafts a team is due, and what becomes of those that it already has."""

from collections.abc import Collection, Iterator

from teamlens.course.feedback import Feedback, Recipient, Status
from teamlens.course.intake import Intake, Meeting
from teamlens.course.records import Analysis
from teamlens.course.roster import Student
from teamlens.course.settings import Settings
from teamlens.course.utterances import Role
from teamlens.feedback.brief import Brief, make_brief
from teamlens.feedback.handwritten import reachable, roster_recipients
from teamlens.feedback.job import Attempt, Job
from teamlens.store import Store
from teamlens.store.forgotten import REMOVED
from teamlens.store.messages import SYSTEM

_UNSENT = (Status.DRAFT, Status.APPROVED, Status.REJECTED, Status.FAILED, Status.UNKNOWN)
_READDRESSED = "Its recipients have changed. Check them, then approve it."


def _period(meeting: Meeting, settings: Settings) -> str:
    return meeting.name if settings.period == "meeting" else meeting.week or meeting.name


class TeamQueue:
    def __init__(self, store: Store, settings: Settings, analyses: list[Analysis], intake: Intake) -> None:
        self._store, self._settings = store, settings
        self.team = analyses[0].meeting.team
        self.analyses, self._intake = analyses, intake
        # Without a roster, labels repeat from team to team, and this team's own come last so that they win.
        people = sorted((*intake.people, *intake.former), key=lambda person: person.team == self.team)
        self._people = {person.name: person for person in people}
        self.superseded: list[Feedback] = []
        """The drafts that `tidy` took out of the queue because their period is no longer the newest."""
        self._questions = [question for question in intake.questions if question.team == self.team]
        self._periods = {analysis.meeting.name: _period(analysis.meeting, settings) for analysis in analyses}
        self.periods: dict[str, list[Analysis]] = {}
        for analysis in analyses:
            self.periods.setdefault(self._periods[analysis.meeting.name], []).append(analysis)
        self._existing = store.feedback.all(self.team)

    def recipients(self, period: str, addressee: str) -> list[Recipient]:
        """List who gets a message.

        A team's goes to those who were there and members who missed it, not later joiners.
        """
        analyses = self.periods.get(period, [])
        present = {p.speaker: p.role for analysis in analyses for p in analysis.participants}
        if addressee:
            names = {addressee} if present.get(addressee) in (Role.STUDENT, Role.PEER_LEADER) else set()
            names |= {addressee} & self._stopped_coming(period)
        else:
            names = {name for name, role in present.items() if role == Role.STUDENT}
            names |= {name for analysis in analyses for name in analysis.meeting.absent if self._is_member(name)}
        names -= self._in_doubt(analyses)
        return reachable(self._people.get(name) or Student(name=name) for name in sorted(names))

    def _stopped_coming(self, period: str) -> set[str]:
        """Find the members who are due a check-in."""
        findings = (finding for analysis in self.periods.get(period, [])[-1:] for finding in analysis.standing)
        return {f.speaker for f in findings if f.kind == "absent" and f.speaker and self._is_member(f.speaker)}

    def _is_member(self, name: str) -> bool:
        return name not in self._people or self._people[name].team == self.team

    def _in_doubt(self, analyses: list[Analysis]) -> set[str]:
        """Find the students who may be behind an unidentified label. They are sent nothing until it is identified."""
        meetings = {"", *(analysis.meeting.name for analysis in analyses)}
        heard = {person.speaker for analysis in analyses for person in analysis.participants}
        if all(person.role != Role.UNSETTLED for analysis in analyses for person in analysis.participants):
            return set()
        return {name for q in self._questions if q.meeting in meetings for name in q.candidates} - heard

    def brief(self, period: str, addressee: str) -> Brief:
        order = {analysis.meeting.name: n for n, analysis in enumerate(self.analyses)}
        first = order[self.periods[period][0].meeting.name]
        sent = [
            item
            for item in self._existing
            if item.attempted and item.addressee == addressee and order.get(item.meeting, first) < first
            # It counts once it has reached anyone, though a member with no address may still be waiting.
            if any(delivery.outcome == "sent" for delivery in self._store.deliveries.all(item.id))
        ]
        last = max(sent, key=lambda item: order[item.meeting], default=None)
        earlier = (last, [a for a in self.analyses if a.meeting.name in last.meetings]) if last else None
        recipients = self.recipients(period, addressee)
        return make_brief(period, self.periods[period], addressee, recipients, earlier, self.analyses[:first])

    def period_of(self, item: Feedback) -> str:
        """Find a message's period; "" if none of its meetings is left."""
        return next((self._periods[name] for name in reversed(item.meetings) if name in self._periods), "")

    def job(self, period: str, attempts: list[Attempt]) -> Job:
        analyses = self.periods[period]
        return Job(analyses, self.analyses[: self.analyses.index(analyses[0])], attempts)

    def _newest(self) -> list[str]:
        """List the newest periods. An undated meeting cannot be placed, so it never hides the newest dated one."""
        last = self.analyses[-1]
        dated = [analysis for analysis in self.analyses if analysis.meeting.week[:1].isdecimal()]
        newest = [*dated[-1:], last] if not dated or last.measured else dated[-1:]
        return list(dict.fromkeys(self._periods[analysis.meeting.name] for analysis in newest))

    def due(self) -> dict[str, list[Brief]]:
        """Brief everyone who should have a draft, for each queued period."""
        settings, due, experiment = self._settings, {}, self._store.experiment.running()
        level = "both" if experiment else settings.level
        barred = {kind for kind in ("team", "individual") if experiment and experiment.withholds(self.team, kind)}
        for period in self.periods if settings.all_periods else self._newest():
            speakers = sorted({p.speaker for a in self.periods[period] for p in a.participants if p.speaker})
            if level == "needed":
                speakers = [speaker for speaker in speakers if self.brief(period, speaker).particular]
            addressees = [] if level == "individual" else [""]
            addressees += [*([] if level == "team" else speakers), *sorted(self._stopped_coming(period))]
            # Drafts of the other level, from an earlier run, are kept current as well.
            addressees += [item.addressee for item in self._existing if item.period == period and item.untouched]
            due[period] = [
                self.brief(period, addressee)
                for addressee in dict.fromkeys(addressees)
                if ("individual" if addressee else "team") not in barred
                and (not addressee or self.recipients(period, addressee))
            ]
        return due

    def current(self, brief: Brief) -> Feedback | None:
        """Find the addressee's message about these meetings, whatever the period was called when it was drafted."""
        names = {analysis.meeting.name for analysis in brief.analyses}
        found = [
            item
            for item in self._store.feedback.all(self.team)
            if item.addressee == brief.addressee and item.status != Status.SUPERSEDED and not item.handwritten
            if item.period == brief.period or (not item.untouched and names.intersection(item.meetings))
        ]
        return min(found, key=lambda item: item.untouched, default=None)

    def offer(self, brief: Brief, draft: Feedback) -> Feedback | None:
        """Queue a new draft, unless someone has touched the old one, even a moment ago."""
        feedback = self._store.feedback
        with self._store.database.transaction():
            old = self.current(brief)
            if old and not old.untouched:
                return None
            if old and (old.text, old.drafted_by) == (draft.text, draft.drafted_by):
                fresh = ("basis", "note", "meetings", "evidence", "recipients", "claims")
                feedback.change(old, SYSTEM, "refresh", **{key: getattr(draft, key) for key in fresh})
                return None
            if old:
                feedback.change(old, SYSTEM, "supersede", status=Status.SUPERSEDED)
            return feedback.add(draft)

    def tidy(self, due: dict[str, list[Brief]]) -> None:
        """Supersede untouched drafts that are no longer due, and keep the others true to the meetings."""
        wanted = {(brief.period, brief.addressee) for briefs in due.values() for brief in briefs}
        with self._store.database.transaction():
            for item in self._store.feedback.all(self.team):
                if item.untouched and (item.period, item.addressee) not in wanted:
                    self._store.feedback.change(item, SYSTEM, "supersede", status=Status.SUPERSEDED)
                    if self.period_of(item) not in ("", *due):
                        self.superseded.append(item)
                elif item.status in _UNSENT:
                    self._check(item)

    def check(self) -> None:
        """Keep every unsent message true to the roster and the meetings, and supersede none."""
        with self._store.database.transaction():
            for item in self._store.feedback.all(self.team):
                if item.status in _UNSENT:
                    self._check(item)

    def flag_citing(self, meeting: str, line: int) -> None:
        """Send back for checking what someone has worked on, if it still tells of a task that was just corrected."""
        for item in self._store.feedback.all(self.team):
            cited = (quote for claim in item.claims if claim.text in item.text for quote in claim.lines)
            cites = any((quote.meeting, quote.line) == (meeting, line) for quote in cited)
            if cites and item.status in _UNSENT and not item.untouched:
                self._send_back(item, "A task that it mentions was corrected. Check it again.")

    def _send_back(self, item: Feedback, note: str) -> None:
        """Give a message a note for its reviewer, and withdraw any approval."""
        status = Status.DRAFT if item.status == Status.APPROVED else item.status
        self._store.feedback.change(item, SYSTEM, "flag", note=note, status=status)

    def undrafted(self, new: Collection[str]) -> Iterator[str]:
        """Say which of the `new` meetings, given by their ids, no draft will cover, and what can be done."""
        drafted = self.periods if self._settings.all_periods else self._newest()
        for meeting in (analysis.meeting for analysis in self.analyses if analysis.meeting.uid in new):
            period = self._periods[meeting.name]
            own = [i for i in self._existing if i.status != Status.SUPERSEDED and self.period_of(i) == period]
            title, when = f"{meeting.name} of {self.team}", self._intake.week_title(period)
            if any(item.attempted for item in own):
                yield (
                    f"{title} is not in the feedback for {when}, which was already sent. Write a message in the "
                    'review, or set period = "meeting" in teamlens.toml to draft for each meeting.'
                )
            elif not all(item.untouched for item in own):
                yield f"{title} is not in the reviewed drafts for {when}. Redraft them in the review to include it."
            elif period not in drafted:
                yield f"{title} has no draft, as the team has a later meeting. To draft for {when} too, run with --all."

    def _check(self, item: Feedback) -> None:
        period = self.period_of(item)
        if item.handwritten:
            recipients = roster_recipients(self._intake, self.team, item.addressee)
        else:
            recipients = self.recipients(period, item.addressee)

        if recipients != item.recipients:
            same = item.seal() == item.model_copy(update={"recipients": recipients}).seal()
            note = item.note if item.untouched or same else _READDRESSED
            if note == _READDRESSED and REMOVED in item.text:
                note = f"Some of its words were erased on request. {note}"
            item = self._store.feedback.change(item, SYSTEM, "change recipients", recipients=recipients, note=note)
        if not item.untouched and period and (fault := self._outdated(item, period)) and fault != item.note:
            self._send_back(item, fault)

    def _outdated(self, item: Feedback, period: str) -> str:
        """Say why a message that someone has worked on is no longer borne out, if it is not."""
        retold = (line for claim in item.claims if claim.text in item.text for line in claim.lines)
        for quote in (*item.quotes, *retold):
            said = self._store.meetings.rows(Meeting(team=self.team, name=quote.meeting), ("speaker", "text"))
            if not any(speaker == quote.speaker and quote.text in text for speaker, text in said):
                return f"The transcript has changed: {quote.speaker} no longer says what it quotes. Check it again."
        if item.concern and item.recipients:
            findings = [finding for analysis in self.periods[period] for finding in analysis.standing]
            if not any(f.kind == item.focus and item.addressee in ("", f.speaker) for f in findings):
                return "The finding that it was about is gone. Check it again."
        if item.progress in ("better", "persists") and item.recipients:
            followed = self.brief(period, item.addressee).follow_up
            if not followed or followed.outcome != item.progress:
                return "What it says about your last advice may no longer be true. Check it again."
        return ""


def hold_back(store: Store) -> list[Feedback]:
    """Take what an experiment withholds out of the queue. What someone has worked on is rejected, so its text stays."""
    experiment, held = store.experiment.running(), []
    if not experiment:
        return []
    with store.database.transaction():
        for item in store.feedback.in_state(Status.DRAFT, Status.APPROVED, Status.FAILED):
            if reason := experiment.withholds(item.team, item.level):
                status = Status.SUPERSEDED if item.untouched or item.nudge else Status.REJECTED
                held.append(store.feedback.change(item, SYSTEM, "withhold", status=status, note=reason, approval=""))
    return held


def close_queue(store: Store, team: str) -> None:
    """Stop all that could still go to a team with no meeting left, but for handwritten messages."""
    with store.database.transaction():
        for item in store.feedback.all(team):
            if item.untouched:
                store.feedback.change(item, SYSTEM, "supersede", status=Status.SUPERSEDED)
            elif item.handwritten:
                recipients = roster_recipients(store.meetings.intake(), team, item.addressee)
                if item.status in _UNSENT and recipients != item.recipients:
                    store.feedback.change(item, SYSTEM, "change recipients", recipients=recipients, note=_READDRESSED)
            elif item.status in _UNSENT and item.recipients:
                note = "Its meetings are no longer in the course."
                store.feedback.change(item, SYSTEM, "change recipients", recipients=[], note=note)
