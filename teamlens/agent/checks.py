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


class CheckedMessage:
    """A message with its names put back and its quotes as they were said, and what is wrong with it."""

    def __init__(self, draft: Draft, background: Background, known: str, people: Sequence[Student]) -> None:
        assert draft.message
        self._background, self._transcript, self._addressee = background, background.transcript, draft.addressee
        language = draft.attempt.wording.course.language
        self._english = fold(language).startswith("en") if language else background.in_english
        self.faults: list[str] = []
        self.evidence: list[Quote] = []
        self.claims: list[Claim] = []
        message = draft.message
        self.paragraphs = {
            "greeting": with_names(message.greeting, self._transcript),
            **{key: self._paragraph(getattr(message, key)) for key in ("follow_up", "went_well", "work_on")},
            "next_step": self._quoted(Sentence(lines=[], text=message.next_step)),
        }
        text = " ".join([message.greeting, *(sentence.text for sentence in message.sentences), message.next_step])
        talk = "\n".join(line.partition(" ")[2] for line in self._transcript.lines.values())
        self.faults += self._names(text, f"{talk}\n{known}", draft.attempt.note, people)
        self.faults += _figures(message, f"{talk}\n{known}")
        self.faults += _form(message, text, draft.attempt.wording.course.words)
        self.faults = list(dict.fromkeys(self.faults))

    def _paragraph(self, sentences: Sequence[Sentence]) -> str:
        texts = []
        for sentence in sentences:
            lines = self._transcript.real(sentence.lines)
            if sentence.lines and not lines:
                self.faults.append(f"“{sentence.text}” cites lines that do not exist")
            if barred := self._background.flagged.intersection(lines):
                self.faults.append(f"“{sentence.text}” rests on line {min(barred)}, which is for the instructor alone")
            if text := self._quoted(sentence):
                texts.append(text)
                self.claims.append(Claim(text=text, lines=self._transcript.cited(lines)))
        return " ".join(texts)

    def _quoted(self, sentence: Sentence) -> str:
        """Give the sentence with each quotation replaced by the very words of the transcript."""
        text = sentence.text.replace(_SLOT, "")
        quotes = iter([self._quote(double or single, sentence.lines) for double, single in QUOTED.findall(text)])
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

    def _names(self, text: str, source: str, note: str, people: Sequence[Student]) -> Iterator[str]:
        """A message may name those who spoke, and whomever the instructor's note names. No other student."""
        names = self._transcript.pseudonyms
        for name in invented_names(text, source, english=self._english):
            yield f"it names {name}, who is not in the meeting"
        asked = set(name_words(note))
        students = {word for person in people for word in name_words(person.name)}
        for match in ALIAS.finditer(text):
            kind, original = match[1].lower(), names.restore(match[0])
            if kind == "person":
                allowed = original in self._background.nameable
            else:
                words = set(name_words(original))
                allowed = fold(original) in fold(note) or (kind == "name" and not (words & students) - asked)
            if not allowed:
                yield f"it uses {match[0]}, which may not stand in a message"


def _figures(message: Message, source: str) -> Iterator[str]:
    """A step may set a figure of its own, such as ten minutes. What is said of the meeting may not."""
    known = set(_FIGURE.findall(ALIAS.sub(" ", source)))
    for sentence in message.sentences:
        for figure in _FIGURE.findall(ALIAS.sub(" ", sentence.text)):
            if figure not in known:
                yield f"the figure {figure} stands neither in the talk nor in the background, in that form"


def _form(message: Message, text: str, words: int) -> Iterator[str]:
    if markup := _MARKUP.search(text):
        yield f"it holds a link, an address or markup: {markup[0]}"
    if not any(sentence.lines for sentence in message.sentences):
        yield "it cites no line"
    if not message.next_step.strip() or not 0 < len(message.greeting.split()) <= 6:
        yield "it lacks a short greeting or a next step"
    if len(text.split()) > _LONGEST * words:
        yield f"it is far over {words} words"
    texts = [sentence.text for sentence in message.sentences] + [message.next_step]
    if len(set(texts)) < len(texts):
        yield "it repeats itself"
