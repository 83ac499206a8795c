"""Step 5, first half: code checks what code can in an LLM's message, and turns it into feedback.

Each fault is a clause that names the words at fault, so that a repair can mend just those.
"""

import re
from collections.abc import Iterator, Sequence

from teamlens.agent.background import Background
from teamlens.agent.draft import Draft
from teamlens.agent.grounding import invented_names, with_names
from teamlens.agent.pseudonyms import ALIAS
from teamlens.agent.replies import Message, Sentence
from teamlens.course.feedback import Claim
from teamlens.course.names import fold, name_words
from teamlens.course.quote import Quote
from teamlens.course.roster import Student
from teamlens.feedback.quotes import QUOTED, as_said, locate

_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*|\b[A-F][+-](?!\w)")
_MARKUP = re.compile(r"https?:|www\.|\S+@\S+|[<>{}\[\]‹›`]|\*\*")
_SLOT = "\ue000"
"""Holds a quotation's place while the names round it are put back."""
_LONGEST = 1.6
"""Times the length that was asked for."""


class CheckedText:
    """Turns an LLM's words into a message's, with names put back and quotes as they were said, and notes each fault.

    `source` is all that the words may rest on, pseudonymised.
    """

    def __init__(self, draft: Draft, background: Background, source: str, people: Sequence[Student]) -> None:
        self._background, self._transcript, self._addressee = background, background.transcript, draft.addressee
        self._source, self._people, self._note = source, people, draft.attempt.note
        self._english = background.is_english(draft.attempt.wording.course.language)
        self._figures = set(_FIGURE.findall(ALIAS.sub(" ", source)))
        self.faults: list[str] = []
        self.evidence: list[Quote] = []

    def words(self, text: str, cited: Sequence[int] = ()) -> str:
        """Check a greeting or a step, which may set a figure of its own, such as ten minutes."""
        self.faults += self._names(text)
        if markup := _MARKUP.search(text):
            self.faults.append(f"it holds a link, an address or markup: {markup[0]}")
        return self._quoted(text, cited)

    def sentence(self, sentence: Sentence) -> str:
        """Check what is said of the meeting."""
        lines = self._transcript.real(sentence.lines)
        if sentence.lines and not lines:
            self.faults.append(f"“{sentence.text}” cites lines that do not exist")
        if barred := self._background.flagged.intersection(lines):
            self.faults.append(f"“{sentence.text}” rests on line {min(barred)}, which is for the instructor alone")
        for figure in _FIGURE.findall(ALIAS.sub(" ", sentence.text)):
            if figure not in self._figures:
                self.faults.append(
                    f"the figure {figure} stands neither in the talk nor in the background, in that form"
                )
        return self.words(sentence.text, sentence.lines)

    def _quoted(self, text: str, cited: Sequence[int]) -> str:
        """Give the text with each quotation replaced by the very words of the transcript."""
        text = text.replace(_SLOT, "")
        quotes = iter([self._quote(double or single, cited) for double, single in QUOTED.findall(text)])
        plain = QUOTED.sub(_SLOT, text)
        if stray := re.search(r"[“”\"«»„].{0,40}", plain):
            self.faults.append(f"the quotation mark in {stray[0]} has no partner")
        return re.sub(_SLOT, lambda _: next(quotes), with_names(plain, self._transcript))

    def _quote(self, quotation: str, cited: Sequence[int]) -> str:
        transcript = self._transcript
        words = with_names(quotation, transcript)
        near, everything = transcript.cited(transcript.around(cited, 2)), list(transcript.quotes.values())
        own = [[row for row in rows if self._addressee in ("", row.speaker)] for rows in (near, everything)]
        stretches = locate(words, own[0]) or locate(words, own[1])
        if not stretches:
            theirs = self._addressee and locate(words, everything)
            fault = "are another person's words" if theirs else "is not what anyone said, word for word"
            self.faults.append(f"“{quotation}” {fault}")
            return ""
        quotes = [quote for stretch in stretches for quote in stretch]
        rows = [transcript.row(quote) for quote in quotes]
        if self._background.private.intersection(transcript.real(rows)) or self._background.refused(rows):
            self.faults.append(f"“{quotation}” is from a line that may not be quoted")
        self.evidence += [quote for quote in quotes if quote not in self.evidence]
        return as_said(quotation, stretches)

    def _names(self, text: str) -> Iterator[str]:
        """A message may name those who spoke, and whomever the instructor's note names. No other student."""
        names, note = self._transcript.pseudonyms, self._note
        for name in invented_names(text, self._source, english=self._english):
            yield f"it names {name}, who is not in the meeting"
        asked = set(name_words(note))
        for match in ALIAS.finditer(text):
            kind, original = match[1].lower(), names.restore(match[0])
            if kind == "person":
                allowed = original in self._background.nameable
            else:
                students = {word for person in self._people for word in name_words(person.name)}
                words = set(name_words(original))
                allowed = fold(original) in fold(note) or (kind == "name" and not (words & students) - asked)
            if not allowed:
                yield f"it uses {match[0]}, which may not stand in a message"


class CheckedMessage(CheckedText):
    """A whole message as its `paragraphs` and `claims`. `known` is what it may rest on besides the talk."""

    def __init__(self, draft: Draft, background: Background, known: str, people: Sequence[Student]) -> None:
        talk = "\n".join(line.partition(" ")[2] for line in background.transcript.lines.values())
        super().__init__(draft, background, f"{talk}\n{known}", people)
        assert draft.message
        message = draft.message
        self.claims: list[Claim] = []
        self.paragraphs = {
            "greeting": self.words(message.greeting),
            **{key: self._paragraph(getattr(message, key)) for key in ("follow_up", "went_well", "work_on")},
            "next_step": self.words(message.next_step),
        }
        self.faults = list(dict.fromkeys([*self.faults, *_form(message, draft.attempt.wording.course.words)]))

    def _paragraph(self, sentences: Sequence[Sentence]) -> str:
        claims = [Claim(text=self.sentence(one), lines=self._transcript.cited(one.lines)) for one in sentences]
        self.claims += [claim for claim in claims if claim.text]
        return " ".join(claim.text for claim in claims if claim.text)


def _form(message: Message, words: int) -> Iterator[str]:
    texts = [*(sentence.text for sentence in message.sentences), message.next_step]
    if not any(sentence.lines for sentence in message.sentences):
        yield "it cites no line"
    if not message.next_step.strip() or not 0 < len(message.greeting.split()) <= 6:
        yield "it lacks a short greeting or a next step"
    if len(" ".join(texts).split()) > _LONGEST * words:
        yield f"it is far over {words} words"
    if len(set(texts)) < len(texts):
        yield "it repeats itself"
