"""The rules of a review, for every front end: which drafts are open, found or fit to be approved together."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Status
from teamlens.course.findings import SENSITIVE
from teamlens.course.records import MeetingHeadline
from teamlens.store import Store

UNDELIVERED = (Status.FAILED, Status.UNKNOWN, Status.SENDING)
UNSENT = (Status.DRAFT, Status.APPROVED, Status.REJECTED, *UNDELIVERED)
EDITABLE = (Status.DRAFT, Status.APPROVED, Status.REJECTED)


class BulkApproval(NamedTuple):
    """Waiting drafts, split for approval in bulk."""

    plain: list[Feedback]
    left_out: Counter[str]
    """How many must be read one by one, by the reason."""

    @property
    def omissions(self) -> list[str]:
        return [f"Left out: {number} with {caution}." for caution, number in self.left_out.items()]


class ReviewPolicy:
    """Judges drafts by the headlines of the course's meetings, which are given oldest first."""

    def __init__(self, headlines: Iterable[MeetingHeadline]) -> None:
        self._headlines = {(headline.meeting.team, headline.meeting.name): headline for headline in headlines}
        self._newest = dict(self._headlines.keys())

    def meetings(self, item: Feedback) -> list[MeetingHeadline]:
        return [self._headlines[item.team, name] for name in item.meetings if (item.team, name) in self._headlines]

    def is_open(self, item: Feedback) -> bool:
        """Say whether a message belongs in the queue. A rejected one does until its team has met again."""
        if item.status == Status.REJECTED:
            return self._newest.get(item.team) in item.meetings
        return item.status in UNSENT

    def caution(self, item: Feedback) -> str:
        """Say why a draft must be read before it is approved; nothing if it may be approved with others."""
        meetings = self.meetings(item)
        kinds = {item.focus, *(finding.kind for meeting in meetings for finding in meeting.concerns)}
        cautions = {
            "an unread flag in the meeting": any(not flag.read for meeting in meetings for flag in meeting.flags),
            "a sensitive finding in the meeting": kinds & SENSITIVE,
            "a disagreement between the LLM and the classifiers": any(meeting.disputed for meeting in meetings),
            "nobody to send it to": not item.recipients,
            "a note for you": item.note,
        }
        return next((caution for caution, holds in cautions.items() if holds), "")

    def batch(self, items: Iterable[Feedback]) -> BulkApproval:
        waiting = [(item, self.caution(item)) for item in items if item.status == Status.DRAFT]
        return BulkApproval([item for item, why in waiting if not why], Counter(why for _, why in waiting if why))


def approve_together(store: Store, seen: Sequence[Feedback], actor: str) -> list[Feedback]:
    """Approve all of these drafts or, if one has changed or now needs a close look, none."""
    with store.database.transaction():
        policy = ReviewPolicy(store.meetings.headlines())
        for item in seen:
            if caution := policy.caution(item):
                raise TeamLensError(f"Nothing was approved: {item.team} has a draft with {caution}. Read it first.")
        return [store.feedback.approve(item, actor) for item in seen]


FILTERS: dict[str, Callable[[ReviewPolicy, Feedback], bool]] = {
    "Open": ReviewPolicy.is_open,
    "Waiting": lambda _, item: item.status == Status.DRAFT,
    "Needs a close look": lambda policy, item: item.status == Status.DRAFT and bool(policy.caution(item)),
    "Routine": lambda policy, item: item.status == Status.DRAFT and not item.concern and not policy.caution(item),
    "To teams": lambda policy, item: policy.is_open(item) and item.level == "team",
    "To students": lambda policy, item: policy.is_open(item) and item.level == "individual",
    "Edited": lambda policy, item: policy.is_open(item) and item.edited,
    "Approved": lambda _, item: item.status == Status.APPROVED,
    "Rejected": lambda _, item: item.status == Status.REJECTED,
    "Failed or unknown": lambda _, item: item.status in UNDELIVERED,
    "Sent": lambda _, item: item.status == Status.SENT,
}
