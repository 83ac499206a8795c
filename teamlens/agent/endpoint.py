"""Put one question to a server in the form that it takes, and learn from what it refuses."""

import json
import re
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

import openai
from langchain_core.messages import AIMessage
from pydantic import SecretStr

from teamlens.agent.failures import MAX_REPLY_BYTES, AskAgain, Flood, as_too_long, status
from teamlens.agent.providers import Provider, langchain_model
from teamlens.agent.schemas import Reply, either, strict
from teamlens.course.feedback import digest
from teamlens.course.network import is_local

_PREFIX_END = "</data>"
_TAKES_BREAKPOINT = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_NOT_IN_AZURE = ("maxItems", "minItems", "maxLength", "minLength", "maximum", "minimum", "pattern", "format")
_REFUSALS = {
    "max_tokens": r"\bmax_tokens\b.*(not supported|unsupported)|unsupported.*\bmax_tokens\b",
    "temperature": r"\btemperature\b",
    "seed": r"\bseed\b",
    "no_thinking": r"reasoning|\bthink|chat_template_kwargs",
    "breakpoint": r"prompt_cache|cache_control",
    "family": r"schema|grammar",
    "schema": r"response_format|json_schema|output[_ ](format|config)|grammar",
}
"""What a request can do without, and the words with which servers refuse it."""


@dataclass(frozen=True)
class Question:
    """What one call asks."""

    system: str
    prompt: str
    shape: type[Reply]
    family: tuple[type[Reply], ...]
    sampling: dict[str, float]


@dataclass(frozen=True)
class Completion:
    """What a server answered. Counts are 0 where it gave none."""

    text: str
    prompt_tokens: int
    reply_tokens: int
    version: str
    cut_off: bool = False
    refusal: str = ""
    wrapped: bool = False
    """Whether the answer was asked for under its shape's name, in the family's schema."""


class _CappedClient(openai.DefaultAsyncHttpxClient):
    """An HTTP client that reads no more than `MAX_REPLY_BYTES` of a reply into memory."""

    async def send(self, request: Any, **options: Any) -> Any:
        body, options["stream"] = bytearray(), True
        async with aclosing(await super().send(request, **options)) as response:
            async for piece in response.aiter_bytes():
                body += piece
                if len(body) > MAX_REPLY_BYTES:
                    raise Flood
        headers = [pair for pair in response.headers.raw if pair[0].lower() != b"content-encoding"]
        return type(response)(response.status_code, headers=headers, content=bytes(body), request=request)


class Endpoint:
    """One model at one address. `refused` names the parts of a request that it has turned down."""

    def __init__(self, provider: Provider, timeout: float) -> None:
        self.refused: set[str] = set()
        self._provider, self._timeout = provider, timeout
        self._models: dict[tuple[int, float | None], Any] = {}
        # A proxy in the environment must not carry off what was meant to stay on this machine.
        local = is_local(urlsplit(provider.url or "").hostname)
        self.http = _CappedClient(trust_env=not local, follow_redirects=False)
        if provider.compatible:
            from langchain_openai import ChatOpenAI

            self._chat = ChatOpenAI(
                model=provider.model,
                base_url=provider.url,
                api_key=SecretStr(provider.key or "none"),
                default_headers={"api-key": provider.key} if provider.name == "azure" else None,
                timeout=timeout,
                max_retries=0,
                use_responses_api=False,
                http_async_client=self.http,
                openai_proxy=None,
            )

    def _parts(self, question: Question) -> set[str]:
        """Choose which of `_REFUSALS` this request holds."""
        provider, shared = self._provider, bool(question.family) and _PREFIX_END in question.prompt
        marks_prefix = provider.name == "anthropic" or (provider.hosted and _TAKES_BREAKPOINT.search(provider.model))
        wanted = {
            "max_tokens": not provider.hosted,
            "no_thinking": provider.self_served,
            "family": shared and provider.hosted,
            "breakpoint": shared and marks_prefix and "family" not in self.refused,
            "schema": True,
        }
        return ({part for part, used in wanted.items() if used} | set(question.sampling)) - self.refused

    async def complete(self, question: Question, prompt_tokens: int, max_tokens: int) -> Completion:
        """Make one request. Raise `TooLong`, `AskAgain`, or the error of the vendor's package."""
        parts = self._parts(question)
        send = self._ask_compatible if self._provider.compatible else self._ask_other
        try:
            return replace(await send(question, parts, max_tokens), wrapped="family" in parts)
        except Exception as error:
            if too_long := as_too_long(error, prompt_tokens):
                raise too_long from error
            # A vendor's package may refuse an option itself, with a plain ValueError.
            if status(error) in (400, 422, 500) or type(error) is ValueError:
                for part, words in _REFUSALS.items():
                    if part in parts and re.search(words, str(error), re.IGNORECASE):
                        self.refused.add(part)
                        raise AskAgain from error
            raise

    def _content(self, question: Question, parts: set[str]) -> str | list[dict[str, Any]]:
        prompt = question.prompt
        if "family" in parts:
            prompt += f'\n\nPut your answer under the key "{question.shape.__name__}", and null under any other.'
        if "schema" not in parts and self._provider.compatible:
            prompt += f"\n\nAnswer in JSON that follows this schema: {json.dumps(question.shape.model_json_schema())}"
        if "breakpoint" not in parts:
            return prompt
        prefix, end, rest = prompt.partition(_PREFIX_END)
        mark = {"cache_control": {"type": "ephemeral"}}
        if self._provider.compatible:
            mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
        return [{"type": "text", "text": prefix + end, **mark}, {"type": "text", "text": rest}]

    def _schema(self, question: Question, parts: set[str]) -> dict[str, Any]:
        shape = either(question.family) if "family" in parts else question.shape
        return strict(shape.model_json_schema(), _NOT_IN_AZURE if self._provider.name == "azure" else ())

    async def _ask_compatible(self, question: Question, parts: set[str], max_tokens: int) -> Completion:
        # These go in `extra_body`, since langchain renames `max_tokens` to a key that Ollama ignores.
        body: dict[str, Any] = {"max_tokens" if "max_tokens" in parts else "max_completion_tokens": max_tokens}
        body |= {name: value for name, value in question.sampling.items() if name in parts}
        if "no_thinking" in parts:
            off = {"chat_template_kwargs": {"enable_thinking": False}}
            body |= {"reasoning_effort": "none"} if self._provider.name == "ollama" else off
        if "breakpoint" in parts:
            body["prompt_cache_key"] = digest(question.prompt.partition(_PREFIX_END)[0])[:32]
        schema = self._schema(question, parts)
        form = {"type": "json_schema", "json_schema": {"name": schema["title"], "strict": True, "schema": schema}}
        messages: list[Any] = [("system", question.system), ("user", self._content(question, parts))]
        try:
            message = await self._chat.ainvoke(
                messages, response_format=form if "schema" in parts else {"type": "json_object"}, extra_body=body
            )
        except openai.LengthFinishReasonError as error:
            cut, usage = error.completion, error.completion.usage
            counts = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
            return Completion(cut.choices[0].message.content or "", *counts, cut.model or "", cut_off=True)
        # Some servers fence the JSON, or let a model think aloud before it.
        text = message.text.rpartition("</think>")[2]
        return _completion(message, text[text.find("{") : text.rfind("}") + 1] or message.text)

    async def _ask_other(self, question: Question, parts: set[str], max_tokens: int) -> Completion:
        temperature = question.sampling["temperature"] if "temperature" in parts else None
        if (key := (max_tokens, temperature)) not in self._models:
            options = {} if temperature is None else {"temperature": temperature}
            self._models[key] = langchain_model(self._provider, self._timeout, max_tokens=max_tokens, **options)
        # The newest Claude models refuse a forced tool call, which is langchain's default; old ones know nothing else.
        method = {"method": "json_schema"} if self._provider.name == "anthropic" and "schema" in parts else {}
        model = self._models[key].with_structured_output(self._schema(question, parts), include_raw=True, **method)
        result = await model.ainvoke([("system", question.system), ("user", self._content(question, parts))])
        return _completion(result["raw"], json.dumps(result["parsed"]) if result["parsed"] else result["raw"].text)


def _completion(message: AIMessage, text: str) -> Completion:
    about, usage = message.response_metadata, dict[str, Any](message.usage_metadata or {})
    ending = str(about.get("finish_reason") or about.get("stop_reason")).lower()
    prompt_tokens = usage.get("input_tokens", 0)
    version = " ".join(filter(None, (about.get("model_name") or about.get("model"), about.get("system_fingerprint"))))
    refusal = message.additional_kwargs.get("refusal") or (ending if ending in ("refusal", "safety") else "")
    cut_off = ending in ("length", "max_tokens")
    return Completion(text, prompt_tokens, usage.get("total_tokens", 0) - prompt_tokens, version, cut_off, str(refusal))
