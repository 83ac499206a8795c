"""The LLM's steps, bound to one course. A failure costs that step and never the run."""

import asyncio
from dataclasses import dataclass

from teamlens.agent.client import Client
from teamlens.agent.draft import Drafter
from teamlens.agent.examples import style_examples
from teamlens.agent.failures import BadReply, LLMUnavailable
from teamlens.agent.judge import Judge, Part, compare
from teamlens.agent.reconcile import Reconciler
from teamlens.agent.transcript import Transcript
from teamlens.course.judgment import Judgment
from teamlens.course.records import Analysis
from teamlens.course.settings import Settings
from teamlens.feedback.job import Attempt, Job
from teamlens.prompts import Prompts
from teamlens.store import Store


@dataclass
class _Reading:
    transcript: Transcript
    parts: list[Part]
    judgment: Judgment | None = None


class LLMSteps:
    def __init__(self, client: Client, store: Store, settings: Settings, prompts: Prompts) -> None:
        people = store.meetings.intake().people
        self._client, self._store, self._people = client, store, people
        self._judge = Judge(client, prompts, settings.course.assignment)
        self._reconciler = Reconciler(client, prompts, settings.agent.tool_calls)
        self._drafter = Drafter(client, prompts, settings.course, people, style_examples(store, people, prompts))
        self.unjudged: list[str] = []

    async def judge(self, job: Job, analysis: Analysis) -> None:
        meeting = analysis.meeting
        if self._client.failure or not self._store.meetings.awaits_judgment(analysis, self._client.provider.spec):
            return
        transcript = Transcript(self._store.meetings.lines(meeting.team, meeting.name), self._people)
        try:
            job.readings[meeting.name] = _Reading(transcript, await self._judge.read(transcript, meeting.team))
        except BadReply as error:
            self.unjudged.append(f"{meeting.team}, {meeting.name}: {error}")
        except LLMUnavailable:
            pass

    def compare(self, job: Job) -> None:
        for analysis in job.analyses:
            if reading := job.readings.get(analysis.meeting.name):
                reading.judgment = compare(analysis, reading.transcript, reading.parts, self._client.provider.spec)

    async def reconcile(self, job: Job, analysis: Analysis) -> None:
        if not (reading := job.readings.pop(analysis.meeting.name, None)):
            return
        disputes = [comparison for comparison in reading.judgment.comparisons if comparison.verdict == "disagree"]
        errors = await asyncio.gather(
            *(self._reconciler.settle(dispute, analysis, reading.transcript, job.earlier) for dispute in disputes),
            return_exceptions=True,
        )
        for error in errors:
            if error and not isinstance(error, LLMUnavailable):
                raise error
        # An unfinished judgment is not kept. Its calls are, so the next run picks it up at no cost.
        if not any(errors):
            self._store.meetings.save_judgment(analysis.meeting.team, analysis.meeting.name, reading.judgment)

    async def draft(self, job: Job, attempt: Attempt) -> None:
        stored = (self._store.meetings.judgment(a.meeting.team, a.meeting.name) for a in job.analyses)
        try:
            await self._drafter.write(attempt, [judgment for judgment in stored if judgment])
        except LLMUnavailable:
            attempt.reply, attempt.faults = None, ["it was not available"]

    def verify(self, attempt: Attempt) -> None:
        self._drafter.verify(attempt)
