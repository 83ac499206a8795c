"""What a course remembers of its teams, meetings and files, so that each is known again after a change."""

from dataclasses import dataclass, field

from pydantic import BaseModel

from teamlens.course.intake import Meeting


class KnownTeam(BaseModel):
    uid: str
    name: str
    former_names: list[str] = []


class KeptLine(BaseModel):
    speaker: str
    start: float | None
    end: float | None
    text: str
    medium: str


class KnownMeeting(BaseModel):
    meeting: Meeting
    """As it was last read."""
    sketch: list[int] = []
    arrived: int = 0
    """That of the file that it was read from."""
    filed_under: str = ""
    """The team that its table or folder named."""
    former_teams: list[str] = []
    expected: list[str] = []
    """The ids of the team's students when it was first read. Nobody else can have missed it."""
    members: list[str] = []
    """The ids of all who may have been in the team then."""
    labels: dict[str, str] = {}
    """The id of the person behind each of its speaker labels."""
    lines: list[KeptLine] = []
    """Only once another meeting was saved over its file: these are then all that is left of it."""
    gone: bool = False
    """Its file was removed. It is remembered so that its feedback is neither sent again nor taken for another's."""


class Registry(BaseModel):
    issued: int = 0
    """How many ids have been given out. None is used twice."""
    readings: int = 0
    """How often the folder has been read. Files' ages are counted in these."""
    teams: list[KnownTeam] = []
    meetings: list[KnownMeeting] = []
    recent_teams: dict[str, list[str]] = {}
    """The ids of each student's teams since the last run, whose meetings may not have been read yet."""
    undecided: list[str] = []
    """The signatures of transcripts that fit two teams, and wait to be put in the folder of one."""
    versions: dict[str, int] = {}
    """For each content that a file has had, when it first arrived."""

    def issue(self, letter: str) -> str:
        """Give out a new id, such as `s12` for a student, `t13` for a team or `m14` for a meeting."""
        self.issued += 1
        return f"{letter}{self.issued}"


@dataclass
class Renames:
    """What is called differently since the last reading. Every key is as the store still has it."""

    teams: dict[str, str] = field(default_factory=dict)
    meetings: dict[tuple[str, str], tuple[str, str]] = field(default_factory=dict)
    """By team and name."""
    students: dict[tuple[str, str], str] = field(default_factory=dict)
    """By team and name. The team is "" for a student on a roster, whose name is the same in every team."""

    def __bool__(self) -> bool:
        return bool(self.teams or self.meetings or self.students)

    def meeting(self, team: str, name: str) -> tuple[str, str]:
        return self.meetings.get((team, name)) or (self.teams.get(team, team), name)

    def student(self, team: str, name: str) -> str:
        return self.students.get((team, name)) or self.students.get(("", name), name)
