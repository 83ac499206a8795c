"""Concerns that rest on the indicators, counted in passages. Each needs a pattern: one remark is never enough."""

import numpy as np
import pandas as pd

from teamlens.analysis.chance import at_most
from teamlens.analysis.findings.evidence import SHOWS, Evidence
from teamlens.course.findings import Finding
from teamlens.course.text import count

_SURE = 0.8
_BID_WORDS = 4


def _at_least(least: int, probabilities: np.ndarray) -> float:
    """Compute the chance that `least` or more passages truly show it, were the classifier's errors independent."""
    exactly = np.ones(1)
    for probability in probabilities:
        exactly = np.convolve(exactly, [1 - probability, probability])[:least]
    return min(0.99, float(1 - exactly.sum()))


def _finding(
    evidence: Evidence, kind: str, speaker: str | None, rows: np.ndarray, least: int, detail: str, *indicators: str
) -> list[Finding]:
    """Make the finding, if at least `least` of these passages surely show one of the indicators."""
    talk = evidence.passages
    chances = np.max([talk.shown[key][rows] for key in indicators], axis=0)
    # The classifier errs alike on like words, so what is said again counts again only if it is plain.
    again = talk.lines["text"].iloc[rows].str.lower().duplicated().to_numpy()
    confidence = _at_least(least, chances[~again | (chances >= 0.9)])
    if confidence < _SURE:
        return []
    whose = talk.students if speaker is None else talk.speakers == speaker
    return [
        Finding(
            kind=kind,
            speaker=speaker,
            confidence=confidence,
            detail=detail,
            lines=evidence.line_numbers(rows),
            quotes=evidence.clearest(rows, *indicators),
            rate=len(rows) / whose.sum(),
        )
    ]


def rudeness(evidence: Evidence) -> list[Finding] | None:
    talk, findings = evidence.passages, []
    if not talk.measures("rude"):
        return None
    for name in [member.speaker for member in evidence.members] if evidence.meeting.separated else ():
        rows = talk.rows("rude", name)
        # A long meeting gives the classifier more chances to err, so it takes more remarks.
        least = 2 + int((talk.speakers == name).sum()) // 200
        if len(rows) >= least:
            detail = f"{count(len(rows), 'remark')} of {name} may mock or belittle a teammate. Read them first."
            findings += _finding(evidence, "rudeness", name, rows, least, detail, "rude")
    if findings:
        return findings
    # Where everyone joins in, it is most often teasing among friends, so it takes far more.
    rows, least = talk.rows("rude"), 6 + int(talk.students.sum()) // 300
    whose = ", from several members," if evidence.meeting.separated else ""
    detail = f"{count(len(rows), 'remark')}{whose} may mock or belittle a teammate. Read them first."
    return _finding(evidence, "rudeness", None, rows, least, detail, "rude")


def giving_up(evidence: Evidence) -> list[Finding] | None:
    talk, meeting = evidence.passages, evidence.meeting
    if not talk.measures("gives_up"):
        return None
    rows, least = talk.rows("gives_up"), 2 + int(talk.students.sum()) // 600
    if len(rows) <= least:
        return []
    names, times = np.unique(talk.speakers[rows], return_counts=True)
    # Whoever opted out may have said as much, so what is left cannot show that it was mostly one student.
    whole = meeting.separated and not meeting.withheld and not meeting.withheld_tracks
    speaker = str(names[times.argmax()]) if whole and times.max() > least and times.max() >= 2 * len(rows) / 3 else None
    if speaker:
        rows = talk.rows("gives_up", speaker)
    detail = f"{count(len(rows), 'remark')} of {speaker or 'the team'} may suggest abandoning the work."
    return _finding(evidence, "giving_up", speaker, rows, least, detail, "gives_up")


def off_topic(evidence: Evidence) -> list[Finding] | None:
    talk, keys = evidence.passages, ("starts_off_topic", "joins_off_topic")
    if not talk.measures(keys[0]):
        return None
    # A passage is one or the other, so the two probabilities add up.
    rows = np.flatnonzero(talk.students & (talk.shown[keys[0]] + talk.shown[keys[1]] >= SHOWS))
    runs = [run for run in np.split(rows, np.flatnonzero(np.diff(rows) > 3) + 1) if len(run) >= 4]
    # A little chat while people arrive or leave does a team good.
    size = len(talk.lines)
    runs = [run for run in runs if len(run) > min(0.1 * size, 12) or (run[0] > 3 and run[-1] < size - 4)]
    if sum(map(len, runs)) < 5:
        return []
    rows = np.concatenate(runs)
    detail = f"{count(len(rows), 'remark')}, in {count(len(runs), 'run')}, seem unrelated to the work."
    return _finding(evidence, "off_topic", None, rows, 2, detail, *keys)


def interruptions(evidence: Evidence) -> list[Finding] | None:
    talk, findings = evidence.passages, []
    # Times in whole seconds are padded, and make turns overlap that did not.
    rounded = (evidence.lines["end"].dropna() % 1 == 0).all()
    if not evidence.meeting.separated or not talk.measures("interrupts") or rounded:
        return None
    # A word or two is no bid for the floor, and transcripts differ most in how many of those they keep.
    bids = talk.students & (talk.words >= _BID_WORDS)
    everyones, all_turns = len(talk.rows("interrupts")), len(set(talk.turns[bids]))
    # To start answering before a question has ended takes nothing from whoever asked it.
    asked = talk.lines["said"].str.endswith("?").shift(fill_value=False).to_numpy(bool)
    # Nor does "Yeah, exactly", said over a teammate by someone who then waits for their turn.
    first_rows = evidence.lines.index.get_indexer(pd.Index([min(rows) for rows in talk.lines["rows"]]))
    agrees_first = evidence.words[first_rows] < _BID_WORDS
    even = evidence.student_words / max(len(evidence.members), 1)
    # Whoever has little of the floor is not keeping it from others, and may have no other way in.
    for name in (member.speaker for member in evidence.members if member.words >= 0.7 * even):
        rows, turns = talk.rows("interrupts", name), len(set(talk.turns[bids & (talk.speakers == name)]))
        # Where everybody overlaps a little, it is the team's style, and it takes more to single anyone out.
        others = (everyones - len(rows)) / max(all_turns - turns, 1)
        rows = rows[bids[rows] & ~asked[rows] & ~agrees_first[rows]]
        if len(rows) >= max(6, turns * np.clip(2 * others, 0.25, 0.5)):
            detail = f"{name} took the floor from a speaker {len(rows)} times in {count(turns, 'turn')}."
            findings += _finding(evidence, "interruptions", name, rows, 2, detail, "interrupts")
    return findings


def unanswered_questions(evidence: Evidence) -> list[Finding] | None:
    talk = evidence.passages
    # The answer may be among the lines that were withheld.
    if not talk.measures("ignores") or evidence.meeting.withheld or not evidence.meeting.shows_shares:
        return None
    # Below this, it is nearly always an answer in other words, or a question in return.
    rows = talk.rows("ignores", least=0.6)
    if len(rows) < max(4, 0.005 * talk.students.sum()):
        return []
    detail = f"{len(rows)} times, someone who was addressed seems not to have answered."
    return _finding(evidence, "unanswered_questions", None, rows, 2, detail, "ignores")


def few_reasons(evidence: Evidence) -> list[Finding] | None:
    talk = evidence.passages
    rows = talk.rows("proposes_solution")
    if not talk.measures("gives_reasons") or len(rows) < 8:
        return None
    # A "because" counts even where the classifier doubts it, so that no team is told that it gave none.
    worded = talk.lines["text"].str.contains(r"(?i)\b(?:because|cause|cuz|otherwise|so that|that way)\b").to_numpy()
    reasons = len({*talk.rows("gives_reasons"), *np.flatnonzero(worded & talk.students)})
    # Real meetings have about four reasons to five proposals. The gap must be wide, and more than chance.
    if reasons > 0.3 * len(rows) or at_most(reasons, reasons + len(rows), 4 / 9) > 0.05:
        return []
    detail = f"The team made {len(rows)} proposals and gave {count(reasons, 'reason')} for or against any."
    return _finding(evidence, "few_reasons", None, rows, 5, detail, "proposes_solution")
