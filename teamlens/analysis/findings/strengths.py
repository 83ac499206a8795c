"""Find what each speaker did well, with words that show it to a reader."""

from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from teamlens.analysis.findings.evidence import Evidence
from teamlens.analysis.gate import quotable
from teamlens.classifiers.minutes.clarity import Citation, clarities
from teamlens.classifiers.minutes.remarks import LONGEST, stems
from teamlens.course.cps import INDICATORS, SHOWS
from teamlens.course.findings import STRENGTHS, Finding
from teamlens.course.minutes import CLEAR
from teamlens.course.quote import Quote
from teamlens.course.text import count
from teamlens.course.utterances import Role

_MOST, _CANDIDATES = 2, 25
"""Strengths for each speaker, and lines that are weighed for each kind."""
_SHOWN = [kind for kind in STRENGTHS if kind in INDICATORS]


class Showing(NamedTuple):
    """Words that may show a strength, and then the question that they answer, if they do."""

    kind: str
    chance: float
    quotes: list[Quote]

    @property
    def citations(self) -> list[Citation]:
        kinds = (self.kind, "question")
        return [Citation(quote.text, kind, self.chance) for quote, kind in zip(self.quotes, kinds, strict=False)]


def strengths(evidence: Evidence) -> list[Finding]:
    """List each speaker's best two. Where the voices were told apart poorly, they are the team's."""
    people = {p.speaker for p in evidence.participants if p.role in (Role.STUDENT, Role.PEER_LEADER)}
    found = [shown for shown in showings(evidence) if shown.quotes[0].speaker in people]
    cited = [citation for shown in found for citation in shown.citations]
    weighed = dict(zip(cited, clarities(cited), strict=True))
    rated = [(min(weighed[citation] for citation in shown.citations), shown) for shown in found]
    findings: list[Finding] = []
    for clarity, shown in sorted(rated, key=lambda pair: -pair[0]):
        speaker = shown.quotes[0].speaker if evidence.meeting.separated else None
        own = [finding for finding in findings if finding.speaker == speaker]
        new = all(shown.kind != other.kind and shown.quotes[0] != other.quotes[0] for other in own)
        if (
            clarity >= CLEAR
            and len(own) < _MOST
            and new
            and all(quotable(evidence.lines, [q.line for q in shown.quotes]))
        ):
            findings.append(_finding(evidence, shown, speaker, clarity))
    return findings


def showings(evidence: Evidence) -> Iterator[Showing]:
    """Yield the lines that most surely show each strength, and the questions that got an answer."""
    excerpts = evidence.excerpts

    @cache
    def quote(position: int) -> Quote | None:
        text = excerpts.texts[position]
        if not (excerpts.welcome[position] and 4 <= text.count(" ") < LONGEST) or excerpts.names_someone(position):
            return None
        return excerpts.quote(position)

    for kind in _SHOWN:
        chances = np.nan_to_num(excerpts.shown[kind])
        likeliest = np.argsort(-chances)[: int((chances >= SHOWS).sum())].tolist()
        shown = (Showing(kind, float(chances[position]), [said]) for position in likeliest if (said := quote(position)))
        yield from islice(shown, _CANDIDATES)
    informs = np.max([excerpts.shown[key] for key in ("talks_concepts", "gives_reasons", "reports_results")], axis=0)
    for asked, reply in pairwise(np.argsort(excerpts.numbers, kind="stable").tolist()):
        if (
            not excerpts.texts[asked].endswith("?")
            or excerpts.texts[reply].endswith("?")
            or not excerpts.students[asked]
        ):
            continue
        if (question := quote(asked)) and (answer := quote(reply)) and question.speaker != answer.speaker:
            chance = min(1, float(informs[reply]) + 0.4 * bool(stems(question.text) & stems(answer.text)))
            if chance >= 0.4:
                yield Showing("answers_questions", chance, [answer, question])


def _finding(evidence: Evidence, shown: Showing, speaker: str | None, clarity: float) -> Finding:
    lines = {quote.line for quote in shown.quotes}
    detail = f"{speaker or 'A member'} answered a teammate's question."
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
