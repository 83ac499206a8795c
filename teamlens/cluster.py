"""Spreads a run's work over a Dask cluster. The workers run the same functions, and never open the store."""

import gc
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from teamlens.course.errors import TeamLensError
from teamlens.course.network import is_local
from teamlens.course.parallel import ParallelMap, in_order
from teamlens.course.progress import Progress
from teamlens.course.release import release
from teamlens.course.text import count

_CONNECT_SECONDS = 10
_GO_ON = "What was finished is saved, and the next run goes on from there."


@contextmanager
def connect(address: str, progress: Progress) -> Iterator[ParallelMap]:
    with _client(address) as client:
        from distributed import KilledWorker

        def ahead() -> int:
            if not (threads := _workers(client)):
                progress.say(f"Waiting for a worker to join {address}.")
                client.wait_for_workers(1)
            return 2 * sum(threads.values())

        def spread(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
            def submit(item: Any) -> Any:
                # As a function's own argument, an item is not searched by Dask for its keys and tasks.
                return client.submit(partial(_on_worker, release(), function, item), pure=False)

            try:
                ahead()
                yield from in_order(submit, items, ahead)
            except KilledWorker as error:
                raise TeamLensError(
                    f"One piece of the work killed several workers in turn. Give them more memory. {_GO_ON}"
                ) from error
            except (CancelledError, ConnectionError) as error:
                raise TeamLensError(f"The connection to the cluster at {address} was lost. {_GO_ON}") from error

        yield spread


def check(address: str) -> str:
    """What a cluster offers. No student data is sent."""
    with _client(address) as client:
        threads = _workers(client)
        client.run(_on_worker, release(), str, "")
        return f"{count(len(threads), 'worker')} with {count(sum(threads.values()), 'thread')}"


def _client(address: str) -> Any:
    _require_tls(address, "The scheduler")
    if not find_spec("distributed"):
        raise TeamLensError('--cluster needs the cluster extra. In the TeamLens folder, run: pip install ".[cluster]"')
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        cause = str(error.__cause__ or error)
    # A client that failed to connect must go now. At exit its thread is gone, and it would wait for that in vain.
    gc.collect()
    raise TeamLensError(
        f"Cannot use the Dask scheduler at {address} ({cause}). Check the address and that it is running. "
        "For tls://, name your certificates in Dask's configuration (see docs/cluster.md)."
    )


def _workers(client: Any) -> dict[str, int]:
    """Each worker's threads. Asked all through a run, since workers come and go."""
    threads: dict[str, int] = client.nthreads()
    for worker in threads:
        _require_tls(worker, "The worker")
    return threads


def _require_tls(address: str, who: str) -> None:
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        valid = parts.scheme in ("tcp", "tls") and parts.hostname and parts.port
    except ValueError:
        valid = False
    if not valid:
        raise TeamLensError(f"{who}'s address, {address!r}, must be like tls://host:8786 or tcp://127.0.0.1:8786.")
    if parts.scheme != "tls" and not is_local(parts.hostname):
        raise TeamLensError(
            f"{who} at {address} is on another host, and students' words would travel to it unencrypted. "
            "Start the cluster with TLS and give its tls:// address (see docs/cluster.md)."
        )


def _on_worker(expected: str, function: Callable[[Any], Any], item: Any) -> Any:
    if release() != expected:
        raise TeamLensError("A worker has another version of TeamLens. Install the same one there, and restart it.")
    return function(item)
