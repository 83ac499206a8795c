"""Compute the findings, once for each meeting, for both drafters, the review and the reports."""

from teamlens.analysis.findings import conduct, floor, work
from teamlens.analysis.findings.evidence import Evidence
from teamlens.analysis.findings.strengths import strengths
from teamlens.analysis.minutes import MinuteTaker
from teamlens.course.findings import CONCERNS, Finding
from teamlens.course.text import count
from teamlens.course.utterances import Role

DETECTORS = {
    "rudeness": conduct.rudeness,
    "giving_up": conduct.giving_up,
    "dominant_speaker": floor.dominant_speaker,
    "quiet_member": floor.quiet_member,
    "off_topic": conduct.off_topic,
    "interruptions": conduct.interruptions,
    "unanswered_questions": conduct.unanswered_questions,
    "few_reasons": conduct.few_reasons,
}
"""Each returns its findings, or None if the meeting cannot show that kind."""
MINUTES_DETECTORS = {"no_plan": work.no_plan, "idea_passed_over": work.idea_passed_over}
"""These are also given the minutes. The kinds that take several meetings are found in `teamlens.analysis.weeks`."""


def find(evidence: Evidence, taker: MinuteTaker | None, *, getting_along: bool) -> tuple[list[Finding], list[str]]:
    """List the concerns, most pressing first, then the strengths; and the kinds of concern that could be measured."""
    if evidence.thin:
        amount = f"{count(int(evidence.students.sum()), 'line')} and {count(evidence.student_words, 'word')}"
        detail = f"There is too little talk to judge: {amount} from students."
        if unsettled := sum(person.lines for person in evidence.participants if person.role == Role.UNSETTLED):
            detail += f" Another {count(unsettled, 'line')} will count once it is known who spoke."
        return [Finding(kind="too_little_talk", confidence=1, detail=detail), *strengths(evidence, taker)], []
    results = {kind: detect(evidence) for kind, detect in DETECTORS.items()}
    if taker:
        results |= {kind: detect(evidence, taker) for kind, detect in MINUTES_DETECTORS.items()}
    concerns = [finding for kind in CONCERNS for finding in results.get(kind) or ()]
    shared = floor.shared_floor(evidence)
    # The two rules of D'Mello et al., section 4: name what works before asking for the change.
    for finding in concerns:
        if finding.kind == "dominant_speaker" and getting_along and not results["rudeness"]:
            finding.despite = "getting_along"
        if finding.kind == "interruptions" and shared:
            finding.despite = "shared_floor"
    measured = [kind for kind, found in results.items() if found is not None]
    return [*concerns, *strengths(evidence, taker), *shared], measured
