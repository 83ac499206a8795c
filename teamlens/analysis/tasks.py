"""Follow each task into a team's later meetings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from teamlens.classifiers.minutes.model import MinutesModel
from teamlens.classifiers.minutes.remarks import stems
from teamlens.classifiers.minutes.tasks import STATUSES, link_clues
from teamlens.course.minutes import ProgressReport, Task, TaskStatus

_LINKED, _AGAINST = 0.2, 0.5
"""How sure a report on a task must be; and if it says "not done", or has already been taken for another task's."""
_ENOUGH = 0.35
"""The pooled probability from which reports say something for sure."""
_ON_SUBJECT = 0.35
_MEETINGS = 4
"""A task is looked for in this many later meetings."""


@dataclass
class FollowedTask:
    """A task of the team's meeting number `meeting`, with what each later meeting said of it."""

    task: Task
    context: str
    meeting: int
    statuses: dict[int, TaskStatus] = field(default_factory=dict)
    reports: dict[int, list[ProgressReport]] = field(default_factory=dict)
    """For each later meeting, the lines that bear out its status, the best first."""
    sureness: dict[int, float] = field(default_factory=dict)
    ruling: int | None = None
    """If the instructor set its status, the meeting from which that counts. What was said of it then does not."""

    def _last(self, meeting: int) -> int:
        return max((when for when in self.statuses if when <= meeting), default=-1)

    def status_at(self, meeting: int) -> TaskStatus:
        if self.ruling is not None and self.ruling <= meeting:
            return self.task.status
        return self.statuses.get(self._last(meeting), "unmentioned")

    def last_reports(self, meeting: int) -> list[ProgressReport]:
        return self.reports.get(self._last(meeting), [])

    def last_sureness(self, meeting: int) -> float:
        return self.sureness.get(self._last(meeting), 1)

    def jobs(self, meeting: int) -> int:
        """Count 2 if one line took on two things, "the schema and the API", and each is reported on apart; else 1."""
        parts = [stems(part) for part in self.task.text.split(" and ")]
        about = [stems(text) for report in self.last_reports(meeting) for text in (report.text, *report.before[:1])]
        named = {
            touched[0] for words in about if len(touched := [n for n, part in enumerate(parts) if part & words]) == 1
        }
        return 2 if len(named) > 1 else 1


class _Link(NamedTuple):
    chance: float
    followed: FollowedTask
    report: int
    on_subject: bool
    """Whether the words bear it out. Otherwise it rests on who is speaking."""


def hear_reports(
    tasks: Sequence[FollowedTask], meeting: int, reports: list[ProgressReport], model: MinutesModel
) -> None:
    """Note what one meeting says of the earlier tasks that are not yet done. The surest links are made first."""
    waiting = [t for t in tasks if 0 < meeting - t.meeting <= _MEETINGS and t.status_at(meeting) != "done"]
    waiting = [followed for followed in waiting if followed.ruling is None]
    latest = Counter(followed.task.owner for followed in waiting if followed.meeting == meeting - 1)
    used: set[int] = set()
    heard: dict[int, list[_Link]] = defaultdict(list)
    for link in sorted(_links(waiting, reports, model), key=lambda link: -link.chance):
        followed, chances = link.followed, reports[link.report].chances
        if not link.on_subject:
            # A bare "not yet" may be about anything, so it counts against a student only if there is just one thing.
            only_one, against = latest[followed.task.owner] == 1, max(chances, key=chances.__getitem__) == "not_done"
            possible = link.report not in used and followed.meeting == meeting - 1 and (only_one or not against)
            link = link._replace(chance=link.chance * (0.8 if only_one else 0.58) if possible else 0)
        if link.chance >= (_AGAINST if link.report in used else _LINKED):
            heard[id(followed)].append(link)
            used.add(link.report)
    for links in heard.values():
        on_subject = [link for link in links if link.on_subject]
        _conclude(links[0].followed, meeting, [(link.chance, reports[link.report]) for link in on_subject or links])


def _conclude(followed: FollowedTask, meeting: int, reports: list[tuple[float, ProgressReport]]) -> None:
    """Pool the reports on one task, each with the chance that it is about that task. An evasion takes several lines."""
    pooled = {status: sum(chance * report.chances[status] for chance, report in reports) for status in STATUSES}
    status = max(pooled, key=pooled.__getitem__)
    linked = max(chance for chance, _ in reports)
    sureness = linked * pooled[status] / sum(pooled.values()) * min(1, pooled[status] / _ENOUGH) ** 0.5
    if sureness >= (_AGAINST if status == "not_done" else _LINKED):
        ranked = sorted(reports, key=lambda pair: -pair[0] * pair[1].chances[status])
        followed.statuses[meeting], followed.sureness[meeting] = status, sureness
        followed.reports[meeting] = [
            r for _, r in ranked if r is ranked[0][1] or max(r.chances.values()) - r.chances[status] < _ENOUGH
        ]


def _links(tasks: Sequence[FollowedTask], reports: list[ProgressReport], model: MinutesModel) -> Iterator[_Link]:
    for followed in tasks:
        for number, report in enumerate(reports):
            clues = link_clues(model.vectors, followed.task, followed.context, report)
            on_subject = max(clues["subject"], clues["lead-up stems"], clues["line words"] / 2) >= _ON_SUBJECT
            yield _Link(model.choosers["link"].chance(clues), followed, number, on_subject)
