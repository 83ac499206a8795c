"""What can go wrong with a call to an LLM: what to retry, how long to wait, and what to tell the user."""

import re
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

from pydantic import ValidationError
from tenacity import RetryCallState, wait_exponential, wait_random

from teamlens.agent.providers import Provider
from teamlens.course.errors import TeamLensError
from teamlens.course.text import printable

MAX_REPLY_BYTES = 10_000_000

# No two servers share a code for these faults, so their own words are matched.
_OVERFLOW = re.compile(
    r"context[ _](size|length|window|limit)|too long|maximum (context|model length|number of tokens)"
    r"|(request|entity) too large",
    re.IGNORECASE,
)
_CONTEXT = re.compile(
    r"(?:context (?:length|size|window)|model length|tokens allowed|configured limit|n_ctx)"
    r"\W+(?:is |of |only )*(\d[\d,]+)|> (\d+)",
    re.IGNORECASE,
)
_TOKENS_A_MINUTE = re.compile(r"\(TPM\): Limit (\d+)|(\d[\d,]+) input tokens per minute")
_TRY_AGAIN = re.compile(r"(?:try again in|retry in|retry after|retryDelay)\W+((?:[\d.]+ ?(?:ms|[hms]))+)", re.I)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_FILTERED = ("content_filter", "invalid_prompt", "content_policy_violation")
_ADVICE: dict[int, str] = {
    401: "did not accept the key. Check it",
    403: "does not allow this key to use it. Check the key's permissions",
    404: "was not found ({said}). Check the model's name and the address",
    429: "keeps limiting the rate of calls ({said}). Run again later, to go on from here",
}


class LLMUnavailable(TeamLensError):
    """No further call can succeed in this run."""


class BadReply(Exception):
    """This one request gave nothing usable."""


class TooLong(BadReply):
    """The prompt does not fit the model's context, or the key's tokens for a minute."""

    def __init__(self, message: str = "the prompt does not fit the model's context", limit: int | None = None) -> None:
        super().__init__(message)
        self.limit = limit


class AskAgain(Exception):
    """The server refused a part of the request that can be left out, and from now on is."""


class Flood(Exception):
    """A reply of more than `MAX_REPLY_BYTES`."""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _is_a(error: BaseException, *names: str) -> bool:
    """Match by class name: each vendor's package has its own errors, and most are not installed."""
    return any(kind.__name__ in names for cause in _chain(error) for kind in type(cause).__mro__)


def _headers(error: BaseException) -> Any:
    found = (getattr(getattr(cause, "response", None), "headers", None) for cause in _chain(error))
    return next(filter(None, found), {})


def status(error: BaseException) -> int:
    """Find the HTTP status behind an error, or 0. Google's package calls it `code`."""
    found = (getattr(cause, name, None) for cause in _chain(error) for name in ("status_code", "code"))
    return next((value for value in found if isinstance(value, int)), 0)


def _timed_out(error: BaseException) -> bool:
    return _is_a(error, "TimeoutError", "APITimeoutError", "TimeoutException")


def _disconnected(error: BaseException) -> bool:
    return _is_a(error, "ConnectionError", "APIConnectionError", "TransportError", "ClientConnectionError")


def _out_of_credit(error: BaseException) -> bool:
    return getattr(error, "code", None) == "insufficient_quota" or "credit balance is too low" in str(error)


def may_be_billed(error: BaseException) -> bool:
    """Tell whether the server may have done the work although no answer arrived."""
    if _is_a(error, "ConnectError", "ConnectTimeout", "ConnectionRefusedError"):
        return False
    interrupted = not isinstance(error, Exception)
    return interrupted or _timed_out(error) or _disconnected(error) or _is_a(error, "ContentFilterFinishReasonError")


def _number(found: re.Match[str] | None) -> int | None:
    return int((found[1] or found[2]).replace(",", "")) if found else None


def as_too_long(error: BaseException, prompt_tokens: int) -> TooLong | None:
    """Recognise a request that will never be accepted at this size, and read the limit that the server states."""
    said, code = str(error), status(error)
    if code in (413, 429):
        header = _headers(error).get("x-ratelimit-limit-tokens", "")
        a_minute = _number(_TOKENS_A_MINUTE.search(said)) or (int(header) if header.isdigit() else None)
        if code == 413 or "request too large" in said.lower() or (a_minute and prompt_tokens > a_minute):
            return TooLong("the prompt is larger than the provider allows this key", a_minute)
    if code in (400, 422, 500) and _OVERFLOW.search(said):
        return TooLong(limit=_number(_CONTEXT.search(said)))
    return None


def is_rate_limit(error: BaseException) -> bool:
    """Tell whether the provider asks for calls to slow down."""
    return not isinstance(error, TooLong) and status(error) == 429 and not _out_of_credit(error)


def is_passing(error: BaseException) -> bool:
    """Tell whether the same request may succeed soon. `SharedPause` deals with rate limits."""
    if isinstance(error, BadReply | AskAgain) or _is_a(error, "Flood"):
        return False
    return status(error) >= 500 or status(error) in (408, 409) or _timed_out(error) or _disconnected(error)


def asked_wait(error: BaseException) -> float | None:
    """Read how many seconds the server asks to wait, from its headers or else its message."""
    headers = _headers(error)
    for read in (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time(),
    ):
        try:
            return max(0.0, read())
        except (KeyError, ValueError):
            continue
    if found := _TRY_AGAIN.search(str(error)):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|[hms])", found[1].lower())
        return sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    return None


def backoff(state: RetryCallState) -> float:
    """Wait as long as the server asks, up to two minutes; else longer each time."""
    error = state.outcome.exception() if state.outcome else None
    if error and (asked := asked_wait(error)) is not None:
        return min(120, asked)
    return (wait_exponential(0.5, max=30) + wait_random(0, 0.5))(state)


def explain(error: Exception, provider: Provider, timeout: float) -> Exception:
    """Turn an error into a `BadReply` if only this request is lost, else an `LLMUnavailable` that says what to do."""
    said = " ".join(printable(str(error)).split())
    said = (said.replace(provider.key, "…") if provider.key else said)[:200]
    if isinstance(error, BadReply | LLMUnavailable):
        return error
    if isinstance(error, ValidationError):
        return BadReply("the reply was not in the form asked for")
    if _is_a(error, "ContentFilterFinishReasonError") or getattr(error, "code", None) in _FILTERED:
        return BadReply("the provider's content filter withheld it")
    if _is_a(error, "Flood"):
        advice = f"sent a reply longer than the limit of {MAX_REPLY_BYTES // 10**6} MB. Check the server's address"
    elif _timed_out(error):
        advice = f"gave no answer in {timeout:g} s. Check the server, or raise agent.timeout"
    elif _disconnected(error):
        advice = "cannot be reached. Check that the server is running and that the address is right"
    elif _out_of_credit(error):
        advice = "says that the account's quota is spent. Add credit, then run again"
    else:
        advice = _ADVICE.get(status(error), "failed ({said}). Check the server and its address").format(said=said)
    return LLMUnavailable(f"The LLM {provider.place} {advice}.")
