"""What the classifiers make of a meeting."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import Literal

from pydantic import BaseModel, model_validator

from teamlens.course.cps import FACETS
from teamlens.course.findings import Finding
from teamlens.course.flags import Flag
from teamlens.course.intake import Meeting
from teamlens.course.minutes import Attendance, Mention, Summary, Task, TaskHeadline, TaskTalk
from teamlens.course.utterances import Role

Level = Literal["low", "typical", "high"]

DIMENSIONS = {
    **{facet.key: facet.title for facet in FACETS},
    "sentiment": "Sentiment",
    "engagement": "Engagement",
    "outlook": "Project outlook",
}
"""What both the classifiers and the LLM rate, with titles."""

RATED_BY = {**{facet.key: facet.key for facet in FACETS}, "sentiment": "sentiment_score", "engagement": "sentiwordnet"}
"""The score from which the classifiers take each level. Of the engagement index, only the words have a reference."""

PARTS = {"polarity": "Words", "voice": "Voice", "head": "Heads up", "face": "Expression"}
"""The parts of the engagement index, with titles."""

TRENDS = {**{facet.key: facet.title for facet in FACETS}, "sentiment_score": "Sentiment"}
"""The scores that are followed from week to week, with titles."""


class Estimate(BaseModel):
    """A mean over `lines` lines, with its interval."""

    value: float
    low: float
    high: float
    lines: int


class Participant(BaseModel):
    """One speaker's part in a meeting. A figure that the input cannot show is None."""

    speaker: str
    role: Role
    lines: int
    turns: int
    words: int
    share: float | None
    """Of the students' words; for a peer leader, of the students' and leaders' together."""
    talk_seconds: float | None
    overlaps: int | None
    """Turns begun while someone else was speaking."""
    answers: dict[str, int]
    """How often they took the turn after each other speaker."""
    scores: dict[str, Estimate] = {}
    counts: dict[str, int] = {}
    """How many of their lines show each indicator that was measured."""


class Window(BaseModel):
    """A stretch of a meeting, with its engagement index. What was not measured is None."""

    start: float | None
    end: float | None
    engagement: float | None
    """From 0 to 1. It compares only with an index of the same `basis`."""
    parts: dict[str, float | None]
    """Each of `PARTS`: `polarity` from -1 to 1, and the others from 0 to 1."""
    coverage: dict[str, float | None] = {}
    """The share of the window's time in which each part was measured; None if it was not tried, or has no times."""
    basis: list[str] = ["polarity"]
    """The parts that the index is made of."""
    expressions: dict[str, float] = {}
    """The group's share of each of the seven expressions, behind `face`."""
    thin: bool = False
    scores: dict[str, Estimate] = {}


class OutlookEstimate(BaseModel):
    """What a quality model expects of a team, from one meeting. No student ever sees it."""

    estimate: Estimate
    level: Level
    """`typical` also where the model is too unsure to say more."""
    meaning: str
    """What the number is, in a few words."""
    reasons: list[str] = []
    """The features that moved it most, in words. They hold nothing that a student said."""


class Analysis(BaseModel):
    """Everything computed from one meeting without an LLM."""

    meeting: Meeting
    fingerprint: str
    """Changes with the lines, the people and the models."""
    lines: int
    scores: dict[str, Estimate] = {}
    levels: dict[str, Level | None] = {}
    """The classifiers' side of each of `DIMENSIONS`; None on too little evidence."""
    usual: dict[str, tuple[float, float]] = {}
    """For each of `scores`, the range that holds the middle 80% of real meetings, as the same model scores them."""
    emotion: str = ""
    """The commonest emotion in the students' lines."""
    measured: list[str] = []
    """The concerns that this meeting could show. The absence of any other says nothing."""
    participants: list[Participant] = []
    flags: list[Flag] = []
    findings: list[Finding] = []
    windows: list[Window] = []
    outlook: OutlookEstimate | None = None
    summary: Summary = Summary()
    attendance: dict[str, Attendance] = {}
    """For every student of the team."""
    judged_tasks: list[Task] | None = None
    """Where an LLM took the minutes, its tasks, followed into later meetings and corrected like the classifiers'."""
    task_talk: TaskTalk = TaskTalk()
    mentions: list[Mention] = []
    limits: list[str] = []
    """What this meeting cannot show, in sentences for the instructor."""

    @model_validator(mode="after")
    def _with_attendance(self) -> "Analysis":
        """Start from what the meeting alone shows. Following the team's weeks then uses what is known of its labels."""
        if not self.attendance:
            self.attendance = self.who_attended({})
        return self

    def who_attended(self, candidates: Mapping[str, Sequence[str]]) -> dict[str, Attendance]:
        """Say who was there. `candidates` holds who may be behind each unsettled label; any other may be anyone."""
        unsettled = [candidates.get(person.speaker) for person in self.participants if person.role == Role.UNSETTLED]
        members = (p.speaker for p in self.participants if p.role in (Role.STUDENT, Role.PEER_LEADER))
        found: dict[str, Attendance] = dict.fromkeys(members, "present")
        for name in sorted(
            {*self.meeting.absent, *chain(*filter(None, unsettled))} - {p.speaker for p in self.participants}
        ):
            in_doubt = not self.meeting.shows_shares or any(not names or name in names for names in unsettled)
            found[name] = "unknown" if in_doubt else "absent"
        return found

    @property
    def scored(self) -> bool:
        """False for talk in a language that the models do not cover."""
        return any(person.counts for person in self.participants)

    @property
    def basis(self) -> list[str]:
        """The parts that most of its windows' indices are made of."""
        bases = Counter(tuple(window.basis) for window in self.windows if window.engagement is not None)
        return list(max(bases, key=lambda basis: (bases[basis], len(basis)), default=()))

    @property
    def engagement(self) -> float | None:
        """The mean index of the windows that are made of `basis`."""
        basis = self.basis
        indices = [w.engagement for w in self.windows if w.engagement is not None and w.basis == basis]
        return fmean(indices) if indices else None

    @property
    def standing_tasks(self) -> list[Task]:
        return self.summary.tasks if self.judged_tasks is None else self.judged_tasks

    @property
    def standing(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.dismissed]


def word_shares(analyses: Sequence[Analysis]) -> dict[str, float]:
    """Return each student's share of the words over some meetings, the largest first; nothing if one cannot show it."""
    words: Counter[str] = Counter()
    for analysis in analyses:
        if not analysis.meeting.shows_shares:
            return {}
        words.update({person.speaker: person.words for person in analysis.participants if person.role == Role.STUDENT})
    return {name: said / words.total() for name, said in words.most_common() if said}


class MeetingHeadline(BaseModel):
    """As much of an analysis as a view of the whole class needs. Thousands of these load in a moment."""

    meeting: Meeting
    scores: dict[str, Estimate]
    """Those of `TRENDS` that were measured."""
    concerns: list[Finding]
    """Those that stand, without their evidence."""
    measured: list[str]
    scored: bool
    flags: list[Flag] = []
    attendance: dict[str, Attendance] = {}
    tasks: list[TaskHeadline] = []
    disputed: list[str] = []
    """The dimensions on which the LLM and the classifiers disagree."""

    @classmethod
    def of(cls, analysis: Analysis) -> "MeetingHeadline":
        return cls(
            meeting=analysis.meeting,
            scores={key: estimate for key, estimate in analysis.scores.items() if key in TRENDS},
            concerns=[f.model_copy(update={"lines": [], "quotes": []}) for f in analysis.standing if f.concern],
            measured=analysis.measured,
            scored=analysis.scored,
            flags=analysis.flags,
            attendance=analysis.attendance,
            tasks=[TaskHeadline(owner=task.owner, status=task.status) for task in analysis.standing_tasks],
        )
