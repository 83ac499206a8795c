"""How commands are declared: the arguments and options that several share, and their names in the help."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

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
