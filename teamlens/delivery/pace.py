"""Keeps to a provider's limit of so many messages a minute."""

import time
from collections import deque
from collections.abc import Callable

_MINUTE = 61
"""A second to spare, since the provider's clock starts later than ours."""


class RateLimit:
    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._recent: deque[float] = deque(maxlen=per_minute)

    def delay(self) -> float:
        """Return the seconds until another message may go."""
        if len(self._recent) != self._recent.maxlen:
            return 0
        return max(0, self._recent[0] + _MINUTE - self._clock())

    def count(self) -> None:
        self._recent.append(self._clock())
