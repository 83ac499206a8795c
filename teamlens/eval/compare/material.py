"""The meetings of a course as a comparison needs them: scored lines, people's labels and windows."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from teamlens.analysis.outlook import Outlook
from teamlens.classifiers.scoring import model_version, score_utterances
from teamlens.course.feedback import digest
from teamlens.course.intake import Intake
from teamlens.course.progress import Progress
from teamlens.course.records import Analysis
from teamlens.course.utterances import COURSE_COLUMNS, Role
from teamlens.eval.compare.human import HumanLabels
from teamlens.pipeline import Course
from teamlens.quality import load_outlook

Key = tuple[str, str]
"""A team and one of its meetings."""


@dataclass(frozen=True)
class Span:
    """A window. `first_line` and `last_line` are both in it, and `lines` counts the students' lines."""

    team: str
    meeting: str
    window: int
    start: float | None
    end: float | None
    first_line: int
    last_line: int
    lines: int


@dataclass
class Talk:
    """One meeting. Both tables are indexed by line number; `human` has a column for each measure, "" if unlabelled."""

    analysis: Analysis
    lines: pd.DataFrame
    human: pd.DataFrame

    @property
    def key(self) -> Key:
        return self.analysis.meeting.team, self.analysis.meeting.name

    @cached_property
    def rated(self) -> pd.DataFrame:
        """The students' lines. What anyone else says is only context."""
        return self.lines[(self.lines["role"] == Role.STUDENT) & (self.lines["sentiment"] != "")]

    @property
    def digest(self) -> str:
        return digest(self.lines["role"].tolist(), self.lines["text"].tolist())

    @cached_property
    def spans(self) -> list[Span]:
        """The windows of the reports, as ranges of lines."""
        windows, numbers = self.analysis.windows, self.rated.index
        starts = self.rated["start"].ffill().bfill().fillna(0).cummax()
        # Stored times are rounded to the millisecond.
        within = np.searchsorted([round(window.start or 0, 3) for window in windows[1:]], starts, side="right")
        return [
            Span(*self.key, n + 1, window.start, window.end, int(own[0]), int(own[-1]), len(own))
            for n, window in enumerate(windows)
            if len(own := numbers[within == n])
        ]


@dataclass
class Material:
    intake: Intake
    talks: dict[Key, Talk]
    files: dict[str, str]
    """The SHA-256 of each file that holds a meeting."""
    notes: list[str]
    outlook: Outlook
    classifier: str | None


def gather(course: Course, classifier: str | None, progress: Progress) -> Material:
    """What is new in the course is read and scored first. Another `classifier` leaves the stored scores alone."""
    model_version(classifier)  # an unknown name is refused before anything is read
    intake = course.refresh(progress)
    labels, talks, notes = HumanLabels(course.folder, intake, course.settings.reading), {}, []
    unreadable = {report.path for report in intake.files if report.problem}
    for analysis in course.meetings():
        meeting = analysis.meeting
        # The store keeps the meeting of a file that cannot be read, but its hash and labels would not be that file's.
        if unreadable & set(meeting.files):
            continue
        lines = course.store.meetings.lines(meeting.team, meeting.name)
        if classifier:
            lines = score_utterances(lines[list(COURSE_COLUMNS)], model=classifier)
        talk = Talk(analysis, lines, labels.of(meeting, lines))
        if analysis.scored and len(talk.rated):
            talks[talk.key] = talk
        else:
            notes.append(f"{meeting.team}, {meeting.name} is left out: it has no student's line in English.")
    paths = sorted({path for talk in talks.values() for path in talk.analysis.meeting.files})
    files = {
        path: hashlib.sha256(file.read_bytes()).hexdigest()
        for path in paths
        if (file := course.folder / path).is_file()
    }
    outlook = load_outlook(course.settings.quality_model)
    return Material(intake, talks, files, notes + labels.notes(), outlook, classifier or course.settings.classifier)
