"""Choose what a message says of its meetings. A point that is in doubt, or reads badly, is left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from teamlens.course.findings import KINDS, Finding
from teamlens.course.minutes import CLEAR, PLAIN, Idea, Item, Task
from teamlens.course.names import word_stems
from teamlens.course.quote import Quote
from teamlens.course.records import Analysis
from teamlens.feedback.follow_up import habit_rate

Entry = TypeVar("Entry", bound=Item)

_SURE = {"decision": 0.65, "task": 0.85, "open": 0.8, "idea": 0.55, "outcome": 0.7, "status": 0.6}
"""Students are told less than the minutes list, since they cannot check it against the transcript."""
_HABITS = ("proposes_solution", "gives_reasons", "talks_concepts", "asks_to_confirm", "reports_results")
_stems = partial(word_stems, letters=5)
_TOLD_AS = {
    "question": ("asks_questions", "asks_suggestions", "asks_to_confirm"),
    "proposal": ("proposes_solution",),
    "reason": ("gives_reasons", "talks_concepts"),
}
"""The strengths that a team is told of, by the key of their wording, the best first."""
_OFTEN = 3
"""The passages from which a student is told that they did something several times."""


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
    # To name the subject of a missed task would be to name its owner.
    missed = _stems(" ".join(task.text for a in history for task in a.summary.tasks if task.status == "not_done"))
    named = dict.fromkeys(topic for summary in summaries for topic in telling(summary.topics))
    topics = [topic for topic in named if not _stems(topic) & missed][:3]
    points = [
        *_progress(_reported(analyses, history)),
        *([Remark("topics", values={"topics": topics})] if topics else []),
        *(Remark("decision", [item]) for item in decisions[:1]),
        *(Remark("task", [task], speaker=task.owner) for task in firsts),
        *(Remark("open", [item]) for item in questions[:1]),
        *(_exchanges(analyses) or _team_habit(analyses)),
        *(Remark("decision", [item]) for item in decisions[1:3]),
    ]
    if not _troubled(analyses) and all(any(f.kind == "shared_floor" for f in a.standing) for a in analyses):
        points.append(Remark("shared_floor"))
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
        points += [*_habit(analyses, student), *_contributions(analyses, student)]
    own = [person for analysis in analyses for person in analysis.participants if person.speaker == student]
    # A phrase says more than a single word.
    named = dict.fromkeys(topic for person in own for topic in telling(person.topics))
    topics = sorted(named, key=lambda topic: " " not in topic)[:2]
    if topics and student not in _unpraised(analyses):
        points.append(Remark("topics", values={"topics": topics}))
    return _distinct(points)


def telling(topics: Sequence[str]) -> list[str]:
    """Keep the topics that say something alone: a phrase, or a long term."""
    return [topic for topic in topics if " " in topic or len(topic) >= 9]


def may_be_struggling(analyses: Sequence[Analysis], student: str) -> bool:
    """Say whether a student should be asked for nothing. The instructor will write to them herself."""
    return any(flag.kind == "distress" and flag.speaker == student for a in analyses for flag in a.flags)


def is_strained(analyses: Sequence[Analysis]) -> bool:
    """Say whether a tip on good discussion would be out of place, as someone may be mistreated or in distress."""
    flagged = any(flag.kind in ("distress", "harassment") for analysis in analyses for flag in analysis.flags)
    return flagged or any(finding.kind == "rudeness" for analysis in analyses for finding in analysis.standing)


def _habit(analyses: Sequence[Analysis], student: str) -> list[Remark]:
    """Name what a student did most, beside the team. Counts over a meeting are surer than any one line's label."""
    rates = {key: (habit_rate(analyses, student, key), habit_rate(analyses, "", key)) for key in _HABITS}
    shares = {key: own[0] / team[0] for key, (own, team) in rates.items() if own and team and own[0] >= _OFTEN}
    return [Remark(f"habit.{max(shares, key=shares.__getitem__)}")] if shares else []


def _team_habit(analyses: Sequence[Analysis]) -> list[Remark]:
    counts = (habit_rate(analyses, "", key) or (0, 0) for key in ("proposes_solution", "gives_reasons"))
    return [Remark("habit")] if not _troubled(analyses) and all(times >= 2 * _OFTEN for times, _ in counts) else []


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
    """List the ideas that were plainly taken up, leaving out any that a teammate had put forward first."""
    ideas = [idea for analysis in analyses for idea in analysis.summary.ideas]
    borrowed = {(idea.repeated.meeting, idea.repeated.line) for idea in ideas if idea.repeated}
    return [
        idea
        for idea in _clearest(ideas, "idea")
        if idea.outcome == "taken_up" and idea.response and idea.outcome_confidence >= _SURE["outcome"]
        if (idea.meeting, idea.line) not in borrowed
    ]


def _strengths(analyses: Sequence[Analysis]) -> list[Finding]:
    found = [f for analysis in analyses for f in analysis.standing if not f.concern and f.quotes and f.rate >= PLAIN]
    found = [finding for finding in found if KINDS[finding.kind].told_to]
    return sorted(found, key=lambda finding: -finding.rate)


def _exchanges(analyses: Sequence[Analysis]) -> list[Remark]:
    """Pick the one best exchange: an idea and its uptake, or else a question and its answer."""
    if _troubled(analyses):
        return []
    # Beside a word on sharing the floor, a line of the one who held it would point at them.
    spared = _unpraised(analyses) | {f.speaker for a in analyses for f in a.standing if f.kind == "dominant_speaker"}
    ideas = [(idea, idea.response) for idea in _taken_up(analyses) if idea.response and idea.speaker not in spared]
    shown = [finding for finding in _strengths(analyses) if finding.speaker not in spared]
    answers = [finding for finding in shown if finding.kind == "answers_questions"]
    return [
        *(Remark("uptake", [idea, reply], speaker=idea.speaker) for idea, reply in ideas if reply.clarity >= PLAIN),
        *(Remark("answer", finding.quotes[::-1], speaker=finding.speaker) for finding in answers),
        *(Remark("idea", [idea], speaker=idea.speaker, lines=[reply]) for idea, reply in ideas),
        *(Remark(key, f.quotes, speaker=f.speaker) for key in _TOLD_AS for f in shown if f.kind in _TOLD_AS[key]),
    ][:1]


def _contributions(analyses: Sequence[Analysis], student: str) -> list[Remark]:
    """Pick one thing that a student did: if there is one, something that had a consequence."""
    ideas = [idea for analysis in analyses for idea in analysis.summary.ideas if idea.speaker == student]
    standing = any(f.kind == "idea_passed_over" and f.speaker == student for a in analyses for f in a.standing)
    passed_over = [(idea, idea.repeated) for idea in ideas if standing and idea.repeated]
    credits = [
        Remark("credit", [idea] if idea.clarity >= CLEAR else [], lines=[idea, again]) for idea, again in passed_over
    ]
    taken = [
        Remark("idea", [i], lines=[i.response]) for i in _taken_up(analyses) if i.speaker == student and i.response
    ]
    shown = [Remark(f.kind, f.quotes[:1], lines=f.quotes[1:]) for f in _strengths(analyses) if f.speaker == student]
    return _distinct([*credits[:1], *taken[:1], *shown])[:1]
