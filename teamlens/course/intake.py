"""What was understood of a course's folder."""

import datetime
from typing import Any

from pydantic import BaseModel

from teamlens.course.roster import Student
from teamlens.course.weeks import week_key, week_title


class Meeting(BaseModel):
    team: str
    name: str
    uid: str = ""
    """Its own id, which outlasts a correction, a new file name and a new name of its team."""
    date: datetime.date | None = None
    placed_in: str = ""
    """For a meeting with no date, the week that its name or folder puts it in."""
    position: int = 0
    """Its place among the team's meetings, oldest first."""
    files: list[str] = []
    """Relative to the course; the transcript first."""
    signature: str = ""
    marks: list[int] = []
    """Hashes of the transcript's words, by which it is known again under another name."""
    withheld: int = 0
    """How many lines were left out because their speaker opted out, or may be someone who did."""
    absent: list[str] = []
    """Members of the team who have no line in it."""
    by_voice: bool = False
    """Whether it was transcribed from one track of all the voices, so that any line may be anyone's."""
    separated: bool = True
    """False where the voices were told apart too poorly to say anything of one student."""
    withheld_tracks: int = 0
    """How many participants' tracks were not transcribed, as they may be those of a student who opted out."""
    signals: dict[str, str] = {}
    """For `voice` and `faces`, if they were measured, the entry in the cache of recordings."""
    notes: list[str] = []
    """What its recording could not show."""

    @property
    def shows_shares(self) -> bool:
        """Whether it is known how much each student said."""
        return self.separated and not self.withheld_tracks

    @property
    def week(self) -> str:
        """The key of its week, such as `2026-W38` or `week3`; empty if that is not known. See `week_title`."""
        return week_key(self.date) if self.date else self.placed_in


class FileReport(BaseModel):
    """One file: what it held, or why it was not used."""

    path: str
    format: str = ""
    teams: list[str] = []
    coding_sheet: bool = False
    tabular: bool = False
    """Whether it is a table of talk, which may have further columns."""
    speakers: int = 0
    lines: int = 0
    students: int = 0
    """How many people a roster lists."""
    notes: list[str] = []
    """What the user should know of how it was read, such as a date that was too ambiguous to use."""
    skipped: str = ""
    """Why it is no meeting or roster. This is not a fault."""
    problem: str = ""
    """Why it could not be read. The run goes on and exits non-zero."""
    identity: str = ""
    """Of a recording that has no transcript: by this it is known again under another name."""
    cached: list[str] = []
    """The entries in the cache of recordings that may be kept for it."""
    withheld: bool = False
    """Whether it is a recording that may hold the voice or face of a student who opted out."""
    content: str = ""
    """A hash of its lines or rows."""
    arrived: int = 0
    """When the course first saw that content, as a number that is higher for a newer file."""
    edited: bool = False
    """Whether it has been changed in place, which makes it the instructor's own correction."""


class SpeakerQuestion(BaseModel):
    """A label that only the instructor can put a name to."""

    team: str
    meeting: str
    """Empty if the answer holds for all of the team's meetings."""
    file: str = ""
    """The file whose anonymous label it is; empty for a label that names someone."""
    label: str
    reason: str
    candidates: list[str] = []
    samples: list[str] = []


class Intake(BaseModel):
    meetings: list[Meeting] = []
    people: list[Student] = []
    """The roster, by the names that the `speaker` column uses, each with the labels matched to them as aliases."""
    former: list[Student] = []
    """Those who have left the roster, unless they opted out."""
    mentioned: list[str] = []
    """Words in the talk that are also a forgotten student's name, such as "Grace"."""
    team_uids: dict[str, str] = {}
    """Each team's own id, by its present name."""
    first_day: datetime.date | None = None
    """Of the term, if the course has set it."""
    files: list[FileReport] = []
    questions: list[SpeakerQuestion] = []
    doubts: list[str] = []
    """What could not be known from the files, each with what the instructor can do to settle it."""
    options: dict[str, Any] = {}
    """Those that the run was given, so that the review can run the course again in the same way."""
    from_tables: bool = False
    """Whether it was also given tables that are not in the folder."""

    @property
    def everyone(self) -> list[Student]:
        """All whose names an LLM must not see."""
        return [*self.people, *self.former, *(Student(name=word) for word in self.mentioned)]

    def week_title(self, period: str) -> str:
        """Word a period for people, as "Week 3" or "the week of 21 September"."""
        return week_title(period, self.first_day)

    def student(self, team: str, name: str) -> Student | None:
        """Find who a speaker of this team's meetings is. Without a roster, each team may have its own "Alex"."""
        named = [person for person in (*self.people, *self.former) if person.name == name]
        return next((person for person in named if person.team == team), named[0] if len(named) == 1 else None)
