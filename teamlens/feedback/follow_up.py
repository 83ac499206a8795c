"""Judge what became of the step that was last sent."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from statistics import fmean
from typing import Literal, NamedTuple

from teamlens.analysis.chance import at_most
from teamlens.course.feedback import Feedback
from teamlens.course.findings import CONCERNS, KINDS
from teamlens.course.records import Analysis
from teamlens.course.utterances import Role

StepOutcome = Literal["better", "persists", "unchanged", "unmeasured"]

FLOOR = ("dominant_speaker", "quiet_member")
"""The concerns about the share of talk."""


class FollowUp(NamedTuple):
    focus: str
    outcome: StepOutcome
    step: str


def habit_rate(analyses: Sequence[Analysis], addressee: str, indicator: str) -> tuple[int, int] | None:
    """Count the lines of a student, or of all students, that show an indicator, and all their lines."""
    people = [
        person
        for analysis in analyses
        if analysis.meeting.separated or not addressee
        for person in analysis.participants
        if person.role == Role.STUDENT and addressee in ("", person.speaker) and indicator in person.counts
    ]
    return (sum(p.counts[indicator] for p in people), sum(p.lines for p in people)) if people else None


def follow_up(sent: Feedback, then: Sequence[Analysis], now: Sequence[Analysis]) -> FollowUp | None:
    """Judge a sent step. Return None if the instructor replaced it, since nothing is known of what hers asked for."""
    step, text = sent.step.casefold().split(), sent.text.casefold().split()
    kept = sum(block.size for block in SequenceMatcher(None, step, text, False).get_matching_blocks() if block.size > 1)
    if not step or kept < 0.7 * len(step) or sent.focus not in CONCERNS:
        return None
    return FollowUp(sent.focus, _concern(sent.focus, sent.addressee, then, now), sent.step)


def _habit(indicator: str, addressee: str, then: Sequence[Analysis], now: Sequence[Analysis]) -> StepOutcome:
    before, after = habit_rate(then, addressee, indicator), habit_rate(now, addressee, indicator)
    if not before or not after or not any(analysis.measured for analysis in now):
        return "unmeasured"
    # Were nothing changed, the lines that show it would fall to the two periods by their lengths.
    chance = at_most(before[0], before[0] + after[0], before[1] / (before[1] + after[1])) if after[0] >= 2 else 1
    return "better" if chance < 0.15 else "unchanged"


def _concern(kind: str, addressee: str, then: Sequence[Analysis], now: Sequence[Analysis]) -> StepOutcome:
    if kind == "too_little_talk":
        return "better" if any(analysis.measured for analysis in now) else "unmeasured"
    if not any(kind in analysis.measured for analysis in now):
        return "unmeasured"
    if any(f.kind == kind and addressee in ("", f.speaker) for analysis in now for f in analysis.standing):
        return "persists"
    if kind == "few_reasons":
        return _habit("gives_reasons", addressee, then, now)
    # A finding can vanish by slipping just under its threshold. Only a marked change is called better.
    if indicator := KINDS[kind].indicator:
        before, after = habit_rate(then, addressee, indicator), habit_rate(now, addressee, indicator)
        if not before or not after:
            return "unmeasured"
        return "better" if after[0] / after[1] < 0.4 * before[0] / before[1] else "unchanged"
    if kind in FLOOR:
        return _floor(kind, addressee, then, now)
    planned = any(task.owner for analysis in now for task in analysis.summary.tasks)
    return "better" if kind == "no_plan" and planned else "unchanged"


def _floor(kind: str, addressee: str, then: Sequence[Analysis], now: Sequence[Analysis]) -> StepOutcome:
    """Judge a step on sharing the talk. A student's own share must have moved; a team's must be more even."""
    if any(f.kind in FLOOR and addressee in ("", f.speaker) for analysis in now for f in analysis.standing):
        return "unchanged" if addressee else "persists"
    earlier, later = _shares(then, addressee), _shares(now, addressee)
    if not earlier or not later:
        return "unmeasured"
    if not addressee:
        improved = max(later) - min(later) < 0.7 * (max(earlier) - min(earlier))
    else:
        change = fmean(later) - fmean(earlier)
        improved = change < -0.1 if kind == "dominant_speaker" else change > 0.05
    return "better" if improved else "unchanged"


def _shares(analyses: Sequence[Analysis], addressee: str) -> list[float]:
    people = (person for analysis in analyses for person in analysis.participants if person.role == Role.STUDENT)
    return [person.share for person in people if addressee in ("", person.speaker) and person.share is not None]
