"""Share a course's teams between reviewers, and say how far each has got."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Status
from teamlens.course.names import fold
from teamlens.course.records import MeetingHeadline
from teamlens.course.text import count, natural_key, printable
from teamlens.store import Store


class ReviewerProgress(NamedTuple):
    name: str
    """Empty for the teams that have no reviewer."""
    teams: list[str]
    waiting: int
    unread_flags: int

    @property
    def finished(self) -> bool:
        return not (self.waiting or self.unread_flags)

    @property
    def standing(self) -> str:
        left = {f"{count(self.waiting, 'draft')} waiting": self.waiting}
        left[f"{count(self.unread_flags, 'flag')} unread"] = self.unread_flags
        return ", ".join(words for words, number in left.items() if number) or "finished"


def own_teams(reviewers: Mapping[str, str], actor: str) -> set[str]:
    """Return the teams of the reviewer with this name, whatever its case."""
    return {team for team, reviewer in reviewers.items() if fold(reviewer) == fold(actor.strip())}


def _teams(store: Store) -> list[str]:
    intake = store.meetings.intake()
    named = {*(person.team for person in intake.people), *(h.meeting.team for h in store.meetings.headlines())}
    return sorted(filter(None, named), key=natural_key)


def assign(store: Store, reviewers: Sequence[str], teams: Sequence[str] = ()) -> None:
    """Deal the named teams, or else all that have no reviewer, to these reviewers, each to whoever has the fewest.

    With no reviewers, the named teams are left with none.
    """
    known, held = _teams(store), store.reviewers.all()
    folded = {fold(team): team for team in known} | {team: team for team in known}
    if strangers := [team for team in teams if team not in folded and fold(team) not in folded]:
        raise TeamLensError(f"There is no team called {strangers[0]!r}. The teams are: {', '.join(known[:40])}.")
    dealt = [folded.get(team) or folded[fold(team)] for team in teams] or [team for team in known if team not in held]
    spelling = {fold(name): name for name in held.values()}
    names = [spelling.setdefault(fold(name), name) for typed in reviewers if (name := printable(typed).strip())]
    loads, changes = Counter(held[team] for team in known if team in held and team not in dealt), {}
    for team in dict.fromkeys(dealt):
        changes[team] = min(names, key=loads.__getitem__, default="")
        loads[changes[team]] += 1
    store.reviewers.assign(changes)


def progress(
    reviewers: Mapping[str, str], teams: Iterable[str], drafts: Iterable[Feedback], meetings: Iterable[MeetingHeadline]
) -> list[ReviewerProgress]:
    """Return each reviewer's standing, the unfinished first; nothing if no team has a reviewer."""
    waiting = Counter(item.team for item in drafts if item.status == Status.DRAFT and not item.nudge)
    unread = Counter(headline.meeting.team for headline in meetings for flag in headline.flags if not flag.read)
    held: dict[str, list[str]] = {}
    for team in sorted(teams, key=natural_key):
        held.setdefault(reviewers.get(team, ""), []).append(team)
    rows = [
        ReviewerProgress(name, own, sum(waiting[team] for team in own), sum(unread[team] for team in own))
        for name, own in held.items()
    ]
    return sorted(rows, key=lambda row: (row.finished, not row.name, row.name)) if any(held) else []


def stored_progress(store: Store) -> list[ReviewerProgress]:
    waiting = store.feedback.in_state(Status.DRAFT)
    return progress(store.reviewers.all(), _teams(store), waiting, store.meetings.headlines())
