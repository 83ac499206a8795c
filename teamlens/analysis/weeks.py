"""Bring a team's meetings together: tasks and their status, attendance, and the findings that take several weeks.

The instructor's corrections are applied here and nowhere else.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from teamlens.analysis.tasks import FollowedTask, hear_reports
from teamlens.classifiers.minutes.model import load_minutes_model
from teamlens.course.corrections import Correction, LineMark
from teamlens.course.findings import KINDS, Finding
from teamlens.course.intake import SpeakerQuestion
from teamlens.course.minutes import Item, Task
from teamlens.course.quote import Quote
from teamlens.course.records import Analysis
from teamlens.course.text import count

Corrected = Sequence[tuple[Correction, list[Item]]]
"""A meeting's corrections, each with those of its lines that are still there."""


def follow_team(
    analyses: Sequence[Analysis],
    questions: Sequence[SpeakerQuestion],
    corrections: Mapping[str, Corrected],
    judged: Mapping[str, Sequence[Task]],
) -> list[Analysis]:
    """Return one team's analyses, oldest first, with all that rests on more than one of them worked out afresh.

    `judged` holds an LLM's tasks for the meetings that one has read. Those stand, so the findings rest on them.
    """
    weeks = [analysis.model_copy(deep=True) for analysis in analyses]
    own = _followed_tasks(weeks, corrections, {})
    tasks = _followed_tasks(weeks, corrections, judged) if judged else own
    for number, analysis in enumerate(weeks):
        asked = {q.label: q.candidates for q in questions if q.meeting in ("", analysis.meeting.name)}
        analysis.attendance = analysis.who_attended(asked)
        analysis.summary.tasks = [_concluded(followed) for followed in own if followed.meeting == number]
        standing = [_concluded(followed) for followed in tasks if followed.meeting == number]
        analysis.judged_tasks = standing if analysis.meeting.name in judged else None
        found = {kind: detect(weeks[: number + 1], tasks) for kind, detect in DETECTORS.items()}
        findings = [f for f in analysis.findings if not f.added and not KINDS[f.kind].across_weeks]
        findings += [finding for some in found.values() for finding in some or ()]
        raised = {(finding.kind, finding.speaker) for finding in findings}
        findings += [f for f in _added(corrections.get(analysis.meeting.name, ())) if (f.kind, f.speaker) not in raised]
        analysis.findings = sorted(findings, key=lambda f: list(KINDS).index(f.kind) if f.concern else len(KINDS))
        measured = [kind for kind in analysis.measured if kind not in found]
        # A meeting with too little talk measures nothing.
        analysis.measured = measured and [*measured, *(kind for kind, some in found.items() if some is not None)]
    return weeks


def locate(marks: Sequence[LineMark], lines: Sequence[Quote]) -> list[Quote]:
    """Find marked lines again: each is the line of the same words that lies nearest to where it was."""
    alike: dict[str, list[Quote]] = {}
    for line in lines:
        alike.setdefault(LineMark.of(line.line, line.text).mark, []).append(line)
    return [min(alike[old.mark], key=lambda new: abs(new.line - old.line)) for old in marks if old.mark in alike]


def _followed_tasks(
    weeks: Sequence[Analysis], corrections: Mapping[str, Corrected], judged: Mapping[str, Sequence[Task]]
) -> list[FollowedTask]:
    tasks: list[FollowedTask] = []
    for number, analysis in enumerate(weeks):
        name, talk = analysis.meeting.name, analysis.task_talk
        if tasks and talk.reports:
            hear_reports(tasks, number, talk.reports, load_minutes_model())
        found = list(zip(talk.tasks, talk.contexts, strict=True))
        if name in judged:
            found = [(task, f"{task.says} {task.text}") for task in judged[name]]
        new = [FollowedTask(task.model_copy(), context, number) for task, context in found]
        tasks += _corrected_tasks(new, number, corrections.get(name, ()), len(weeks))
    return tasks


def _corrected_tasks(tasks: list[FollowedTask], number: int, corrections: Corrected, weeks: int) -> list[FollowedTask]:
    for correction, line in ((c, lines[0]) for c, lines in corrections if c.kind == "task" and lines):
        followed = next((followed for followed in tasks if followed.task.line == line.line), None)
        tasks = [other for other in tasks if other.task.line != line.line]
        if correction.removed:
            continue
        followed = followed or FollowedTask(Task(**dict(line)), line.text, number)
        values = {"owner": correction.speaker, "due": correction.due, "status": correction.status}
        changes = {part: values[part] for part in correction.changes}
        sure = {"corrected": True, "confidence": 1, "clarity": line.clarity}
        followed.task = followed.task.model_copy(update=changes | sure)
        if "status" in changes:
            followed.ruling = min(number + 1, weeks - 1)
        tasks.append(followed)
    return sorted(tasks, key=lambda followed: followed.task.line)


def _concluded(followed: FollowedTask) -> Task:
    if followed.ruling is not None or not followed.statuses:
        return followed.task
    last = max(followed.statuses)
    update = followed.reports[last][0].plain()
    said = {"status": followed.statuses[last], "update": update, "status_confidence": round(followed.sureness[last], 3)}
    return followed.task.model_copy(update=said)


def _added(corrections: Corrected) -> Iterator[Finding]:
    for correction, quotes in corrections:
        if correction.kind in KINDS:
            yield Finding(
                kind=correction.kind,
                speaker=correction.speaker,
                confidence=1,
                detail="You raised this yourself.",
                lines=[quote.line for quote in quotes],
                quotes=[quote.plain() for quote in quotes],
                added=True,
            )


def absent(weeks: Sequence[Analysis], _tasks: Sequence[FollowedTask]) -> list[Finding] | None:
    """Find the students who were heard in neither of the last two meetings."""
    if len(weeks) < 2:
        return None
    findings = []
    for name in weeks[-1].attendance:
        running = next((n for n, a in enumerate(reversed(weeks)) if a.attendance.get(name) != "absent"), len(weeks))
        if running >= 2:
            quotes = [line.plain() for line in weeks[-1].mentions if line.student == name]
            detail = f"{name} was not heard in the last {running} meetings. They may have been ill or muted."
            lines = [quote.line for quote in quotes]
            findings.append(
                Finding(kind="absent", speaker=name, confidence=1, detail=detail, lines=lines, quotes=quotes)
            )
    return findings


def missed_tasks(weeks: Sequence[Analysis], tasks: Sequence[FollowedTask]) -> list[Finding] | None:
    """Find the students with two tasks said not to be done, one of them in the last meeting."""
    now = len(weeks) - 1
    if not any(followed.meeting < now or followed.ruling == now for followed in tasks):
        return None
    findings = []
    for owner in sorted({followed.task.owner or "" for followed in tasks} - {""}):
        missed = [t for t in tasks if t.task.owner == owner and t.status_at(now) == "not_done"]
        number = sum(followed.jobs(now) for followed in missed)
        if number >= 2 and any(followed.ruling == now or now in followed.statuses for followed in missed):
            quotes = [q.plain() for t in missed for q in (t.task, *t.last_reports(now)[: t.jobs(now)])]
            findings.append(
                Finding(
                    kind="missed_tasks",
                    speaker=owner,
                    confidence=min(followed.last_sureness(now) for followed in missed),
                    detail=f"{count(number, 'thing')} that {owner} took on were said not to be done.",
                    lines=sorted({quote.line for quote in quotes if quote.meeting == weeks[-1].meeting.name}),
                    quotes=quotes,
                )
            )
    return findings


DETECTORS: dict[str, Callable[[Sequence[Analysis], Sequence[FollowedTask]], list[Finding] | None]] = {
    "absent": absent,
    "missed_tasks": missed_tasks,
}
"""Each is given the team's meetings up to one, and returns that one's findings, or None if it cannot show the kind."""
