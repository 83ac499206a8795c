"""One meeting as the review shows it, and the claims about it that can be checked against its lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from teamlens.course.cps import INDICATORS, SHOWS
from teamlens.course.feedback import Feedback
from teamlens.course.findings import STRENGTHS, Finding
from teamlens.course.judgment import Judgment
from teamlens.course.minutes import Summary
from teamlens.course.quote import Quote
from teamlens.course.records import DIMENSIONS, Analysis
from teamlens.course.text import count
from teamlens.course.utterances import Role
from teamlens.store import Store


class Line(NamedTuple):
    number: int
    speaker: str
    role: str
    start: float | None
    end: float | None
    text: str
    indicators: list[str]


@dataclass(frozen=True)
class Claim:
    kind: Literal["concern", "strength", "habit", "summary", "llm"]
    meeting: str
    title: str
    detail: str
    lines: Sequence[int]
    best: int | None = None
    """The line to show first, if not the earliest."""
    finding: Finding | None = field(default=None, compare=False)

    @property
    def first(self) -> int | None:
        return self.best or next(iter(self.lines), None)


@dataclass(frozen=True)
class Dossier:
    analysis: Analysis
    judgment: Judgment | None
    lines: list[Line]

    @property
    def name(self) -> str:
        return self.analysis.meeting.name

    @property
    def summary(self) -> Summary:
        """The LLM's where it gave one, else the extractive one."""
        judged = self.judgment.summary if self.judgment else Summary()
        return judged if judged != Summary() else self.analysis.summary

    def claims(self) -> list[Claim]:
        """Every concern, every point on which the LLM differs, the summary, and then the rest."""
        findings = [self.claim(finding) for finding in self.analysis.findings]
        views = [
            (
                view.verdict == "disagree",
                Claim(
                    "llm",
                    self.name,
                    f"LLM: {DIMENSIONS[view.dimension].lower()} is {view.llm}",
                    f"The classifiers say: {view.classifier or 'no verdict'}. {view.why}".strip(),
                    view.lines,
                ),
            )
            for view in (self.judgment.comparisons if self.judgment else [])
            if view.llm
        ]
        said = {"Decision": self.summary.decisions, "Open question": self.summary.open_questions}
        return [
            *(claim for claim in findings if claim.kind == "concern"),
            *(claim for differs, claim in views if differs),
            *(Claim("summary", self.name, title, q.text, [q.line]) for title, quotes in said.items() for q in quotes),
            *(claim for claim in findings if claim.kind != "concern"),
            *(claim for differs, claim in views if not differs),
        ]

    def claim(self, finding: Finding, quote: Quote | None = None) -> Claim:
        quote = quote or next(iter(finding.quotes), None)
        return Claim(
            "concern" if finding.concern else "strength",
            self.name,
            finding.title + (f" ({finding.speaker})" if finding.speaker else ""),
            finding.detail,
            finding.lines,
            quote.line if quote else None,
            finding,
        )

    def habit(self, indicator: str, addressee: str) -> Claim:
        own = [line for line in self.lines if (line.speaker == addressee if addressee else line.role == Role.STUDENT)]
        shown = [line.number for line in own if indicator in line.indicators]
        detail = f"Seen in {len(shown)} of {count(len(own), 'line')}." if self.analysis.scored else "Not measured."
        return Claim("habit", self.name, f"To grow: {STRENGTHS[indicator].lower()}", detail, shown)


def load_dossier(store: Store, team: str, meeting: str) -> Dossier | None:
    analysis, table = store.meetings.analysis(team, meeting), store.meetings.plain_lines(team, meeting)
    if not analysis or not table:
        return None
    plain = [table["columns"].index(name) for name in ("speaker", "role", "start", "end", "text")]
    scored = [(at, name) for at, name in enumerate(table["columns"]) if name in INDICATORS]
    lines = [
        Line._make((number, *[row[at] for at in plain], [name for at, name in scored if (row[at] or 0) >= SHOWS]))
        for number, row in enumerate(table["data"], 1)
    ]
    return Dossier(analysis, store.meetings.judgment(team, meeting), lines)


def claims_of(item: Feedback, dossiers: Sequence[Dossier]) -> list[Claim]:
    """What a draft rests on: the concerns that bear on its reader, the habit that it asks for, and its quotes."""
    concerns = [
        dossier.claim(finding)
        for dossier in dossiers
        for finding in dossier.analysis.standing
        if finding.concern and (not item.addressee or finding.speaker in (None, item.addressee))
    ]
    concerns.sort(key=lambda claim: not (claim.finding and claim.finding.kind == item.focus))
    grows = dossiers and item.focus in STRENGTHS and item.focus in INDICATORS
    habits = [dossiers[-1].habit(item.focus, item.addressee)] if grows else []
    return [*concerns, *habits, *_quoted(item, dossiers)]


def _quoted(item: Feedback, dossiers: Sequence[Dossier]) -> Iterator[Claim]:
    for quote in item.quotes:
        for dossier in (dossier for dossier in dossiers if dossier.name == quote.meeting):
            own = [f for f in dossier.analysis.findings if (f.speaker or "") == item.addressee and quote in f.quotes]
            if not own:
                yield Claim("summary", dossier.name, "Quote", quote.text, [quote.line])
            elif not any(finding.concern and finding.kind == item.focus for finding in own):
                yield dossier.claim(next((finding for finding in own if not finding.concern), own[0]), quote)
