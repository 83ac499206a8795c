"""Gets an LLM's ratings: labels for the lines of each passage, and the agent's own reading of each window.

It sees the lines and the codebook, and nothing else: no score, and no label that people gave.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, cast

from teamlens.agent.client import REPLY_TOKENS, Client, estimate_tokens
from teamlens.agent.failures import BadReply, LLMUnavailable, TooLong
from teamlens.agent.judge import Judge, commonest, rated
from teamlens.agent.pseudonyms import Verbatim
from teamlens.agent.run import run_with_client
from teamlens.agent.transcript import NumberedTalk
from teamlens.course.progress import Progress
from teamlens.eval.compare.conditions import Condition
from teamlens.eval.compare.labelling import LineQuestion
from teamlens.eval.compare.manifest import LLMRecord, RunOptions, SentText
from teamlens.eval.compare.ratings import LEVELLED, LINE, SENTIMENT_OF_LEVEL, WINDOW, Rater, RatingRow, scales_of
from teamlens.eval.compare.sampling import LineRun
from teamlens.eval.compare.talk import CourseTalk, Key, WindowSpan
from teamlens.pipeline import Course
from teamlens.prompts import Prompts

_CONTEXT_LINES, _CONTEXT_TOKENS = 2, 120


class _Unmasked(Verbatim):
    """Names the speakers too, so that a name in the talk can be tied to its speaker."""

    def speaker(self, name: str) -> str:
        return self.hide(name) or "Unknown"


@dataclass
class _Answers:
    ratings: list[RatingRow] = field(default_factory=list)
    unusable: Counter[str] = field(default_factory=Counter)
    sent: set[SentText] = field(default_factory=set)


class _Recording:
    """A client that notes each prompt that it is given about one meeting."""

    def __init__(self, client: Client, key: Key, sent: set[SentText]) -> None:
        self._client, self._key, self._sent = client, key, sent

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    async def ask(self, prompt: str, *shape: Any, **options: Any) -> Any:
        reply = await self._client.ask(prompt, *shape, **options)
        self._sent.add(SentText(team=self._key[0], meeting=self._key[1], prompt=prompt))
        return reply


class LLMExperiment:
    """Puts the same lines to an LLM in every condition."""

    def __init__(
        self,
        course: Course,
        talk: CourseTalk,
        runs: Sequence[LineRun],
        spans: Sequence[WindowSpan],
        options: RunOptions,
    ) -> None:
        self._store, self._assignment, self._settings = (
            course.store,
            course.settings.course.assignment,
            course.settings.agent,
        )
        self._talk, self._runs, self._spans, self._options = talk, runs, spans, options
        self._prompts, self._question = Prompts(course.folder), LineQuestion(talk.codebook)
        self._scales, self._transcript = scales_of(talk.codebook), cache(self._read_transcript)

    def run(self, conditions: Sequence[Condition], progress: Progress) -> tuple[list[RatingRow], list[LLMRecord]]:
        """Ask in one condition after another. Each has an equal share of the budget, so the first cannot use it all."""
        budget, ratings, records = self._settings.token_budget, [], list[LLMRecord]()
        share = budget and max(1, budget // max(len(conditions), 1))
        kind = "WITH REAL NAMES" if self._options.unmasked else "with names replaced"
        for condition in conditions:
            # The conditions vary how lines are labelled, so each LLM reads the windows once.
            spans = () if any(record.model == condition.provider.spec for record in records) else self._spans
            progress.say(
                f"Sending lines {kind} to {condition.provider.place}: "
                f"roughly {self._expected_tokens(condition, spans):,} tokens, less what it has answered before."
                + (f" It may use {share:,} of the budget." if share else "")
            )
            answers, record = self._ask(condition, [*self._runs, *spans], share, progress)
            ratings += answers
            records.append(record)
        return ratings, records

    def _read_transcript(self, key: Key) -> NumberedTalk:
        transcript = NumberedTalk(self._talk.meetings[key].lines, self._talk.intake.everyone)
        if self._options.unmasked:
            transcript.pseudonyms = _Unmasked()
        return transcript

    def _expected_tokens(self, condition: Condition, spans: Sequence[WindowSpan]) -> int:
        lines = sum(estimate_tokens(self._prompt(condition, *run)) + 100 + 30 * len(run.numbers) for run in self._runs)
        speech = [estimate_tokens("\n".join(self._excerpt(span).lines.values())) for span in spans]
        windows = sum(size + 900 * (1 + size // (condition.provider.context_tokens - 1400)) for size in speech)
        return round((lines + windows) * self._options.repeats, -2)

    def _ask(
        self, condition: Condition, units: list[LineRun | WindowSpan], budget: int | None, progress: Progress
    ) -> tuple[list[RatingRow], LLMRecord]:
        """Get all that the LLM answers. After a failure, that is still whatever the store holds from earlier runs."""
        provider, repeats, answers = condition.provider, range(self._options.repeats), _Answers()
        waiting = ((unit, repeat) for repeat in repeats for unit in units)

        async def worker(client: Client) -> None:
            for unit, repeat in waiting:
                recording = cast(Client, _Recording(client, unit.key, answers.sent))
                try:
                    if isinstance(unit, LineRun):
                        await self._label(recording, condition, unit, repeat, answers)
                    else:
                        answers.ratings.extend(await self._read(recording, unit, repeat))
                except BadReply as error:
                    answers.unusable[str(error)] += 1
                except LLMUnavailable:
                    pass
                progress.advance()

        async def work(client: Client) -> None:
            await asyncio.gather(*(worker(client) for _ in range(provider.concurrency)))

        progress.stage(f"Asking {condition.rater}", len(units) * len(repeats))
        report = run_with_client(
            work, provider, self._settings.model_copy(update={"token_budget": budget}), self._store, self._prompts
        )
        return answers.ratings, LLMRecord(
            model=provider.spec,
            rater=condition.rater,
            versions=report.versions,
            place=provider.place,
            prompt=condition.prompt,
            examples=condition.examples,
            context_tokens=provider.context_tokens,
            sampling=[provider.sampling(repeat, condition.temperature) for repeat in repeats],
            refused=report.refused,
            calls=report.calls,
            cached=report.cached,
            tokens=report.tokens,
            unusable=dict(answers.unusable),
            failure=report.failure,
            system=self._prompts.prompt("system"),
            sent=sorted(answers.sent, key=lambda text: (text.team, text.meeting, text.prompt)),
        )

    def _excerpt(self, span: WindowSpan) -> NumberedTalk:
        return self._transcript(span.key).excerpt(span.first_line, span.last_line)

    def _prompt(self, condition: Condition, key: Key, numbers: Sequence[int]) -> str:
        transcript = self._transcript(key)
        before = {number - back for number in numbers for back in range(1, _CONTEXT_LINES + 1)} & set(transcript.lines)
        shown = {number: transcript.show([number], _CONTEXT_TOKENS) for number in before}
        shown |= {number: transcript.lines[number] for number in numbers}
        return self._prompts.fill(
            condition.template,
            assignment=transcript.pseudonyms.hide(self._assignment[:600]),
            transcript="\n".join(shown[number] for number in sorted(shown)),
            keys=[f"line{number}" for number in numbers],
            **self._question.values(condition.examples),
        )

    async def _label(self, client: Client, condition: Condition, run: LineRun, repeat: int, answers: _Answers) -> None:
        key, numbers = run
        try:
            reply = await client.ask(
                self._prompt(condition, key, numbers),
                self._question.shape(numbers),
                team=key[0],
                step="label",
                repeat=repeat,
                reply_tokens=max(REPLY_TOKENS, self._question.tokens_a_line * len(numbers)),
                temperature=condition.temperature,
            )
        except BadReply as error:
            if len(numbers) == 1 or not isinstance(error, TooLong):
                answers.unusable[str(error)] += 1
                return
            for half in (numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]):
                await self._label(client, condition, LineRun(key, half), repeat, answers)
            return
        llm = Rater(condition.rater, LINE, *key, self._scales, repeat + 1)
        for number, labels in zip(numbers, self._question.labels(reply), strict=True):
            answers.ratings += [llm.rate(number, measure, label) for measure, label in labels.items()]

    async def _read(self, client: Client, span: WindowSpan, repeat: int) -> list[RatingRow]:
        parts = await Judge(client, self._prompts, self._assignment).read(self._excerpt(span), span.team, repeat=repeat)
        labels = {
            "sentiment": SENTIMENT_OF_LEVEL.get(rated(parts, "sentiment")[0]),
            **{measure: rated(parts, measure)[0] for measure in LEVELLED},
            **{measure: commonest(parts, measure) for measure in ("emotion", "tone")},
        }
        llm = Rater(client.provider.spec, WINDOW, *span.key, self._scales, repeat + 1)
        return [llm.rate(span.window, measure, label) for measure, label in labels.items()]
