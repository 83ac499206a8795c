"""How independent pieces of work are handed out: to threads of this process, or to a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

ParallelMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""Like `map`. The function and its items must be picklable, and only the caller may write to the store."""


def in_order(submit: Callable[[Any], Any], items: Iterable[Any], ahead: Callable[[], int]) -> Iterator[Any]:
    """Yield the results of the futures that `submit` gives. Few are under way at once, so memory stays flat."""
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            while len(pending) > ahead():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def on_threads(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Map on two threads: one runs Python while the other is in the encoder, which has threads of its own."""
    with ThreadPoolExecutor(2) as pool:
        yield from in_order(lambda item: pool.submit(function, item), items, lambda: 2)
