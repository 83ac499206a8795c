"""A meeting's scores, each with what it means in a few plain words."""

from collections.abc import Sequence
from typing import NamedTuple

from teamlens.course.cps import FACETS
from teamlens.course.judgment import Comparison
from teamlens.course.records import DIMENSIONS, PARTS, RATED_BY, Analysis, Estimate, Level
from teamlens.reports.meeting import MeetingReport

MEANINGS = {
    **{facet.key: f"The share of lines, from 0 to 1, in which {facet.meaning}." for facet in FACETS},
    "sentiment_score": "The tone of the words, from −1 (negative) to 1 (positive). It does not say how anyone feels.",
    "shares_understanding": "The share of lines that explain, propose or build on an idea.",
    "establishes_common_ground": "The share of lines that check or confirm an understanding.",
    "responds_to_others": "The share of lines that give a reason or try something, less the share that are rude.",
    "monitors_execution": "The share of lines that report a result, less the share that talk of giving up.",
    "fulfils_roles": "The share of lines that are on the work, so it is usually near 1.",
    "takes_initiative": "The share of lines that invite ideas, offer help or encourage.",
}


class Score(NamedTuple):
    key: str
    title: str
    figure: str
    """In words, with its interval; empty if it was not measured."""
    meaning: str
    level: Level | None = None
    view: Comparison | None = None
    estimate: Estimate | None = None
    usual: tuple[float, float] | None = None


def figure(estimate: Estimate | None) -> str:
    """Word an estimate with its interval. A course's own outlook is in its target's units, which may be large."""
    if not estimate:
        return ""
    form = "z.2f" if (size := max(abs(estimate.low), abs(estimate.high))) < 10 else "z.1f" if size < 100 else "z.0f"
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


def made_of(basis: Sequence[str]) -> str:
    return " + ".join(PARTS[part].lower() for part in basis)


def measured_score(analysis: Analysis, key: str, title: str) -> Score:
    estimate = analysis.scores.get(key)
    return Score(key, title, figure(estimate), MEANINGS[key], estimate=estimate, usual=analysis.usual.get(key))


def scores(meeting: MeetingReport) -> list[Score]:
    """List each of the dimensions that the classifiers and an LLM both rate, with both views."""
    found = []
    for key, title in DIMENSIONS.items():
        view = meeting.comparisons.get(key)
        level = view.classifier if view else meeting.analysis.levels.get(key)
        found.append(_score(meeting.analysis, key, title)._replace(level=level, view=view))
    return found


def _score(analysis: Analysis, key: str, title: str) -> Score:
    if key == "engagement":
        index = "" if analysis.engagement is None else f"{analysis.engagement:.2f}"
        meaning = "How positive the wording is, from 0 to 1. A usual meeting has 0.5."
        if analysis.basis != ["polarity"]:
            meaning = f"An index from 0 to 1, made of {made_of(analysis.basis)}. Only the words set its level."
        return Score(key, title, index, meaning)
    if key == "outlook":
        if not (outlook := analysis.outlook):
            return Score(key, title, "", "")
        reasons = f": {'; '.join(outlook.reasons)}" if outlook.reasons else ""
        meaning = f"The {outlook.meaning}{reasons}. It is a guess from one meeting, and no student sees it."
        return Score(key, title, figure(outlook.estimate), meaning)
    return measured_score(analysis, RATED_BY[key], title)
