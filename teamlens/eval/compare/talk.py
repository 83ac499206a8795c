"""The meetings of a course as a comparison needs them: scored lines, people's labels and windows."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from teamlens.analysis.outlook import Outlook
from teamlens.coding import Codebook
from teamlens.coding.codebook import SHIPPED_CODES
from teamlens.coding.sources import Table, course_coding, numbered
from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import digest
from teamlens.course.intake import Intake
from teamlens.course.progress import Progress
from teamlens.course.records import Analysis
from teamlens.course.utterances import Role
from teamlens.eval.compare.ratings import CODER, HUMAN, TRAINED
from teamlens.pipeline import Course
from teamlens.quality import load_outlook
from teamlens.training.held_out import held_out_scores

Key = tuple[str, str]
"""A team and one of its meetings."""


@dataclass(frozen=True)
class WindowSpan:
    """A window. `first_line` and `last_line` are both in it, and `lines` counts the students' lines."""

    team: str
    meeting: str
    window: int
    start: float | None
    end: float | None
    first_line: int
    last_line: int
    lines: int

    @property
    def key(self) -> Key:
        return self.team, self.meeting


@dataclass
class MeetingTalk:
    """One meeting. Every table is indexed by line number."""

    analysis: Analysis
    lines: pd.DataFrame
    labels: dict[str, pd.DataFrame]
    """For people, each of several coders and the trained model: a column for each code, "" where there is none."""
    scores: pd.DataFrame
    """The trained model's score for each code that has an order."""

    @property
    def human(self) -> pd.DataFrame:
        return self.labels[HUMAN]

    @property
    def key(self) -> Key:
        return self.analysis.meeting.team, self.analysis.meeting.name

    @cached_property
    def rated(self) -> pd.DataFrame:
        """The students' lines. What anyone else says is only context."""
        return _rated(self.lines)

    @property
    def digest(self) -> str:
        return digest(self.lines["role"].tolist(), self.lines["text"].tolist())

    @cached_property
    def spans(self) -> list[WindowSpan]:
        """The windows of the reports, as ranges of lines."""
        windows, numbers = self.analysis.windows, self.rated.index
        starts = self.rated["start"].ffill().bfill().fillna(0).cummax()
        # Stored times are rounded to the millisecond.
        within = np.searchsorted([round(window.start or 0, 3) for window in windows[1:]], starts, side="right")
        return [
            WindowSpan(*self.key, n + 1, window.start, window.end, int(own[0]), int(own[-1]), len(own))
            for n, window in enumerate(windows)
            if len(own := numbers[within == n])
        ]


@dataclass
class CourseTalk:
    intake: Intake
    codebook: Codebook
    meetings: dict[Key, MeetingTalk]
    files: dict[str, str]
    """The SHA-256 of each file that holds a meeting."""
    notes: list[str]
    outlook: Outlook
    classifier: str | None


def gather(
    course: Course, classifier: str | None, codebook: Codebook, sheets: Mapping[str, Table], progress: Progress
) -> CourseTalk:
    """Read and score what is new in the course, and set people's labels beside scores that are held out."""
    intake, notes, analyses, stored = course.refresh(progress), [], {}, []
    unreadable = {report.path for report in intake.files if report.problem}
    # The store keeps the meeting of a file that cannot be read, but its hash and labels would not be that file's.
    for analysis in (one for one in course.meetings() if not unreadable & set(one.meeting.files)):
        meeting = analysis.meeting
        own = course.store.meetings.lines(meeting.team, meeting.name)
        if analysis.scored and len(_rated(own)):
            analyses[meeting.team, meeting.name] = analysis
            stored.append(own)
        else:
            notes.append(f"{meeting.team}, {meeting.name} is left out: it has no student's line in English.")
    if not stored:
        raise TeamLensError(
            f"No meeting in {course.folder} has a student's line in English, so there is nothing to compare."
        )
    lines, model = numbered(pd.concat(stored)), classifier or course.settings.classifier
    coding = course_coding(course.folder, intake, lines, course.settings.reading, codebook, sheets)
    human = coding.labels
    held = held_out_scores(
        lines, model, human.mask(lines["role"] != Role.STUDENT, "", axis=0), scored=not classifier, progress=progress
    )
    labels = {HUMAN: human, TRAINED: held.decisions(codebook)}
    labels |= {CODER + name: own for name, own in coding.coders.items() if len(coding.coders) > 1}
    scores, meetings = held.expected_scores(codebook), {}
    for key, rows in lines.groupby(["team", "meeting"], sort=False).indices.items():
        scored, expected, *given = (
            table.iloc[rows].set_axis(range(1, len(rows) + 1)) for table in (held.scores, scores, *labels.values())
        )
        meetings[cast(Key, key)] = MeetingTalk(
            analyses[cast(Key, key)], scored, dict(zip(labels, given, strict=True)), expected
        )
    if unknown := [name for name in codebook.codes if name not in held.columns and name not in SHIPPED_CODES]:
        notes.append(f"The trained model does not know {', '.join(unknown)}. Train one, and give it as --classifier.")
    paths = sorted({path for analysis in analyses.values() for path in analysis.meeting.files})
    files = {
        path: hashlib.sha256(file.read_bytes()).hexdigest()
        for path in paths
        if (file := course.folder / path).is_file()
    }
    outlook = load_outlook(course.settings.quality_model, model)
    return CourseTalk(intake, codebook, meetings, files, held.notes + notes + coding.notes, outlook, model)


def _rated(lines: pd.DataFrame) -> pd.DataFrame:
    return lines[(lines["role"] == Role.STUDENT) & lines["sentiwordnet"].notna()]
