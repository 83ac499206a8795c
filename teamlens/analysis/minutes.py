"""Write a meeting's minutes from what the model makes of its remarks. An entry that is in doubt is left out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from teamlens.classifiers.minutes.fillers import trim
from teamlens.classifiers.minutes.model import Chances, MinutesModel
from teamlens.classifiers.minutes.remarks import Remarks, stems
from teamlens.classifiers.minutes.tasks import STATUSES, due_clues, lead_up, owner_clues, task_context
from teamlens.course.minutes import Idea, IdeaOutcome, Item, ProgressReport, Summary, Task, TaskTalk
from teamlens.course.quote import Quote

LISTED = {"decision": 0.45, "open_question": 0.45, "task": 0.72, "idea": 0.5}
"""The probability from which a remark is listed. Chosen on validation teams."""

_MOST = {"decision": 6, "open_question": 4, "task": 12, "idea": 8}
_OWNER, _RESPONDS, _REPORTS = 0.55, 0.3, 0.03
_HINTED = 0.25
"""The probability from which a remark counts as an idea, once a teammate has said the same."""
_MOST_REPORTS = 40
_REPLY = 6
"""Remarks. A response to an idea comes no later."""


@dataclass
class MinuteTaker:
    """Choose one meeting's minutes.

    `starts` gives each line's time. `students` marks the remarks that are not the staff's. `members` can own a task.
    """

    meeting: str
    remarks: Remarks
    chances: Chances
    model: MinutesModel
    starts: Mapping[int, float | None] = field(default_factory=dict)
    students: np.ndarray | bool = True
    members: frozenset[str] | None = None

    def quote(self, at: int) -> Quote:
        line, text = self.remarks.line[at], trim(self.remarks.text[at])
        return Quote(
            meeting=self.meeting, line=line, speaker=self.remarks.speaker[at], start=self.starts.get(line), text=text
        )

    def _entry(self, at: int, head: str) -> dict[str, Any]:
        return dict(self.quote(at)) | {"confidence": round(float(self.chances[head][at]), 3)}

    def likeliest(self, head: str, least: float | None = None) -> list[int]:
        """Pick the remarks that most surely show a head, without saying one thing twice. They come in order."""
        chances, chosen = self.chances[head] * self.students, list[int]()
        if head in ("task", "decision"):
            chances = chances * (1 - self.chances["unplanned"])
        for at in np.argsort(-chances)[: 4 * _MOST[head]].tolist():
            if chances[at] < (least or LISTED[head]) or len(chosen) == _MOST[head]:
                break
            if len(self.remarks.words[at]) > 2 and not any(self._restates(at, other, head) for other in chosen):
                chosen.append(at)
        return sorted(chosen)

    def _restates(self, at: int, other: int, head: str) -> bool:
        ours, theirs = self._stems[at], self._stems[other]
        one_voice = self.remarks.speaker[at] == self.remarks.speaker[other]
        if head == "task":
            same_words = len(ours & theirs) >= 0.6 * min(len(ours), len(theirs))
            return same_words and bool(ours & theirs or abs(at - other) < 3) and self.owner(at) == self.owner(other)
        if head == "idea" and not one_voice:
            return False
        return (one_voice and abs(at - other) == 1) or len(ours & theirs) > 0.5 * max(len(ours), len(theirs))

    def owner(self, at: int) -> str | None:
        """Say who owns the task stated at a remark; None if nobody does, or if it is in doubt."""
        if len(set(self.remarks.named[at])) > 1:
            return None
        chooser = self.model.choosers["owner"]
        chances = {who: chooser.chance(clues) for who, clues in owner_clues(self.remarks, self.chances, at).items()}
        best = max(chances, key=lambda who: chances[who])
        sure = chances[best] >= _OWNER * max(sum(chances.values()), 0.7)
        return best if sure and (self.members is None or best in self.members) else None

    def due(self, at: int) -> str | None:
        """Find the words of a task's deadline: the likeliest run of words that are each likely part of one."""
        chooser = self.model.choosers["due"]
        words = [(n, word, chooser.chance(clues)) for n, word, clues in due_clues(self.remarks, self.chances, at)]
        runs = [list(run) for (_, due), run in groupby(words, lambda word: (word[0], word[2] >= 0.35)) if due]
        runs = [run for run in map(_within_a_sentence, runs) if run[-1][1][0].lower() not in ("this", "the", "by")]
        best = max(runs, key=lambda run: (run[0][0] == at, sum(chance for *_, chance in run)), default=None)
        if not best or max(chance for *_, chance in best) < 0.6:
            return None
        return self.remarks.text[best[0][0]][best[0][1].start() : best[-1][1].end()]

    def idea(self, at: int) -> Idea:
        chances, speakers = self.chances, self.remarks.speaker
        replies = [n for n in range(at + 1, min(at + 1 + _REPLY, len(speakers))) if speakers[n] != speakers[at]]
        reply = max(replies, key=lambda n: chances["responds"][n] * 0.85 ** (n - at), default=None)
        responded = reply is not None and chances["responds"][reply] >= _RESPONDS
        outcome: IdeaOutcome = "taken_up" if chances["taken_up"][at] >= chances["declined"][at] else "declined"
        if not responded and chances["no_response"][at] > 0.6 * chances[outcome][at]:
            outcome = "no_response"
        response = Item(**self._entry(reply, "responds")) if responded and reply is not None else None
        sureness = chances[outcome][at] / sum(chances[key][at] for key in ("taken_up", "declined", "no_response"))
        return Idea(
            **self._entry(at, "idea"), outcome=outcome, response=response, outcome_confidence=round(sureness, 3)
        )

    @cached_property
    def ideas(self) -> dict[int, Idea]:
        ideas = {at: self.idea(at) for at in self.likeliest("idea")}
        for later, again in list(ideas.items()):
            if again.outcome == "taken_up" and (first := self._first_said(later)) is not None:
                update = {"outcome": "no_response", "repeated": again.plain()}
                ideas[first] = self.idea(first).model_copy(update=update)
        return dict(sorted(ideas.items()))

    def _first_said(self, later: int) -> int | None:
        """Find where someone else put an idea forward first, to no response, and was then not credited with it."""
        remarks, words = self.remarks, self._stems
        for at in np.flatnonzero(self.chances["idea"][: max(later - 2, 0)] >= _HINTED).tolist():
            # The very same words are a quotation, or a line that the transcript has twice.
            if len(words[at] & words[later]) < 2 or remarks.words[at] == remarks.words[later]:
                continue
            # Words that the talk keeps coming back to are its subject, and show no borrowing.
            shared = [word for word in words[at] & words[later] if sum(word in said for said in words[:later]) <= 3]
            enough = max(2, 0.35 * min(len(words[at]), len(words[later])))
            credited = any(remarks.speaker[at] in named for named in remarks.named[later : later + 2])
            borrowed = len(shared) >= enough and remarks.speaker[at] != remarks.speaker[later] and not credited
            if borrowed and self.idea(at).outcome == "no_response":
                return at
        return None

    @cached_property
    def _stems(self) -> list[frozenset[str]]:
        return [stems(text) for text in self.remarks.nameless]

    @cached_property
    def tasks(self) -> dict[int, Task]:
        found: list[int] = []
        for at in self.likeliest("task"):
            recap = len(set(self.remarks.named[at])) > 1 and any(self._stems[at] & self._stems[n] for n in found)
            if not recap:
                found.append(at)
        return {at: Task(**self._entry(at, "task"), owner=self.owner(at), due=self.due(at)) for at in found}

    def summary(self) -> Summary:
        decided = [at for at in self.likeliest("decision") if at not in self.tasks]
        return Summary(
            decisions=[Item(**self._entry(at, "decision")) for at in decided],
            open_questions=[Item(**self._entry(at, "open_question")) for at in self.likeliest("open_question")],
            tasks=list(self.tasks.values()),
            ideas=list(self.ideas.values()),
        )

    def report(self, at: int) -> ProgressReport:
        before, named = lead_up(self.remarks, at)
        chances = {status: round(float(self.chances[status][at]), 3) for status in STATUSES}
        return ProgressReport(**dict(self.quote(at)), chances=chances, before=before, named=named)

    def reporting(self) -> list[int]:
        """Pick the remarks that may say what became of an earlier task."""
        reports = np.sum([self.chances[status] for status in STATUSES], axis=0)
        return sorted(at for at in np.argsort(-reports)[:_MOST_REPORTS].tolist() if reports[at] >= _REPORTS)

    def task_talk(self) -> TaskTalk:
        return TaskTalk(
            tasks=list(self.tasks.values()),
            contexts=[task_context(self.remarks, at) for at in self.tasks],
            reports=[self.report(at) for at in self.reporting()],
        )


def _within_a_sentence(run: list[tuple[int, re.Match[str], float]]) -> list[tuple[int, re.Match[str], float]]:
    ends = (n for n, (_, word, _) in enumerate(run, start=1) if word.string[word.end() : word.end() + 1] in ".?!")
    return run[: next(ends, len(run))]
