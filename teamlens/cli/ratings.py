"""The commands with which people rate meetings, and see what the model makes of their ratings."""

from pathlib import Path
from typing import Annotated

import typer

import teamlens
from teamlens.cli.changes import catch_up
from teamlens.cli.options import Actor, CourseFolder, group, output
from teamlens.cli.terminal import has_terminal, quoted, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

Windows = Annotated[bool, typer.Option("--windows", help="Rate parts of meetings instead of whole ones.")]
_STRATEGIES = "How the next meeting is chosen: variance (the default), random, least-confidence or entropy."
Strategy = Annotated[str | None, typer.Option(metavar="NAME", help=_STRATEGIES)]


def rate(course: CourseFolder, name: Actor = None, windows: Windows = False, strategy: Strategy = None) -> None:
    """Rate meetings from 1 to 5 in the terminal, seeing nothing but their transcripts."""
    from teamlens.pipeline import login
    from teamlens.ratings.panel import named
    from teamlens.ratings.strategies import strategy_named
    from teamlens.tui import rate as open_rating

    strategy_named(strategy)
    with teamlens.Course(course) as opened:
        panel = opened.ratings
        if not has_terminal():
            raise TeamLensError("Rating needs a terminal. Without one, use `teamlens ratings sheet`.")
        catch_up(opened)
        open_rating(panel, named(name or login()), windows=windows, strategy=strategy)


def show(
    course: CourseFolder,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="How many of the ranked meetings to print.")] = 20,
    out: Annotated[Path | None, output("FILE", "Write every rating and prediction as CSV.")] = None,
) -> None:
    """Print the raters' agreement, how good the model is, and the unrated meetings that most need attention."""
    with teamlens.Course(course) as opened:
        learner = opened.ratings.learn()
        for sentence in learner.account():
            say(sentence)
        if ranked := learner.ranking[:top]:
            say("\nUnrated meetings, the lowest expected rating first (95% range). These are guesses, not grades.")
            width = max(len(guess.unit.team + guess.unit.name) for guess in ranked) + 2
            for guess in ranked:
                say(f"  {f'{guess.unit.team}, {guess.unit.name}':{width}}  {guess}")
        if out:
            say(f"\nWrote {count(opened.ratings.write_table(out), 'row')} to {out}.")


def sheet(
    course: CourseFolder,
    rater: Annotated[str, typer.Option("--for", metavar="NAME", help="Who will fill it in.")],
    out: Annotated[Path, output("FILE", "The sheet: .xlsx or .csv.")],
    number: Annotated[int, typer.Option("-n", "--number", min=1, max=1000, metavar="N", help="How many rows.")] = 20,
    windows: Windows = False,
    strategy: Strategy = None,
) -> None:
    """Write a sheet for one rater, and a page with its transcripts. Neither shows a score or a rating."""
    with teamlens.Course(course) as opened:
        rows, page = opened.ratings.write_sheet(out, rater, number, windows=windows, strategy=strategy)
    say(f"{out} has {count(rows, 'row')} to rate. {page} has their transcripts, with the students' names.")
    say(f"When it is filled in: teamlens ratings import {quoted(course)} {quoted(out)}")


def import_(
    course: CourseFolder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The filled-in sheet.")],
    name: Annotated[str | None, typer.Option("--as", metavar="NAME", help="Who rated, if not as in the sheet.")] = None,
) -> None:
    """Import a filled-in sheet. If any row cannot be read, nothing is imported."""
    with teamlens.Course(course) as opened:
        imported = opened.ratings.read_sheet(file, name)
    say(str(imported))
    for sentence in imported.left_out:
        say(f"Left out: {sentence}", err=True)


RATINGS = group("ratings", "Rate in a spreadsheet, and see the agreement and the ranking.", show, sheet, import_)
