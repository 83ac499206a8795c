"""The commands that show what was understood: `read` and `speakers`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from teamlens.cli.options import AsJSON, CourseFolder
from teamlens.cli.terminal import say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count
from teamlens.course.utterances import clock

if TYPE_CHECKING:
    from teamlens.readers.formats import Content


def read(
    file: Annotated[Path, typer.Argument(help="A transcript, chat or roster, or a Slack export's folder or zip.")],
    as_json: AsJSON = False,
) -> None:
    """Show how TeamLens reads one transcript, chat or roster."""
    from teamlens.pipeline.one_file import read_consented

    content = read_consented(file)
    [(kind, rows)] = understood(content).items()
    if as_json:
        typer.echo(json.dumps({kind: rows}, indent=1))
    else:
        say(f"{content.format}: {count(len(rows), kind.removesuffix('s'))}")
        _print_table(rows)
    for note in content.notes:
        say(note, err=True)


def understood(content: "Content") -> dict[str, list[dict[str, Any]]]:
    """Return what `read --json` prints."""
    from teamlens.readers.rosters import Roster

    if isinstance(content, Roster):
        people = content.students
        return {"students": [{"name": p.name or None, "email": p.email, "team": p.team, "id": p.id} for p in people]}
    lines = [
        {"speaker": x.speaker or None, "start": _time(x.start), "end": _time(x.end), "text": x.text}
        for x in content.lines
    ]
    return {"utterances": lines}


def _time(seconds: float) -> float | None:
    return None if math.isnan(seconds) else round(seconds, 3)


def _print_table(rows: list[dict[str, Any]]) -> None:
    """Print aligned columns. Rich's own tables are too slow for 100,000 rows."""
    from rich.cells import cell_len

    if not rows:
        return
    table = [list(rows[0])]
    table += [[clock(value) if isinstance(value, float) else value or "" for value in row.values()] for row in rows]
    widths = [max(cell_len(row[at]) for row in table) for at in range(len(table[0]) - 1)] + [0]
    padded = ((cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)) for row in table)
    say("\n".join("  ".join(row).rstrip() for row in padded))


def speakers(course: CourseFolder) -> None:
    """List the speaker names that TeamLens could not match to a student."""
    from teamlens.intake.who_is_who import ANSWERS_FILE, SPECIAL_ANSWERS
    from teamlens.pipeline.speakers import read_speakers

    intake = read_speakers(course)
    for question in intake.questions:
        lines = [f"{question.label}  ({', '.join(filter(None, (question.team, question.meeting)))})", question.reason]
        if question.candidates:
            lines.append(f"Could be: {'; '.join(question.candidates)}")
        say("\n  ".join([*lines, *(f"“{sample}”" for sample in question.samples)]) + "\n")
    if intake.questions:
        others = ", ".join(f'"{answer}"' for answer in SPECIAL_ANSWERS)
        say(
            f'{count(len(intake.questions), "speaker")} to identify. In {course / ANSWERS_FILE}, fill in "who" '
            f"with a name from the roster or one of {others}. Then run the course again."
        )
    elif intake.meetings:
        say("Every speaker is identified.")
    if problems := [f"{file.path}: {file.problem}" for file in intake.files if file.problem]:
        raise TeamLensError("\n".join(problems))
    if not intake.meetings and not intake.questions:
        raise TeamLensError(f"{course} holds no meeting. Put transcripts or chats in it.")
