"""Tell the user what was applied before something goes out."""

from teamlens.cli.terminal import progress_bar, say
from teamlens.course.feedback import Feedback
from teamlens.pipeline import Course
from teamlens.pipeline.catch_up import CaughtUp


def withdrawn(item: Feedback) -> str:
    return f"The approval of {item.id}, for {item.addressee or item.team}, was withdrawn. {item.note}"


def catch_up(course: Course) -> CaughtUp:
    """Apply what has changed since the last run, and say so on standard error."""
    with progress_bar() as progress:
        caught_up = course.catch_up(progress)
    if lines := [*caught_up.changes, *map(withdrawn, caught_up.withdrawn)]:
        say("\n  ".join(["Since the last run:", *lines]), err=True)
    return caught_up
