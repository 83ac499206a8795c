"""The limits that all calls of a run share: the user's budget of tokens, and the provider's rate."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from teamlens.agent.failures import LLMUnavailable, asked_wait, is_rate_limit

T = TypeVar("T")

_REFUSAL_SECONDS = 2
"""A rate limit refuses at once, so a call that has stood this long was accepted."""
_PATIENCE_SECONDS = 300
"""Longer than any limit by the minute needs. A limit by the day is not waited for."""


class Budget:
    """Keep the tokens spent, with the most that the calls under way can still spend, within a total."""

    def __init__(self, total: int | None) -> None:
        self.spent = 0
        self._total, self._reserved = total, 0
        self._released = asyncio.Event()

    @asynccontextmanager
    async def reserve(self, tokens: int) -> AsyncIterator[None]:
        """Hold `tokens` for one request. Wait for others to end if they may leave enough."""
        while self._total and self.spent + self._reserved + tokens > self._total:
            if not self._reserved:
                raise LLMUnavailable(
                    f"The budget of {self._total:,} tokens does not cover another call. Run again to go on from here, "
                    "or raise --budget."
                )
            self._released.clear()
            await self._released.wait()
        self._reserved += tokens
        try:
            yield
        finally:
            self._reserved -= tokens
            self._released.set()


class SharedPause:
    """Wait out a rate limit once for all calls.

    After the first refusal, calls start one at a time and in order. A refused call keeps its place, so that short
    calls cannot starve a long one. Accepted calls still run side by side.
    """

    def __init__(self, attempts: int) -> None:
        self._attempts = attempts
        self._turn = asyncio.Lock()
        self._until: float | None = None
        self._answered = False

    async def run(self, request: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Make the request until the rate limit lets it through, or seems never to."""
        waits: list[float] = []
        while True:
            try:
                answer = await (request() if self._until is None else self._in_turn(request, waits))
            except Exception as error:
                self._pause(error, waits)
            else:
                self._answered = True
                return answer

    async def _in_turn(self, request: Callable[[], Coroutine[Any, Any, T]], waits: list[float]) -> T:
        sent = None
        try:
            async with self._turn:
                while True:
                    await asyncio.sleep((self._until or 0) - asyncio.get_running_loop().time())
                    sent = asyncio.create_task(request())
                    await asyncio.wait([sent], timeout=_REFUSAL_SECONDS)
                    if not (sent.done() and (error := sent.exception()) and self._worth_waiting(error, waits)):
                        break
                    self._pause(error, waits)
            return await sent
        finally:
            if sent and sent.cancel():
                await asyncio.wait([sent])

    def _worth_waiting(self, error: BaseException, waits: list[float]) -> bool:
        if not is_rate_limit(error) or sum(waits) + (asked_wait(error) or 0) > _PATIENCE_SECONDS:
            return False
        return self._answered or len(waits) + 1 < self._attempts

    def _pause(self, error: BaseException, waits: list[float]) -> None:
        """Hold every call back after a rate limit's refusal. Raise any other error."""
        if not self._worth_waiting(error, waits):
            raise error
        asked = asked_wait(error)
        # Some servers ask for too short a wait, so a repeated refusal doubles it.
        waits.append(max(15 if asked is None else asked, min(60, 2 * max(waits, default=0.005))))
        self._until = max(self._until or 0, asyncio.get_running_loop().time() + waits[-1])
