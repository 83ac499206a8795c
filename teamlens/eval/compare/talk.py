"""The meetings of a course as a comparison needs them: scored lines, people's labels and windows."""

import hashlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from teamlens.analysis.outlook import Outlook
from teamlens.coding import Codebook
from teamlens.coding.codebook import SHIPPED_CODES
from teamlens.coding.coded import LINE
from teamlens.coding.sources import Table, course_coding, numbered
from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import digest
from teamlens.course.intake import Intake, Meeting
from teamlens.course.progress import Progress
from teamlens.course.records import Window
from teamlens.course.utterances import COURSE_COLUMNS, Role
from teamlens.eval.compare.ratings import CODER, HUMAN
from teamlens.pipeline import Course
from teamlens.quality import load_outlook
from teamlens.store import Store
from teamlens.training.held_out import HeldOut, held_out_scores
from teamlens.training.record import public_teams

Key = tuple[str, str]
"""A team and one of its meetings."""
_REPEATED = ("team", "meeting", "speaker", "role", "medium")
"""Columns with few values. One string for each value, and not for each line, halves the lines' memory."""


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

    meeting: Meeting
    windows: list[Window]
    rows: slice
    """Where it lies among all the course's lines."""
    lines: pd.DataFrame
    labels: dict[str, pd.DataFrame]
    """For people, and for each of several coders: a column for each code, "" where there is none."""

    @property
    def human(self) -> pd.DataFrame:
        return self.labels[HUMAN]

    @property
    def key(self) -> Key:
        return self.meeting.team, self.meeting.name

    @property
    def rated(self) -> pd.DataFrame:
        """The students' lines. What anyone else says is only context."""
        return _rated(self.lines)

    @property
    def digest(self) -> str:
        return digest(self.lines["role"].tolist(), self.lines["text"].tolist())

    @cached_property
    def spans(self) -> list[WindowSpan]:
        """The windows of the reports, as ranges of lines."""
        windows, numbers = self.windows, self.rated.index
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
    """A course's meetings. Their scores would be most of the memory in use, so they stay in the store if they can."""

    intake: Intake
    codebook: Codebook
    meetings: dict[Key, MeetingTalk]
    files: dict[str, str]
    """The SHA-256 of each file that holds a meeting."""
    notes: list[str]
    outlook: Outlook
    classifier: str | None
    store: Store
    held_out: HeldOut | None
    """The scores of all the lines, unless the stored ones are held out as they are."""

    def scores(self, meeting: MeetingTalk) -> HeldOut:
        """Return a meeting's held-out scores, indexed by line number."""
        if self.held_out:
            return replace(self.held_out, scores=self.held_out.scores.iloc[meeting.rows].set_axis(meeting.lines.index))
        stored = self.store.meetings.lines(*meeting.key)
        if stored.empty or stored["text"].tolist() != meeting.lines["text"].tolist():
            raise TeamLensError(f"{', '.join(meeting.key)} changed during the comparison. Compare again.")
        return HeldOut(stored, {}, Codebook(codes={}))


def gather(
    course: Course, classifier: str | None, codebook: Codebook, sheets: Mapping[str, Table], progress: Progress
) -> CourseTalk:
    """Read and score what is new in the course, and set people's labels beside scores that are held out."""
    intake, model, store = course.refresh(progress), classifier or course.settings.classifier, course.store
    found, lines, notes = _stored_talk(store, intake)
    coding = course_coding(course.folder, intake, lines, course.settings.reading, codebook, sheets)
    labels = {HUMAN: coding.labels}
    labels |= {CODER + name: own for name, own in coding.coders.items() if len(coding.coders) > 1}
    meetings = {}
    for key, positions in lines.groupby(["team", "meeting"], sort=False).indices.items():
        rows, numbers = slice(positions[0], positions[-1] + 1), range(1, len(positions) + 1)
        own, *given = (table.iloc[rows].set_axis(numbers) for table in (lines, *labels.values()))
        meetings[cast(Key, key)] = MeetingTalk(
            *found[cast(Key, key)], rows, own.drop(columns=LINE), dict(zip(labels, given, strict=True))
        )
    human = coding.labels.mask(lines["role"] != Role.STUDENT, "", axis=0)
    coded, held = human.columns[(human != "").any()], None
    # The shipped model has to be held out only from the public teams whose codes it learned.
    if model or (len(coded) and public_teams(lines, coded)):
        scored = lines if classifier else numbered(pd.concat(store.meetings.lines(*key) for key in meetings))
        held = held_out_scores(scored, model, human, scored=not classifier, progress=progress)
    known = {*SHIPPED_CODES, *(held.columns if held else ())}
    if unknown := [name for name in codebook.codes if name not in known]:
        notes.append(f"The trained model does not know {', '.join(unknown)}. Train one, and give it as --classifier.")
    paths = sorted({path for one in meetings.values() for path in one.meeting.files})
    files = {
        path: hashlib.sha256(file.read_bytes()).hexdigest()
        for path in paths
        if (file := course.folder / path).is_file()
    }
    notes = [*(held.notes if held else ()), *notes, *coding.notes]
    outlook = load_outlook(course.settings.quality_model, model)
    return CourseTalk(intake, codebook, meetings, files, notes, outlook, model, store, held)


def _stored_talk(
    store: Store, intake: Intake
) -> tuple[dict[Key, tuple[Meeting, list[Window]]], pd.DataFrame, list[str]]:
    """Load the meetings that can be compared, with their windows; all their lines; and a note on each of the others."""
    found, stored, notes = {}, [], []
    unreadable = {report.path for report in intake.files if report.problem}
    # The store keeps the meeting of a file that cannot be read, but its hash and labels would not be that file's.
    for analysis in (one for one in store.meetings if not unreadable & set(one.meeting.files)):
        meeting = analysis.meeting
        own = store.meetings.lines(meeting.team, meeting.name)
        if analysis.scored and len(_rated(own)):
            found[meeting.team, meeting.name] = meeting, analysis.windows
            once = {name: own[name].map(sys.intern) for name in _REPEATED}
            stored.append(own[[*COURSE_COLUMNS, "sentiwordnet"]].assign(**once).copy())
        else:
            notes.append(
                f"{meeting.team}, {meeting.name} is left out: it is not in English, or none of its speakers is a "
                "known student."
            )
    if not stored:
        raise TeamLensError(
            f"There is nothing to compare in {store.folder}: its meetings are not in English, or none of their "
            "speakers is a known student."
        )
    return found, numbered(pd.concat(stored)), notes


def _rated(lines: pd.DataFrame) -> pd.DataFrame:
    return lines[(lines["role"] == Role.STUDENT) & lines["sentiwordnet"].notna()]
