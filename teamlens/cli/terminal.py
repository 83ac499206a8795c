"""What the commands share: their names, common arguments, plain output and a progress bar."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from teamlens.course.progress import Progress
from teamlens.course.text import printable

if TYPE_CHECKING:
    import pandas as pd

CourseFolder = Annotated[Path, typer.Argument(metavar="COURSE", help="The course's folder.")]
Roster = Annotated[Path | None, typer.Option(metavar="FILE", help="The class list, if it is not in the folder.")]
Classifier = Annotated[
    str | None, typer.Option(metavar="NAME", help="forest, forest-categories, or a folder made by `teamlens train`.")
]
Work = Annotated[Path, typer.Option(metavar="DIR", help="Where to keep checkpoints, so that a stopped run can resume.")]
LLM = Annotated[str | None, typer.Option(metavar="PROVIDER:MODEL", help="Such as openai:gpt-4o or ollama:llama3.1.")]
BaseURL = Annotated[str | None, typer.Option(metavar="URL", help="The address of an OpenAI-compatible server.")]
Actor = Annotated[str | None, typer.Option("--as", metavar="NAME", help="Your name in the log. By default your login.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
AsJSON = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def output(metavar: str, help: str) -> Any:
    """Declare the option `-o`, or `--out`."""
    return typer.Option("-o", "--out", metavar=metavar, help=help)


def add_command(app: typer.Typer, command: Callable[..., None], heading: str | None = None) -> None:
    """Add a group, or a function under its own name: `sign_in` as `sign-in`, and `import_` as `import`."""
    if isinstance(command, typer.Typer):
        app.add_typer(command, rich_help_panel=heading)
    else:
        # Without a short help of its own, a command's line in the list ends after one sentence.
        name, about = command.__name__.rstrip("_").replace("_", "-"), (command.__doc__ or "").partition("\n")[0]
        app.command(name, short_help=about, rich_help_panel=heading)(command)


def group(name: str, about: str, *commands: Callable[..., None]) -> typer.Typer:
    app = typer.Typer(name=name, help=about, no_args_is_help=True, rich_markup_mode=None)
    for command in commands:
        add_command(app, command)
    return app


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
