"""The rules that every route keeps: only what is approved, on record first, and once."""

from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import groupby
from pkgutil import resolve_name

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Recipient, Status
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.course.text import natural_key
from teamlens.delivery.route import Deferred, NoAddress, Outcome, Parcel, Refused, Route, Unavailable, Uncertain
from teamlens.store import Store
from teamlens.store.experiment import Experiment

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


def _route(store: Store, settings: Settings, via: str, progress: Progress) -> Route:
    if via not in ROUTES:
        raise TeamLensError(f"There is no route called {via!r}. Choose one of: {', '.join(ROUTES)}.")
    return resolve_name(ROUTES[via])(store, settings, progress)


def check(store: Store, settings: Settings, via: str) -> None:
    """Refuse a route that is not set up or cannot be reached. Nothing is sent."""
    with closing(_route(store, settings, via, Progress())) as route, suppress(NoAddress):
        route.ready()
        route.address(Recipient(name=""))


def preview(store: Store, settings: Settings, via: str, *, nudges: bool = False) -> list[Parcel]:
    """Who would get what, of the weekly feedback or of the nudges. Those who have it already are left out."""
    store.deliveries.recover()
    with closing(_route(store, settings, via, Progress())) as route:
        return [parcel for parcel in _parcels(store, route) if parcel.feedback.nudge == nudges]


def _parcels(store: Store, route: Route) -> list[Parcel]:
    parcels, experiment = [], Experiment(store.database).running()
    for item in sorted(store.feedback.in_state(Status.APPROVED), key=lambda item: natural_key(item.team)):
        if item.approval != item.seal() or item.expired:
            continue
        attempts, when = store.deliveries.all(item.id), _when(store, item)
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


def _when(store: Store, item: Feedback) -> str:
    """A period of one meeting is named after its file, which means nothing to a student and may name someone."""
    if item.period not in item.meetings:
        return item.period
    analysis = store.meetings.analysis(item.team, item.period)
    return str(analysis.meeting.date or "") if analysis else ""


def send(
    store: Store, settings: Settings, via: str, actor: str, only: Iterable[Parcel] | None, progress: Progress
) -> list[Outcome]:
    """One outcome for each parcel. If the route fails before anything has gone, that is raised instead."""
    with store.database.exclusively("send"), closing(_route(store, settings, via, progress)) as route:
        store.deliveries.settle()
        _close_complete(store)
        current = _parcels(store, route)
        due = {_identity(parcel) for parcel in current}
        weekly = [parcel for parcel in current if not parcel.feedback.nudge]
        parcels = weekly if only is None else list({_identity(parcel): parcel for parcel in only}.values())
        progress.stage("Sending", len(parcels))
        courier, outcomes = _Courier(store, route, via, actor), []
        for _, message in groupby(parcels, lambda parcel: parcel.feedback.id):
            try:
                for parcel in message:
                    stands = _identity(parcel) in due
                    outcomes.append(courier.carry(parcel) if stands else Outcome(parcel, "waiting", _CHANGED))
                    progress.advance()
            finally:
                store.deliveries.settle()
    if courier.stopped and all(outcome.status == "waiting" for outcome in outcomes):
        raise TeamLensError(f"{courier.stopped} Nothing was sent, and the messages stay approved.")
    return outcomes


def _identity(parcel: Parcel) -> tuple[object, ...]:
    """The revision tells the approval that was previewed from a later one, given after an attempt in between."""
    return parcel.feedback.id, parcel.feedback.revision, parcel.recipient.name, parcel.address, parcel.obstacle


def _close_complete(store: Store) -> None:
    """A message whose last waiting recipient has left the course has nobody more to go to."""
    with store.database.transaction():
        for item in store.feedback.in_state(Status.APPROVED):
            reached = {last.recipient for last in store.deliveries.all(item.id) if last.outcome == "sent"}
            if reached and reached >= set(item.to):
                store.deliveries.conclude(item)


class _Courier:
    def __init__(self, store: Store, route: Route, via: str, actor: str) -> None:
        self._deliveries, self._route, self._via, self._actor = store.deliveries, route, via, actor
        self._deferred = 0
        self.stopped = ""
        """Why nothing more can go."""

    def carry(self, parcel: Parcel) -> Outcome:
        if reason := parcel.obstacle or self.stopped:
            return Outcome(parcel, "waiting", reason)
        try:
            self._route.ready()
        except TeamLensError as error:
            self.stopped = str(error)
            return Outcome(parcel, "waiting", self.stopped)
        attempt = self._deliveries.begin(parcel.feedback, parcel.recipient.name, parcel.address, self._via, self._actor)
        if attempt is None:
            return Outcome(parcel, "waiting", _CHANGED)
        outcome = self._hand_over(parcel)
        self._deliveries.finish(attempt, outcome.status, outcome.detail)
        self._deferred = self._deferred + 1 if outcome.status == "waiting" else 0
        if self._deferred == _PATIENCE:
            self.stopped = outcome.detail
        return outcome

    def _hand_over(self, parcel: Parcel) -> Outcome:
        try:
            return Outcome(parcel, "sent", self._route.deliver(parcel))
        except Refused as error:
            return Outcome(parcel, "failed", str(error))
        except Uncertain as error:
            return Outcome(parcel, "unknown", str(error))
        except Deferred as error:
            return Outcome(parcel, "waiting", str(error))
        except Unavailable as error:
            self.stopped = str(error)
            return Outcome(parcel, "waiting", self.stopped)
