"""Step 3: the LLM takes a meeting's disagreements with the classifiers together, and says which view stands.

It asks for more lines in its structured answer, so this works on servers that have no tool calling.
"""

from collections.abc import Sequence
from itertools import chain, zip_longest
from math import ceil
from typing import Annotated, Any, Literal

from teamlens.agent.client import Client, estimate_tokens
from teamlens.agent.compare import missed_entries
from teamlens.agent.failures import BadReply
from teamlens.agent.grounding import note_for_instructor
from teamlens.agent.replies import Numbers, at_most
from teamlens.agent.schemas import Reply
from teamlens.agent.transcript import NumberedTalk
from teamlens.course.cps import FACETS
from teamlens.course.findings import Finding
from teamlens.course.judgment import Comparison, Judgment, Ruling
from teamlens.course.minutes import Item
from teamlens.course.records import DIMENSIONS, RATED_BY, Analysis
from teamlens.course.utterances import clock
from teamlens.prompts import Prompts

_MOST_WINDOWS = 8
_LINE_TOKENS = 1500
_MEANINGS = {
    **{facet.key: facet.meaning for facet in FACETS},
    "sentiment": "low is negative, and high is positive",
    "engagement": "how involved the members are; the classifier goes by the polarity of their words alone",
    "outlook": "how likely this way of working is to lead to a good project",
}
_ENTRIES = {
    "decisions": "a decision",
    "tasks": "a task for after the meeting",
    "open_questions": "a question left open",
}


class Settled(Reply):
    point: int
    why: str
    keep: Literal["llm", "classifier"]


class Settlement(Reply):
    look_at: Numbers
    points: Annotated[list[Settled], at_most(24)]


Disagreement = Comparison | Finding | tuple[str, Item]


class Reconciler:
    def __init__(self, client: Client, prompts: Prompts, lookups: int) -> None:
        self._client, self._prompts, self._lookups = client, prompts, lookups

    async def settle(
        self, judgment: Judgment, analysis: Analysis, transcript: NumberedTalk, earlier: Sequence[Analysis]
    ) -> None:
        """Record the LLM's rulings in `judgment`. A point that it does not rule on stays as it was."""
        if judgment.summary is None or self._client.small:
            return  # A small model overrules nothing.
        points: list[Disagreement] = [
            *(finding for finding in analysis.standing if finding.concern),
            *(comparison for comparison in judgment.comparisons if comparison.verdict == "disagree"),
            *missed_entries(analysis, judgment)[:8],
        ]
        if not points:
            return
        described = [_describe(point, analysis, transcript, earlier) for point in points]
        values = {
            "points": described,
            "episodes": [transcript.pseudonyms.hide(f"{one.happened} {one.result}") for one in judgment.episodes[:5]],
        }
        # Each point gets its first lines before any gets more.
        near = (transcript.around(point["lines"], 2) for point in described)
        wanted = [number for number in chain(*zip_longest(*near)) if number]
        asked: list[int] = []
        for lookups in range(self._lookups, -1, -1):
            fixed = estimate_tokens(self._prompts.prompt("reconcile", **values, lines="", may_look=True))
            room = min(self._client.room - fixed, _LINE_TOKENS * (2 if asked else 1))
            lines = transcript.fitted([*asked, *wanted], room)
            may_look = bool(lookups) and transcript.tokens > room
            prompt = self._prompts.prompt("reconcile", **values, lines=lines, may_look=may_look)
            try:
                reply = await self._client.ask(prompt, Settlement, team=analysis.meeting.team, step="reconcile")
            except BadReply:
                return
            if reply.points or not (may_look and reply.look_at):
                break
            asked = [*transcript.around(reply.look_at, 8), *asked]
        for number, settled in {one.point: one for one in reply.points}.items():
            if 1 <= number <= len(points):
                _record(points[number - 1], settled, judgment, transcript)


def _record(point: Disagreement, settled: Settled, judgment: Judgment, transcript: NumberedTalk) -> None:
    why, ours = note_for_instructor(settled.why, transcript), settled.keep == "classifier"
    if isinstance(point, Comparison):
        point.kept, point.why = settled.keep, why
    elif isinstance(point, Finding):
        # A finding is overruled only with a reason that the instructor can read.
        judgment.rulings.append(Ruling(kind=point.kind, speaker=point.speaker, stands=ours or not why, why=why))
    elif ours:
        entries = getattr(judgment.summary, point[0])
        entries[:] = sorted([*entries, point[1]], key=lambda item: item.line)


def _describe(
    point: Disagreement, analysis: Analysis, transcript: NumberedTalk, earlier: Sequence[Analysis]
) -> dict[str, Any]:
    hide = transcript.pseudonyms.hide
    if isinstance(point, Finding):
        return {
            "kind": "finding",
            "text": hide(f"{point.title}. {point.detail}"),
            "lines": transcript.real(point.lines)[:6],
        }
    if not isinstance(point, Comparison):
        return {"kind": "entry", "text": _ENTRIES[point[0]], "lines": transcript.real([point[1].line])}
    key = RATED_BY.get(point.dimension, "")
    score, usual = analysis.scores.get(key), analysis.usual.get(key)
    return {
        "kind": "rating",
        "text": f"{DIMENSIONS[point.dimension]} ({_MEANINGS[point.dimension]})",
        "lines": transcript.real(point.lines),
        "llm": point.llm,
        "classifier": point.classifier,
        "score": f"{score.value:.2f}" if score else "",
        "usual": "{:.2f} to {:.2f}".format(*usual) if usual else "",
        "before": [level for one in earlier[-4:] if (level := one.levels.get(point.dimension))],
        "windows": _windows(analysis) if point.dimension == "engagement" else [],
    }


def _windows(analysis: Analysis) -> list[str]:
    """Describe each window's index, with the parts that it is made of. Of a very long meeting, an even sample."""
    measured = [window for window in analysis.windows if window.engagement is not None]
    return [
        f"from {clock(window.start) or 'the start'}: {window.engagement:.2f}, of "
        + ", ".join(f"{part} {window.parts[part]:.2f}" for part in window.basis)
        for window in measured[:: ceil(len(measured) / _MOST_WINDOWS) or 1]
    ]
