"""The five steps as one graph, run once for each team and period."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph

from teamlens.agent.steps import LLMSteps
from teamlens.feedback.job import Job


class State(TypedDict):
    job: Job
    repairs: int


async def run_graph(llm: LLMSteps, jobs: Iterable[Job], done: Callable[[Job], None], at_once: int) -> None:
    graph, waiting = _build(llm), iter(jobs)

    async def worker() -> None:
        for job in waiting:
            await graph.ainvoke({"job": job, "repairs": 0})
            done(job)

    await _each(worker() for _ in range(at_once))


def _build(llm: LLMSteps) -> Any:
    async def judge(state: State) -> None:
        await _each(llm.judge(state["job"], analysis) for analysis in state["job"].analyses)

    async def compare(state: State) -> None:
        llm.compare(state["job"])

    async def reconcile(state: State) -> None:
        await _each(llm.reconcile(state["job"], analysis) for analysis in state["job"].analyses)

    async def draft(state: State) -> None:
        job = state["job"]
        await _each(llm.draft(job, attempt) for attempt in job.attempts if not attempt.result)

    async def verify(state: State) -> dict[str, int]:
        for attempt in state["job"].attempts:
            if not attempt.result:
                llm.verify(attempt)
            if not attempt.result and state["repairs"] == 1:
                attempt.fall_back()
        return {"repairs": state["repairs"] + 1}

    graph = StateGraph(State)
    graph.add_sequence([judge, compare, reconcile, draft, verify])
    graph.add_edge(START, "judge")
    graph.add_conditional_edges(
        "verify",
        lambda state: END if all(attempt.result for attempt in state["job"].attempts) else "draft",
        [END, "draft"],
    )
    return graph.compile()


async def _each(calls: Iterable[Awaitable[None]]) -> None:
    await asyncio.gather(*calls)
