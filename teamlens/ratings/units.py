"""What can be rated, a meeting or one of its windows, and the figures that the rating model sees of it."""

from dataclasses import dataclass, field
from math import log, nan
from statistics import fmean

from teamlens.course.cps import FACET_KEYS, INDICATORS, SUBFACETS
from teamlens.course.intake import Meeting
from teamlens.course.records import PARTS, Analysis, Estimate, Window
from teamlens.course.utterances import Role, clock
from teamlens.store.ratings import Span

_SCORES = (*FACET_KEYS, "sentiment_score", *(subfacet.key for subfacet in SUBFACETS))
_PARTICIPATION = ("lines", "speakers", "words_per_turn", "largest_share", "smallest_share", "overlaps")
FEATURES = (*_SCORES, *PARTS, *_PARTICIPATION, *INDICATORS)
WHOLE = "whole meeting"
_SAME_WINDOW = 0.8
"""Settling a speaker can shift the windows a little. Two that share this much of their time are the same."""


@dataclass(frozen=True)
class Unit:
    """A meeting, or a window of one."""

    team: str
    name: str
    span: Span | None
    """A window's start and end in seconds; None for the whole meeting."""
    meeting: Meeting = field(compare=False, repr=False)
    features: tuple[float, ...] = field(compare=False, repr=False)
    """One for each of `FEATURES`; NaN where it was not measured."""
    scored: bool = field(compare=False, repr=False)
    """False for talk that is not in English. People can rate it, but the model leaves it alone."""
    thin: bool = field(compare=False, repr=False)
    last: bool = field(compare=False, repr=False)
    """Whether the meeting ends with it."""

    @property
    def part(self) -> str:
        return f"{clock(self.span[0])} to {clock(self.span[1])}" if self.span else WHOLE

    def covers(self, span: Span | None) -> bool:
        if not (span and self.span):
            return span == self.span
        starts, ends = zip(span, self.span, strict=True)
        return min(ends) - max(starts) >= _SAME_WINDOW * (max(ends) - min(starts))


def units_of(analysis: Analysis) -> list[Unit]:
    """Return the meeting and then, if it has several, its windows. What a window has no figure for is its meeting's."""
    meeting, scored = analysis.meeting, analysis.scored
    whole = _values(analysis.scores) | _parts(analysis.windows) | _participation(analysis)

    def unit(span: Span | None, figures: dict[str, float], thin: bool) -> Unit:
        features = tuple(figures.get(name, nan) for name in FEATURES)
        last = not span or span[1] == analysis.windows[-1].end
        return Unit(meeting.team, meeting.name, span, meeting, features, scored, thin, last)

    units = [unit(None, whole, any(finding.kind == "too_little_talk" for finding in analysis.findings))]
    for window in analysis.windows if len(analysis.windows) > 1 else ():
        if window.start is not None and window.end is not None:
            figures = whole | _values(window.scores) | _parts([window])
            units.append(unit((window.start, window.end), figures, window.thin))
    return units


def _values(scores: dict[str, Estimate]) -> dict[str, float]:
    return {key: estimate.value for key, estimate in scores.items()}


def _parts(windows: list[Window]) -> dict[str, float]:
    """Average the windows' parts.

    A part that covers too little of a window to enter its index does not count here either.
    """
    found = {}
    for part in PARTS:
        values = [value for w in windows if part in w.basis and (value := w.parts.get(part)) is not None]
        found[part] = fmean(values) if values else nan
    return found


def _participation(analysis: Analysis) -> dict[str, float]:
    """Measure how the talk was shared. Shares count in even shares, so that teams of three and of six compare."""
    students = [person for person in analysis.participants if person.role == Role.STUDENT]
    if not students:
        return {}
    lines, turns = sum(person.lines for person in students), max(sum(person.turns for person in students), 1)
    figures = {
        "lines": log(lines),
        "speakers": float(len(students)),
        "words_per_turn": log(1 + sum(person.words for person in students) / turns),
    }
    if shares := [person.share * len(students) for person in students if person.share is not None]:
        figures |= {"largest_share": max(shares), "smallest_share": min(shares)}
    if overlaps := [person.overlaps for person in students if person.overlaps is not None]:
        figures["overlaps"] = sum(overlaps) / turns
    # The root keeps one meeting with a few rare lines from standing far outside all the others.
    return figures | {key: (sum(p.counts[key] for p in students) / lines) ** 0.5 for key in students[0].counts}
