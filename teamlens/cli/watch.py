"""The command that follows meetings while they go on."""

import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamlens.cli.terminal import Actor, CourseFolder, has_terminal, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

if TYPE_CHECKING:
    from teamlens.live import Board, Watcher


class NudgeRoute(StrEnum):
    files = "files"
    email = "email"
    canvas = "canvas"


def watch(
    course: CourseFolder,
    via: Annotated[NudgeRoute, typer.Option(help="The route by which an approved nudge goes.")] = NudgeRoute.files,
    every: Annotated[
        float | None, typer.Option(metavar="MINUTES", help="At most one nudge to a team in this time.  [default: 10]")
    ] = None,
    roster: Annotated[Path | None, typer.Option(metavar="FILE", help="A roster, if it is not in the folder.")] = None,
    name: Actor = None,
) -> None:
    """Follow growing caption files on a live board, and propose nudges. None is sent without approval."""
    from teamlens.live import Watcher
    from teamlens.pipeline import Course, login

    with Course(course, roster=roster, watch=None if every is None else {"every_minutes": every}) as opened:
        watcher = Watcher(opened, name or login(), via.value)
        if has_terminal():
            from teamlens.tui import watch as open_board

            open_board(watcher)
        else:
            with suppress(KeyboardInterrupt):
                _print_changes(watcher)


def _print_changes(watcher: "Watcher") -> None:
    """Without a terminal the board is a log, and a nudge goes out once `teamlens approve` has named it."""
    from teamlens.live import PAUSE_SECONDS

    say(f"Watching {watcher.course.folder}. Nudges are drafted by rules, with no LLM. Ctrl-C stops.")
    shown: list[str] = []
    tried: set[str] = set()
    while True:
        *_, board = watcher.poll()
        lines = _describe(board)
        for line in lines:
            if line not in shown:
                say(line)
        shown = lines
        for nudge in board.nudges.values():
            if nudge.status == "approved" and nudge.id not in tried:
                tried.add(nudge.id)
                try:
                    watcher.approve_and_send(nudge)
                except TeamLensError as error:
                    say(str(error), err=True)
        time.sleep(0 if watcher.behind else PAUSE_SECONDS)


def _describe(board: "Board") -> list[str]:
    lines = list(board.problems)
    for live in board.meetings:
        concerns = "".join(f"; {finding.title.lower()}" for finding in live.concerns)
        lines.append(f"{live.meeting.team}, {live.meeting.name}: {count(len(live.said), 'line')}{concerns}")
    for team, nudge in board.nudges.items():
        if nudge.status == "draft":
            lines.append(f"Nudge for {team} (to send it: teamlens approve COURSE {nudge.id}): {nudge.text}")
        else:
            lines.append(f"Nudge {nudge.id} for {team}: {'expired' if nudge.status == 'superseded' else nudge.status}.")
    return lines


def register(app: typer.Typer) -> None:
    app.command()(watch)
