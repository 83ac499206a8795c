"""Ask an LLM for a structured answer: within its limits and a budget, with retries, and on the record."""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self, TypeVar

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from teamlens.agent.endpoint import Completion, Endpoint, Question
from teamlens.agent.failures import (
    AskAgain,
    BadReply,
    LLMUnavailable,
    TooLong,
    backoff,
    explain,
    is_passing,
    may_be_billed,
)
from teamlens.agent.limits import Budget, SharedPause
from teamlens.agent.providers import Provider
from teamlens.agent.schemas import Reply, either
from teamlens.agent.served import describe
from teamlens.course.feedback import digest
from teamlens.course.settings import AgentSettings
from teamlens.store.calls import Call, Calls
from teamlens.store.roster_watch import RosterWatch

REPLY_TOKENS = 600
"""The room for a reply, unless a call asks for more."""
_THINKING_TOKENS = (2000, 8000, 24_000)
"""Room for hidden reasoning. Providers count it against a key's rate even if unused, so it grows only on need."""
_FRAME_TOKENS = 64
_LEAST_CONTEXT = 2048
_SMALL_CONTEXT, _SMALL_PARAMETERS = 8000, 7e9
_PIECE = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,2}|'[a-z]{1,2}|[^ ]")

R = TypeVar("R", bound=Reply)


@dataclass
class Usage:
    """What a client has done so far."""

    calls: int = 0
    cached: int = 0
    unusable: int = 0
    tokens: int = 0
    versions: set[str] = field(default_factory=set)
    """The model's name and fingerprint as the server reported them."""
    refused: set[str] = field(default_factory=set)
    """Options that the server turned down and that were then left out, such as "temperature"."""


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens. On English talk this is within 15% of Llama 3's, GPT-2's and Granite's counts."""
    return len(_PIECE.findall(text)) + (len(text.encode(errors="replace")) - len(text)) // 3


class Client:
    """Ask one LLM, as an async context manager. After one `LLMUnavailable`, every request raises it at once."""

    def __init__(
        self, provider: Provider, settings: AgentSettings, calls: Calls, system: str, watch: RosterWatch
    ) -> None:
        self._watch = watch
        self._endpoint = Endpoint(provider, settings.timeout)
        self.provider, self.usage = provider, Usage(refused=self._endpoint.refused)
        self.failure: LLMUnavailable | None = None
        self.context_tokens = provider.context_tokens
        """The most that a prompt and its reply may take. It falls when the server refuses a request as too long."""
        self._parameters: float | None = None
        self._settings, self._calls, self._system = settings, calls, system
        self._overhead = estimate_tokens(system) + _FRAME_TOKENS
        self._slots = asyncio.Semaphore(provider.concurrency)
        self._budget, self._pause = Budget(settings.token_budget), SharedPause(settings.attempts)
        self._thinking = 0 if provider.self_served else _THINKING_TOKENS[0]
        self._undercount = 1.5
        """How many of the server's tokens one estimated token may be. The budget reserves by it."""

    async def __aenter__(self) -> Self:
        if self.provider.self_served:
            # A server that does not tell keeps the defaults, and one that is down is reported by the first call.
            with suppress(Exception):
                async with asyncio.timeout(self._settings.timeout):
                    context, self._parameters = await describe(
                        self._endpoint.http, self.provider, self._settings.timeout
                    )
                if context:
                    self.context_tokens = min(int(context), self._settings.context_tokens or int(context))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._endpoint.http.aclose()

    @property
    def room(self) -> int:
        """The tokens that a prompt may take beside a reply of `REPLY_TOKENS`."""
        return self.context_tokens - REPLY_TOKENS - self._overhead

    @property
    def small(self) -> bool:
        """Whether the model has too little room or too few parameters to follow a whole meeting."""
        return self.room < _SMALL_CONTEXT or (self._parameters or _SMALL_PARAMETERS) < _SMALL_PARAMETERS

    def _key(self, prompt: str, shape: type[Reply], repeat: int, temperature: float | None) -> str:
        asked = (self.provider.spec, self.provider.url, self._system, prompt, shape.model_json_schema(), repeat)
        temperature = self.provider.temperature if temperature is None else temperature
        return digest(*asked) if temperature is None else digest(*asked, temperature)

    def discard(
        self, prompt: str, shape: type[Reply], reason: str, *, repeat: int = 0, temperature: float | None = None
    ) -> None:
        """Mark an answer as refused, so that a later run asks again."""
        self._calls.discard(self._key(prompt, shape, repeat, temperature), reason)

    async def ask(
        self,
        prompt: str,
        shape: type[R],
        *,
        team: str,
        step: str,
        repeat: int = 0,
        reply_tokens: int = REPLY_TOKENS,
        family: tuple[type[Reply], ...] = (),
        temperature: float | None = None,
    ) -> R:
        """Get an answer in this shape, from the record if exactly this was asked before.

        Another `repeat` is another sample. Calls whose prompts are the same up to the first `</data>` should all
        pass the same `family` of their shapes, so that the provider can cache that prefix.
        After `TooLong`, `room` is too small for this prompt, and a shorter one may succeed.
        """
        key = self._key(prompt, shape, repeat, temperature)
        if (stored := self._calls.answered(key)) is not None:
            self.usage.cached += 1
            self.usage.versions |= {stored.version} - {""}
            return shape.model_validate_json(stored.reply)
        question = Question(self._system, prompt, shape, family, self.provider.sampling(repeat, temperature))
        call = Call(key=key, team=team, step=step, model=self.provider.spec, prompt=f"{self._system}\n\n{prompt}")
        async with self._slots:
            if self.failure:
                raise self.failure
            if (size := estimate_tokens(prompt) + self._overhead) + reply_tokens > self.context_tokens:
                raise TooLong
            try:
                return shape.model_validate_json(await self._answer(question, call, size, reply_tokens))
            except asyncio.CancelledError:
                call.error = "interrupted"
                raise
            except Exception as error:
                fault = explain(error, self.provider, self._settings.timeout)
                call.error = str(fault)
                if isinstance(fault, LLMUnavailable):
                    self.failure = self.failure or fault
                self.usage.unusable += 1
                if fault is error:
                    raise
                raise fault from error
            finally:
                self.usage.calls += 1
                self.usage.tokens = self._budget.spent
                self._calls.add(call)

    async def _answer(self, question: Question, call: Call, size: int, reply_tokens: int) -> str:
        """Ask until there is a whole answer, changing the request where the server's reply shows how."""
        while True:
            limit = self._reply_limit(size, reply_tokens)
            try:
                completion = await self._with_retries(question, call, size, limit)
                if completion.cut_off and self._allow_more_thinking(completion, size, reply_tokens, limit):
                    continue
                call.reply = self._usable(completion, question)
                return call.reply
            except AskAgain:
                continue
            except TooLong as error:
                self._shrink(error.limit, size, reply_tokens, limit)
                # The prompt itself may fit, and only the room for reasoning have been too much.
                if not (error.limit and size + reply_tokens <= self.context_tokens < size + limit):
                    raise

    def _reply_limit(self, size: int, reply_tokens: int) -> int:
        return max(reply_tokens, min(reply_tokens + self._thinking, self.context_tokens - size))

    def _shrink(self, stated: int | None, size: int, reply_tokens: int, limit: int) -> None:
        """Lower the context after a refusal. It follows the refused size, so that refusals at once do not add up."""
        prompt = size - self._overhead
        if stated is None:
            stated = max(_LEAST_CONTEXT, size + reply_tokens - prompt // 2)
        elif size + limit <= stated:  # The server counts more tokens than the estimate.
            stated = size + reply_tokens - prompt // 5
        self.context_tokens = min(self.context_tokens, stated)

    def _allow_more_thinking(self, completion: Completion, size: int, reply_tokens: int, limit: int) -> bool:
        """Raise the room for reasoning if that is what cut a reply off. Return whether asking again gives it more."""
        if completion.text.strip() and estimate_tokens(completion.text) > 0.6 * completion.reply_tokens:
            return False
        more = [tokens for tokens in _THINKING_TOKENS if reply_tokens + tokens > limit]
        self._thinking = max([self._thinking, *more[:1]])
        return self._reply_limit(size, reply_tokens) > limit

    def _usable(self, completion: Completion, question: Question) -> str:
        if completion.refusal:
            raise BadReply("the model refused")
        if completion.cut_off:
            raise BadReply("the reply was cut off")
        if not completion.text.strip():
            raise BadReply("the reply was empty")
        if not completion.wrapped:
            return completion.text
        try:
            answer = json.loads(completion.text)[question.shape.__name__]
            question.shape.model_validate_json(text := json.dumps(answer, ensure_ascii=False))
        except (ValueError, KeyError, TypeError) as error:
            self._endpoint.refused.add("family")
            raise AskAgain from error
        return text

    async def _with_retries(self, question: Question, call: Call, size: int, limit: int) -> Completion:
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: is_passing(error) and not self.failure),
            stop=stop_after_attempt(self._settings.attempts),
            wait=backoff,
            reraise=True,
        )
        return await retrying(self._pause.run, lambda: self._request(question, call, size, limit))

    async def _request(self, question: Question, call: Call, size: int, limit: int) -> Completion:
        """Make one request within the budget, and charge what it cost."""
        form = either(question.family) if question.family else question.shape
        sent = size + estimate_tokens(json.dumps(form.model_json_schema()))
        async with self._budget.reserve(round(sent * self._undercount) + limit):
            if not self.failure and (change := self._watch.changed()):
                self.failure = LLMUnavailable(f"{change} The LLM was sent nothing more.")
            if self.failure:
                raise self.failure
            try:
                # The HTTP client's own timeout starts again with each byte, so a trickle would never end.
                async with asyncio.timeout(self._settings.timeout):
                    completion = await self._endpoint.complete(question, size, limit)
            except BaseException as error:
                if may_be_billed(error):
                    self._charge(call, sent + limit)
                raise
            written = limit if completion.cut_off else estimate_tokens(completion.text)
            self._charge(call, (completion.prompt_tokens or size) + (completion.reply_tokens or written))
        self._undercount = max(self._undercount, 1.1 * completion.prompt_tokens / sent)
        self.usage.versions |= {completion.version} - {""}
        call.reply, call.version = completion.refusal or completion.text, completion.version
        return completion

    def _charge(self, call: Call, tokens: int) -> None:
        call.tokens += tokens
        self._budget.spent += tokens
