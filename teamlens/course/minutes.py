"""What happened in a meeting: its decisions, tasks, ideas and open questions."""

from typing import Literal

from pydantic import BaseModel

from teamlens.course.quote import Quote

TaskStatus = Literal["done", "in_progress", "not_done", "unmentioned"]
IdeaOutcome = Literal["taken_up", "declined", "no_response"]


class Item(Quote):
    """An entry in the minutes: the line that best shows it."""

    says: str = ""
    """The entry as a sentence, where an LLM wrote one."""


class Task(Item):
    """The line where a job is taken on or handed out."""

    owner: str | None = None
    due: str | None = None
    """The deadline, in the words that were said."""
    status: TaskStatus = "unmentioned"
    """What later meetings say of it. Silence is never failure."""
    update: Quote | None = None
    """The line of a later meeting that shows its status."""


class Idea(Item):
    """A proposal, and what became of it."""

    outcome: IdeaOutcome
    response: Quote | None = None
    """The line that takes it up or declines it."""


class Summary(BaseModel):
    """The minutes of a meeting, in its own words."""

    topics: list[str] = []
    decisions: list[Item] = []
    open_questions: list[Item] = []
    tasks: list[Task] = []
    ideas: list[Idea] = []
