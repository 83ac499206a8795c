"""The agent's steps, bound to one course. A failure costs that step and never the run."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from teamlens.agent.background import Background, Judged
from teamlens.agent.checks import CheckedMessage
from teamlens.agent.client import Client
from teamlens.agent.compare import compare
from teamlens.agent.draft import TEAM, Draft, Drafter
from teamlens.agent.examples import style_examples
from teamlens.agent.failures import BadReply, LLMUnavailable
from teamlens.agent.grounding import with_names
from teamlens.agent.judge import Judge, Part
from teamlens.agent.reconcile import Reconciler
from teamlens.agent.retell import Reteller
from teamlens.agent.transcript import NumberedTalk
from teamlens.agent.verify import Verifier
from teamlens.course.judgment import Judgment
from teamlens.course.records import Analysis
from teamlens.course.settings import Settings
from teamlens.feedback.compose import compose
from teamlens.feedback.job import Job
from teamlens.feedback.wording import Wording
from teamlens.prompts import Prompts
from teamlens.store import Store


@dataclass
class MeetingNotes:
    """What the LLM made of one meeting, before it has seen a score."""

    analysis: Analysis
    transcript: NumberedTalk
    parts: list[Part]


class LLMSteps:
    def __init__(self, client: Client, store: Store, settings: Settings, prompts: Prompts) -> None:
        self._people = store.meetings.intake().everyone
        self._client, self._store, self._prompts, self._course = client, store, prompts, settings.course
        self._classifier = settings.classifier
        self._judge = Judge(client, prompts, settings.course.assignment, notes=True)
        self._reconciler = Reconciler(client, prompts, settings.agent.tool_calls)
        self._drafter = Drafter(client, prompts, settings.course, style_examples(store, self._people, prompts))
        self._verifier = Verifier(client, prompts)
        self._reteller = Reteller(client, prompts, self._people)
        self._hiding = asyncio.Lock()
        self.unjudged: list[str] = []

    @property
    def small(self) -> bool:
        return self._client.small

    async def _transcript(self, analyses: Sequence[Analysis]) -> NumberedTalk:
        """Pseudonymise one team's talk at a time, off the loop, so that the first calls need not wait for all."""
        async with self._hiding:
            return await asyncio.to_thread(NumberedTalk.of_meetings, self._store, analyses, self._people)

    async def read(self, analysis: Analysis) -> MeetingNotes | None:
        """Have a meeting read, unless this model has judged it already."""
        meeting = analysis.meeting
        if self._client.failure or not self._store.meetings.awaits_judgment(analysis, self._client.provider.spec):
            return None
        transcript = await self._transcript([analysis])
        try:
            return MeetingNotes(analysis, transcript, await self._judge.read(transcript, meeting.team))
        except BadReply as error:
            self.unjudged.append(f"{meeting.team}, {meeting.name}: {error}")
        except LLMUnavailable:
            pass
        return None

    def compare(self, notes: MeetingNotes) -> Judgment:
        return compare(notes.analysis, notes.transcript, notes.parts, self._client.provider.spec)

    async def reconcile(self, job: Job, notes: MeetingNotes, judgment: Judgment) -> None:
        """Settle the disagreements and store the judgment. Its flags are stored even if the LLM then fails."""
        meeting = notes.analysis.meeting
        try:
            await self._reconciler.settle(judgment, notes.analysis, notes.transcript, job.earlier)
        except LLMUnavailable:
            # Under this name it still awaits judgment. The next run replays the reading at no cost, and finishes.
            judgment.model += " (unfinished)"
        self._store.meetings.save_judgment(meeting.team, meeting.name, judgment)

    def _judged(self, analyses: Sequence[Analysis]) -> list[Judged]:
        return [(one, self._store.meetings.judgment(one.meeting.team, one.meeting.name)) for one in analyses]

    async def prepare(self, job: Job, notes: Sequence[MeetingNotes]) -> tuple[Background, list[Draft]]:
        """Gather what the drafts rest on. A check-in to someone who was not heard has no talk to go on, and is left."""
        last = job.earlier[-1].meeting if job.earlier else None
        before = [one for one in job.earlier if last and (one.meeting == last or one.meeting.week == last.week != "")]
        just_read = len(job.analyses) == len(notes) == 1
        transcript = notes[0].transcript if just_read else await self._transcript(job.analyses)
        background = Background(transcript, self._judged(job.analyses), self._judged(before), self._classifier)
        speakers, drafts = set(transcript.table["speaker"]), []
        for attempt in job.attempts:
            if not (addressee := attempt.wording.brief.addressee):
                drafts.append(Draft(attempt, TEAM))
            elif addressee in speakers:
                drafts.append(Draft(attempt, transcript.pseudonyms.speaker(addressee)))
            else:
                attempt.fall_back()
        return background, drafts

    async def draft(self, background: Background, drafts: Sequence[Draft]) -> None:
        async def write(batch: Sequence[Draft]) -> None:
            try:
                await self._drafter.write(background, batch)
            except LLMUnavailable:
                _unavailable(batch)

        await asyncio.gather(*map(write, self._drafter.batches(drafts)))

    async def verify(self, background: Background, drafts: Sequence[Draft], *, last: bool) -> None:
        """Give each sound draft its result. On the `last` round, one that code refuses is not worth a call."""

        async def check(batch: Sequence[Draft]) -> None:
            known = self._drafter.known(background, batch)
            checked = [CheckedMessage(draft, background, known, self._people) for draft in batch]
            for draft, message in zip(batch, checked, strict=True):
                draft.faults = message.faults
            try:
                if worth := [draft for draft in batch if not (last and draft.faults)]:
                    await self._verifier.verify(background, worth, known)
            except LLMUnavailable:
                _unavailable(batch)
            for draft, message in zip(batch, checked, strict=True):
                if not draft.faults:
                    self._accept(background, draft, message)

        await asyncio.gather(*map(check, self._drafter.batches([draft for draft in drafts if draft.message])))

    async def retell(self, background: Background, drafts: Sequence[Draft]) -> None:
        """Draft and verify with a small model. A message that has no sound retelling is left to the rules."""

        async def write(draft: Draft) -> None:
            draft.message, draft.faults = None, []
            try:
                draft.attempt.result = await self._reteller.write(background, draft)
            except LLMUnavailable:
                _unavailable([draft])
            if not draft.attempt.result:
                self.give_up(background, draft)

        await asyncio.gather(*map(write, drafts))

    def _accept(self, background: Background, draft: Draft, checked: CheckedMessage) -> None:
        assert draft.message
        concerns = {finding.kind for finding, _ in background.concerns if draft.addressee in ("", finding.speaker)}
        focus = draft.message.finding if draft.message.finding in concerns else ""
        draft.attempt.result = compose(
            draft.attempt.wording.brief,
            self._prompts,
            self._course,
            checked.paragraphs,
            evidence=checked.evidence,
            claims=checked.claims,
            drafted_by=self._client.provider.spec,
            focus=focus,
            concern=bool(focus),
            step=checked.paragraphs["next_step"],
        )

    def give_up(self, background: Background, draft: Draft) -> None:
        """Let the rule-based draft stand in, with a note that says why."""
        if draft.message:
            self._drafter.discard(draft)
        attempt, wording = draft.attempt, draft.attempt.wording
        # The brief was made before the LLM read the meeting, and may quote what the LLM found private.
        barred = {(quote.meeting, quote.line) for quote in background.transcript.cited(background.private)}
        points = [one for one in wording.brief.points if barred.isdisjoint((q.meeting, q.line) for q in one.quotes)]
        attempt.wording = Wording(
            replace(wording.brief, points=points), self._prompts, wording.course, wording.redrafts
        )
        attempt.faults = [with_names(fault, background.transcript) for fault in draft.faults[:3]]
        attempt.fall_back()
        attempt.wording = wording


def _unavailable(drafts: Sequence[Draft]) -> None:
    for draft in drafts:
        draft.message, draft.faults = None, ["it was not available"]
