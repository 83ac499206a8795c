"""Find the points that each speaker brought to a meeting, in words of theirs that read well alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from teamlens.analysis.findings.evidence import Evidence
from teamlens.analysis.gate import quotable
from teamlens.analysis.minutes import MinuteTaker
from teamlens.classifiers.minutes.remarks import stems
from teamlens.classifiers.minutes.stretches import FEWEST_WORDS, best_stretches, stretches
from teamlens.classifiers.spoken import spoken_words
from teamlens.course.cps import INDICATORS, SHOWS
from teamlens.course.findings import STRENGTHS, Finding
from teamlens.course.quote import Quote
from teamlens.course.text import count
from teamlens.course.utterances import Role

_SHOWN = [kind for kind in STRENGTHS if kind in INDICATORS]
_CONTRIBUTIONS = ("gives_reasons", "proposes_solution", "talks_concepts", "reports_results")
_SOMEONE = frozenset({"he", "he's", "him", "his", "she", "she's", "her"})
"""What is said of another person is never held up, whether or not it names them."""
_READ, _WEIGHED, _GATED = 14, 6, 2
"""For each speaker: the excerpts that are cut into stretches, those that the encoder reads, and those gated."""
_LEAST = (0.25, 0.58)
"""The clarity that a speaker's first point needs, and their second."""


class Contribution(NamedTuple):
    """A stretch of the excerpt at `position`. `worth` is its clarity, raised by how much it mattered."""

    worth: float
    clarity: float
    position: int
    quote: Quote


def strengths(evidence: Evidence, taker: MinuteTaker | None) -> list[Finding]:
    """Give each speaker a finding that quotes their best one or two points.

    Where the voices were told apart poorly, there is one finding, and it is the team's.
    """
    excerpts, weights = evidence.excerpts, _weights(evidence, taker)
    people = {p.speaker for p in evidence.participants if p.role in (Role.STUDENT, Role.PEER_LEADER)}
    positions: dict[str | None, list[int]] = defaultdict(list)
    for at in np.flatnonzero(excerpts.welcome).tolist():
        words = spoken_words(excerpts.texts[at])
        if excerpts.speakers[at] in people and len(words) >= FEWEST_WORDS and _SOMEONE.isdisjoint(words):
            positions[excerpts.speakers[at] if evidence.meeting.separated else None].append(at)
    said = Counter(stem for text in excerpts.texts for stem in stems(text))
    findings = []
    for speaker, own in positions.items():
        own.sort(key=lambda at: -(weights[at] + 0.3) * min(len(stems(excerpts.texts[at])), 7))
        ranked = sorted(_contributions(evidence, own[:_READ], weights, said), key=lambda one: -one.worth)
        if chosen := list(islice(_distinct(evidence, ranked), len(_LEAST))):
            findings.append(_finding(evidence, speaker, chosen))
    return sorted(findings, key=lambda finding: -finding.rate)


def _weights(evidence: Evidence, taker: MinuteTaker | None) -> np.ndarray:
    """Estimate from 0 to 1 how much each excerpt matters: by what it does, and by its place in the minutes."""
    excerpts, minuted = evidence.excerpts, np.zeros(len(evidence.lines) + 1)
    if taker:
        chances = np.max([taker.chances[head] for head in ("salient", "idea", "decision")], axis=0)
        np.maximum.at(minuted, taker.remarks.line, chances)
    return (np.max([excerpts.shown[key] for key in _CONTRIBUTIONS], axis=0) + minuted[excerpts.numbers]) / 2


def _contributions(
    evidence: Evidence, positions: Sequence[int], weights: np.ndarray, said: Counter[str]
) -> Iterator[Contribution]:
    """Yield the best stretch of the best of these excerpts. It must name nobody, and be on what the talk is about."""
    excerpts, lines = evidence.excerpts, evidence.lines["text"]

    def recurring(text: str) -> int:
        return sum(said[stem] >= 3 for stem in stems(text))

    options = {
        at: [
            stretch
            for stretch in stretches(lines[excerpts.numbers[at]], excerpts.texts[at])
            if recurring(stretch.text) and not excerpts.names_someone(stretch.text)
        ]
        for at in positions
    }
    for at, stretch, clarity in best_stretches(options, _WEIGHED):
        worth = clarity + 0.2 * weights[at] + 0.03 * min(recurring(stretch.text), 4)
        yield Contribution(worth, clarity, at, excerpts.quote(at).model_copy(update={"text": stretch.text}))


def _distinct(evidence: Evidence, ranked: Sequence[Contribution]) -> Iterator[Contribution]:
    """Yield those that are clear enough, pass the gate and do not say again what an earlier one said."""
    chosen: list[Quote] = []
    tried: set[int] = set()
    for one in ranked:
        words = stems(one.quote.text)
        again = one.quote.line in tried or any(2 * len(words & stems(quote.text)) >= len(words) for quote in chosen)
        if one.clarity >= _LEAST[len(chosen)] and not again and len(tried) <= _GATED:
            tried.add(one.quote.line)
            if quotable(evidence.lines, [one.quote.line])[0]:
                chosen.append(one.quote)
                yield one


def _finding(evidence: Evidence, speaker: str | None, chosen: Sequence[Contribution]) -> Finding:
    """Name the finding after the indicator that its best point shows, if it surely shows one."""
    best, lines = chosen[0], {one.quote.line for one in chosen}
    chance, kind = max((evidence.excerpts.shown[kind][best.position], kind) for kind in _SHOWN)
    if chance >= SHOWS:
        lines |= set((evidence.rows(kind, speaker) + 1).tolist())
        detail = f"{speaker or 'A member'} {INDICATORS[kind].meaning}. See {count(len(lines), 'line')}."
    else:
        kind, detail = "takes_part", f"{speaker or 'A member'} brought something to the discussion."
    return Finding(
        kind=kind,
        speaker=speaker,
        confidence=best.clarity,
        detail=detail,
        lines=sorted(lines),
        quotes=[one.quote for one in chosen],
        rate=best.worth,
    )
