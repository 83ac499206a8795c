"""What a team and each of its speakers did well, each with words that show it."""

import re

import numpy as np

from teamlens.analysis.findings.evidence import SHOWS, Evidence, Excerpts
from teamlens.course.cps import INDICATORS
from teamlens.course.findings import Finding
from teamlens.course.text import count
from teamlens.course.utterances import Role

# A reader cannot see a probability. A quote must also carry words by which they can tell what it is cited for.
# The weight favours what is rarer and does more for a team.
_JOBS = (
    "do|take|write|make|send|handle|check|look|work|help|ask|set|put|run|draft|finish|fix|book|email|find|bring|build"
    "|test|try|print|cover|start|update|get|grab|redo|share|type|go through|come|pick|call|read|add|clean|order|sort"
)
_SIGNS = {
    "gives_reasons": (
        1.0,
        r"\w.{12,}\b(because|'?cause|'?cuz|cos|since|otherwise|so that|that way|which means|so (we|it|they))\b.{12}",
    ),
    "builds_on_ideas": (1.0, r"\b(also|as well|on top|even|building on|plus|add|combine|your idea|then we|too)\b"),
    "asks_suggestions": (
        1.0,
        r"\b(any(one|body) (else|have|got|has)|any (other |more )?(ideas|thoughts|suggestions)|your (take|opinion)"
        r"|what (do|did|does|would) (you|y'?all|every\w+)( \w+)? (think|say|prefer|suggest|reckon|want))\b",
    ),
    "offers_help": (0.9, rf"\b(I can|I['’]?ll|I could|I will|let me|want me to|happy to)( \w+)? ({_JOBS})\b.{{5}}"),
    "encourages": (
        0.85,
        r"\b((good|great|nice|brilliant|awesome|smart|amazing|excellent)"
        r" (\w+ )?(idea|job(?! I| we| that)|work|point|call|catch|thinking)"
        r"|thank(s| you)( \w+){0,2} for|well done|I (really )?(love|like) (that|your|the)|you did|we['’]ve got this)\b",
    ),
    "asks_to_confirm": (
        0.85,
        r"\b(you mean|you['’]?re saying|are you saying|to check|to be clear|make sure I)\b"
        r"|^(wait|so)\b.*\?$|, right\?$",
    ),
    "proposes_solution": (
        0.8,
        r"\b((?<!whether )(?<!if )(we|you) (\w+ )?(should|could|can|need to) (?!have \w+ed|have had|(also )?be good)\w+"
        r"|let['’]?s(?! see| start| hope)|what if|how about|why don['’]?t|I (would )?(suggest|propose)"
        r"|I think (it|that|the \w+) should)\b",
    ),
    "reports_results": (
        0.75,
        r"\b(I got|we got|came|found|turned out|works|worked|shows|showed|results?|passed|gave|balanced)\b",
    ),
    "talks_concepts": (0.7, r"\b(means|is when|is how|is why|basically|depends|the idea is|the more|works by)\b"),
    "states_constraints": (
        0.7,
        r"\b(due|deadline|limit(ed)?|budget|allowed|require(d|s|ment)|rubric|brief|at (most|least)|maximum|minimum"
        r"|keep in mind|(it|they) (has|have) to (be|cost|fit)|must)\b",
    ),
}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, (_, pattern) in _SIGNS.items()}
_GOOD_ENOUGH = 0.3
_MOST = 4
_CANDIDATES = 60


def _examples(excerpts: Excerpts, kind: str) -> list[tuple[float, int]]:
    """(merit, position) of the excerpts that show a strength to a reader, best first."""
    probability = excerpts.shown[kind]
    rated = [
        (probability[position] ** 0.5 * excerpts.merit(position), position)
        for position in np.flatnonzero(excerpts.welcome & (probability >= SHOWS)).tolist()
        if _PATTERNS[kind].search(excerpts.texts[position])
    ]
    return sorted((example for example in rated if example[0] >= _GOOD_ENOUGH), reverse=True)


def _takes_part(excerpts: Excerpts, whose: np.ndarray, speaker: str | None) -> list[Finding]:
    """The clearest thing said, where no strength has an example."""
    on_task = np.max([excerpts.shown[kind] for kind in _SIGNS if kind != "encourages"], axis=0)
    likeliest = sorted(np.flatnonzero(whose & excerpts.welcome).tolist(), key=lambda p: -on_task[p])[:_CANDIDATES]
    rated = [(excerpts.merit(p) * (0.05 + on_task[p]), p) for p in likeliest]
    # Thanks for a garbled line would read as mockery. Whoever said only a few is better thanked without one.
    clean = [(merit, position) for merit, position in rated if excerpts.readability(position) >= 0.45]
    usable = clean or ([] if speaker and whose.sum() < 15 else [pair for pair in rated if pair[0] > 0])
    quotes = [excerpts.quote(position) for _, position in sorted(usable, reverse=True)[:3]]
    if not quotes:
        return []
    detail = f"The clearest lines of {speaker or 'the team'}; they show no one strength for sure."
    lines = sorted({quote.line for quote in quotes})
    return [Finding(kind="takes_part", speaker=speaker, confidence=1, detail=detail, lines=lines, quotes=quotes)]


def strengths(evidence: Evidence) -> list[Finding]:
    """The team's best few, then each speaker's, best first."""
    excerpts = evidence.excerpts
    examples = {kind: _examples(excerpts, kind) for kind in _SIGNS}
    people = [person.speaker for person in evidence.participants if person.role in (Role.STUDENT, Role.PEER_LEADER)]
    findings = []
    # Where the voices were told apart poorly, a student could be praised for a teammate's words.
    for speaker in (None, *(people if evidence.meeting.separated else ())):
        whose = excerpts.students if speaker is None else excerpts.speakers == speaker
        own = {kind: [example for example in found if whose[example[1]]] for kind, found in examples.items()}
        kinds = sorted((kind for kind in own if own[kind]), key=lambda kind: -_SIGNS[kind][0] * own[kind][0][0])
        for kind in kinds[:_MOST]:
            quotes = [excerpts.quote(position) for _, position in own[kind][:3]]
            lines = sorted({*(evidence.rows(kind, speaker) + 1).tolist(), *(quote.line for quote in quotes)})
            findings.append(
                Finding(
                    kind=kind,
                    speaker=speaker,
                    confidence=excerpts.shown[kind][own[kind][0][1]],
                    detail=f"In {count(len(lines), 'line')}, {speaker or 'a member'} {INDICATORS[kind].meaning}.",
                    lines=lines,
                    quotes=quotes,
                    rate=_SIGNS[kind][0] * own[kind][0][0],
                )
            )
        if not kinds:
            findings += _takes_part(excerpts, whose, speaker)
    return findings
