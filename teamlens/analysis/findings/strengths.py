"""Find what each speaker did well, with words that show it to a reader."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from teamlens.analysis.findings.evidence import Evidence, Excerpts
from teamlens.analysis.gate import quotable
from teamlens.classifiers.lexicon import usual_part
from teamlens.classifiers.minutes.clarity import Citation, clarities, smoothness
from teamlens.classifiers.minutes.fillers import trim
from teamlens.classifiers.minutes.remarks import is_content, stems
from teamlens.classifiers.spoken import split_sentences, spoken_words
from teamlens.course.cps import INDICATORS, SHOWS
from teamlens.course.findings import KINDS, STRENGTHS, Finding
from teamlens.course.minutes import PLAIN
from teamlens.course.quote import Quote
from teamlens.course.text import count
from teamlens.course.utterances import Role

_CANDIDATES = 16
"""Sentences of each speaker that are weighed."""
_SHOWN = [kind for kind in STRENGTHS if kind in INDICATORS]
_ASKED = 0.8
"""The chance given to a question or an answer, which is known by its form."""
_DEPENDENT = frozenset({"because", "cause", "cuz", "cos", "since", "which", "or", "like", "that", "just"})
_RUNS_ON = 16
_NEW_CLAUSE = re.compile(
    r",? (?:so|but|and|and then|like|okay|yeah|i mean),? (?=(?:i|we|you|the|what|why|how|maybe)\b)", re.I
)
_HINT = 0.3
"""The probability from which a line is weighed. Its sentence must then show the strength by itself."""
_DETAILS = {
    "asks_questions": "asked a question that got a reply",
    "answers_questions": "answered a teammate's question",
}


class StrengthCandidate(NamedTuple):
    """Words that may show a strength, and then the question that they answer, if they do."""

    kind: str
    chance: float
    quotes: list[Quote]

    @property
    def citations(self) -> list[Citation]:
        kinds = ("question" if self.kind == "asks_questions" else self.kind, "question")
        return [Citation(quote.text, kind, self.chance) for quote, kind in zip(self.quotes, kinds, strict=False)]


def strengths(evidence: Evidence) -> list[Finding]:
    """List each speaker's clearest strength. Where the voices were told apart poorly, it is the team's."""
    people = {p.speaker for p in evidence.participants if p.role in (Role.STUDENT, Role.PEER_LEADER)}
    found = [shown for shown in showings(evidence) if shown.quotes[0].speaker in people]
    cited = [citation for shown in found for citation in shown.citations]
    weighed = dict(zip(cited, clarities(cited), strict=True))
    rated = [(min(weighed[citation] for citation in shown.citations), shown) for shown in found]
    findings: dict[str | None, Finding] = {}
    for clarity, shown in sorted(
        rated, key=lambda pair: (not KINDS[pair[1].kind].told_to, -pair[0] - 0.15 * _on_topic(evidence, pair[1]))
    ):
        speaker = shown.quotes[0].speaker if evidence.meeting.separated else None
        wanted = clarity >= PLAIN and speaker not in findings
        if wanted and all(quotable(evidence.lines, [quote.line for quote in shown.quotes])):
            findings[speaker] = _finding(evidence, shown, speaker, clarity)
    return list(findings.values())


def showings(evidence: Evidence) -> Iterator[StrengthCandidate]:
    """Yield each speaker's smoothest sentences that may show a strength, and the questions that got an answer."""
    excerpts = evidence.excerpts
    order = np.argsort(excerpts.numbers, kind="stable").tolist()
    said = Counter(stem for text in excerpts.texts for stem in stems(text))
    shown = np.nan_to_num([excerpts.shown[kind] for kind in _SHOWN])
    found: dict[str, list[StrengthCandidate]] = defaultdict(list)

    def sentences(position: int) -> list[Quote]:
        if not excerpts.welcome[position] or excerpts.names_someone(position):
            return []
        whole = [text for text in map(trim, _clauses(excerpts.texts[position])) if _stands_alone(text, said)]
        return [excerpts.quote(position).model_copy(update={"text": text}) for text in whole]

    for place, position in enumerate(order):
        speaker, kind = excerpts.speakers[position], _SHOWN[shown[:, position].argmax()]
        chance = shown[:, position].max()
        asks = excerpts.texts[position].endswith("?")
        for quote in sentences(position) if asks or chance >= _HINT else ():
            if not quote.text.endswith("?"):
                found[speaker] += [StrengthCandidate(kind, float(chance), [quote])] if chance >= _HINT else []
            elif excerpts.texts[position].endswith(quote.text) and (
                reply := _reply(excerpts, order[place : place + 4])
            ):
                own = kind if kind == "asks_suggestions" and chance >= SHOWS else "asks_questions"
                found[speaker].append(StrengthCandidate(own, _ASKED, [quote]))
                for answer in sentences(reply)[:1] if reply == order[place + 1] else ():
                    if stems(answer.text) & stems(quote.text) and not answer.text.endswith("?"):
                        found[answer.speaker].append(StrengthCandidate("answers_questions", _ASKED, [answer, quote]))
    for own_showings in found.values():
        yield from sorted(own_showings, key=lambda one: -_promise(evidence, one))[:_CANDIDATES]


def _promise(evidence: Evidence, shown: StrengthCandidate) -> float:
    """Guess cheaply how well a sentence will read."""
    text = shown.quotes[0].text
    return smoothness(text) + 3 * shown.chance + text.endswith("?") + _on_topic(evidence, shown)


def _on_topic(evidence: Evidence, shown: StrengthCandidate) -> bool:
    topics = {topic for person in evidence.participants for topic in person.topics}
    return any(stems(topic) & stems(shown.quotes[0].text) for topic in topics)


def _clauses(text: str) -> Iterator[str]:
    """Yield each sentence or, of one that runs on, each main clause."""
    for sentence in split_sentences(text):
        yield from _NEW_CLAUSE.split(sentence) if sentence.count(" ") > _RUNS_ON else [sentence]


def _stands_alone(text: str, said: Counter[str]) -> bool:
    """Say whether a sentence is a main clause of fair length, on something that the meeting comes back to."""
    words = spoken_words(text)
    if len(words) < 6 or words[0] in _DEPENDENT:
        return False
    if text[0].islower() and usual_part(words[0]) == "v" and is_content(words[0]):
        return False
    times = sorted((said[stem] for stem in stems(text)), reverse=True)
    return len(times) > 1 and times[1] > 1 and times[0] >= min(2 + said.total() // 500, 8)


def _reply(excerpts: Excerpts, positions: list[int]) -> int | None:
    """Find where someone else says more than a few words, soon after the first of these positions."""
    others = (position for position in positions if excerpts.speakers[position] != excerpts.speakers[positions[0]])
    return next((position for position in others if excerpts.texts[position].count(" ") >= 5), None)


def _finding(evidence: Evidence, shown: StrengthCandidate, speaker: str | None, clarity: float) -> Finding:
    lines = {quote.line for quote in shown.quotes}
    detail = f"{speaker or 'A member'} {_DETAILS.get(shown.kind)}."
    if shown.kind in INDICATORS:
        lines |= set((evidence.rows(shown.kind, speaker) + 1).tolist())
        detail = f"In {count(len(lines), 'line')}, {speaker or 'a member'} {INDICATORS[shown.kind].meaning}."
    return Finding(
        kind=shown.kind,
        speaker=speaker,
        confidence=shown.chance,
        detail=detail,
        lines=sorted(lines),
        quotes=shown.quotes,
        rate=clarity,
    )
