"""What the instructor has put right in a meeting's tasks and findings. It holds no words of a student."""

from typing import Literal

from pydantic import BaseModel

from teamlens.course.feedback import digest
from teamlens.course.minutes import TaskStatus


class LineMark(BaseModel):
    """A line, known by a hash of its words, so that it is found again when lines above it come or go."""

    line: int
    mark: str

    @classmethod
    def of(cls, line: int, text: str) -> "LineMark":
        return cls(line=line, mark=digest(text)[:16])


class Correction(BaseModel):
    """A change to the task at a line, or a finding that the instructor raised herself."""

    kind: str
    """`task`, or a kind of finding."""
    lines: list[LineMark]
    speaker: str | None = None
    """The task's owner, or the student whom the finding is about."""
    status: TaskStatus | None = None
    due: str | None = None
    changes: list[Literal["owner", "status", "due"]] = []
    """Which parts of the task she set."""
    removed: bool = False
    """The line is no task."""

    @property
    def item(self) -> str:
        """What it is about. A later correction of the same item replaces it."""
        return f"task {self.lines[0].mark}" if self.kind == "task" else f"{self.kind} {self.speaker}"
