"""The terminal front end. Textual is loaded only when a screen opens."""

import gc
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from teamlens.live import Watcher
    from teamlens.pipeline import Course
    from teamlens.ratings.panel import Panel
    from teamlens.tui.base import BaseApp


def review(course: "Course", actor: str) -> None:
    """Open the review. `actor` goes into the log with every action."""
    # Keep the garbage collector off what is made here, as searching it would slow the start and stall keys.
    gc.disable()
    try:
        from teamlens.tui.app import ReviewApp

        app = ReviewApp(course, actor)
    finally:
        gc.freeze()
        gc.enable()
    _run(app)


def rate(panel: "Panel", rater: str, *, windows: bool, strategy: str | None) -> None:
    """Open the blind rating, and nothing else of the course."""
    from teamlens.tui.screens.rate import RateApp

    _run(RateApp(panel, rater, windows=windows, strategy=strategy))


def watch(watcher: "Watcher") -> None:
    """Open the live board."""
    from teamlens.tui.board import BoardApp

    _run(BoardApp(watcher))


def _run(app: "BaseApp") -> None:
    app.run()
    sys.stdout.write(app.farewell())
    if app.return_code:
        sys.exit(app.return_code)
