"""What the commands print with: plain text, tables and a progress bar."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from teamlens.course.progress import Progress
from teamlens.course.text import printable

if TYPE_CHECKING:
    import pandas as pd


def say(text: str = "", *, err: bool = False) -> None:
    """Print text as it is, less any terminal escapes."""
    typer.echo(printable(text), err=err)


def say_table(table: "pd.DataFrame") -> None:
    say(table.to_string(index=False, float_format="{:.3f}".format, na_rep="-"))


def quoted(path: Path) -> str:
    """Quote a path for this system's shell."""
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


@contextmanager
def on_interrupt(message: str) -> Iterator[None]:
    """Print this message and exit if the user presses Ctrl-C."""
    try:
        yield
    except KeyboardInterrupt:
        say(message, err=True)
        raise typer.Exit(130) from None


class _PlainProgress(Progress):
    def say(self, message: str) -> None:
        say(message, err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show a progress bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield _PlainProgress()
        return
    from rich import progress as rich
    from rich.console import Console

    class RichProgress(Progress):
        def stage(self, label: str, total: int) -> None:
            bar.reset(task, description=label, total=total)

        def advance(self, steps: int = 1) -> None:
            bar.advance(task, steps)

        def say(self, message: str) -> None:
            bar.console.print(printable(message), markup=False, highlight=False)

    with rich.Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None)
        yield RichProgress()
