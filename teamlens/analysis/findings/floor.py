"""Findings about how the talk was shared. They need no classifier, so they hold in any language."""

from statistics import NormalDist

import numpy as np

from teamlens.analysis.chance import at_most
from teamlens.analysis.findings.evidence import Evidence
from teamlens.course.findings import Finding
from teamlens.course.records import Participant
from teamlens.course.text import count
from teamlens.course.utterances import Role

_SURE = 0.9


def _comparable(evidence: Evidence) -> bool:
    size = len(evidence.members) if evidence.meeting.shows_shares else 0
    talk = evidence.passages
    turns = len(set(talk.turns[talk.students & (talk.turns >= 0)]))
    return size >= 2 and evidence.student_words >= 40 * size and turns >= 3 * size


def _unattributed(evidence: Evidence) -> int:
    return sum(person.words for person in evidence.participants if person.role == Role.UNSETTLED)


def _chance_above(evidence: Evidence, member: Participant, share: float, bar: float) -> float:
    """Estimate the chance that the member's true share exceeds `bar`, with turns as the units that were sampled."""
    talk = evidence.passages
    held = talk.students & (talk.turns >= 0)
    total = np.bincount(talk.turns[held], talk.words[held])
    own = np.bincount(talk.turns[held], (talk.words * (talk.speakers == member.speaker))[held])
    error = np.sqrt(((own - total * own.sum() / total.sum()) ** 2).sum()) / total.sum()
    # A member with hardly a turn has no variance to measure, so an even speaker's stands in.
    error = max(error, 0.5 * np.sqrt(bar * (1 - bar) / np.count_nonzero(total)))
    return NormalDist().cdf((share - bar) / error)


def _finding(
    evidence: Evidence, kind: str, member: Participant, share: float, confidence: float, rows: np.ndarray, *shown: str
) -> Finding:
    """Make a finding on a member's share, which quotes those of the `rows` that best show a proposal, or `shown`."""
    detail = f"{member.speaker} has {member.share:.0%} of the students' words, in {count(member.turns, 'turn')}; "
    detail += f"an even share is {1 / len(evidence.members):.0%}."
    return Finding(
        kind=kind,
        speaker=member.speaker,
        confidence=confidence,
        detail=detail,
        lines=evidence.line_numbers(rows),
        quotes=evidence.clearest(rows, "proposes_solution", *shown),
        rate=share,
    )


def dominant_speaker(evidence: Evidence) -> list[Finding] | None:
    if not _comparable(evidence):
        return None
    first, second = sorted(evidence.members, key=lambda member: -member.words)[:2]
    # Words that are withheld, or nobody's yet, count as other people's.
    unseen = _unattributed(evidence) + evidence.meeting.withheld * evidence.student_words / evidence.students.sum()
    share, even = first.words / (evidence.student_words + unseen), 1 / len(evidence.members)
    if share < even + (0.3 if len(evidence.members) == 2 else 0.25) or first.words < 1.7 * second.words:
        return []
    confidence = _chance_above(evidence, first, share, even + 0.1)
    if confidence < _SURE:
        return []
    talk = evidence.passages
    own = np.flatnonzero((talk.speakers == first.speaker) & (talk.turns >= 0))
    longest = np.bincount(talk.turns[own], talk.words[own]).argmax()
    rows = own[talk.turns[own] == longest]
    return [_finding(evidence, "dominant_speaker", first, share, confidence, rows)]


def quiet_member(evidence: Evidence) -> list[Finding] | None:
    # Words that are nobody's yet may be the quiet member's, so they count as theirs.
    unseen, even = _unattributed(evidence), 1 / max(len(evidence.members), 1)
    if not _comparable(evidence) or unseen > 0.35 * even * evidence.student_words:
        return None
    talk = evidence.passages
    findings, said = [], talk.speakers[talk.students & (talk.turns >= 0)]
    for member in evidence.members:
        share = (member.words + unseen) / (evidence.student_words + unseen)
        usual = np.median([other.words for other in evidence.members if other is not member])
        # Someone who joins in about as often as the rest, only briefly, is not quiet.
        often = at_most((said == member.speaker).sum(), len(said), even) > 0.01 * even
        if share > 0.35 * even or member.words + unseen > 0.4 * usual or often:
            continue
        confidence = 1 - _chance_above(evidence, member, share, 0.6 * even)
        if confidence >= _SURE:
            rows = np.flatnonzero(talk.speakers == member.speaker)
            findings.append(_finding(evidence, "quiet_member", member, share, confidence, rows, "asks_to_confirm"))
            findings[-1].detail += " They may have been muted, late or working in other ways."
    return findings


def shared_floor(evidence: Evidence) -> list[Finding]:
    meeting = evidence.meeting
    if not _comparable(evidence) or meeting.absent or meeting.withheld:
        return []
    shares = np.array([member.share for member in evidence.members], dtype=float)
    if shares.max() > 1.6 * shares.min() or _unattributed(evidence) > 0.1 * evidence.student_words:
        return []
    detail = f"Each student has between {shares.min():.0%} and {shares.max():.0%} of the words."
    return [Finding(kind="shared_floor", confidence=0.9, detail=detail)]
