"""Step 4: with the talk and the background in view, the LLM chooses what matters and writes a team's messages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from teamlens.agent.background import Background
from teamlens.agent.client import Client
from teamlens.agent.failures import BadReply
from teamlens.agent.fitting import ask_about
from teamlens.agent.replies import MESSAGES_AT_ONCE, WITH_TRANSCRIPT, Message, Messages
from teamlens.course.settings import CourseContext
from teamlens.feedback.job import Attempt
from teamlens.prompts import Prompts

TEAM = "team"
_REPAIR_TOKENS = 3000


@dataclass
class Draft:
    """One message on its way through drafting, verification and repair."""

    attempt: Attempt
    to: str
    """Its addressee as the LLM knows them: `TEAM`, or a label."""
    message: Message | None = None
    faults: list[str] = field(default_factory=list)
    """What is wrong with `message`, or why there is none. They still hold labels in place of names."""
    prompts: list[str] = field(default_factory=list)
    """Those that asked for it."""

    @property
    def addressee(self) -> str:
        return self.attempt.wording.brief.addressee


class Drafter:
    def __init__(self, client: Client, prompts: Prompts, course: CourseContext, examples: list[str]) -> None:
        self._client, self._prompts, self._course, self._examples = client, prompts, course, examples

    @staticmethod
    def batches(drafts: Sequence[Draft]) -> list[Sequence[Draft]]:
        """Group the drafts that share a call."""
        return [drafts[first : first + MESSAGES_AT_ONCE] for first in range(0, len(drafts), MESSAGES_AT_ONCE)]

    def known(self, background: Background, drafts: Sequence[Draft]) -> str:
        """Word all that a draft may rest on besides the talk."""
        hide, course = background.transcript.pseudonyms.hide, self._course
        return self._prompts.prompt(
            "background",
            **background.facts([draft.attempt.wording.brief for draft in drafts]),
            course={key: hide(getattr(course, key)[:600]) for key in ("level", "assignment")},
            notes=[(draft.to, hide(draft.attempt.note)) for draft in drafts if draft.attempt.note],
        )

    async def write(self, background: Background, drafts: Sequence[Draft]) -> None:
        """Write these messages in one call, or mend those that have faults. A failure is left in `faults`."""
        transcript, wording = background.transcript, drafts[0].attempt.wording
        cited = [n for draft in drafts if draft.message for one in draft.message.sentences for n in one.lines]
        mending = all(draft.message for draft in drafts)
        try:
            prompt, reply = await ask_about(
                self._client,
                transcript,
                [*transcript.around(cited, 4), *background.key_lines(drafts[0].addressee if len(drafts) == 1 else "")],
                partial(self._prompts.prompt, "draft", **self._values(background, drafts)),
                Messages,
                reply_tokens=len(drafts) * (250 + 3 * wording.course.words),
                most=_REPAIR_TOKENS if mending else None,
                family=() if mending else WITH_TRANSCRIPT,
                team=wording.brief.team,
                step="draft",
                repeat=wording.redrafts,
            )
        except BadReply as error:
            for draft in drafts:
                draft.message, draft.faults = None, [str(error)]
            return
        written = {message.to.replace(" ", "").casefold(): message for message in reversed(reply.messages)}
        for draft in drafts:
            draft.message = written.get(draft.to.casefold())
            draft.faults = [] if draft.message else ["it was not written"]
            draft.prompts.append(prompt)

    def discard(self, draft: Draft) -> None:
        """Have the next run ask afresh for a message that was refused, in place of replaying the answer."""
        for prompt in draft.prompts:
            self._client.discard(
                prompt, Messages, "refused: " + "; ".join(draft.faults), repeat=draft.attempt.wording.redrafts
            )

    def _values(self, background: Background, drafts: Sequence[Draft]) -> dict[str, Any]:
        names, course = background.transcript.pseudonyms, self._course
        return {
            "to": [draft.to for draft in drafts],
            "background": self.known(background, drafts),
            "episodes": [(lines, names.hide(text)) for lines, text in background.episodes[:8]],
            "flagged": sorted(background.flagged),
            "private": sorted(background.private - background.flagged),
            "quotes": background.in_english,
            "unquotable": background.unquotable(),
            "nameable": sorted(map(names.speaker, background.nameable)),
            "tone": names.hide(course.tone[:600]),
            "language": course.language[:60],
            "words": drafts[0].attempt.wording.course.words,
            "examples": [names.hide(example) for example in self._examples],
            "replaces": [
                names.hide(draft.attempt.replaces.removesuffix(course.signature))
                for draft in drafts
                if draft.attempt.replaces and not draft.message
            ],
            "repairs": [
                (draft.message.model_dump_json(exclude={"plan"}), draft.faults) for draft in drafts if draft.message
            ],
        }
