"""Keep apart the commands that change who and what is in the course.

A second run is refused, but all of them wait for a catch-up, which nobody asked for.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from teamlens.store import Store

_CATCH_UP_SECONDS = 120
_RUN_SECONDS = 10


@contextmanager
def _after_catch_up(store: Store) -> Iterator[None]:
    busy = "Another command is still applying changes to the course's files. Wait for it to end."
    with store.database.exclusively("catch-up", wait=_CATCH_UP_SECONDS, busy=busy):
        yield


@contextmanager
def run_lock(store: Store, *others: str) -> Iterator[None]:
    """Keep out every run and catch-up, and the `others` among the jobs."""
    with ExitStack() as held:
        with _after_catch_up(store):
            held.enter_context(store.database.exclusively("run"))
        for job in others:
            held.enter_context(store.database.exclusively(job))
        yield


@contextmanager
def catch_up_lock(store: Store) -> Iterator[None]:
    with _after_catch_up(store), store.database.exclusively("run", wait=_RUN_SECONDS):
        yield
