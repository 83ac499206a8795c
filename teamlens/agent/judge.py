"""Steps 1 and 2: the LLM rates a meeting without seeing any score, and code sets the two views side by side."""

import asyncio
from collections import Counter
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, create_model

from teamlens.agent.client import Client, Reply, estimate_tokens
from teamlens.agent.failures import BadReply, TooLong
from teamlens.agent.transcript import Line, Transcript
from teamlens.course.cps import FACETS
from teamlens.course.judgment import Comparison, Judgment
from teamlens.course.minutes import Item, Summary
from teamlens.course.records import DIMENSIONS, Analysis, Level
from teamlens.course.utterances import EMOTIONS
from teamlens.prompts import Prompts

TONES = ("collaborative", "focused", "friendly", "informative", "uncertain", "flat", "tense")
LEVELS: tuple[Level, ...] = get_args(Level)

# The limit keeps a small model from listing numbers for ever. A longer list is cut, not refused.
_FEW = Field(json_schema_extra={"maxItems": 3})
Numbers = Annotated[list[int], _FEW]


class Rating(Reply):
    lines: Numbers
    level: Literal["low", "typical", "high", "unclear"]


_FIELDS: dict[str, Any] = {
    **dict.fromkeys(DIMENSIONS, Rating),
    "tone": Literal[TONES],
    "emotion": Literal[EMOTIONS],
    "topics": Annotated[list[str], _FEW],
    "decisions": Numbers,
    "open_questions": Numbers,
}
Reading = create_model("Reading", __base__=Reply, **_FIELDS)

Part = tuple[list[Line], Any]
"""Some lines, and the LLM's `Reading` of them."""


class Judge:
    def __init__(self, client: Client, prompts: Prompts, assignment: str = "") -> None:
        self._client, self._prompts, self._assignment = client, prompts, assignment

    def _prompt(self, transcript: Transcript, lines: list[Line]) -> str:
        return self._prompts.prompt(
            "judge",
            assignment=transcript.pseudonyms.hide(self._assignment[:600]),
            part="the transcript" if len(lines) == len(transcript.lines) else "part",
            transcript="\n".join(line for _, line in lines),
            facets=FACETS,
            tones=TONES,
            emotions=EMOTIONS,
        )

    async def read(self, transcript: Transcript, team: str, *, repeat: int = 0) -> list[Part]:
        """The readings of the meeting's parts. Raises `BadReply` if they cover less than half of it."""
        room = self._client.room - estimate_tokens(self._prompt(transcript, []))
        if room < 200:
            raise TooLong("the instructions leave no room for the transcript")
        results = await asyncio.gather(
            *(self._read(transcript, part, team, repeat) for part in transcript.parts(room)), return_exceptions=True
        )
        parts = [part for result in results if isinstance(result, list) for part in result]
        errors = [result for result in results if isinstance(result, BaseException)]
        if fatal := next((error for error in errors if not isinstance(error, BadReply)), None):
            raise fatal
        if 2 * sum(len(lines) for lines, _ in parts) < len(transcript.lines):
            raise errors[0]
        return parts

    async def _read(self, transcript: Transcript, lines: list[Line], team: str, repeat: int) -> list[Part]:
        try:
            prompt = self._prompt(transcript, lines)
            return [(lines, await self._client.ask(prompt, Reading, team=team, step="judge", repeat=repeat))]
        except TooLong:
            if len(lines) < 20:
                raise
            halves = lines[: len(lines) // 2], lines[len(lines) // 2 :]
            return [part for half in halves for part in await self._read(transcript, half, team, repeat)]


def _cited(lines: list[Line], numbers: list[int]) -> list[int]:
    shown = {number for number, _ in lines}
    return [number for number in dict.fromkeys(numbers) if number in shown][:3]


def rated(parts: list[Part], dimension: str) -> tuple[Level | None, list[int]]:
    """The level over all parts, weighted by length, with its lines. A rating that cites no real line is void."""
    votes = [
        (LEVELS.index(rating.level), len(lines), cited)
        for lines, reading in parts
        if (rating := getattr(reading, dimension)).level in LEVELS and (cited := _cited(lines, rating.lines))
    ]
    if not votes:
        return None, []
    mean = sum(level * size for level, size, _ in votes) / sum(size for _, size, _ in votes)
    nearest = sorted(votes, key=lambda vote: abs(vote[0] - mean))
    return LEVELS[0 if mean < 0.5 else 2 if mean > 1.5 else 1], [n for *_, cited in nearest for n in cited][:6]


def commonest(parts: list[Part], field: str) -> str:
    return str(Counter(getattr(reading, field) for _, reading in parts).most_common(1)[0][0])


def compare(analysis: Analysis, transcript: Transcript, parts: list[Part], model: str) -> Judgment:
    comparisons = []
    for dimension in DIMENSIONS:
        ours, (theirs, lines) = analysis.levels.get(dimension), rated(parts, dimension)
        verdict: Any = "not enough evidence" if not (ours and theirs) else "agree" if ours == theirs else "disagree"
        # An outlook is typical for want of evidence as often as by it, so that contradicts nobody.
        if (dimension, ours, verdict) == ("outlook", "typical", "disagree"):
            verdict = "not enough evidence"
        comparisons.append(Comparison(dimension=dimension, classifier=ours, llm=theirs, lines=lines, verdict=verdict))
        if dimension == "engagement":
            comparisons[-1].index, comparisons[-1].basis = analysis.engagement, analysis.basis

    def lines_of(field: str) -> list[int]:
        return [number for lines, reading in parts for number in _cited(lines, getattr(reading, field))][-5:]

    topics = Counter(
        transcript.pseudonyms.restore(topic.strip())
        for lines, reading in parts
        for topic in reading.topics[:3]
        if 2 < len(topic.strip()) <= 40
        and any(topic.strip().lower() in line.partition(": ")[2].lower() for _, line in lines)
    )
    return Judgment(
        model=model,
        fingerprint=analysis.fingerprint,
        comparisons=comparisons,
        tone=commonest(parts, "tone"),
        emotion=commonest(parts, "emotion"),
        summary=Summary(
            topics=[topic for topic, _ in topics.most_common(5)],
            decisions=[Item(**dict(transcript.quote(number))) for number in lines_of("decisions")],
            open_questions=[Item(**dict(transcript.quote(number))) for number in lines_of("open_questions")],
        ),
    )
