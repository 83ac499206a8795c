"""The commands with which people rate meetings, and see what the model makes of their ratings."""

from pathlib import Path
from typing import Annotated

import typer

from teamlens.cli.terminal import Actor, CourseFolder, has_terminal, quoted, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

Windows = Annotated[bool, typer.Option("--windows", help="Rate windows of meetings, and not whole ones.")]
Strategy = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="How the next is chosen: variance (the default), random, least-confidence or entropy."
    ),
]


def rate(course: CourseFolder, name: Actor = None, windows: Windows = False, strategy: Strategy = None) -> None:
    """Rate meetings from 1 to 5 in the terminal, seeing nothing but their transcripts."""
    from teamlens.pipeline import Course, login
    from teamlens.ratings.panel import named
    from teamlens.ratings.strategies import strategy_named
    from teamlens.tui import rate as open_rating

    strategy_named(strategy)
    with Course(course) as opened:
        panel = opened.ratings
        if not has_terminal():
            raise TeamLensError("Rating needs a terminal. Without one, use `teamlens ratings sheet`.")
        open_rating(panel, named(name or login()), windows=windows, strategy=strategy)


def show(
    course: CourseFolder,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="How many of the ranked meetings to print.")] = 20,
    out: Annotated[
        Path | None, typer.Option("-o", "--out", metavar="FILE", help="Write every rating and guess as CSV.")
    ] = None,
) -> None:
    """Print the raters' agreement, how good the model is, and the unrated meetings that most need attention."""
    from teamlens.output.tables import frame_rows, table_bytes
    from teamlens.pipeline import Course

    with Course(course) as opened:
        learner = opened.ratings.learn()
        for sentence in learner.account():
            say(sentence)
        if ranked := learner.ranking[:top]:
            say("\nUnrated meetings, the lowest expected rating first (95% range). These are guesses, not grades.")
            width = max(len(guess.unit.team + guess.unit.name) for guess in ranked) + 2
            for guess in ranked:
                say(f"  {f'{guess.unit.team}, {guess.unit.name}':{width}}  {guess}")
        if out:
            table = opened.ratings.table().round(3)
            with opened.store.database.exclusively("report"):
                if out.exists() and out.resolve() not in {path.resolve() for path in opened.store.generated.paths()}:
                    raise TeamLensError(f"{out} exists, and TeamLens did not write it. Name a new file.")
                opened.store.generated.note(out)
                opened.store.database.access.write(out, table_bytes(out, {"Ratings": frame_rows(table)}))
            say(f"\nWrote {count(len(table), 'row')} to {out}.")


def sheet(
    course: CourseFolder,
    rater: Annotated[str, typer.Option("--for", metavar="NAME", help="Who will fill it in.", show_default=False)],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help=".xlsx or .csv.", show_default=False)],
    number: Annotated[int, typer.Option("-n", "--number", min=1, max=1000, metavar="N", help="How many rows.")] = 20,
    windows: Windows = False,
    strategy: Strategy = None,
) -> None:
    """Write a sheet for one rater, and a page with its transcripts. Neither shows a score or a rating."""
    from teamlens.pipeline import Course

    with Course(course) as opened:
        rows, page = opened.ratings.write_sheet(out, rater, number, windows=windows, strategy=strategy)
    say(f"{out} has {count(rows, 'row')} to rate. {page} has their transcripts, with the students' names.")
    say(f"When it is filled in: teamlens ratings import {quoted(course)} {quoted(out)}")


def take_in(
    course: CourseFolder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The filled sheet.", show_default=False)],
    name: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="Who rated, if not the one whom the sheet names.")
    ] = None,
) -> None:
    """Take in a filled sheet: all of it or, if a row cannot be read, none."""
    from teamlens.pipeline import Course

    with Course(course) as opened:
        imported = opened.ratings.read_sheet(file, name)
    say(str(imported))
    for sentence in imported.left_out:
        say(f"Left out: {sentence}", err=True)


def register(app: typer.Typer) -> None:
    app.command()(rate)
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for name, command in (("show", show), ("sheet", sheet), ("import", take_in)):
        group.command(name, short_help=command.__doc__)(command)
    about = "Rate in a spreadsheet, and see the agreement and the ranking."
    app.add_typer(group, name="ratings", help=about, short_help=about)
