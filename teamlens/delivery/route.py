"""What goes out, what becomes of it, and what a route must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Recipient
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.store import Store
from teamlens.store.deliveries import Result


@dataclass(frozen=True)
class Parcel:
    """One message for one recipient."""

    feedback: Feedback
    recipient: Recipient
    address: str
    obstacle: str = ""
    """Why it cannot go by this route. It waits, and holds up nobody else."""
    in_doubt: bool = False
    """An earlier attempt may have arrived."""
    when: str = ""
    """The week or the day, as people say it. Empty for an undated meeting, whose name is only that of a file."""

    @property
    def text(self) -> str:
        return self.feedback.text

    @property
    def subject(self) -> str:
        item = self.feedback
        about = f"{item.team}, {self.when}" if self.when else item.team
        return f"Feedback for {'you' if item.addressee else 'your team'}: {about}"


@dataclass(frozen=True)
class Outcome:
    """`status` is `sent`, `failed`, `unknown` or `waiting`."""

    parcel: Parcel
    status: Result
    detail: str = ""


class NoAddress(TeamLensError):
    """The route cannot reach this recipient."""


class Refused(TeamLensError):
    """This parcel did not go, and would not on another try.

    `cause` is the server's code for it, unless that is about this recipient alone.
    """

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


class Deferred(TeamLensError):
    """This parcel did not go, but may later."""


class Uncertain(TeamLensError):
    """This parcel was handed over, and no answer came."""


class Unavailable(TeamLensError):
    """This parcel did not go, and no other would."""


class Route(ABC):
    def __init__(self, store: Store, settings: Settings, progress: Progress) -> None:
        self.store, self.settings, self.progress = store, settings, progress

    def check(self) -> None:  # noqa: B027 - most routes learn this as they look up an address
        """Refuse settings with which nothing could go, before the preview promises that it will."""

    @abstractmethod
    def address(self, recipient: Recipient) -> str:
        """Say where their feedback goes, or `NoAddress`. It may look things up, and changes nothing."""

    def ready(self) -> None:  # noqa: B027 - most routes need none
        """Connect or wait, before each attempt is recorded. A `TeamLensError` ends the send."""

    @abstractmethod
    def deliver(self, parcel: Parcel) -> str:
        """Hand the parcel over and say where it went, or raise one of the errors above."""

    def finish(self) -> None:  # noqa: B027
        """Complete the send, after the last attempt or an interruption. The send's lock is still held."""

    def close(self) -> None:  # noqa: B027
        """Let go of any connection."""
