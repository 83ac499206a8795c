"""An LLM's ratings: labels for the lines of each passage, and the agent's own reading of each window.

It sees pseudonymised lines and nothing else: no score, and no label that people gave.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from teamlens.agent.client import Client, Reply, estimate_tokens
from teamlens.agent.failures import BadReply, LLMUnavailable, TooLong
from teamlens.agent.judge import Judge, commonest, rated
from teamlens.agent.providers import Provider
from teamlens.agent.run import run_with_client
from teamlens.agent.transcript import Transcript
from teamlens.course.cps import FACET_KEYS, FACETS
from teamlens.course.progress import Progress
from teamlens.course.settings import AgentSettings
from teamlens.course.utterances import EMOTIONS, SENTIMENTS
from teamlens.eval.compare.manifest import LLMRecord
from teamlens.eval.compare.material import Key, Material, Span
from teamlens.eval.compare.ratings import LEVELLED, LINE, SENTIMENT_OF_LEVEL, WINDOW, Rater, Rating
from teamlens.eval.compare.sampling import Passage
from teamlens.pipeline import Course
from teamlens.prompts import Prompts

PROMPTS = ("system", "label_lines", "judge")

_CONTEXT_LINES, _CONTEXT_TOKENS = 2, 120
_FIELDS: dict[str, Any] = {
    "sentiment": Literal[SENTIMENTS],
    "emotion": Literal[EMOTIONS],
    "facets": Annotated[list[Literal[FACET_KEYS]], Field(json_schema_extra={"maxItems": len(FACET_KEYS)})],  # type: ignore[valid-type]
}
_LineLabels = create_model("LineLabels", __base__=Reply, **_FIELDS)


class Questions:
    """The same questions, in the same words, for every LLM."""

    def __init__(
        self, course: Course, material: Material, passages: Sequence[Passage], spans: Sequence[Span], repeats: int
    ) -> None:
        self._store, self._assignment = course.store, course.settings.course.assignment
        self._passages, self._spans, self._repeats = passages, spans, repeats
        self._prompts, self._settings = Prompts(course.folder), course.settings.agent
        self._transcript = cache(lambda key: Transcript(material.talks[key].lines, material.intake.everyone))

    def put_to(self, providers: Sequence[Provider], progress: Progress) -> tuple[list[Rating], list[LLMRecord]]:
        """Ask one LLM after another. Each has an equal share of the budget, so that the first cannot use it all."""
        budget, ratings, records = self._settings.token_budget, [], []
        for provider in providers:
            share = budget and max(1, budget // len(providers))
            progress.say(
                f"Sending pseudonymised lines to {provider.place}: roughly {self._expected_tokens(provider):,} tokens, "
                "less what it has answered before." + (f" It may use {share:,} of the budget." if share else "")
            )
            answers, record = self._ask(provider, self._settings.model_copy(update={"token_budget": share}), progress)
            ratings += answers
            records.append(record)
        return ratings, records

    def _expected_tokens(self, provider: Provider) -> int:
        lines = sum(estimate_tokens(self._prompt(p.key, p.numbers)) + 100 + 30 * len(p.numbers) for p in self._passages)
        speech = [estimate_tokens("\n".join(self._excerpt(span).lines.values())) for span in self._spans]
        windows = sum(size + 900 * (1 + size // (provider.context_tokens - 1400)) for size in speech)
        return round((lines + windows) * self._repeats, -2)

    def _ask(self, provider: Provider, settings: AgentSettings, progress: Progress) -> tuple[list[Rating], LLMRecord]:
        """All that the LLM answers. After a failure, that is still whatever the store holds from earlier runs."""
        units: list[Passage | Span] = [*self._passages, *self._spans]
        waiting = ((unit, repeat) for repeat in range(self._repeats) for unit in units)
        ratings: list[Rating] = []
        unanswered: Counter[str] = Counter()

        async def worker(client: Client) -> None:
            for unit, repeat in waiting:
                try:
                    if isinstance(unit, Passage):
                        ratings.extend(await self._label(client, unit.key, unit.numbers, repeat, unanswered))
                    else:
                        ratings.extend(await self._read(client, unit, repeat))
                except BadReply as error:
                    unanswered[str(error)] += 1
                except LLMUnavailable:
                    pass
                progress.advance()

        async def work(client: Client) -> None:
            await asyncio.gather(*(worker(client) for _ in range(provider.concurrency)))

        progress.stage(f"Asking {provider.spec}", len(units) * self._repeats)
        report = run_with_client(work, provider, settings, self._store, self._prompts)
        return ratings, LLMRecord(
            model=provider.spec,
            place=provider.place,
            context_tokens=provider.context_tokens,
            sampling=[provider.sampling(repeat) for repeat in range(self._repeats)],
            calls=report.calls,
            cached=report.cached,
            tokens=report.tokens,
            unusable=dict(unanswered),
            failure=report.failure,
        )

    def _excerpt(self, span: Span) -> Transcript:
        return self._transcript((span.team, span.meeting)).excerpt(span.first_line, span.last_line)

    def _prompt(self, key: Key, numbers: Sequence[int]) -> str:
        transcript = self._transcript(key)
        before = {number - back for number in numbers for back in range(1, _CONTEXT_LINES + 1)} & set(transcript.lines)
        shown = {number: transcript.show([number], _CONTEXT_TOKENS) for number in before}
        shown |= {number: transcript.lines[number] for number in numbers}
        return self._prompts.prompt(
            "label_lines",
            assignment=transcript.pseudonyms.hide(self._assignment[:600]),
            transcript="\n".join(shown[number] for number in sorted(shown)),
            keys=[f"line{number}" for number in numbers],
            sentiments=SENTIMENTS,
            emotions=EMOTIONS,
            facets=FACETS,
        )

    async def _label(
        self, client: Client, key: Key, numbers: Sequence[int], repeat: int, unanswered: Counter[str]
    ) -> list[Rating]:
        # With a key for each line, a server that keeps to the schema cannot skip a line or make one up.
        fields: dict[str, Any] = {f"line{number}": _LineLabels for number in numbers}
        shape = create_model("Labels", __base__=Reply, **fields)
        try:
            reply = await client.ask(self._prompt(key, numbers), shape, team=key[0], step="label", repeat=repeat)
        except BadReply as error:
            if len(numbers) == 1 or not isinstance(error, TooLong):
                unanswered[str(error)] += 1
                return []
            halves = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
            return [rating for half in halves for rating in await self._label(client, key, half, repeat, unanswered)]
        llm, ratings = Rater(client.provider.spec, LINE, *key, repeat + 1), []
        for number, labels in zip(numbers, reply.model_dump().values(), strict=True):
            ratings += [llm.rate(number, measure, labels[measure]) for measure in ("sentiment", "emotion")]
            ratings += [llm.rate(number, facet, "yes" if facet in labels["facets"] else "no") for facet in FACET_KEYS]
        return ratings

    async def _read(self, client: Client, span: Span, repeat: int) -> list[Rating]:
        parts = await Judge(client, self._prompts, self._assignment).read(self._excerpt(span), span.team, repeat=repeat)
        labels = {
            "sentiment": SENTIMENT_OF_LEVEL.get(rated(parts, "sentiment")[0]),
            **{measure: rated(parts, measure)[0] for measure in LEVELLED},
            **{measure: commonest(parts, measure) for measure in ("emotion", "tone")},
        }
        llm = Rater(client.provider.spec, WINDOW, span.team, span.meeting, repeat + 1)
        return [llm.rate(span.window, measure, label) for measure, label in labels.items()]
