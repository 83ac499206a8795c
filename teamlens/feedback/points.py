"""Choose what a message says of its meetings. A point that is in doubt, or reads badly, is left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from teamlens.classifiers.vocabulary import FUNCTION_WORDS
from teamlens.course.minutes import CLEAR, PLAIN, Idea, Item, Task
from teamlens.course.names import word_stems
from teamlens.course.quote import Quote
from teamlens.course.records import Analysis
from teamlens.course.utterances import Role
from teamlens.feedback.follow_up import habit_rate

Entry = TypeVar("Entry", bound=Item)

_SURE = {"decision": 0.65, "task": 0.85, "open": 0.8, "idea": 0.55, "outcome": 0.7, "status": 0.6}
"""Students are told less than the minutes list, since they cannot check it against the transcript."""
_MAIN_POINTS, _OWN_POINTS = 3, 2
"""How many decisions and points a team is shown, and how many points a student."""
_FOR_ITS_SPEAKER, _FOR_THE_TEAM = 0.33, 0.42
"""The clarity that a point needs. Its speaker knows what was meant, and the team may not remember."""
_HABITS = ("proposes_solution", "gives_reasons", "talks_concepts", "asks_to_confirm", "reports_results")
_OFTEN = 4
"""The passages from which a student is told that they did something several times."""
_EVERYDAY = word_stems(" ".join(FUNCTION_WORDS), 5)


@dataclass(frozen=True)
class Remark:
    """One thing to say. `key` names its wording, under `team` or `individual` in `minutes.toml`."""

    key: str
    quotes: Sequence[Quote] = ()
    """The words that it quotes."""
    values: dict[str, Any] = field(default_factory=dict)
    """What its wording fills in."""
    speaker: str | None = None
    """The student whom it credits."""
    lines: Sequence[Quote] = ()
    """Further lines that bear it out, for the instructor alone."""


def team_points(analyses: Sequence[Analysis], history: Sequence[Analysis]) -> list[Remark]:
    summaries = [analysis.summary for analysis in analyses]
    decisions = _clearest([item for summary in summaries for item in summary.decisions], "decision")
    questions = _clearest([item for summary in summaries[-1:] for item in summary.open_questions], "open")
    tasks = _clearest([task for summary in summaries for task in summary.tasks if task.owner], "task")
    # Nothing is quoted of someone who may have mistreated a teammate, nor of the job left to one who was passed over.
    accused = _unpraised(analyses, "rudeness")
    slighted = {f.speaker for analysis in analyses for f in analysis.standing if f.kind == "idea_passed_over"}
    decisions = [item for item in decisions if item.speaker not in accused]
    tasks = [t for t in tasks if t.speaker not in accused and (t.speaker == t.owner or t.owner not in slighted)]
    subjects = {stem for summary in summaries for topic in summary.topics for stem in _stems(topic)}
    questions = [item for item in questions if item.speaker not in accused and _stems(item.text) & subjects]
    # Each owner has a task listed before anyone has a second.
    firsts = list({task.owner: task for task in reversed(tasks)}.values())
    # Beside a count of missed tasks, a list that names only those who are behind would point at them.
    behind = {task.owner for task in _reported(analyses, history) if task.status == "not_done"}
    firsts = firsts if {task.owner for task in firsts} - behind else []
    # To name the subject of a missed task would be to name its owner.
    missed = _stems(" ".join(task.text for a in history for task in a.summary.tasks if task.status == "not_done"))
    main = [point for point in _main_points(analyses) if not _stems(point.quotes[0].text) & missed]
    settled = [Remark("decision", [item]) for item in decisions[:_MAIN_POINTS]]
    points = [
        *_progress(_reported(analyses, history)),
        *settled[:1],
        *(Remark("task", [task], speaker=task.owner) for task in firsts),
        *(Remark("open", [item]) for item in questions[:1]),
        *settled[1:],
        *main[: _MAIN_POINTS - len(settled)],
    ]
    if not _troubled(analyses):
        if all(any(finding.kind == "shared_floor" for finding in analysis.standing) for analysis in analyses):
            points.append(Remark("shared_floor"))
        if len(points) < _MAIN_POINTS and _times(analyses, "", "gives_reasons") >= 3 * _OFTEN:
            points.append(Remark("habit"))
    return _distinct(points)


def student_points(analyses: Sequence[Analysis], history: Sequence[Analysis], student: str) -> list[Remark]:
    if not all(analysis.meeting.separated for analysis in analyses):
        return []
    spared = may_be_struggling(analyses, student)
    earlier = [task for task in _reported(analyses, history) if task.owner == student]
    points = [
        Remark(task.status, _own_words(task), lines=[task, *filter(None, [task.update])])
        for task in sorted(earlier, key=lambda task: (task.status != "not_done", not _own_words(task)))
        if not (spared and task.status == "not_done")
    ][:1]
    tasks = [task for analysis in analyses for task in analysis.summary.tasks if task.owner == student]
    if student not in _unpraised(analyses, "rudeness"):
        points += [Remark("task", [task]) for task in _clearest(tasks, "task") if task.speaker == student][:2]
    if student not in _unpraised(analyses) and not any(task.status == "not_done" for task in earlier):
        own = [point for point in contributions(analyses, _FOR_ITS_SPEAKER) if point.speaker == student]
        points += _distinct([*_credit(analyses, student)[:1], *own])[:_OWN_POINTS] + _habit(analyses, student)
        turns = sum(p.turns for a in analyses for p in a.participants if p.speaker == student and a.scored)
        if not points and turns >= 4 * _OFTEN:
            points.append(Remark("habit.takes_part"))
    return _distinct(points)


def contributions(analyses: Sequence[Analysis], least: float) -> list[Remark]:
    """List the points that students made, each with one quote that has passed the gate.

    Ideas that were taken up come first, then everyone's best point by its worth, then their second. A speaker's
    points are left out if their best is less clear than `least`. So is what repeats a teammate's ignored idea.
    """
    taken_up = {(idea.meeting, idea.line): idea for idea in _taken_up(analyses)}
    found = [f for a in analyses for f in a.standing if not f.concern and f.confidence >= least]
    found.sort(key=lambda finding: -finding.rate)
    quotes = [
        *_clearest(list(taken_up.values()), "idea"),
        *(quote for rank in range(_OWN_POINTS) for finding in found for quote in finding.quotes[rank : rank + 1]),
    ]
    borrowed = [idea.repeated for analysis in analyses for idea in analysis.summary.ideas if idea.repeated]
    points = []
    for quote in quotes:
        if not any(b.speaker == quote.speaker and len(_stems(b.text) & _stems(quote.text)) >= 2 for b in borrowed):
            idea = taken_up.get((quote.meeting, quote.line))
            reply = [idea.response] if idea and idea.response else []
            points.append(Remark("point", [quote], {"taken_up": bool(reply)}, quote.speaker, reply))
    return _distinct(points)


def may_be_struggling(analyses: Sequence[Analysis], student: str) -> bool:
    """Say whether a student should be asked for nothing. The instructor will write to them herself."""
    return any(flag.kind == "distress" and flag.speaker == student for a in analyses for flag in a.flags)


def is_strained(analyses: Sequence[Analysis]) -> bool:
    """Say whether a tip on good discussion would be out of place, as someone may be mistreated or in distress."""
    flagged = any(flag.kind in ("distress", "harassment") for analysis in analyses for flag in analysis.flags)
    return flagged or any(finding.kind == "rudeness" for analysis in analyses for finding in analysis.standing)


def part_played(analyses: Sequence[Analysis], student: str) -> str:
    """Say whether a student was `leading` the talk or `brief` in it, where the counts leave no doubt."""
    if not all(analysis.meeting.shows_shares and not analysis.meeting.withheld for analysis in analyses):
        return ""
    people = [person for analysis in analyses for person in analysis.participants if person.role == Role.STUDENT]
    own = [person for person in people if person.speaker == student]
    words, turns = sum(person.words for person in own), sum(person.turns for person in own)
    all_words, all_turns = sum(person.words for person in people), sum(person.turns for person in people)
    if turns < 8:
        return ""
    if words * len(people) >= 1.4 * all_words * len(own):
        return "leading"
    return "brief" if words / turns < min(10, 0.7 * all_words / all_turns) else ""


def _stems(text: str) -> set[str]:
    return word_stems(text, 5) - _EVERYDAY


def _times(analyses: Sequence[Analysis], addressee: str, indicator: str) -> int:
    return (habit_rate(analyses, addressee, indicator) or (0, 0))[0]


def _habit(analyses: Sequence[Analysis], student: str) -> list[Remark]:
    """Name what a student did most, beside the team. Counts over a meeting are surer than any one line's label."""
    own = {key: _times(analyses, student, key) for key in _HABITS}
    marks = {key: times**2 / max(_times(analyses, "", key), 1) for key, times in own.items() if times >= _OFTEN}
    return [Remark(f"habit.{max(marks, key=marks.__getitem__)}")] if marks else []


def _own_words(task: Task) -> list[Task]:
    """Give the task as a quote for its owner, if it is in their own words and those read well."""
    return [task] if task.speaker == task.owner and task.clarity >= CLEAR + 0.1 else []


def _clearest(items: Sequence[Entry], kind: str) -> list[Entry]:
    least = {"task": CLEAR, "idea": PLAIN + 0.08, "decision": PLAIN + 0.08}.get(kind, PLAIN)
    usable = [item for item in items if item.clarity >= least and item.confidence >= _SURE[kind]]
    return sorted(usable, key=lambda item: -item.clarity * item.confidence)


def _distinct(points: Sequence[Remark]) -> list[Remark]:
    """Keep only the first point that quotes any one line."""
    kept, used = [], set[tuple[str, int]]()
    for point in points:
        places = {(quote.meeting, quote.line) for quote in point.quotes}
        if not places & used:
            kept.append(point)
            used |= places
    return kept


def _reported(analyses: Sequence[Analysis], history: Sequence[Analysis]) -> list[Task]:
    """List the earlier tasks of which these meetings, or the instructor, give sure news."""
    now = {analysis.meeting.name for analysis in analyses}
    return [
        task
        for analysis in history
        for task in analysis.summary.tasks
        if task.status != "unmentioned" and task.confidence >= _SURE["task"]
        if (
            task.update.meeting in now and task.status_confidence >= _SURE["status"]
            if task.update
            else analysis is history[-1]
        )
    ]


def _progress(reported: Sequence[Task]) -> Iterator[Remark]:
    """Count what became of earlier tasks. No task is named, as the team knows whose each one was."""
    if counts := Counter(task.status for task in reported):
        lines = [line for task in reported for line in (task.plain(), task.update) if line]
        values = {status: counts[status] for status in ("done", "in_progress", "not_done")}
        yield Remark("progress", values=values, lines=lines)


def _unpraised(analyses: Sequence[Analysis], *kinds: str) -> set[str | None]:
    """Find the students whom praise would seem to excuse. None stands for the team as a whole."""
    kinds = kinds or ("rudeness", "missed_tasks")
    flagged = {flag.speaker for a in analyses for flag in a.flags if flag.kind in ("harassment", "integrity")}
    return flagged | {f.speaker for analysis in analyses for f in analysis.standing if f.kind in kinds}


def _troubled(analyses: Sequence[Analysis]) -> bool:
    """Say whether praise for the way that the team talks could ring false to one of its members."""
    return bool(_unpraised(analyses, "rudeness", "idea_passed_over", "no_plan", "few_reasons"))


def _taken_up(analyses: Sequence[Analysis]) -> list[Idea]:
    return [
        idea
        for analysis in analyses
        for idea in analysis.summary.ideas
        if idea.outcome == "taken_up" and idea.response and idea.outcome_confidence >= _SURE["outcome"]
    ]


def _main_points(analyses: Sequence[Analysis]) -> list[Remark]:
    """Pick each member's best point, the best first. A team that is told of rudeness is shown none."""
    standing = [finding for analysis in analyses for finding in analysis.standing]
    if any(finding.kind == "rudeness" for finding in standing):
        return []
    # Beside a word on sharing the floor, a line of the one who held it would point at them.
    spared = _unpraised(analyses) | {finding.speaker for finding in standing if finding.kind == "dominant_speaker"}
    named = all(analysis.meeting.separated for analysis in analyses)
    best: dict[str | None, Remark] = {}
    for point in contributions(analyses, _FOR_THE_TEAM):
        if point.speaker not in spared:
            best.setdefault(point.speaker, point if named else replace(point, speaker=None))
    return list(best.values())


def _credit(analyses: Sequence[Analysis], student: str) -> list[Remark]:
    """Credit a student with each idea of theirs that was taken up only when a teammate said it again."""
    if not any(f.kind == "idea_passed_over" and f.speaker == student for a in analyses for f in a.standing):
        return []
    return [
        Remark("credit", [idea] if idea.clarity >= CLEAR else [], lines=[idea, idea.repeated])
        for analysis in analyses
        for idea in analysis.summary.ideas
        if idea.speaker == student and idea.repeated
    ]
