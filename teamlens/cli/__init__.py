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
from teamlens.cli import care, compare, course, evaluate, models, quality, ratings, reading, reviewing, sending, studies
from teamlens.cli.options import add_command
from teamlens.cli.transcribe import fetch_models, transcribe
from teamlens.cli.watch import watch
from teamlens.course.errors import TeamLensError
from teamlens.course.text import printable

_COMMANDS: dict[str, tuple[Any, ...]] = {
    "For instructors": (
        *(course.demo, course.run, course.review, course.drafts, course.approve, sending.send, sending.sign_in),
        *(sending.report, reviewing.search, reviewing.assign, reading.speakers, watch, ratings.rate),
    ),
    "For course staff": (
        *(reading.read, course.export, sending.log, sending.arrived, sending.canvas_roster, transcribe, fetch_models),
        *(care.share, care.forget, care.doctor),
    ),
    "For researchers": (
        *(course.score, models.sample, models.agreement, models.train, compare.compare, studies.sequences),
        *(evaluate.eval_, studies.STUDY, studies.EXPERIMENT, quality.QUALITY, ratings.RATINGS),
    ),
}
"""Every command and group of commands, under its heading in `--help`."""


class _ByAudience(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        commands: dict[str, Any] = dict(self.commands)
        for audience in _COMMANDS:
            names = [name for name, command in commands.items() if command.rich_help_panel == audience]
            with formatter.section(audience):
                formatter.write_dl([(name, commands[name].get_short_help_str(200)) for name in names])


app = typer.Typer(
    cls=_ByAudience,
    help="Read student team meetings, and draft feedback for the instructor to approve. Try: teamlens demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for heading, listed in _COMMANDS.items():
    for one in listed:
        add_command(app, one, heading)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"teamlens {__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Show the version and exit.")


@app.callback()
def _options(_: Annotated[bool, _VERSION] = False) -> None:
    """Take the options that come before a command."""


def main() -> None:
    # Libraries and a course's records are many objects that last. Searching them for cycles as often as Python would,
    # and once more at the end, takes a tenth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # As NumPy loads, its idle threads would spin for a tenth of a second, on the cores that load the models.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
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
