"""The commands that share out the review, and search the transcripts."""

from typing import Annotated

import typer

from teamlens.cli.terminal import CourseFolder, say
from teamlens.course.text import count


def assign(
    course: CourseFolder,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="The reviewers, named as with --as.")
    ] = None,
    team: Annotated[
        list[str] | None, typer.Option(help="A team to assign. Repeatable. By default, all that have no reviewer.")
    ] = None,
) -> None:
    """Share teams evenly between reviewers, and say who has not finished.

    With --team and no name, that team is left with no reviewer. With neither, nothing changes.
    """
    from teamlens.feedback.reviewers import stored_progress
    from teamlens.pipeline import Course

    with Course(course) as opened:
        opened.assign(names or [], team or [])
        standings = stored_progress(opened.store)
    for row in standings:
        say(f"{row.name or 'No reviewer'}: {row.standing}. {', '.join(row.teams)}")
    if not standings:
        say("No team has a reviewer, so everyone sees the whole class.")


def search(course: CourseFolder, words: Annotated[list[str], typer.Argument(help="A phrase.")]) -> None:
    """List the lines of all transcripts that hold a phrase, the newest first."""
    from teamlens.pipeline import Course

    with Course(course) as opened:
        hits = opened.search(" ".join(words))
        for hit in hits:
            say("{}, {}, line {}: {}: {}".format(*hit, *opened.store.meetings.said(*hit)))
    say(f"{count(len(hits), 'line')} found.", err=True)


def register(app: typer.Typer) -> None:
    for command in (assign, search):
        app.command()(command)
