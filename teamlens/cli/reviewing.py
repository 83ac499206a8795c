"""The commands that share out the review, and search the transcripts."""

from typing import Annotated

import typer

import teamlens
from teamlens.cli.options import CourseFolder
from teamlens.cli.terminal import say
from teamlens.course.text import count


def assign(
    course: CourseFolder,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Each reviewer's login, or the name that they give with --as."),
    ] = None,
    team: Annotated[list[str] | None, typer.Option(help="Repeatable. By default, all teams with no reviewer.")] = None,
) -> None:
    """Share teams evenly between reviewers, and say who has not finished.

    With --team and no name, that team is left with no reviewer. With neither, nothing changes.
    """
    from teamlens.feedback.reviewers import stored_progress

    with teamlens.Course(course) as opened:
        opened.assign(names or [], team or [])
        standings = stored_progress(opened.store)
    for row in standings:
        say(f"{row.name or 'No reviewer'}: {row.standing}. {', '.join(row.teams)}")
    if not standings:
        say("No team has a reviewer, so everyone sees the whole class.")


def search(course: CourseFolder, words: Annotated[list[str], typer.Argument(help="The phrase to find.")]) -> None:
    """Search all transcripts for a phrase, and list the newest lines first."""
    with teamlens.Course(course) as opened:
        hits = opened.search(" ".join(words))
        for hit in hits:
            say("{}, {}, line {}: {}: {}".format(*hit, *opened.store.meetings.said(*hit)))
    say(f"{count(len(hits), 'line')} found.", err=True)
