"""Step 3: on a disagreement the LLM may look at more evidence, and then says which view it keeps.

A tool is chosen through the structured answer, so this also works on servers that have no tool calling.
"""

from collections.abc import Sequence
from math import ceil
from typing import Any, Literal

from pydantic import create_model

from teamlens.agent.client import Client, Reply
from teamlens.agent.failures import BadReply
from teamlens.agent.transcript import Transcript
from teamlens.agent.verify import unsupported
from teamlens.course.cps import INDICATORS
from teamlens.course.judgment import Comparison
from teamlens.course.records import DIMENSIONS, Analysis
from teamlens.course.text import printable
from teamlens.course.utterances import clock
from teamlens.prompts import Prompts

_MOST_WINDOWS = 8


def _shape(name: str, *actions: str) -> Any:
    fields: dict[str, Any] = {
        "action": Literal[actions],
        "line": int,
        "indicator": Literal[("none", *INDICATORS)],
        "why": str,
        "keep": Literal["llm", "classifier"],
    }
    return create_model(name, __base__=Reply, **fields)


Move = _shape("Move", "decide", "read_lines", "list_indicator", "earlier_meetings")
Decision = _shape("Decision", "decide")


class Reconciler:
    def __init__(self, client: Client, prompts: Prompts, tool_calls: int) -> None:
        self._client, self._prompts, self._tool_calls = client, prompts, tool_calls

    async def settle(
        self, comparison: Comparison, analysis: Analysis, transcript: Transcript, earlier: Sequence[Analysis]
    ) -> None:
        """Fill in `kept` and `why`. Both stay empty if the LLM gives no usable decision."""
        room = min(500, (self._client.room - 500) // (self._tool_calls + 1))
        looked_at: dict[str, str] = {}
        cited = transcript.show(comparison.lines, room)
        windows = _windows(analysis) if comparison.dimension == "engagement" else []
        may_look = self._tool_calls > 0
        while True:
            prompt = self._prompts.prompt(
                "reconcile",
                dimension=DIMENSIONS[comparison.dimension].lower(),
                llm=comparison.llm,
                classifier=comparison.classifier,
                size=analysis.lines,
                cited=cited,
                windows=windows,
                looked_at=looked_at.items(),
                may_look=may_look,
                indicators=list(INDICATORS),
            )
            try:
                shape = Move if may_look else Decision
                move = await self._client.ask(prompt, shape, team=analysis.meeting.team, step="reconcile")
            except BadReply:
                return
            if move.action == "decide":
                break
            request, result = _use_tool(move, comparison, transcript, earlier, room)
            may_look = request not in looked_at and len(looked_at) + 1 < self._tool_calls
            looked_at[request] = result
        comparison.kept = move.keep
        why = " ".join(printable(move.why).split())
        sound = len(why) <= 400 and not unsupported(why, prompt)
        comparison.why = (
            transcript.pseudonyms.restore(why) if sound else "(Its reason cited what the lines do not hold.)"
        )


def _windows(analysis: Analysis) -> list[str]:
    """Each window's index, with the parts that it is made of. Of a very long meeting, an even sample."""
    measured = [window for window in analysis.windows if window.engagement is not None]
    return [
        f"from {clock(window.start) or 'the start'}: {window.engagement:.2f}, of "
        + ", ".join(f"{part} {window.parts[part]:.2f}" for part in window.basis)
        for window in measured[:: ceil(len(measured) / _MOST_WINDOWS) or 1]
    ]


def _use_tool(
    move: Any, comparison: Comparison, transcript: Transcript, earlier: Sequence[Analysis], room: int
) -> tuple[str, str]:
    if move.action == "read_lines":
        return f"the lines around {move.line}", transcript.show(range(move.line - 4, move.line + 12), room)
    if move.action == "earlier_meetings":
        levels = [analysis.levels.get(comparison.dimension) or "not measured" for analysis in earlier[-6:]]
        return "the earlier ratings, oldest first", ", ".join(levels) or "(this is the first meeting)"
    if move.indicator not in INDICATORS or transcript.table[move.indicator].isna().all():
        return f"the lines that show {move.indicator}", "(not measured)"
    scores = transcript.table[move.indicator]
    found = scores[scores >= 0.5].sort_values(ascending=False).index
    return f"the {len(found)} lines that show {move.indicator}, surest first", transcript.show(found[:15], room)
