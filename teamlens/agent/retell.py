"""Steps 4 and 5 for a small model, which retells single points that the classifiers pick, and checks each retelling.

Given a whole meeting, such a model muddles who said what, and says that things never happened which did. Given one
clear sentence, it mostly gets that right. So code chooses the sentences, and any concern is worded by the rules.
"""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from teamlens.agent.background import Background
from teamlens.agent.checks import CheckedText
from teamlens.agent.client import Client
from teamlens.agent.draft import Draft
from teamlens.agent.failures import BadReply
from teamlens.agent.replies import Sentence
from teamlens.agent.schemas import Reply
from teamlens.course.feedback import Claim, Feedback
from teamlens.course.findings import KINDS
from teamlens.course.quote import Quote
from teamlens.course.roster import Student
from teamlens.feedback.compose import compose
from teamlens.feedback.points import contributions, is_strained
from teamlens.prompts import Prompts

R = TypeVar("R", bound=Reply)

_RETOLD, _TRIED = 2, 4
"""The points that a message retells, and the most that are tried for it."""
_LINE_LETTERS = 600


class Retelling(Reply):
    sentence: Annotated[str, Field(json_schema_extra={"maxLength": 260})]


class RetellingCheck(Reply):
    verdict: Literal["same", "different"]
    about: Literal["work", "personal"]


class Advice(Reply):
    greeting: Annotated[str, Field(json_schema_extra={"maxLength": 24})]
    next_step: Annotated[str, Field(json_schema_extra={"maxLength": 260})]


class Reteller:
    def __init__(self, client: Client, prompts: Prompts, people: Sequence[Student]) -> None:
        self._client, self._prompts, self._people = client, prompts, people

    async def write(self, background: Background, draft: Draft) -> Feedback | None:
        """Draft a message. Give None, and the reason in the draft's `faults`, if no line could be retold soundly."""
        points, claims = islice(_worth_retelling(background, draft.addressee), _TRIED), list[Claim]()
        while quotes := list(islice(points, _RETOLD - len(claims))):
            retold = await asyncio.gather(*(self._retell(background, draft, quote) for quote in quotes))
            claims = list({claim.text: claim for claim in (*claims, *retold) if claim}.values())
        if not claims:
            return None
        claims.sort(key=lambda claim: background.transcript.row(claim.lines[0]))
        wording = draft.attempt.wording
        english = background.is_english(wording.course.language)
        ruled = (wording.brief.concern or is_strained(wording.brief.analyses)) and not draft.attempt.note
        greeting, step = ("", "") if english and ruled else await self._advise(background, draft, claims)
        if english:
            result = wording.draft(claims, step)
        else:
            parts = {"greeting": greeting, "went_well": " ".join(claim.text for claim in claims), "next_step": step}
            result = compose(wording.brief, self._prompts, wording.course, parts, claims=claims, step=step)
        return result.model_copy(update={"drafted_by": self._client.provider.spec})

    async def _retell(self, background: Background, draft: Draft, quote: Quote) -> Claim | None:
        transcript = background.transcript
        number, said = transcript.row(quote), transcript.pseudonyms.hide(quote.text)[:_LINE_LETTERS]
        try:
            retold = (await self._ask("retell", Retelling, background, draft, said=said)).sentence.strip()
            checked = CheckedText(draft, background, said, self._people)
            text = checked.sentence(Sentence(lines=[number], text=retold))
            if not checked.faults:
                check = await self._ask("check_retelling", RetellingCheck, background, draft, said=said, retold=retold)
                if text and (check.verdict, check.about) == ("same", "work"):
                    return Claim(text=_ended(text), lines=transcript.cited([number]))
            draft.faults += checked.faults or [f"“{retold}” did not pass its check"]
        except BadReply as error:
            draft.faults.append(str(error))
        return None

    async def _advise(self, background: Background, draft: Draft, claims: Sequence[Claim]) -> tuple[str, str]:
        """Ask for a greeting and a step that follows from the retold lines. Both are empty if code refuses either."""
        hide = background.transcript.pseudonyms.hide
        points, note = [hide(claim.text) for claim in claims], hide(draft.attempt.note)
        try:
            advice = await self._ask("advise", Advice, background, draft, points=points, note=note)
        except BadReply:
            return "", ""
        checked = CheckedText(draft, background, " ".join([*points, note]), self._people)
        greeting, step = checked.words(advice.greeting), checked.words(advice.next_step)
        return ("", "") if checked.faults or not step else (greeting, _ended(step))

    async def _ask(self, name: str, shape: type[R], background: Background, draft: Draft, **values: object) -> R:
        wording = draft.attempt.wording
        language = wording.course.language[:60]
        language = "" if background.is_english(language) else language or "the language of the words above"
        prompt = self._prompts.prompt(name, **values, to_team=not draft.addressee, language=language)
        step = "verify" if shape is RetellingCheck else "draft"
        return await self._client.ask(
            prompt, shape, team=wording.brief.team, step=step, repeat=wording.redrafts, reply_tokens=200
        )


def _ended(sentence: str) -> str:
    return f"{sentence}." if sentence[-1].isalnum() else sentence


def _worth_retelling(background: Background, addressee: str) -> Iterator[Quote]:
    """Yield a student's points, or the team's by different speakers, the best first.

    A small model cannot be trusted to leave out what is private, or to make sense of broken speech, so it is shown
    only what the rules could quote. Of talk that is not in English, it gets the longest rows. Nobody is praised who
    has a flag or a sensitive concern.
    """
    transcript, analyses = background.transcript, [analysis for analysis, _ in background.meetings]
    if background.in_english:
        quotes = [point.quotes[0] for point in contributions(analyses, least=0)]
    else:
        quotes = sorted(transcript.quotes.values(), key=lambda quote: -len(quote.text))
    spared = {flag.speaker for analysis in analyses for flag in analysis.flags}
    spared |= {finding.speaker for finding, _ in background.concerns if KINDS[finding.kind].sensitive}
    speakers = ({addressee} if addressee else background.nameable or set(transcript.table["speaker"])) - spared
    for quote in quotes:
        if quote.speaker in speakers and background.private.isdisjoint(transcript.real([transcript.row(quote)])):
            if not addressee:
                speakers.remove(quote.speaker)
            yield quote
