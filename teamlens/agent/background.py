"""What TeamLens knows of a team that one transcript does not show. The drafter and the verifier both get it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

from teamlens.agent.transcript import NumberedTalk
from teamlens.analysis.gate import quotable
from teamlens.course.findings import KINDS, Finding
from teamlens.course.judgment import Judgment, standing_minutes
from teamlens.course.minutes import Item, Task
from teamlens.course.names import fold
from teamlens.course.records import Analysis, word_shares
from teamlens.course.utterances import Role
from teamlens.feedback.brief import Brief
from teamlens.feedback.compose import greeting_name

Judged = tuple[Analysis, Judgment | None]


def _off_limits(analysis: Analysis, judgment: Judgment | None) -> tuple[set[int], set[int]]:
    """Give a meeting's flagged lines, and those that are only private."""
    flags = [*analysis.flags, *(judgment.flags if judgment else [])]
    return {quote.line for flag in flags for quote in flag.quotes}, set(judgment.private_lines if judgment else [])


@dataclass
class Background:
    """`meetings` are those of the period, whose talk is `transcript`; `before` are those of the period before."""

    transcript: NumberedTalk
    meetings: Sequence[Judged]
    before: Sequence[Judged]
    classifier: str | None = None

    def _numbers(self, analysis: Analysis, lines: Sequence[int] | set[int]) -> list[int]:
        return self.transcript.numbers(analysis.meeting.name, sorted(lines))

    @cached_property
    def flagged(self) -> set[int]:
        return {number for one in self.meetings for number in self._numbers(one[0], _off_limits(*one)[0])}

    @cached_property
    def private(self) -> set[int]:
        """Lines that may be neither quoted nor retold, the flagged ones among them."""
        return self.flagged | {
            number for one in self.meetings for number in self._numbers(one[0], _off_limits(*one)[1])
        }

    @cached_property
    def concerns(self) -> list[tuple[Finding, list[int]]]:
        """The findings that feedback may raise, with their lines, less those that she or the LLM has set aside."""
        return [
            (finding, self._numbers(analysis, finding.lines)[:6])
            for analysis, judgment in self.meetings
            for finding in analysis.standing
            if "team" in KINDS[finding.kind].told_to
            and not any(
                (ruling.kind, ruling.speaker, ruling.stands) == (finding.kind, finding.speaker, False)
                for ruling in (judgment.rulings if judgment else [])
            )
        ]

    @cached_property
    def episodes(self) -> list[tuple[list[int], str]]:
        return [
            (self._numbers(analysis, episode.lines), f"{episode.happened} {episode.result}")
            for analysis, judgment in self.meetings
            for episode in (judgment.episodes if judgment else [])
        ]

    def key_lines(self, addressee: str = "") -> list[int]:
        """Rank the lines that matter, for a model that cannot be shown them all: the classifiers' picks and its own."""
        picks = [lines for lines, _ in self.episodes] + [lines for _, lines in self.concerns]
        for analysis, judgment in self.meetings:
            minutes = standing_minutes(analysis, judgment)
            entries: list[Item] = [*minutes.decisions, *minutes.tasks, *minutes.open_questions, *analysis.summary.ideas]
            praised = [quote.line for one in analysis.standing if not one.concern for quote in one.quotes[:1]]
            picks += [self._numbers(analysis, [entry.line for entry in entries]), self._numbers(analysis, praised)]
        ranked = [number for number in chain(*zip_longest(*picks)) if number]
        if addressee:
            own = [n for n in self.transcript.lines if self.transcript.quotes[n].speaker == addressee]
            longest = sorted(own, key=lambda number: -len(self.transcript.lines[number]))[:6]
            ranked = [*(number for number in ranked if number in own), *longest, *ranked]
        passages = [self.transcript.around([number], 2) for number in dict.fromkeys(ranked)]
        return [*chain(*passages), *reversed(self.transcript.lines)]

    @property
    def in_english(self) -> bool:
        """Whether the gate can judge the talk. Where it cannot, nothing is quoted."""
        return all(analysis.scored for analysis, _ in self.meetings)

    def is_english(self, language: str) -> bool:
        """Say whether messages are in English, given the language that the course sets, if it sets one."""
        return fold(language).startswith("en") if language else self.in_english

    def unquotable(self) -> list[int]:
        """Find the lines that the gate refuses among those that a draft is likely to quote."""
        likely = self.transcript.real(number for lines, _ in self.episodes for number in lines)
        return sorted(set(self.transcript.real(self.refused(self.substantial_rows(likely)))) - self.private)

    def substantial_rows(self, numbers: Sequence[int]) -> list[int]:
        """Give these lines' rows of four words or more, so that a stray "um" does not bar a whole line."""
        rows = (row for number in numbers for row in self.transcript.rows[number])
        return [row for row in rows if self.transcript.quotes[row].text.count(" ") > 2]

    def refused(self, rows: Sequence[int]) -> list[int]:
        """Find the rows that the gate does not pass."""
        passed = quotable(self.transcript.table, rows, self.classifier)
        return [row for row, fit in zip(rows, passed, strict=True) if not fit]

    @cached_property
    def nameable(self) -> set[str]:
        """The speakers whom a message may name: settled people with a real name."""
        people = (person for analysis, _ in self.meetings for person in analysis.participants)
        return {person.speaker for person in people if person.role != Role.UNSETTLED and greeting_name(person.speaker)}

    def facts(self, briefs: Sequence[Brief]) -> dict[str, Any]:
        """Give the values of the `background` prompt, with every name replaced."""
        names = self.transcript.pseudonyms
        speakers = set(self.transcript.table["speaker"])

        def label(name: str | None) -> str:
            return names.speaker(name) if name and name in speakers else names.hide(name or "")

        def entry(item: Item) -> str:
            return names.hide(item.says or f"“{item.text[:240]}”")

        def noted(task: Task) -> dict[str, str]:
            told = task.status.replace("_", " ") if task.corrected and task.status != "unmentioned" else ""
            return {"what": entry(task), "owner": label(task.owner), "due": names.hide(task.due or ""), "state": told}

        corrected = [
            noted(task)
            for analysis, judgment in self.meetings
            for task in standing_minutes(analysis, judgment).tasks
            if task.corrected and task.line not in set.union(*_off_limits(analysis, judgment))
        ]
        tasks, questions = [], []
        for analysis, judgment in self.before:
            barred, minutes = set.union(*_off_limits(analysis, judgment)), standing_minutes(analysis, judgment)
            tasks += [noted(task) for task in minutes.tasks if task.says or task.line not in barred]
            questions += [entry(item) for item in minutes.open_questions if item.line not in barred]
        earlier = _shares(self.before)
        return {
            "shares": [(label(name), share, earlier.get(name)) for name, share in _shares(self.meetings).items()],
            "incomplete": any(analysis.meeting.withheld for analysis, _ in self.meetings),
            "concerns": [
                (finding.kind, names.hide(finding.detail), label(finding.speaker), lines)
                for finding, lines in self.concerns
            ],
            "corrected": corrected,
            "tasks": tasks[:12],
            "questions": questions[:4],
            "sent": [
                (label(brief.addressee) or "team", names.hide(_last_advice(brief))) for brief in briefs if brief.earlier
            ],
        }


def _shares(meetings: Sequence[Judged]) -> dict[str, int]:
    """Give each student's share of the words in per cent; nothing where it was not measured."""
    if any(analysis.meeting.withheld for analysis, _ in meetings):
        return {}
    return {name: round(100 * share) for name, share in word_shares([analysis for analysis, _ in meetings]).items()}


def _last_advice(brief: Brief) -> str:
    """Give the step of the last message or, if the instructor reworded that, how the message ended as it was sent."""
    earlier = brief.earlier
    assert earlier
    if earlier.step and earlier.step in earlier.text:
        return earlier.step
    return " ".join(earlier.text.split()[-90:])
