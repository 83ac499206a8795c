"""Do a run's jobs, by rules or with an LLM."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

from teamlens.agent.providers import Provider, no_tracing
from teamlens.course.records import Analysis
from teamlens.course.settings import AgentSettings, Settings
from teamlens.feedback.job import Job
from teamlens.prompts import Prompts
from teamlens.store import Store
from teamlens.store.roster_watch import RosterWatch

if TYPE_CHECKING:
    from teamlens.agent.client import Client

T = TypeVar("T")


@dataclass
class LLMReport:
    """What the LLM did in a run."""

    calls: int = 0
    cached: int = 0
    tokens: int = 0
    failure: str = ""
    """Why it could not do its work, if it could not. Running again retries what is missing."""
    unjudged: list[str] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)
    """The model's name and fingerprint, as its server reported them."""
    refused: list[str] = field(default_factory=list)
    """Options that the server turned down, and that were then left out."""


def expected_tokens(jobs: Sequence[Job], store: Store, provider: Provider) -> int:
    """Estimate a run's tokens before any call: a meeting is read once to be judged, and again to draft and check."""

    def size(analysis: Analysis) -> float:
        return sum(1.3 * person.words + 7 * person.turns for person in analysis.participants)

    unread = [a for job in jobs for a in job.analyses if store.meetings.awaits_judgment(a, provider.spec)]
    judging = sum(size(a) + 2200 * (1 + size(a) // provider.context_tokens) + 2500 for a in unread)
    drafting = sum(
        1.4 * min(sum(map(size, job.analyses)), provider.context_tokens) + 2500 + 900 * len(job.attempts)
        for job in jobs
        if job.attempts
    )
    return int(round(judging + drafting, -2))


def run_jobs(
    jobs: Sequence[Job],
    done: Callable[[Job], None],
    *,
    store: Store,
    settings: Settings,
    prompts: Prompts,
    provider: Provider | None,
) -> LLMReport | None:
    """Call `done` with each job once every attempt in it has a result."""
    if provider is None:
        # Only the graph's last step is left, which is not worth the half second that langgraph takes to load.
        for job in jobs:
            for attempt in job.attempts:
                attempt.fall_back()
            done(job)
        return None
    from teamlens.agent.graph import run_graph
    from teamlens.agent.steps import LLMSteps

    unjudged: list[str] = []

    async def with_llm(client: "Client") -> None:
        steps = LLMSteps(client, store, settings, prompts)
        await run_graph(steps, jobs, done, 2 * provider.concurrency)
        unjudged.extend(steps.unjudged)

    return replace(run_with_client(with_llm, provider, settings.agent, store, prompts), unjudged=unjudged)


def run_with_client(
    work: Callable[["Client"], Awaitable[None]],
    provider: Provider,
    settings: AgentSettings,
    store: Store,
    prompts: Prompts,
) -> LLMReport:
    """Do `work` with a client of this LLM, and say what that took and whether the LLM failed."""
    # The OpenAI client takes most of a second to import, which a run without an LLM need not pay.
    from teamlens.agent.client import Client

    async def main() -> Client:
        async with Client(provider, settings, store.calls, prompts.prompt("system"), RosterWatch(store)) as client:
            await work(client)
        return client

    client = _run(main)
    usage, failure = client.usage, str(client.failure or "")
    if not failure and usage.calls and usage.unusable == usage.calls and not usage.cached:
        failure = f"The LLM {provider.place} gave no usable reply. Try a more capable model."
    return LLMReport(
        usage.calls, usage.cached, usage.tokens, failure, [], sorted(usage.versions), sorted(usage.refused)
    )


def _run(main: Callable[[], Awaitable[T]]) -> T:
    from anyio.from_thread import start_blocking_portal

    async def untraced() -> T:
        with no_tracing():
            return await main()

    # The loop has a thread of its own, so this works inside a notebook's or the review's loop, and Ctrl-C ends it.
    with start_blocking_portal() as portal:
        return portal.call(untraced)
