"""Tell the user what was applied before something goes out."""

from typing import TYPE_CHECKING

from teamlens.cli.terminal import progress_bar, say

if TYPE_CHECKING:
    from teamlens.course.feedback import Feedback
    from teamlens.pipeline import Course


def withdrawn(item: "Feedback") -> str:
    return f"The approval of {item.id}, for {item.addressee or item.team}, was withdrawn. {item.note}"


def catch_up(course: "Course") -> bool:
    """Apply and report what has changed since the last run. Return whether any approval was withdrawn."""
    with progress_bar() as progress:
        caught_up = course.catch_up(progress)
    if lines := [*caught_up.changes, *map(withdrawn, caught_up.withdrawn)]:
        say("\n  ".join(["Since the last run:", *lines]), err=True)
    return bool(caught_up.withdrawn)
