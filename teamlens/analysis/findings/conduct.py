"""Concerns that rest on the indicators. Each needs a pattern: one line is never enough."""

import numpy as np
from scipy.special import bdtr

from teamlens.analysis.findings.evidence import SHOWS, Evidence
from teamlens.course.findings import Finding
from teamlens.course.text import count

_SURE = 0.8
_FAIRLY_SURE = {"unanswered_questions": 0.55}
"""Enough for a finding that names nobody and asks only for a tidier meeting."""


def _at_least(least: int, probabilities: np.ndarray) -> float:
    """The chance that `least` or more of the lines truly show it, were the classifier's errors independent."""
    exactly = np.ones(1)
    for probability in probabilities:
        exactly = np.convolve(exactly, [1 - probability, probability])[:least]
    return min(0.99, float(1 - exactly.sum()))


def _finding(
    evidence: Evidence, kind: str, speaker: str | None, rows: np.ndarray, least: int, detail: str, *indicators: str
) -> list[Finding]:
    """The finding, if at least `least` of the rows surely show one of the indicators."""
    chances = np.max([evidence.shown[key][rows] for key in indicators], axis=0)
    # The classifier errs alike on like words, so a line that is said again counts again only if it is plain.
    again = evidence.lines["text"].iloc[rows].str.lower().duplicated().to_numpy()
    confidence = _at_least(least, chances[~again | (chances >= 0.9)])
    if confidence < _FAIRLY_SURE.get(kind, _SURE):
        return []
    whose = evidence.students if speaker is None else evidence.speakers == speaker
    return [
        Finding(
            kind=kind,
            speaker=speaker,
            confidence=confidence,
            detail=detail,
            lines=(rows + 1).tolist(),
            quotes=evidence.excerpts.clearest(rows, *indicators),
            rate=len(rows) / whose.sum(),
        )
    ]


def rudeness(evidence: Evidence) -> list[Finding] | None:
    if not evidence.measures("rude"):
        return None
    findings = []
    for member in evidence.members if evidence.meeting.separated else ():
        rows = evidence.rows("rude", member.speaker)
        # A long meeting gives the classifier more chances to err, so it takes more lines.
        least = 2 + member.lines // 200
        if len(rows) >= least:
            detail = f"{count(len(rows), 'line')} of {member.speaker} may mock or belittle a teammate. Read them first."
            findings += _finding(evidence, "rudeness", member.speaker, rows, least, detail, "rude")
    if findings:
        return findings
    rows, least = evidence.rows("rude"), 4 + int(evidence.students.sum()) // 300
    whose = ", from several members," * evidence.meeting.separated
    detail = f"{count(len(rows), 'line')}{whose} may mock or belittle a teammate. Read them first."
    return _finding(evidence, "rudeness", None, rows, least, detail, "rude")


def giving_up(evidence: Evidence) -> list[Finding] | None:
    if not evidence.measures("gives_up"):
        return None
    rows, least = evidence.rows("gives_up"), 2 + int(evidence.students.sum()) // 600
    if len(rows) <= least:
        return []
    names, times = np.unique(evidence.speakers[rows], return_counts=True)
    mostly_one = evidence.meeting.separated and times.max() > least and times.max() >= 2 * len(rows) / 3
    speaker = str(names[times.argmax()]) if mostly_one else None
    if speaker:
        rows = evidence.rows("gives_up", speaker)
    detail = f"{count(len(rows), 'line')} of {speaker or 'the team'} may suggest abandoning the work."
    return _finding(evidence, "giving_up", speaker, rows, least, detail, "gives_up")


def off_topic(evidence: Evidence) -> list[Finding] | None:
    keys = ("starts_off_topic", "joins_off_topic")
    if not evidence.measures(keys[0]):
        return None
    # A line is one or the other, so the two probabilities add up.
    rows = np.flatnonzero(evidence.students & (evidence.shown[keys[0]] + evidence.shown[keys[1]] >= SHOWS))
    runs = [run for run in np.split(rows, np.flatnonzero(np.diff(rows) > 3) + 1) if len(run) >= 4]
    # A little chat while people arrive or leave does a team good.
    size = len(evidence.lines)
    runs = [run for run in runs if len(run) > min(0.1 * size, 12) or (run[0] > 3 and run[-1] < size - 4)]
    if sum(map(len, runs)) < 5:
        return []
    rows = np.concatenate(runs)
    detail = f"{count(len(rows), 'line')}, in {count(len(runs), 'run')}, seem unrelated to the work."
    return _finding(evidence, "off_topic", None, rows, 2, detail, *keys)


def interruptions(evidence: Evidence) -> list[Finding] | None:
    if not evidence.meeting.separated:
        return None
    # Times in whole seconds are padded, and make turns overlap that did not.
    if not evidence.measures("interrupts") or (evidence.lines["end"].dropna() % 1 == 0).all():
        return None
    findings = []
    # A word or two is no bid for the floor, and transcripts differ most in how many of those they keep.
    bids = evidence.students & (evidence.words >= 4)
    everyones, all_turns = len(evidence.rows("interrupts")), len(set(evidence.turns[bids]))
    for member in evidence.members:
        rows = evidence.rows("interrupts", member.speaker)
        turns = len(set(evidence.turns[bids & (evidence.speakers == member.speaker)]))
        # Where everybody overlaps a little, it is the team's style, and it takes more to single anyone out.
        others = (everyones - len(rows)) / max(all_turns - turns, 1)
        if len(rows) >= max(4, turns * np.clip(1.5 * others, 0.2, 0.4)):
            detail = (
                f"{member.speaker} took the floor from a speaker {len(rows)} times in {count(member.turns, 'turn')}."
            )
            findings += _finding(evidence, "interruptions", member.speaker, rows, 2, detail, "interrupts")
    return findings


def unanswered_questions(evidence: Evidence) -> list[Finding] | None:
    # The answer may be among the lines that were withheld.
    if not evidence.measures("ignores") or evidence.meeting.withheld or not evidence.meeting.shows_shares:
        return None
    rows = evidence.rows("ignores", least=0.3)
    if len(rows) < max(4, 0.003 * evidence.students.sum()):
        return []
    detail = f"{len(rows)} times, someone who was addressed seems not to have answered."
    return _finding(evidence, "unanswered_questions", None, rows, 2, detail, "ignores")


def few_reasons(evidence: Evidence) -> list[Finding] | None:
    rows = evidence.rows("proposes_solution")
    if not evidence.measures("gives_reasons") or len(rows) < 8:
        return None
    # A "because" counts even where the classifier doubts it, so that no team is told that it gave none.
    worded = evidence.lines["text"].str.contains(r"(?i)\b(?:because|cause|cuz|otherwise|so that|that way)\b").to_numpy()
    reasons = len({*evidence.rows("gives_reasons"), *np.flatnonzero(worded & evidence.students)})
    # Real meetings have about four reasons to five proposals. The gap must be wide, and more than chance.
    if reasons > 0.3 * len(rows) or bdtr(reasons, reasons + len(rows), 4 / 9) > 0.05:
        return []
    detail = f"The team made {len(rows)} proposals and gave {count(reasons, 'reason')} for or against any."
    return _finding(evidence, "few_reasons", None, rows, 5, detail, "proposes_solution")
