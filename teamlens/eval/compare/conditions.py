"""The conditions of an experiment: each LLM with each prompt, number of examples and temperature."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from teamlens.agent.providers import Provider, choose_provider
from teamlens.course.errors import TeamLensError
from teamlens.course.settings import Settings, decode
from teamlens.eval.compare.manifest import RunOptions

DEFAULT = "default"


@dataclass(frozen=True)
class Condition:
    rater: str
    """Its name in the tables: the LLM's, and after it whatever was varied."""
    provider: Provider
    prompt: str
    template: str
    examples: int | None
    temperature: float | None


def choose_providers(settings: Settings, llms: list[str], urls: list[str]) -> list[Provider]:
    llms = llms or ([settings.llm] if settings.llm else [])
    if len(set(llms)) < len(llms):
        raise TeamLensError("An LLM is named twice. To see how far it agrees with itself, name it once with --repeats.")
    if len(urls) not in (0, len(llms)) and not (llms and len(urls) == 1):
        raise TeamLensError(
            "Give one --base-url for all the LLMs, or one for each --llm in the same order. Write `default` for a "
            "provider's usual address."
        )
    addresses = [None if url == DEFAULT else url for url in urls] or [settings.base_url]
    return [
        choose_provider(settings.model_copy(update={"llm": llm, "base_url": addresses[place % len(addresses)]}))
        for place, llm in enumerate(llms)
    ]


def cross(
    providers: Sequence[Provider], prompts: Sequence[str | Path], usual: str, options: RunOptions
) -> list[Condition]:
    """Return every combination. `prompts` are files, or "default" for the `usual` template."""
    if not providers and (prompts or options.examples or options.temperatures):
        raise TeamLensError("--prompt, --examples and --temperature are for an LLM. Name one with --llm.")
    templates = {
        Path(path).stem: usual if path == DEFAULT else decode(Path(path).read_bytes()) or ""
        for path in prompts or [DEFAULT]
    }
    if len(templates) < len(prompts):
        raise TeamLensError("Two prompts have the same name. Rename one, so that the tables can tell them apart.")
    if blind := [name for name, template in templates.items() if "transcript" not in template]:
        raise TeamLensError(f"The prompt {blind[0]} never shows the lines. Put {{{{ transcript }}}} in it.")
    factors: dict[str, list] = {
        "prompt": list(templates),
        "examples": list(dict.fromkeys(options.examples)) or [None],
        "temperature": list(dict.fromkeys(options.temperatures)) or [None],
    }
    conditions = []
    for provider, *levels in product(providers, *factors.values()):
        varied = ", ".join(
            f"{name} {level}" for name, level in zip(factors, levels, strict=True) if len(factors[name]) > 1
        )
        rater = f"{provider.spec} ({varied})" if varied else provider.spec
        conditions.append(Condition(rater, provider, levels[0], templates[levels[0]], levels[1], levels[2]))
    return conditions
