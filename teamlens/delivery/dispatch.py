"""The rules that every route keeps: only what is approved, on record first, and once."""

from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import replace
from itertools import groupby
from pkgutil import resolve_name
from typing import NamedTuple

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Recipient, Status
from teamlens.course.intake import Intake
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.course.text import natural_key
from teamlens.delivery.route import Deferred, NoAddress, Outcome, Parcel, Refused, Route, Unavailable, Uncertain
from teamlens.store import Store
from teamlens.store.roster_watch import RosterWatch

ROUTES = {
    "files": "teamlens.delivery.files:Files",
    "email": "teamlens.delivery.smtp:Email",
    "canvas": "teamlens.delivery.canvas:Canvas",
    "moodle": "teamlens.delivery.moodle:Moodle",
}
"""By name, so that a route's libraries load only when it is used."""

_CHANGED = "It changed after the preview, so it was not sent."
_PATIENCE = 5
"""A server that defers this many parcels in a row is left in peace."""
_ALIKE = 3
"""So many refusals in a row for one cause, of more than one message, are a fault of the route."""


def _route(store: Store, settings: Settings, via: str, progress: Progress) -> Route:
    if via not in ROUTES:
        raise TeamLensError(f"There is no route called {via!r}. Choose one of: {', '.join(ROUTES)}.")
    return resolve_name(ROUTES[via])(store, settings, progress)


def check(store: Store, settings: Settings, via: str) -> None:
    """Refuse a route that is not set up or cannot be reached. Nothing is sent."""
    with closing(_route(store, settings, via, Progress())) as route, suppress(NoAddress):
        route.check()
        route.ready()
        route.address(Recipient(name=""))


def preview(store: Store, settings: Settings, via: str, *, nudges: bool = False) -> list[Parcel]:
    """List who would get what, of the weekly feedback or of the nudges. Those who have it already are left out."""
    store.deliveries.recover()
    with closing(_route(store, settings, via, Progress())) as route:
        parcels = [parcel for parcel in _parcels(store, route) if parcel.feedback.nudge == nudges]
        if not all(parcel.obstacle for parcel in parcels):
            route.check()
        return parcels


def _parcels(store: Store, route: Route) -> list[Parcel]:
    parcels, experiment, intake = [], store.experiment.running(), store.meetings.intake()
    for item in sorted(store.feedback.in_state(Status.APPROVED), key=lambda item: natural_key(item.team)):
        if item.approval != item.seal() or item.expired:
            continue
        attempts, when = store.deliveries.all(item.id), _when(store, intake, item)
        withheld = experiment.withholds(item.team, item.level) if experiment else ""
        for recipient in item.recipients:
            outcomes = {attempt.outcome for attempt in attempts if attempt.recipient == recipient.name}
            if "sent" in outcomes:
                continue
            try:
                address, obstacle = ("", withheld) if withheld else (route.address(recipient), "")
            except NoAddress as error:
                address, obstacle = "", str(error)
            parcels.append(Parcel(item, recipient, address, obstacle, not obstacle and "unknown" in outcomes, when))
    return parcels


def _when(store: Store, intake: Intake, item: Feedback) -> str:
    """Word a message's week or day.

    A file's name is never used: it means nothing to a student, and may name someone.
    """
    if (title := intake.week_title(item.period)) != item.period or item.period not in item.meetings:
        return title
    analysis = store.meetings.analysis(item.team, item.period)
    return str(analysis.meeting.date or "") if analysis else ""


def send(
    store: Store, settings: Settings, via: str, actor: str, only: Iterable[Parcel] | None, progress: Progress
) -> list[Outcome]:
    """Send, and return an outcome for each parcel. A fault of the route before anything has gone is raised."""
    with store.database.exclusively("send"), closing(_route(store, settings, via, progress)) as route:
        store.deliveries.settle()
        _close_complete(store)
        current = _parcels(store, route)
        due = {_identity(parcel) for parcel in current}
        weekly = [parcel for parcel in current if not parcel.feedback.nudge]
        parcels = weekly if only is None else list({_identity(parcel): parcel for parcel in only}.values())
        progress.stage("Sending", len(parcels))
        courier = _Courier(store, route, via, actor)
        try:
            for _, message in groupby(parcels, lambda parcel: parcel.feedback.id):
                for parcel in message:
                    courier.carry(parcel, stands=_identity(parcel) in due)
                    progress.advance()
                if not courier.refusals:
                    store.deliveries.settle()
            courier.fail_refusals()
        finally:
            store.deliveries.settle()
            route.finish()
    outcomes = courier.outcomes
    if courier.stopped and all(outcome.status == "waiting" for outcome in outcomes):
        raise TeamLensError(f"{courier.stopped} Nothing was sent, and the messages stay approved.")
    return outcomes


def _identity(parcel: Parcel) -> tuple[object, ...]:
    """Identify a parcel. The revision tells the approval that was previewed from one given after a later attempt."""
    return parcel.feedback.id, parcel.feedback.revision, parcel.recipient.name, parcel.address, parcel.obstacle


def _close_complete(store: Store) -> None:
    """Mark as sent each message whose last waiting recipient has left the course."""
    with store.database.transaction():
        for item in store.feedback.in_state(Status.APPROVED):
            reached = {last.recipient for last in store.deliveries.all(item.id) if last.outcome == "sent"}
            if reached and reached >= set(item.to):
                store.deliveries.conclude(item)


class _Refusal(NamedTuple):
    attempt: int
    place: int
    """Among the outcomes."""
    cause: str


class _Courier:
    """Hands parcels to a route, and stops once the route itself is at fault."""

    def __init__(self, store: Store, route: Route, via: str, actor: str) -> None:
        self._deliveries, self._route, self._via, self._actor = store.deliveries, route, via, actor
        self._roster, self._deferred = RosterWatch(store), 0
        self.outcomes: list[Outcome] = []
        self.refusals: list[_Refusal] = []
        """The latest refusals, all alike. They are on record as waiting until it is known whose fault they are."""
        self.stopped = ""
        """Why nothing more can go."""

    def carry(self, parcel: Parcel, stands: bool) -> None:
        reason = (parcel.obstacle or self.stopped or self._get_ready()) if stands else _CHANGED
        name, address = parcel.recipient.name, parcel.address
        attempt = None if reason else self._deliveries.begin(parcel.feedback, name, address, self._via, self._actor)
        if attempt is None:
            self.outcomes.append(Outcome(parcel, "waiting", reason or _CHANGED))
            return
        outcome, cause = self._hand_over(parcel)
        self._deliveries.finish(attempt, outcome.status, outcome.detail)
        self.outcomes.append(outcome)
        if self.refusals and self.refusals[-1].cause != cause:
            self.fail_refusals()
        if cause:
            self._note_refusal(_Refusal(attempt, len(self.outcomes) - 1, cause))
        self._deferred = self._deferred + 1 if outcome.status == "waiting" and not cause else 0
        if self._deferred == _PATIENCE:
            self.stopped = outcome.detail

    def _get_ready(self) -> str:
        try:
            self._route.ready()
            self.stopped = self._roster.changed()  # after any pause, which may be long
        except TeamLensError as error:
            self.stopped = str(error)
        return self.stopped

    def _note_refusal(self, refusal: _Refusal) -> None:
        self.refusals.append(refusal)
        messages = {self.outcomes[place].parcel.feedback.id for _, place, _ in self.refusals}
        if len(self.refusals) >= _ALIKE and len(messages) > 1:
            self.stopped = f"{len(self.refusals)} in a row got the same refusal. {self.outcomes[-1].detail}"
            self.refusals = []

    def fail_refusals(self) -> None:
        """Count the refusals as their recipients' own."""
        for attempt, place, _ in self.refusals:
            self.outcomes[place] = replace(self.outcomes[place], status="failed")
            self._deliveries.finish(attempt, "failed", self.outcomes[place].detail)
        self.refusals = []

    def _hand_over(self, parcel: Parcel) -> tuple[Outcome, str]:
        """Return the outcome, and the cause of a refusal that may not be this recipient's alone."""
        try:
            return Outcome(parcel, "sent", self._route.deliver(parcel)), ""
        except Refused as error:
            return Outcome(parcel, "waiting" if error.cause else "failed", str(error)), error.cause
        except Uncertain as error:
            return Outcome(parcel, "unknown", str(error)), ""
        except Deferred as error:
            return Outcome(parcel, "waiting", str(error)), ""
        except Unavailable as error:
            self.stopped = str(error)
            return Outcome(parcel, "waiting", self.stopped), ""
