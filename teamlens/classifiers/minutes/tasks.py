"""The clues from which choosers tell a task's owner and deadline, and which later line reports on it."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from teamlens.classifiers.minutes.model import Chances, Clues
from teamlens.classifiers.minutes.remarks import Remarks, content_words, stems
from teamlens.classifiers.minutes.vectors import WordVectors
from teamlens.course.minutes import ProgressReport, Task, TaskStatus

STATUSES: tuple[TaskStatus, ...] = ("done", "in_progress", "not_done")

_WORD = re.compile(r"\w+(?:['’:]\w+)*")
_LEAD_UP = 3


def owner_clues(remarks: Remarks, chances: Chances, at: int) -> dict[str | None, Clues]:
    """Describe everyone who might own the task stated at a remark. None is nobody."""
    speaker, own = remarks.speaker[at], float(chances["own_task"][at])
    after, before = range(at + 1, min(at + 5, len(remarks))), range(at - 1, max(at - 4, -1), -1)
    next_voice, last_voice = (
        next((remarks.speaker[n] for n in side if remarks.speaker[n] != speaker), None) for side in (after, before)
    )
    near = {name for n in (*before, at, *after) for name in (remarks.speaker[n], *remarks.named[n])}
    options: dict[str | None, Clues] = {
        None: {"nobody": 1, "nobody's": chances["nobodys_task"][at], "not own": 1 - own}
    }
    for person in sorted(near - {""}):
        if person == speaker:
            options[person] = {"speaker": 1, "own": own, "names another": bool(remarks.named[at])}
            continue
        clues = {
            "named": person in remarks.named[at],
            "named first": remarks.named[at][:1] == [person],
            "another is named": bool(remarks.named[at]) and person not in remarks.named[at],
            "named before": any(person in remarks.named[n] for n in before[:2]),
            "named after": any(person in remarks.named[n] for n in after[:1]),
            "accepts": max((chances["accepts"][n] for n in after if remarks.speaker[n] == person), default=0),
            "speaks next": person == next_voice,
            "spoke last": person == last_voice,
        }
        options[person] = clues | {f"handed out, {name}": value * (1 - own) for name, value in clues.items()}
    return options


def due_clues(remarks: Remarks, chances: Chances, at: int) -> Iterator[tuple[int, re.Match[str], Clues]]:
    """Describe each word that might be part of a task's deadline: those of its remark, and of the next two."""
    for n in range(at, min(at + 3, len(remarks))):
        if n > at and chances["task"][n] > 0.5:
            return
        found = list(_WORD.finditer(remarks.text[n]))
        words = ["^", "^", *(word[0].lower() for word in found), "$", "$"]
        for place, word in enumerate(found):
            before, last, this, following, after = words[place : place + 5]
            names = [f"0 {this}", f"-1 {last}", f"1 {following}", f"2 {after}", f"-2 {before}", f"remark {n - at}"]
            names += [f"-1 0 {last} {this}", f"0 1 {this} {following}", f"0 ~{this[-3:]}", f"1 ~{following[-3:]}"]
            yield n, word, dict.fromkeys(names, 1.0)


def task_context(remarks: Remarks, at: int) -> str:
    """Give the words round a task, which often name the job that it only calls "that"."""
    return " ".join(remarks.nameless[max(at - 2, 0) : at + 2])


def lead_up(remarks: Remarks, at: int) -> tuple[list[str], list[list[str]]]:
    """Give `ProgressReport.before` and `ProgressReport.named` for a remark."""
    before = range(at - 1, max(at - 1 - _LEAD_UP, -1), -1)
    return [remarks.nameless[n] for n in before], [remarks.named[n] for n in (at, *before)]


def overlap(vectors: WordVectors, first: str, second: str) -> tuple[float, float]:
    """Measure how far two texts are about the same thing: by the stems that they share, and by their nearest words."""
    ours, theirs = content_words(first), content_words(second)
    if not ours or not theirs:
        return 0, 0
    known = stems(second)
    shared = sum(vectors.rarity(word) for word in ours if stems(word) <= known)
    alike = np.array([vectors.direction(word) for word in ours]) @ np.array([vectors.direction(w) for w in theirs]).T
    return float(np.tanh(shared)), float(np.clip(alike.max(axis=1) - 0.3, 0, None).sum() / len(ours) ** 0.5)


def link_clues(vectors: WordVectors, task: Task, context: str, report: ProgressReport) -> Clues:
    """Describe how well a later line fits as the report on a task."""
    reports = min(sum(report.chances.values()), 1)
    clues: Clues = {"reports": reports, "log reports": float(np.log(reports + 0.01))}
    lead: Sequence[str] = [*report.before, "", ""]
    pairs = {
        "line": (task.text, report.text),
        "question": (task.text, lead[0]),
        "lead-up": (task.text, " ".join(lead[1:])),
        "context": (context, f"{report.text} {lead[0]}"),
    }
    for name, texts in pairs.items():
        clues[f"{name} stems"], clues[f"{name} words"] = overlap(vectors, *texts)
    subject = max(clues["line stems"], clues["question stems"])
    owner = report.speaker == task.owner
    return clues | {
        "subject": subject,
        "owner": owner,
        "owner reports": owner * reports,
        "owner on the subject": owner * subject,
        "owner answers on the subject": owner * max(clues["question stems"], clues["lead-up stems"] / 2),
        "no owner": task.owner is None,
        "owner named": task.owner in report.named[0],
        "owner asked": any(task.owner in named for named in report.named[1:3]),
        "another asked": any(named and task.owner not in named for named in report.named[1:2]),
    }
