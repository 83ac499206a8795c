"""Gather all that a course's store knows which bears on reading its folder."""

from dataclasses import dataclass, field
from pathlib import Path

from teamlens.course.intake import Intake
from teamlens.course.registry import KeptLine, Registry
from teamlens.course.settings import course_around
from teamlens.store import Store
from teamlens.store.forgotten import Forgotten


@dataclass
class Known:
    """What a reading is given. By default that is nothing, as for a course that was never run."""

    folder: Path | None = None
    intake: Intake = field(default_factory=Intake)
    registry: Registry = field(default_factory=Registry)
    forgotten: Forgotten = field(default_factory=Forgotten)
    generated: set[Path] = field(default_factory=set)
    """The files that TeamLens wrote."""
    messages: set[str] = field(default_factory=set)
    """The text of each message that TeamLens drafted, on one line."""
    lines: dict[str, list[KeptLine]] = field(default_factory=dict)
    """By a meeting's id: its stored lines, where an earlier pass asked for them."""
    failures: dict[str, str] = field(default_factory=dict)
    """By its entry in the cache: why work on a recording failed in an earlier pass."""


def recall_around(path: Path) -> Known:
    """Recall the course that a file lies in. There may be none."""
    course = course_around(path)
    return recall(course) if course else Known()


def recall(folder: Path) -> Known:
    if not Store.exists(folder):
        return Known(folder)
    with Store(folder) as store:
        texts = store.database.column("SELECT json_extract(record, '$.text') FROM feedback")
        return Known(
            folder,
            store.meetings.intake(),
            store.meetings.registry(),
            Forgotten(store.database),
            store.generated.paths(),
            {" ".join(text.split()) for text in texts},
        )
