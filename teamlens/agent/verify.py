"""Step 5, second half: a fresh call checks each sentence of the drafts against its lines, in context."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain, zip_longest
from typing import Literal

from teamlens.agent.background import Background
from teamlens.agent.client import Client
from teamlens.agent.draft import Draft
from teamlens.agent.failures import BadReply
from teamlens.agent.fitting import ask_about
from teamlens.agent.replies import Sentence
from teamlens.agent.schemas import Reply
from teamlens.agent.transcript import NumberedTalk
from teamlens.course.names import word_stems
from teamlens.prompts import Prompts

_CONTEXT_TOKENS = 2000
"""The check sees every cited line, and this much of the talk around them."""
_FAULTS = {
    "untrue": "is not borne out",
    "private": "repeats what should stay private",
    "unfair": "blames or judges someone",
    "unfit": "has no place in feedback",
}


class Verdict(Reply):
    sentence: int
    verdict: Literal["sound", "untrue", "private", "unfair", "unfit"]
    words: str
    why: str


class Verdicts(Reply):
    verdicts: list[Verdict]


class Verifier:
    def __init__(self, client: Client, prompts: Prompts) -> None:
        self._client, self._prompts = client, prompts

    async def verify(self, background: Background, drafts: Sequence[Draft], known: str) -> list[str]:
        """Add to each draft's `faults`, and return the sentences found at fault. No verdict counts as a fault too."""
        numbered = list(enumerate(((draft, one) for draft in drafts for one in _sentences(draft)), 1))
        messages = [(draft.to, [(n, one) for n, (owner, one) in numbered if owner is draft]) for draft in drafts]
        transcript, private = background.transcript, sorted(background.private)
        try:
            _, reply = await ask_about(
                self._client,
                transcript,
                _evidence(transcript, [sentence for _, (_, sentence) in numbered]),
                partial(self._prompts.prompt, "verify", messages=messages, background=known, private=private),
                Verdicts,
                reply_tokens=200 + 50 * len(numbered),
                most=transcript.size(n for _, (_, one) in numbered for n in one.lines) + _CONTEXT_TOKENS,
                team=drafts[0].attempt.wording.brief.team,
                step="verify",
            )
        except BadReply as error:
            for draft in drafts:
                draft.faults.append(f"it could not be checked, as {error}")
            return []
        refused = []
        for number, (draft, sentence) in numbered:
            verdicts = [verdict for verdict in reply.verdicts if verdict.sentence == number]
            if not verdicts:
                draft.faults.append(f"“{sentence.text}” was not checked")
            for verdict in verdicts:
                if verdict.verdict != "sound":
                    words = verdict.words if verdict.words and verdict.words in sentence.text else sentence.text
                    draft.faults.append(f"“{words}” {_FAULTS[verdict.verdict]} ({verdict.why[:300].rstrip('. ')})")
                    refused.append(sentence.text)
        return refused


def _sentences(draft: Draft) -> list[Sentence]:
    """List all that a message says. The greeting goes with the first sentence, so that no word escapes the check."""
    assert draft.message
    first, *rest = [*draft.message.sentences, Sentence(lines=[], text=draft.message.next_step)]
    return [Sentence(lines=first.lines, text=f"{draft.message.greeting} {first.text}"), *rest]


def _evidence(transcript: NumberedTalk, sentences: Sequence[Sentence]) -> list[int]:
    """Rank the lines by their use to the check.

    The cited lines come first, then their neighbours. A claim that something never happened can only be refuted
    elsewhere, so the lines that share a sentence's rarer words follow, and the meeting's end.
    """
    cited = [number for sentence in sentences for number in sentence.lines]
    words = {number: word_stems(line) for number, line in transcript.lines.items()}
    spread = Counter(chain(*words.values()))

    def alike(sentence: Sentence) -> list[int]:
        own = word_stems(sentence.text) & spread.keys()
        closest = sorted(words, key=lambda number: -sum(1 / spread[word] for word in own & words[number]))[:4]
        uncited = own.difference(*(words[number] for number in transcript.real([*sentence.lines, *closest])))
        rarest = sorted(uncited, key=lambda word: (spread[word], word))[:2]
        return [*closest[:2], *(next(n for n in words if word in words[n]) for word in rarest), *closest[2:]]

    related = [number for number in chain(*zip_longest(*map(alike, sentences))) if number]
    ending = list(transcript.lines)[:-9:-1]
    return [*transcript.around(cited, 1), *related, *ending, *transcript.around([*cited, *related], 6)]
