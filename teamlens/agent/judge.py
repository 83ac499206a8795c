"""Step 1: the LLM reads a meeting and sees no score. It gives its ratings, minutes, flags and episodes."""

import asyncio
from collections import Counter
from typing import Any, get_args

from teamlens.agent.client import REPLY_TOKENS, Client
from teamlens.agent.failures import BadReply, TooLong
from teamlens.agent.fitting import room_beside
from teamlens.agent.replies import TONES, WITH_TRANSCRIPT, Notes, Ratings
from teamlens.agent.transcript import Line, NumberedTalk
from teamlens.course.cps import FACETS
from teamlens.course.records import Level
from teamlens.course.utterances import EMOTIONS
from teamlens.prompts import Prompts

LEVELS: tuple[Level, ...] = get_args(Level)

Part = tuple[list[Line], Any]
"""Some lines, and the LLM's `Notes` or `Ratings` of them."""


class Judge:
    """Has meetings read. Without `notes` it asks for the ratings alone.

    So it does of a small model, which fills every list that it is given with false tasks and flags.
    """

    def __init__(self, client: Client, prompts: Prompts, assignment: str = "", *, notes: bool = False) -> None:
        self._client, self._prompts, self._assignment, self._wants_notes = client, prompts, assignment, notes

    def _prompt(self, transcript: NumberedTalk, lines: list[Line]) -> str:
        return self._prompts.prompt(
            "judge",
            assignment=transcript.pseudonyms.hide(self._assignment[:600]),
            part="the transcript" if len(lines) == len(transcript.lines) else "part",
            transcript="\n".join(line for _, line in lines),
            notes=self._notes,
            facets=FACETS,
            tones=TONES,
            emotions=EMOTIONS,
        )

    @property
    def _notes(self) -> bool:
        return self._wants_notes and not self._client.small

    @property
    def _reply_tokens(self) -> int:
        return 3000 if self._notes else REPLY_TOKENS

    async def read(self, transcript: NumberedTalk, team: str, *, repeat: int = 0) -> list[Part]:
        """Read the meeting, in parts if it does not fit. Raise `BadReply` if less than half of it was read."""
        room = room_beside(self._client, self._prompt(transcript, []), self._reply_tokens)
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

    async def _read(self, transcript: NumberedTalk, lines: list[Line], team: str, repeat: int) -> list[Part]:
        prompt, shape = self._prompt(transcript, lines), Notes if self._notes else Ratings
        try:
            reply = await self._client.ask(
                prompt,
                shape,
                team=team,
                step="judge",
                repeat=repeat,
                reply_tokens=self._reply_tokens,
                family=WITH_TRANSCRIPT if shape is Notes else (),
            )
        except TooLong:
            if len(lines) < 20:
                raise
            halves = lines[: len(lines) // 2], lines[len(lines) // 2 :]
            return [part for half in halves for part in await self._read(transcript, half, team, repeat)]
        return [(lines, reply)]


def shown(lines: list[Line], numbers: list[int]) -> list[int]:
    """Keep the numbers that lie within the lines that the LLM was shown."""
    return [number for number in dict.fromkeys(numbers) if lines[0][0] <= number <= lines[-1][0]]


def rated(parts: list[Part], dimension: str) -> tuple[Level | None, list[int]]:
    """Average a level over all parts, by length, and give its lines. A rating that cites no real line is void."""
    votes = [
        (LEVELS.index(rating.level), len(lines), cited)
        for lines, reading in parts
        if (rating := getattr(reading, dimension)).level in LEVELS and (cited := shown(lines, rating.lines)[:3])
    ]
    if not votes:
        return None, []
    mean = sum(level * size for level, size, _ in votes) / sum(size for _, size, _ in votes)
    nearest = sorted(votes, key=lambda vote: abs(vote[0] - mean))
    return LEVELS[0 if mean < 0.5 else 2 if mean > 1.5 else 1], [n for *_, cited in nearest for n in cited][:6]


def commonest(parts: list[Part], field: str) -> str:
    return str(Counter(getattr(reading, field) for _, reading in parts).most_common(1)[0][0])
