"""The terminal front end. Textual is loaded only when a screen opens."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from teamlens.live import Watcher
    from teamlens.pipeline import Course
    from teamlens.ratings.panel import Panel


@contextmanager
def _uncollected() -> Iterator[None]:
    """Keep the garbage collector off what is made in here, as searching it would slow the start and stall keys."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def review(course: "Course", actor: str) -> None:
    """Open the review. `actor` goes into the log with every action."""
    with _uncollected():
        from teamlens.tui.app import ReviewApp

        app = ReviewApp(course, actor)
    app.run()
    sys.stdout.write(app.farewell())
    if app.return_code:
        sys.exit(app.return_code)


def rate(panel: "Panel", rater: str, *, windows: bool, strategy: str | None) -> None:
    """Open the blind rating, and nothing else of the course."""
    from teamlens.tui.screens.rate import RateApp

    app = RateApp(panel, rater, windows=windows, strategy=strategy)
    app.run()
    if app.return_code:
        sys.exit(app.return_code)


def watch(watcher: "Watcher") -> None:
    """Open the live board."""
    from teamlens.tui.board import BoardApp

    app = BoardApp(watcher)
    app.run()
    if app.return_code:
        sys.exit(app.return_code)
