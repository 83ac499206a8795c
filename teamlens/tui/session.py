"""What a review has in front of it: the class, the open drafts, and what was last done to them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Status
from teamlens.course.findings import SENSITIVE
from teamlens.course.text import matches, natural_key
from teamlens.pipeline import Course
from teamlens.reports.overview import Overview, overview
from teamlens.tui.dossier import Dossier, load_dossier

if TYPE_CHECKING:
    from teamlens.ratings.learner import Learner

UNDELIVERED = (Status.FAILED, Status.UNKNOWN, Status.SENDING)
_OPEN = (Status.DRAFT, Status.APPROVED, Status.REJECTED, *UNDELIVERED)

FILTERS: dict[str, Callable[["ReviewSession", Feedback], bool]] = {
    "Open": lambda session, item: session.is_open(item),
    "Waiting": lambda _, item: item.status == Status.DRAFT,
    "Needs a close look": lambda session, item: item.status == Status.DRAFT and bool(session.caution(item)),
    "Routine": lambda session, item: item.status == Status.DRAFT and not item.concern and not session.caution(item),
    "To teams": lambda session, item: session.is_open(item) and item.level == "team",
    "To students": lambda session, item: session.is_open(item) and item.level == "individual",
    "Edited": lambda session, item: session.is_open(item) and item.edited,
    "Approved": lambda _, item: item.status == Status.APPROVED,
    "Rejected": lambda _, item: item.status == Status.REJECTED,
    "Failed or unknown": lambda _, item: item.status in UNDELIVERED,
    "Sent": lambda _, item: item.status == Status.SENT,
}


@dataclass(frozen=True)
class Snapshot:
    overview: Overview
    drafts: list[Feedback]
    outside_changes: int


class ReviewSession:
    """Every action takes a draft as it was shown, and is in the store before it returns."""

    def __init__(self, course: Course, actor: str) -> None:
        self.course, self.actor, self.store = course, actor, course.store
        self.drafts: dict[str, Feedback] = {}
        """By id, in the order of review."""
        self.with_sent = False
        """A term's sent messages are many, so they are read only when asked for."""
        self.actions = 0
        self.history: list[list[Feedback]] = []
        """What each recent action left behind, for undo."""
        self.dossier: Callable[[str, str], Dossier | None]
        self.learner: Learner | None = None
        """None until there are ratings and a worker has learnt from them."""
        self.adopt(self.read())

    def learn(self) -> "Learner | None":
        """It leaves the session as it is, and does all the arithmetic that the screens will ask for."""
        if not self.store.ratings.count():
            return None
        learner = self.course.ratings.learn()
        _ = learner.ranking, learner.agreements
        return learner

    def read(self) -> Snapshot:
        """It leaves the session as it is, so a worker may call it."""
        self.store.deliveries.recover()
        changes, states = self.store.database.outside_changes(), (*_OPEN, *[Status.SENT] * self.with_sent)
        return Snapshot(
            overview(self.store), [item for item in self.store.feedback.in_state(*states) if not item.nudge], changes
        )

    def adopt(self, snapshot: Snapshot) -> None:
        self.actions += 1
        self.overview, self._outside_changes = snapshot.overview, snapshot.outside_changes
        self.teams = {team.name: team for team in self.overview.teams}
        self._headlines = {(team.name, g.meeting.name): g for team in self.overview.teams for g in team.meetings}
        self.dossier = lru_cache(maxsize=32)(partial(load_dossier, self.store))
        rank = {name: n for n, name in enumerate(self.teams)}
        ordered = sorted(
            snapshot.drafts,
            key=lambda item: (rank.get(item.team, len(rank)), item.team, natural_key(item.addressee)),
        )
        self.drafts = {item.id: item for item in ordered}

    @property
    def outdated(self) -> bool:
        """Whether another review, a run or a send has written since the last reading."""
        return self.store.database.outside_changes() != self._outside_changes

    def mark_outdated(self) -> None:
        self._outside_changes = -1

    def tally(self) -> Counter[Status]:
        return Counter(item.status for item in self.drafts.values())

    def is_open(self, item: Feedback) -> bool:
        """A rejected draft counts as open only until its team has met again."""
        if item.status != Status.REJECTED:
            return item.status != Status.SENT
        newest = self.teams[item.team].meetings[-1:] if item.team in self.teams else []
        return any(headline.meeting.name in item.meetings for headline in newest)

    def select(self, name: str, search: str = "") -> list[Feedback]:
        return [
            item
            for item in self.drafts.values()
            if FILTERS[name](self, item) and (not search or matches(search, *self._searched(item)))
        ]

    def _searched(self, item: Feedback) -> list[str]:
        reasons = self.teams[item.team].reasons if item.team in self.teams else []
        return [item.id, item.team, item.period, item.text, *item.to, *(reason.title for reason in reasons)]

    def caution(self, item: Feedback) -> str:
        """Why this draft must be read before it is approved; empty if it may be approved with others."""
        headlines = [self._headlines[key] for name in item.meetings if (key := (item.team, name)) in self._headlines]
        kinds = {item.focus, *(finding.kind for headline in headlines for finding in headline.concerns)}
        cautions = {
            "a sensitive finding in the meeting": kinds & SENSITIVE,
            "a disagreement between the LLM and the classifiers": any(headline.disputed for headline in headlines),
            "nobody to send it to": not item.recipients,
            "a note for you": item.note,
        }
        return next((caution for caution, holds in cautions.items() if holds), "")

    def keep(self, *changed: Feedback) -> None:
        """Note the result of one action."""
        self.actions += 1
        self.drafts |= {item.id: item for item in changed}
        self.history.append(list(changed))

    def _apply(self, seen: Sequence[Feedback], action: Callable[[Feedback], Feedback]) -> list[Feedback]:
        """All or none. After a refusal the session holds what the store does, so that the user can look again."""
        try:
            with self.store.database.transaction():
                results = [action(item) for item in seen]
        except TeamLensError:
            self.adopt(self.read())
            raise
        if changed := [new for old, new in zip(seen, results, strict=True) if new.revision != old.revision]:
            self.keep(*changed)
        return results

    def approve(self, *seen: Feedback) -> None:
        self._apply(seen, lambda item: self.store.feedback.approve(item, self.actor))

    def reject(self, seen: Feedback) -> None:
        self._apply([seen], lambda item: self.store.feedback.reject(item, self.actor))

    def edit(self, seen: Feedback, text: str) -> None:
        [edited] = self._apply([seen], lambda item: self.store.feedback.edit(item, text, self.actor))
        if edited.revision > seen.revision + 1:
            # The edit has brought a superseded draft back, and may have displaced its successor.
            self.adopt(self.read())

    def undo(self, shown: Feedback | None) -> list[Feedback]:
        """Take back the last action or, if the user has moved on by hand, the last on the draft that is shown."""
        last = self.history.pop() if self.history else [shown] if shown else []
        if not last:
            raise TeamLensError("There is nothing to undo.")
        earlier = list(self.history)
        restored = {item.id: item for item in self._apply(last, lambda i: self.store.feedback.undo(i, self.actor))}
        # The next undo of the same draft must start from the revision that this one made.
        self.history = [[restored.get(item.id, item) for item in action] for action in earlier]
        return list(restored.values())
