"""Concerns that rest on the minutes: a meeting with no plan, and a member whose ideas are passed over."""

from collections import Counter

import numpy as np

from teamlens.analysis.findings.evidence import Evidence
from teamlens.analysis.minutes import MinuteTaker
from teamlens.course.findings import Finding
from teamlens.course.minutes import Idea
from teamlens.course.text import count

_UNPLANNED, _LOOSE = 0.35, 0.3
_IGNORED = 0.6
"""How sure it must be that an idea got no response."""


def no_plan(evidence: Evidence, taker: MinuteTaker) -> list[Finding] | None:
    """Find a meeting that had work to share out, and ended with nothing decided and no task."""
    # The plan may be among the lines that were withheld.
    if evidence.meeting.withheld or evidence.meeting.withheld_tracks:
        return None
    chances = taker.chances
    unplanned = float(chances["unplanned"].mean())
    # A study group or a lab session leaves with no task either, but it leaves no work lying about.
    if unplanned < _UNPLANNED or any(task.owner for task in taker.tasks.values()) or taker.likeliest("decision"):
        return []
    loose = np.argsort(-np.maximum(chances["left_loose"], 0.5 * chances["open_question"]))[:6].tolist()
    loose = [at for at in loose if chances["left_loose"][at] >= _LOOSE] or loose[:2]
    return [
        Finding(
            kind="no_plan",
            confidence=unplanned,
            detail="There was work to share out, but the transcript shows nothing decided and nobody taking a task.",
            lines=sorted({taker.remarks.line[at] for at in loose}),
            quotes=[taker.quote(at) for at in loose[:3]],
        )
    ]


def idea_passed_over(evidence: Evidence, taker: MinuteTaker) -> list[Finding] | None:
    """Find students whose ideas keep getting no response, or are taken up only from someone else."""
    if evidence.meeting.withheld or not evidence.meeting.shows_shares:
        return None
    # Words that a meeting has several times over are read out or transcribed twice, and are nobody's idea.
    findings, times = [], Counter(taker.remarks.text)
    ideas = [idea for at, idea in taker.ideas.items() if times[taker.remarks.text[at]] == 1]
    for member in evidence.members:
        own = [idea for idea in ideas if idea.speaker == member.speaker]
        ignored = [idea for idea in own if idea.outcome == "no_response" and idea.outcome_confidence >= _IGNORED]
        if repeated := [idea for idea in own if idea.repeated]:
            detail = f"An idea of {member.speaker} was taken up only when a teammate said it again."
            findings.append(_finding(member.speaker, [*repeated, *(i for i in ignored if not i.repeated)], detail))
        elif len(ignored) >= 2 and len(ignored) > 2 * (len(own) - len(ignored)):
            detail = f"{count(len(ignored), 'idea')} of {member.speaker} seem to have had no response."
            findings.append(_finding(member.speaker, ignored, detail))
    return findings


def _finding(speaker: str, ideas: list[Idea], detail: str) -> Finding:
    quotes = [line.plain() for idea in ideas for line in (idea, idea.repeated) if line]
    return Finding(
        kind="idea_passed_over",
        speaker=speaker,
        confidence=float(np.mean([idea.confidence for idea in ideas])),
        detail=detail,
        lines=sorted({quote.line for quote in quotes}),
        quotes=quotes,
    )
