"""What happened in a meeting: its decisions, tasks, ideas and open questions."""

from typing import Literal

from pydantic import BaseModel

from teamlens.course.quote import Quote

TaskStatus = Literal["done", "in_progress", "not_done", "unmentioned"]
Attendance = Literal["present", "absent", "unknown"]
"""`unknown` where a student was not heard, but may be behind a label that is not settled."""
IdeaOutcome = Literal["taken_up", "declined", "no_response"]

CLEAR = 0.4
"""The least clarity of words that a message may quote. Only those that reach it are put to the gate."""
PLAIN = 0.62
"""The clarity that most quotes need. That of a task needs only `CLEAR`, as its owner knows what it means."""


class Item(Quote):
    """An entry in the minutes: the line that best shows it."""

    says: str = ""
    """The entry as a sentence, where an LLM wrote one."""
    confidence: float = 1
    """How sure the model is that the line belongs in the minutes."""
    clarity: float = 1
    """The chance that the words, read alone in a message, make sense and show what they are listed for.

    It is 0 for words that no message may quote.
    """


class Task(Item):
    """The line where a job is taken on or handed out."""

    owner: str | None = None
    due: str | None = None
    """The deadline, in the words that were said."""
    status: TaskStatus = "unmentioned"
    """What later meetings say of it. Silence is never failure."""
    status_confidence: float = 1
    update: Quote | None = None
    """The line of a later meeting that shows its status."""
    activity: str = ""
    """What the course's logs show of the owner from this meeting to the next, as a sentence."""
    corrected: bool = False
    """The instructor added it or changed it."""


class Idea(Item):
    """A proposal, and what became of it."""

    outcome: IdeaOutcome
    outcome_confidence: float = 1
    response: Item | None = None
    """The line that takes it up or declines it."""
    repeated: Quote | None = None
    """For an idea with no response, the line in which a teammate later put it forward again."""


class Summary(BaseModel):
    """The minutes of a meeting, in its own words."""

    topics: list[str] = []
    decisions: list[Item] = []
    open_questions: list[Item] = []
    tasks: list[Task] = []
    ideas: list[Idea] = []


class TaskHeadline(BaseModel):
    """As much of a task as a view of the whole class needs."""

    owner: str | None
    status: TaskStatus


class ProgressReport(Quote):
    """A line that may say what became of an earlier meeting's task."""

    chances: dict[TaskStatus, float]
    before: list[str]
    """The few remarks that lead up to it, the nearest first."""
    named: list[list[str]]
    """The people named in it, and then in each remark of `before`."""


class TaskTalk(BaseModel):
    """What one meeting says of tasks, before later meetings and the instructor have had their say."""

    tasks: list[Task] = []
    contexts: list[str] = []
    """For each task, the words round it."""
    reports: list[ProgressReport] = []
    followed: str = ""
    """A hash of all that went into following the team's tasks when that was last done."""


class Mention(Quote):
    """A line that names a member who is not heard in the meeting."""

    student: str
