"""What the commands share: arguments, plain output and a progress bar."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamlens.course.progress import Progress
from teamlens.course.text import printable

if TYPE_CHECKING:
    import pandas as pd

CourseFolder = Annotated[Path, typer.Argument(metavar="COURSE", help="The course's folder.", show_default=False)]
Work = Annotated[
    Path, typer.Option(metavar="DIR", help="Where to keep checkpoints, so that a stopped run goes on from there.")
]
LLM = Annotated[
    str | None,
    typer.Option(metavar="PROVIDER:MODEL", help="An LLM, such as openai:gpt-4o or ollama:llama3.1."),
]
BaseURL = Annotated[str | None, typer.Option(metavar="URL", help="The address of an OpenAI-compatible server.")]
Actor = Annotated[str | None, typer.Option("--as", metavar="NAME", help="Your name for the log; by default the login.")]


def say(text: str = "", *, err: bool = False) -> None:
    """Print text as it is, less any terminal escapes."""
    typer.echo(printable(text), err=err)


def say_table(table: "pd.DataFrame") -> None:
    say(table.to_string(index=False, float_format="{:.3f}".format, na_rep="-"))


def quoted(path: Path) -> str:
    """As this system's shell takes it."""
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


class _Notes(Progress):
    def say(self, message: str) -> None:
        say(message, err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield _Notes()
        return
    from rich import progress as rich
    from rich.console import Console

    class Bar(Progress):
        def stage(self, label: str, total: int) -> None:
            bar.reset(task, description=label, total=total)

        def advance(self, steps: int = 1) -> None:
            bar.advance(task, steps)

        def say(self, message: str) -> None:
            bar.console.print(printable(message), markup=False, highlight=False)

    with rich.Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None)
        yield Bar()
