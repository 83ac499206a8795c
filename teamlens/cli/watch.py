"""The command that follows meetings while they go on."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import teamlens
from teamlens.cli.options import Actor, CourseFolder, Roster
from teamlens.cli.terminal import has_terminal, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

if TYPE_CHECKING:
    from teamlens.live import Board, Watcher


_EVERY = typer.Option(metavar="MINUTES", help="The least time between two nudges to one team.  [default: 10]")


def watch(
    course: CourseFolder,
    via: Annotated[Literal["files", "email", "canvas"], typer.Option(help="How to deliver a nudge.")] = "files",
    every: Annotated[float | None, _EVERY] = None,
    roster: Roster = None,
    name: Actor = None,
) -> None:
    """Follow growing caption files on a live board, and propose nudges. None is sent without approval."""
    from teamlens.live import Watcher
    from teamlens.pipeline import login

    with teamlens.Course(course, roster=roster, watch=None if every is None else {"every_minutes": every}) as opened:
        watcher = Watcher(opened, name or login(), via)
        if has_terminal():
            from teamlens.tui import watch as open_board

            open_board(watcher)
        else:
            with suppress(KeyboardInterrupt):
                _print_changes(watcher)


def _print_changes(watcher: "Watcher") -> None:
    """Print the board as a log, and send each nudge once `teamlens approve` has approved it."""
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
                    for one in watcher.approve_and_send(nudge):
                        if one.status != "sent":
                            say(
                                f"Nudge {nudge.id} to {one.parcel.recipient.name}: {one.status}. {one.detail}", err=True
                            )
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
