"""The five steps as one graph, run once for each team and period."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph

from teamlens.agent.background import Background
from teamlens.agent.draft import Draft
from teamlens.agent.steps import LLMSteps, MeetingNotes
from teamlens.course.judgment import Judgment
from teamlens.feedback.job import Job

_ROUNDS = 2
"""A draft, and one repair."""


class State(TypedDict, total=False):
    job: Job
    notes: list[MeetingNotes]
    """Of the meetings that had not been judged."""
    judgments: list[Judgment]
    """One for each of `notes`."""
    background: Background
    drafts: list[Draft]
    """Those that have no result yet."""
    rounds: int


async def run_graph(llm: LLMSteps, jobs: Iterable[Job], done: Callable[[Job], None], at_once: int) -> None:
    """Take each job through the steps, `at_once` at a time, and call `done` with it."""
    graph, waiting = _build(llm), iter(jobs)

    async def worker() -> None:
        for job in waiting:
            await graph.ainvoke({"job": job, "rounds": 0})
            done(job)

    await asyncio.gather(*(worker() for _ in range(at_once)))


def _build(llm: LLMSteps) -> Any:
    async def read(state: State) -> State:
        notes = await asyncio.gather(*map(llm.read, state["job"].analyses))
        return {"notes": [one for one in notes if one]}

    async def compare(state: State) -> State:
        return {"judgments": [llm.compare(notes) for notes in state["notes"]]}

    async def reconcile(state: State) -> State:
        pairs = zip(state["notes"], state["judgments"], strict=True)
        await asyncio.gather(*(llm.reconcile(state["job"], notes, judgment) for notes, judgment in pairs))
        background, drafts = await llm.prepare(state["job"], state["notes"])
        return {"background": background, "drafts": drafts}

    async def draft(state: State) -> State:
        await llm.draft(state["background"], state["drafts"])
        return {"rounds": state["rounds"] + 1}

    async def verify(state: State) -> State:
        last = state["rounds"] == _ROUNDS
        await llm.verify(state["background"], state["drafts"], last=last)
        refused = [one for one in state["drafts"] if not one.attempt.result]
        for one in refused if last else ():
            llm.give_up(state["background"], one)
        return {"drafts": [] if last else refused}

    async def retell(state: State) -> State:
        await llm.retell(state["background"], state["drafts"])
        return {"drafts": []}

    def drafter(state: State) -> str:
        """Choose who takes the open drafts. A server may show only in its refusals that its model is small."""
        return END if not state["drafts"] else "retell" if llm.small else "draft"

    graph = StateGraph(State)
    graph.add_sequence([read, compare, reconcile]).add_sequence([draft, verify]).add_node(retell)
    graph.add_edge(START, "read")
    for step in ("reconcile", "verify"):
        graph.add_conditional_edges(step, drafter, [END, "draft", "retell"])
    return graph.compile()
