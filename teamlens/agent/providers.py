"""Turn `PROVIDER:MODEL` into a chat model, with the habits of its server."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import Settings

_OPENAI = "https://api.openai.com/v1"
_LOCAL = {
    "ollama": "http://127.0.0.1:11434/v1",
    "vllm": "http://127.0.0.1:8000/v1",
    "llamacpp": "http://127.0.0.1:8080/v1",
}
_COMPATIBLE = ("openai", "azure", *_LOCAL)
_OPENAI_MODEL = re.compile(r"(^|/)(gpt-[4-9]|o\d)")
_AZURE_DEPLOYMENT = re.compile(r"/openai/deployments/([^/?]+)")


@dataclass(frozen=True)
class Provider:
    """A model, and how to reach it."""

    spec: str
    """`PROVIDER:MODEL`, as the user wrote it."""
    name: str
    model: str
    url: str | None
    key: str
    context_tokens: int
    concurrency: int
    temperature: float | None = None
    """For every call that sets none of its own."""

    @property
    def compatible(self) -> bool:
        """Whether it speaks OpenAI's chat completions. Any other goes through its own langchain package."""
        return self.name in _COMPATIBLE

    @property
    def hosted(self) -> bool:
        """Whether it is a vendor's model, which holds for OpenAI's behind a university's gateway too."""
        if self.name == "openai":
            return self.url == _OPENAI or bool(_OPENAI_MODEL.search(self.model))
        return not self.self_served

    @property
    def self_served(self) -> bool:
        """Whether it is one of the servers that users run themselves."""
        return self.name in _LOCAL

    @property
    def place(self) -> str:
        """Where the prompts go, without any password in the address."""
        return f"{self.spec} at {urlsplit(self.url).netloc.rpartition('@')[2]}" if self.url else self.spec

    def sampling(self, repeat: int, temperature: float | None = None) -> dict[str, float]:
        """Choose a call's temperature and seed. A hosted model is left at its own defaults, unless asked."""
        defaults: dict[str, float] = {} if self.hosted else {"temperature": 0.3, "seed": repeat + 1}
        temperature = self.temperature if temperature is None else temperature
        return defaults if temperature is None else defaults | {"temperature": temperature}

    def __repr__(self) -> str:
        return f"Provider({self.place})"


def _address(name: str, url: str | None) -> str | None:
    """Find the server's address in the settings or the environment, and check it."""
    if name == "azure":
        if not (url := url or os.environ.get("AZURE_OPENAI_ENDPOINT")):
            raise TeamLensError("Azure needs its endpoint. Give it with --base-url or AZURE_OPENAI_ENDPOINT.")
    elif name == "openai":
        url = url or os.environ.get("OPENAI_BASE_URL") or _OPENAI
    if (url := url or _LOCAL.get(name)) is None:
        return None
    try:
        parts = urlsplit(url := url.rstrip("/"))
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise TeamLensError(f"The LLM's address, {url!r}, is not a URL. Write it like {_LOCAL['ollama']}.")
    return url


def _api_root(name: str, url: str) -> str:
    """Cut an address back to the root of its API. Azure's portal shows a whole "Target URI", for one."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    if (parts.hostname or "").endswith(".azure.com") and (name == "azure" or "/openai" in path):
        path = "/openai/v1"
    elif _AZURE_DEPLOYMENT.search(path) or (name == "azure" and (not path or "/openai" in path)):
        path = "".join(path.rpartition("/openai")[:1]) + "/openai/v1"
    return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"


def choose_provider(settings: Settings) -> Provider:
    """Check the settings before any work is done. Nothing is contacted."""
    spec = settings.llm or ""
    name, _, model = spec.partition(":")
    if not name or not model:
        raise TeamLensError(f"--llm takes PROVIDER:MODEL, such as openai:gpt-4o or ollama:llama3.1, not {spec!r}.")
    name = name.lower().replace("llama.cpp", "llamacpp").replace("azure_openai", "azure")
    url = _address(name, settings.base_url)
    variable = {"openai": "OPENAI_API_KEY", "azure": "AZURE_OPENAI_API_KEY"}.get(name, "TEAMLENS_API_KEY")
    key = os.environ.get(variable, "").strip()
    if url and name in _COMPATIBLE:
        model = unquote(deployment[1]) if (deployment := _AZURE_DEPLOYMENT.search(url)) else model
        url = _api_root(name, url)
        if name == "openai" and urlsplit(url).port == urlsplit(_LOCAL["ollama"]).port:
            name = "ollama"  # It must be known for what it is, because it cuts long prompts without a word.
    if (name == "azure" or url == _OPENAI) and not key:
        raise TeamLensError(f"{spec} needs a key. Set {variable}, or leave out --llm to draft without an LLM.")
    agent = settings.agent
    provider = Provider(
        spec=spec,
        name=name,
        model=model,
        url=url,
        key=key,
        context_tokens=agent.context_tokens or (4096 if name == "ollama" else 120_000),
        concurrency=agent.concurrency or (1 if name in ("ollama", "llamacpp") else 16),
    )
    if not provider.compatible:
        with no_tracing():
            langchain_model(provider, agent.timeout)
    return provider


def langchain_model(provider: Provider, timeout: float, **options: Any) -> Any:
    """Make the chat model of a provider that has its own langchain package. It does no retrying itself."""
    from langchain.chat_models import init_chat_model

    if provider.url:
        options["base_url"] = provider.url
    try:
        return init_chat_model(provider.model, model_provider=provider.name, max_retries=0, timeout=timeout, **options)
    except ImportError as error:
        raise TeamLensError(f"{provider.spec} needs another package. {error}") from error
    except Exception as error:
        raise TeamLensError(
            f"The LLM provider {provider.name!r} cannot be used ({str(error).strip().splitlines()[0]}). Choose one of "
            f"{', '.join(_COMPATIBLE)}, or a langchain provider whose package and key are in place."
        ) from error


@contextmanager
def no_tracing() -> Iterator[None]:
    """Keep LangSmith's switches from copying prompts to it, or routing calls through its gateway."""
    from langsmith import tracing_context

    hidden = {key: os.environ.pop(key) for key in list(os.environ) if key.startswith(("LANGSMITH_", "LANGCHAIN_"))}
    try:
        with tracing_context(enabled=False):
            yield
    finally:
        os.environ.update(hidden)
