"""Keep runs and catch-ups apart. A second run is refused, but a run waits for a catch-up, which nobody asked for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from teamlens.store import Store

_CATCH_UP = "catch-up"
_CATCH_UP_SECONDS = 120
_RUN_SECONDS = 10


@contextmanager
def run_lock(store: Store) -> Iterator[None]:
    with ExitStack() as held:
        with store.database.exclusively(_CATCH_UP, wait=_CATCH_UP_SECONDS):
            held.enter_context(store.database.exclusively("run"))
        yield


@contextmanager
def catch_up_lock(store: Store) -> Iterator[None]:
    with (
        store.database.exclusively(_CATCH_UP, wait=_CATCH_UP_SECONDS),
        store.database.exclusively("run", wait=_RUN_SECONDS),
    ):
        yield
