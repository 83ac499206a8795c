"""What a review has in front of it: the class, the open drafts, and what was last done to them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Status
from teamlens.course.intake import SpeakerQuestion
from teamlens.course.settings import SETTINGS_FILE
from teamlens.course.text import natural_key
from teamlens.feedback.policy import FILTERS, UNSENT, ReviewPolicy, approve_together
from teamlens.feedback.query import Query
from teamlens.feedback.reviewers import ReviewerProgress, own_teams, progress
from teamlens.pipeline import Course
from teamlens.reports.briefing import Briefings
from teamlens.reports.overview import Overview, TeamOverview, overview
from teamlens.reports.students import StudentOverview

if TYPE_CHECKING:
    from teamlens.ratings.learner import Learner, ShownRating


@dataclass(frozen=True)
class Snapshot:
    overview: Overview
    drafts: list[Feedback]
    reviewers: dict[str, str]
    outside_changes: int


class ReviewSession:
    """One reviewer's view of a course. Each action takes a draft as it was shown, and is stored before it returns."""

    def __init__(self, course: Course, actor: str) -> None:
        self.course, self.actor, self.store = course, actor, course.store
        self.drafts: dict[str, Feedback] = {}
        """By id, in the order of review."""
        self.with_sent = False
        """A term's sent messages are many, so they are read only when asked for."""
        self.whole_class = False
        """Whether a reviewer who has teams of their own has asked to see the others too."""
        self.actions = 0
        self.history: list[list[Feedback]] = []
        """What each recent action left behind, for undo."""
        self.learner: Learner | None = None
        """None until there are ratings and a worker has learnt from them."""
        self._settings = self._saved_settings()
        self.adopt(self.read())

    def learn(self) -> "Learner | None":
        """Fit the rating model, with all the arithmetic that the screens will ask for. A worker may call it."""
        if not self.store.ratings.count():
            return None
        learner = self.course.ratings.learn()
        _ = learner.ranking, learner.agreements
        return learner

    def read(self) -> Snapshot:
        """Read the class and its drafts. It leaves the session as it is, so a worker may call it."""
        self.store.deliveries.recover()
        changes = self.store.database.outside_changes()
        drafts = self.store.feedback.in_state(*UNSENT, *([Status.SENT] if self.with_sent else []))
        weekly = [item for item in drafts if not item.nudge]
        return Snapshot(overview(self.store), weekly, self.store.reviewers.all(), changes)

    def adopt(self, snapshot: Snapshot) -> None:
        self.actions += 1
        self.overview, self._outside_changes = snapshot.overview, snapshot.outside_changes
        self.teams = {team.name: team for team in self.overview.teams}
        self.reviewers = snapshot.reviewers
        self.own_teams = own_teams(self.reviewers, self.actor) & self.teams.keys()
        self.policy, self.briefings = ReviewPolicy(self.overview.headlines), Briefings(self.store, self.overview)
        rank = {name: n for n, name in enumerate(self.teams)}
        ordered = sorted(snapshot.drafts, key=lambda d: (rank.get(d.team, len(rank)), d.team, natural_key(d.addressee)))
        self.drafts = {item.id: item for item in ordered}

    @property
    def outdated(self) -> bool:
        """Whether another review, a run or a send has written since the last reading."""
        return self.store.database.outside_changes() != self._outside_changes

    def _saved_settings(self) -> bytes:
        path = self.course.folder / SETTINGS_FILE
        return path.read_bytes() if path.is_file() else b""

    def take_in_settings(self) -> bool:
        """Load the settings again if their file has changed, and say whether it had. A bad file is refused once."""
        before, self._settings = self._settings, self._saved_settings()
        if before != self._settings:
            self.course.reload_settings()
        return before != self._settings

    def mark_outdated(self) -> None:
        self._outside_changes = -1

    @property
    def narrowed(self) -> bool:
        """Whether only the reviewer's own teams are shown."""
        return bool(self.own_teams) and not self.whole_class

    def shows(self, team: str) -> bool:
        return team in self.own_teams or not self.narrowed

    def tally(self) -> Counter[Status]:
        return Counter(item.status for item in self.drafts.values() if self.shows(item.team))

    def progress(self) -> list[ReviewerProgress]:
        return progress(self.reviewers, self.teams, self.drafts.values(), self.overview.headlines)

    def ratings(self) -> "dict[str, ShownRating]":
        """Return the rating of each team's newest meeting, as this reviewer may see it."""
        shown = self.learner.shown_to(self.actor) if self.learner else {}
        newest = ((team.name, headline.meeting.name) for team in self.overview.teams for headline in team.meetings[-1:])
        return {team: shown[team, meeting] for team, meeting in newest if (team, meeting) in shown}

    def week(self, period: str) -> str:
        return self.overview.intake.week_title(period)

    def query(self, typed: str) -> Query:
        return Query(typed, (*self.teams, *(person.name for person in self.overview.intake.people)))

    def students(self, search: str = "") -> list[StudentOverview]:
        query, shown = self.query(search), (one for one in self.briefings.students.all if self.shows(one.team))
        return [one for one in shown if query.finds((one.name, one.team), (reason.title for reason in one.reasons))]

    def find_teams(self, search: str) -> list[TeamOverview]:
        query, members = self.query(search), defaultdict(list)
        for person in self.overview.intake.people:
            members[person.team].append(person.name)
        shown = (team for team in self.overview.teams if self.shows(team.name))
        return [one for one in shown if query.finds((one.name, *members[one.name]), (r.title for r in one.reasons))]

    def file_faults(self) -> list[str]:
        """Say which files could not be read, and what the files leave in doubt."""
        unread = [f"Could not read {one.path}: {one.problem}" for one in self.overview.intake.files if one.problem]
        return [*unread, *self.briefings.doubts]

    def questions(self) -> list[SpeakerQuestion]:
        questions = self.overview.intake.questions
        return [question for question in questions if self.shows(question.team) or question.team not in self.teams]

    def select(self, name: str, search: str = "") -> list[Feedback]:
        query, passes = self.query(search), FILTERS[name]
        shown = (item for item in self.drafts.values() if self.shows(item.team) and passes(self.policy, item))
        return [item for item in shown if search == item.id or query.finds((item.team, *item.to), self._texts(item))]

    def _texts(self, item: Feedback) -> Iterator[str]:
        yield item.text
        yield from (reason.title for reason in (self.teams[item.team].reasons if item.team in self.teams else []))

    def keep(self, *changed: Feedback) -> None:
        """Note the result of one action."""
        self.actions += 1
        self.drafts |= {item.id: item for item in changed}
        self.history.append(list(changed))

    def _apply(self, seen: Sequence[Feedback], action: Callable[[], list[Feedback]]) -> list[Feedback]:
        """Change all or none. After a refusal the session holds what the store does, so the user can look again."""
        try:
            with self.store.database.transaction():
                results = action()
        except TeamLensError:
            self.adopt(self.read())
            raise
        if changed := [new for old, new in zip(seen, results, strict=True) if new.revision != old.revision]:
            self.keep(*changed)
        return results

    def approve(self, seen: Feedback) -> None:
        self._apply([seen], lambda: [self.store.feedback.approve(seen, self.actor)])

    def approve_together(self, seen: Sequence[Feedback]) -> None:
        self._apply(seen, lambda: approve_together(self.store, seen, self.actor))

    def reject(self, seen: Feedback) -> None:
        self._apply([seen], lambda: [self.store.feedback.reject(seen, self.actor)])

    def edit(self, seen: Feedback, text: str) -> None:
        [edited] = self._apply([seen], lambda: [self.store.feedback.edit(seen, text, self.actor)])
        if edited.revision > seen.revision + 1:
            # The edit has brought a superseded draft back, and may have displaced its successor.
            self.adopt(self.read())

    def undo(self, shown: Feedback | None) -> list[Feedback]:
        """Take back the last action or, if the user has moved on by hand, the last on the draft that is shown."""
        last = self.history.pop() if self.history else [shown] if shown else []
        if not last:
            raise TeamLensError("There is nothing to undo.")
        earlier = list(self.history)
        undone = self._apply(last, lambda: [self.store.feedback.undo(item, self.actor) for item in last])
        restored = {item.id: item for item in undone}
        # The next undo of the same draft must start from the revision that this one made.
        self.history = [[restored.get(item.id, item) for item in action] for action in earlier]
        return list(restored.values())
