"""The `teamlens` command. Each module holds a few commands, and imports what they need only when they run."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from teamlens import __version__
from teamlens.cli import (
    care,
    compare,
    course,
    doctor,
    evaluate,
    models,
    quality,
    ratings,
    reading,
    reviewing,
    sending,
    studies,
    transcribe,
    watch,
)
from teamlens.course.errors import TeamLensError
from teamlens.course.text import printable

_AUDIENCES = {
    "For instructors": "demo run review drafts approve send report search assign speakers watch rate",
    "For course staff": "read export log arrived canvas-roster transcribe fetch-models share forget doctor",
    "For researchers": "score sample agreement train compare sequences study experiment quality ratings eval",
}
"""A command that is not named here is listed for instructors."""


class _ByAudience(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        listed = {name: audience for audience, names in _AUDIENCES.items() for name in names.split()}
        listed |= {name: next(iter(_AUDIENCES)) for name in self.commands if name not in listed}
        for audience in _AUDIENCES:
            names = [name for name in listed if listed[name] == audience and name in self.commands]
            with formatter.section(audience):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(200)) for name in names])


app = typer.Typer(
    cls=_ByAudience,
    help="Read student team meetings, and draft feedback for the instructor to approve. Try: teamlens demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    course,
    sending,
    reviewing,
    watch,
    ratings,
    care,
    compare,
    quality,
    studies,
    reading,
    transcribe,
    models,
    evaluate,
    doctor,
):
    module.register(app)
# Without a short help of its own, a command's line in the list is cut off instead of wrapped.
for command in app.registered_commands:
    command.short_help = (command.callback.__doc__ or "").partition("\n")[0]


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"teamlens {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Take the options that come before a command."""


def main() -> None:
    # Libraries and a course's records are many objects that last. Searching them for cycles as often as Python would,
    # and once more at the end, takes a tenth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Windows gives a pipe or a file its own code page, which lacks the letters of many names.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="teamlens")
    except TeamLensError as error:
        sys.exit(printable(str(error)))
    except MemoryError:
        sys.exit("There is not enough memory. Close other programs, or split the largest files, and try again.")
    except OSError as error:
        place = f" {os.fsdecode(error.filename)}" if error.filename else " a file"
        sys.exit(
            printable(f"Cannot use{place}: {error.strerror or error}. Check the path, its permissions and the disk.")
        )
