"""How the time of a send grows with the class."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from teamlens.course.feedback import Feedback, Recipient
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure
from teamlens.output.tables import csv_bytes
from teamlens.pipeline import Course
from teamlens.store import Store

_TEXT = "You gave reasons for the steel deck, and heard from everyone. " * 12


def approved_class(folder: Path, teams: int, size: int = 4) -> Path:
    """Make an invented course with an approved message for each team and each student, and Moodle's worksheet."""
    sheet = [["Identifier", "Full name", "Email address", "Feedback comments"]]
    folder.mkdir()
    with Store(folder, create=True) as store, store.database.transaction():
        for team in range(teams):
            numbers = range(team * size, (team + 1) * size)
            students = [Recipient(name=f"Student {number}", email=f"s{number}@example.edu") for number in numbers]
            sheet += [[f"Participant {n}", f"Student {n}", f"s{n}@example.edu", ""] for n in numbers]
            for level, to in [("team", students), *(("individual", [student]) for student in students)]:
                about = {"team": f"Team {team}", "period": "2026-W38", "meetings": ["m"], "level": level}
                draft = Feedback.model_validate(about | {"recipients": to, "text": _TEXT, "drafted_text": _TEXT})
                store.feedback.approve(store.feedback.add(draft), "instructor")
    (folder / "worksheet.csv").write_bytes(csv_bytes(sheet))
    return folder


def send_speed(_: Bench) -> Iterator[Figure]:
    """Time the routes that write files, in CPU seconds, since waiting for a disk varies more than the work does."""
    for via in ("files", "moodle"):
        seconds = {}
        for teams in (1, 40, 400):  # the first loads the route's libraries
            with TemporaryDirectory() as name, Course(approved_class(Path(name) / "course", teams)) as course:
                began = time.process_time()
                course.send(via, only=course.preview(via))
                seconds[teams] = time.process_time() - began
        for teams in (40, 400):
            yield Figure(f"send --via {via}, {teams} teams", "cpu_seconds", seconds[teams])
        yield Figure(f"send --via {via}, 400 teams against 40", "times_as_long", seconds[400] / seconds[40])
