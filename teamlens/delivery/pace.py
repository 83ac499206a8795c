"""Keep to a provider's pace: so many messages a minute, and a pause after it asks for one."""

import time
from collections import deque
from collections.abc import Callable

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from teamlens.delivery.route import Deferred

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


def retrying(tries: int, seconds: float, growth: float) -> Retrying:
    """Make a caller that tries again what is `Deferred`, after pauses that grow from `seconds`."""
    pauses, deferred = wait_exponential(seconds, exp_base=growth), retry_if_exception_type(Deferred)
    return Retrying(retry=deferred, stop=stop_after_attempt(tries), wait=pauses, reraise=True)
