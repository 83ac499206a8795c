"""Which nudge a team is due, if any. Nudges are feedback like any other, except that they expire."""

from datetime import UTC, datetime, timedelta

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Status, digest
from teamlens.course.findings import Finding
from teamlens.course.intake import Intake
from teamlens.course.records import Analysis
from teamlens.course.roster import Student
from teamlens.course.settings import Settings
from teamlens.course.text import printable
from teamlens.feedback.team_queue import TeamQueue
from teamlens.prompts import Prompts
from teamlens.store import Store
from teamlens.store.messages import SYSTEM

_ONE_MEETING = timedelta(hours=3)
"""Within this time a team is not told the same thing twice."""


def is_stale(nudge: Feedback | None) -> bool:
    return nudge is not None and nudge.expired and nudge.status in (Status.DRAFT, Status.APPROVED)


class Nudges:
    """Proposes and withdraws nudges. Its state is in the store, so the rate holds across restarts and boards."""

    def __init__(self, store: Store, settings: Settings, prompts: Prompts) -> None:
        self._store, self._settings, self._prompts = store, settings, prompts

    def _withdraw(self, item: Feedback) -> Feedback:
        return self._store.feedback.change(item, SYSTEM, "expire", status=Status.SUPERSEDED)

    def _of(self, team: str) -> list[Feedback]:
        """List a team's nudges, oldest first, and withdraw those that have gone stale."""
        with self._store.database.transaction():
            nudges = [item for item in self._store.feedback.all(team, nudges=True) if item.nudge]
            return [self._withdraw(item) if is_stale(item) else item for item in nudges]

    def latest(self, team: str) -> Feedback | None:
        since = datetime.now(UTC) - _ONE_MEETING
        return next((item for item in reversed(self._of(team)) if item.expires and item.expires > since), None)

    def require_recipients(self, nudge: Feedback, people: list[Student]) -> None:
        """Withdraw and refuse a nudge if one of its recipients has since opted out, left or got another address."""
        listed = {(person.name, person.email) for person in people if not person.opted_out}
        refusing = {name for person in people if person.opted_out for name in (person.name, *person.aliases)}
        if any(one.name in refusing or (one.email and (one.name, one.email) not in listed) for one in nudge.recipients):
            self._withdraw(nudge)
            raise TeamLensError("The roster has changed since this nudge was proposed, so it was withdrawn.")

    def withheld(self, team: str) -> bool:
        """Say whether an experiment withholds the team's feedback, and so its nudges."""
        return bool(self._store.experiment.withholds(team, "team"))

    def consider(self, analysis: Analysis, intake: Intake) -> None:
        """Withdraw a nudge whose finding has passed, and propose one if the team is due it."""
        team, now = analysis.meeting.team, datetime.now(UTC)
        findings = [finding for finding in analysis.standing if self._prompts.variants(f"nudge.{finding.kind}.text")]
        with self._store.database.transaction():
            if self.withheld(team):
                return
            earlier = self._of(team)
            for item in earlier:
                if item.status == Status.DRAFT and item.focus not in {finding.kind for finding in findings}:
                    self._withdraw(item)
            # One may go out until it expires, so the pause counts from then.
            since = [(item, now - item.expires) for item in earlier if item.expires]
            if any(passed < timedelta(minutes=self._settings.watch.every_minutes) for _, passed in since):
                return
            said = {item.focus for item, passed in since if passed < _ONE_MEETING and self._answered(item)}
            if finding := next((finding for finding in findings if finding.kind not in said), None):
                self._propose(finding, analysis, intake, len(earlier))

    def _answered(self, item: Feedback) -> bool:
        return item.status == Status.REJECTED or bool(self._store.deliveries.all(item.id))

    def _propose(self, finding: Finding, analysis: Analysis, intake: Intake, turn: int) -> None:
        meeting, queue = analysis.meeting, TeamQueue(self._store, self._settings, [analysis], intake)
        if not (recipients := queue.recipients(next(iter(queue.periods)), "")):
            return
        variants = self._prompts.variants(f"nudge.{finding.kind}.{finding.despite or 'text'}")
        wording = self._prompts.fill(variants[(int(digest(meeting.team), 16) + turn) % len(variants)])
        text = printable(f"{wording}\n\n{self._settings.course.signature}").strip()
        nudge = Feedback(
            team=meeting.team,
            period="during your meeting",
            meetings=[meeting.name],
            level="team",
            recipients=recipients,
            text=text,
            drafted_text=text,
            focus=finding.kind,
            concern=True,
            expires=datetime.now(UTC) + timedelta(minutes=self._settings.watch.stale_minutes),
        )
        self._store.feedback.add(nudge)
