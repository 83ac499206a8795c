"""The roster and the teams, from Canvas."""

from contextlib import closing
from operator import attrgetter
from pathlib import Path
from typing import Any

from teamlens.course.delivery_settings import CanvasSettings
from teamlens.course.errors import TeamLensError
from teamlens.course.roster import Student
from teamlens.delivery.canvas_api import CanvasAPI
from teamlens.delivery.letter import mail_address
from teamlens.output.files import write_whole
from teamlens.output.tables import csv_bytes

ROSTER_FILE = "canvas-roster.csv"
_COLUMNS = ("name", "email", "team", "id")


def pull_roster(folder: Path, settings: CanvasSettings, *, replace: bool = False) -> tuple[Path, list[Student]]:
    """Write the roster into the course, where it is the instructor's to correct like any other."""
    path = folder / ROSTER_FILE
    if path.exists() and not replace:
        raise TeamLensError(f"{path} is already there, and may hold your corrections. Add --replace to overwrite it.")
    students = _students(settings)
    write_whole(path, csv_bytes([_COLUMNS, *map(attrgetter(*_COLUMNS), students)]))
    return path, students


def _students(settings: CanvasSettings) -> list[Student]:
    teams: dict[int, str] = {}
    with closing(CanvasAPI(settings)) as api:
        students = api.students()
        if group_set := _group_set(list(api.pages(f"{api.course}/group_categories")), settings.group_set):
            for group in api.pages(f"group_categories/{group_set['id']}/groups"):
                teams |= {member["id"]: group["name"] for member in api.pages(f"groups/{group['id']}/users")}
    if not students:
        raise TeamLensError(f"Canvas lists no students in course {settings.course}. Check course under [canvas].")
    return [
        Student(
            name=user["name"],
            email=mail_address(user.get("email")) or mail_address(user.get("login_id")) or None,
            team=teams.get(user["id"]),
            id=str(user["id"]),
        )
        for user in students
    ]


def _group_set(sets: list[dict[str, Any]], wanted: str) -> dict[str, Any] | None:
    fitting = [one for one in sets if wanted.casefold() in ("", one["name"].casefold(), str(one["id"]))]
    if len(fitting) == 1 or not (sets or wanted):
        return next(iter(fitting), None)
    names = ", ".join(repr(one["name"]) for one in sets) or "none"
    raise TeamLensError(f"Say which set of groups holds the teams, with --group-set. The Canvas course has: {names}.")
