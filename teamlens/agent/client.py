"""Ask an LLM for a structured answer: under a limit and a budget, with retries, and on the record."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel, ConfigDict
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from teamlens.agent.failures import (
    MAX_REPLY_BYTES,
    BadReply,
    Flood,
    LLMUnavailable,
    TooLong,
    explain,
    is_passing,
    pause,
    refuses_schema,
)
from teamlens.agent.providers import Provider, chat_model
from teamlens.course.feedback import digest
from teamlens.course.network import is_local
from teamlens.course.settings import AgentSettings
from teamlens.store.calls import Call, Calls

REPLY_TOKENS = 600
"""Room for a reply. A hosted model gets more, since its hidden reasoning counts too."""

_PIECE = re.compile(r"[a-z]{1,5}|[A-Z][a-z]{0,3}|[^ ]")


class Reply(BaseModel):
    """Strict structured output wants every field required, and no others."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


R = TypeVar("R", bound=Reply)


@dataclass
class Usage:
    calls: int = 0
    cached: int = 0
    unusable: int = 0
    tokens: int = 0


def estimate_tokens(text: str) -> int:
    """On the high side for any common tokenizer, because Ollama cuts an over-long prompt without a word."""
    return len(_PIECE.findall(text)) + len(text.encode()) - len(text)


class Client:
    """Use it as an async context manager. After one `LLMUnavailable`, every request raises it at once."""

    def __init__(self, provider: Provider, settings: AgentSettings, calls: Calls, system: str) -> None:
        self.provider, self.usage = provider, Usage()
        self.failure: LLMUnavailable | None = None
        self._settings, self._calls, self._system = settings, calls, system
        self._slots = asyncio.Semaphore(provider.concurrency)
        self._reserved = 0
        self._takes_schema = True
        # A proxy in the environment must not carry off what was meant to stay on this machine.
        local = is_local(urlsplit(provider.url or "").hostname)
        self._http = openai.DefaultAsyncHttpxClient(trust_env=not local, follow_redirects=False)
        self._http.event_hooks["response"].append(_refuse_floods)
        self._model = chat_model(provider, settings.timeout, self._http)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    @property
    def room(self) -> int:
        """The tokens that a prompt may take."""
        return self.provider.context_tokens - REPLY_TOKENS - estimate_tokens(self._system) - 64

    def _key(self, prompt: str, shape: type[Reply], repeat: int) -> str:
        return digest(self.provider.spec, self.provider.url, self._system, prompt, shape.model_json_schema(), repeat)

    def discard(self, prompt: str, shape: type[Reply], reason: str, *, repeat: int = 0) -> None:
        """Mark an answer as refused, so that a later run asks again."""
        self._calls.discard(self._key(prompt, shape, repeat), reason)

    async def ask(
        self, prompt: str, shape: type[R], *, team: str, step: str, repeat: int = 0, reply_tokens: int = REPLY_TOKENS
    ) -> R:
        """The answer, from the record if exactly this was asked before. Another `repeat` is another sample."""
        key = self._key(prompt, shape, repeat)
        if (stored := self._calls.reply(key)) is not None:
            self.usage.cached += 1
            return shape.model_validate_json(stored)
        size = estimate_tokens(prompt)
        if size + reply_tokens - REPLY_TOKENS > self.room:
            raise TooLong("the prompt does not fit the model's context")
        call = Call(key=key, team=team, step=step, model=self.provider.spec, prompt=f"{self._system}\n\n{prompt}")
        async with self._slots:
            self._reserve(size + reply_tokens)
            try:
                await self._send(prompt, shape, call, repeat, reply_tokens)
                return shape.model_validate_json(call.reply)
            except asyncio.CancelledError:
                call.error = "interrupted"
                raise
            except Exception as error:
                fault = explain(error, self.provider, self._settings.timeout)
                call.error = str(fault)
                if isinstance(fault, LLMUnavailable):
                    self.failure = self.failure or fault
                self.usage.unusable += 1
                raise fault from error
            finally:
                self._reserved -= size + reply_tokens
                call.tokens = call.tokens or (size + estimate_tokens(call.reply) if call.reply else 0)
                self.usage.calls += 1
                self.usage.tokens += call.tokens
                self._calls.add(call)

    def _reserve(self, tokens: int) -> None:
        budget = self._settings.token_budget
        if not self.failure and budget and self.usage.tokens + self._reserved + tokens > budget:
            self.failure = LLMUnavailable(
                f"The budget of {budget:,} tokens does not cover another call. Run again to go on from here, "
                "or raise --budget."
            )
        if self.failure:
            raise self.failure
        self._reserved += tokens

    async def _send(self, prompt: str, shape: type[Reply], call: Call, repeat: int, reply_tokens: int) -> None:
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: is_passing(error) and not self.failure),
            stop=stop_after_attempt(self._settings.attempts),
            wait=pause,
            reraise=True,
        )

        async def request() -> None:
            # The client's own timeout starts again with each byte, so a trickle would never end.
            async with asyncio.timeout(self._settings.timeout):
                await self._request(prompt, shape, call, repeat, reply_tokens)

        with_schema = self._takes_schema
        try:
            await retrying(request)
        except openai.APIStatusError as error:
            if not (with_schema and not self.provider.hosted and refuses_schema(error)):
                raise
            self._takes_schema = False
            await retrying(request)

    async def _request(self, prompt: str, shape: type[Reply], call: Call, repeat: int, reply_tokens: int) -> None:
        schema = shape.model_json_schema()
        messages = [("system", self._system), ("user", prompt)]
        if not self.provider.compatible:
            result = await self._model.with_structured_output(schema, include_raw=True).ainvoke(messages)
            message, call.reply = result["raw"], json.dumps(result["parsed"]) if result["parsed"] else ""
        else:
            options = self._options(schema, repeat, reply_tokens)
            if not self._takes_schema:
                options["response_format"] = {"type": "json_object"}
                messages[0] = ("system", f"{self._system} Its keys: {', '.join(schema['properties'])}.")
            try:
                message = await self._model.ainvoke(messages, **options)
            except openai.LengthFinishReasonError as error:
                call.reply = error.completion.choices[0].message.content or ""
                raise
            # Some servers fence the JSON, or let a model think aloud before it.
            found = re.search(r"\{.*\}", message.text.rpartition("</think>")[2], re.DOTALL)
            call.reply = found[0] if found else message.text
        call.tokens = (message.usage_metadata or {}).get("total_tokens", 0)
        if refusal := message.additional_kwargs.get("refusal"):
            call.reply = str(refusal)
            raise BadReply("the model refused")
        if not call.reply.strip():
            raise BadReply("the reply was empty")

    def _options(self, schema: dict[str, Any], repeat: int, reply_tokens: int) -> dict[str, Any]:
        if self.provider.hosted:
            # Reasoning models refuse `max_tokens` and a temperature, and Azure a limit on a list's length.
            options: dict[str, Any] = {"max_completion_tokens": 8000}
            schema = _without(schema, "maxItems")
        else:
            options = {"extra_body": {"max_tokens": reply_tokens}, **self.provider.sampling(repeat)}
        form = {"name": schema["title"], "strict": True, "schema": schema}
        return options | {"response_format": {"type": "json_schema", "json_schema": form}}


async def _refuse_floods(response: Any) -> None:
    """The client reads a whole reply into memory, however long it is."""
    pieces = response.aiter_bytes

    async def counted() -> AsyncIterator[bytes]:
        size = 0
        async for piece in pieces():
            if (size := size + len(piece)) > MAX_REPLY_BYTES:
                raise Flood
            yield piece

    response.aiter_bytes = counted


def _without(schema: Any, key: str) -> Any:
    if isinstance(schema, dict):
        return {name: _without(value, key) for name, value in schema.items() if name != key}
    return schema
