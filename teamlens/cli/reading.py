"""The commands that show what was understood: `read` and `speakers`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from teamlens.course.errors import TeamLensError
from teamlens.course.text import count, printable
from teamlens.course.utterances import clock

if TYPE_CHECKING:
    from teamlens.readers.formats import Content


def register(app: typer.Typer) -> None:
    app.command()(read)
    app.command()(speakers)


def read(
    file: Annotated[Path, typer.Argument(help="A transcript, chat or roster, or a Slack export's folder or zip.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON for scripts.")] = False,
) -> None:
    """Show what is understood of one transcript, chat or roster."""
    from teamlens.pipeline.one_file import read_consented

    content = read_consented(file)
    [(kind, rows)] = understood(content).items()
    if as_json:
        typer.echo(json.dumps({kind: rows}, indent=1))
    else:
        typer.echo(f"{content.format}: {count(len(rows), kind.removesuffix('s'))}")
        _print_table(rows)
    for note in content.notes:
        typer.echo(printable(note), err=True)


def understood(content: "Content") -> dict[str, list[dict[str, Any]]]:
    """What `read --json` prints."""
    from teamlens.readers.rosters import Roster

    if isinstance(content, Roster):
        people = content.students
        return {"students": [{"name": p.name or None, "email": p.email, "team": p.team, "id": p.id} for p in people]}
    return {
        "utterances": [
            {"speaker": speaker or None, "start": _time(start), "end": _time(end), "text": text}
            for speaker, start, end, text in content.lines
        ]
    }


def _time(seconds: float) -> float | None:
    return None if math.isnan(seconds) else round(seconds, 3)


def _print_table(rows: list[dict[str, Any]]) -> None:
    """Plain aligned text: it takes no markup, and 100,000 rows print at once."""
    from rich.cells import cell_len

    if not rows:
        return
    table = [list(rows[0])]
    table += [[clock(value) if isinstance(value, float) else value or "" for value in row.values()] for row in rows]
    widths = [max(cell_len(row[at]) for row in table) for at in range(len(table[0]) - 1)] + [0]
    padded = ((cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)) for row in table)
    typer.echo(printable("\n".join("  ".join(row).rstrip() for row in padded)))


def speakers(course: Annotated[Path, typer.Argument(help="The course's folder.")]) -> None:
    """List the speaker labels that wait for you to say who they are."""
    from teamlens.intake.who_is_who import ANSWERS_FILE, SPECIAL_ANSWERS
    from teamlens.pipeline.speakers import read_speakers

    intake = read_speakers(course)
    for question in intake.questions:
        lines = [f"{question.label}  ({', '.join(filter(None, (question.team, question.meeting)))})", question.reason]
        if question.candidates:
            lines.append(f"Could be: {'; '.join(question.candidates)}")
        typer.echo(printable("\n  ".join([*lines, *(f"“{sample}”" for sample in question.samples)])) + "\n")
    if intake.questions:
        others = ", ".join(f'"{answer}"' for answer in SPECIAL_ANSWERS)
        typer.echo(
            f'{count(len(intake.questions), "speaker")} to identify. In {course / ANSWERS_FILE}, fill in "who" '
            f"with a name from the roster or one of {others}. Then run the course again."
        )
    elif intake.meetings:
        typer.echo("No label is waiting.")
    if problems := [f"{file.path}: {file.problem}" for file in intake.files if file.problem]:
        raise TeamLensError("\n".join(problems))
    if not intake.meetings and not intake.questions:
        raise TeamLensError(f"{course} holds no meeting. Put transcripts or chats in it.")
