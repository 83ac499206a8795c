"""The commands for researchers: train a model, draw a sample to code, and compare two coders."""

from pathlib import Path
from typing import Annotated

import typer

from teamlens.cli.terminal import Work, progress_bar, say, say_table
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

Codes = Annotated[str, typer.Option(metavar="A,B", help="The codes' column names.", show_default=False)]
_WORK = Path(".cache/training")


def train(
    source: Annotated[Path, typer.Argument(help="A coded table; or the folder of public corpora.", show_default=False)],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="The model's folder.")] = Path(
        "teamlens-model"
    ),
    codes: Codes = "",
    method: Annotated[str, typer.Option(metavar="NAME", help="heads, forest or forest-categories.")] = "heads",
    dic: Annotated[Path | None, typer.Option(metavar="FILE", help="Word categories in LIWC's format.")] = None,
    work: Work = _WORK,
) -> None:
    """Fit a model to your own coded table, or rebuild the shipped models from the public corpora."""
    if not source.exists():
        raise TeamLensError(f"{source} does not exist. Give a coded table, or the folder of public corpora.")
    if source.is_dir():
        if codes or dic or method != "heads":
            raise TeamLensError(f"--codes, --method and --dic are for a coded table, and {source} is a folder.")
        from teamlens.training.rebuild import rebuild

        with progress_bar() as progress:
            rebuild(source, out, work, progress)
    else:
        from teamlens.training.own_codes import train_codes

        with progress_bar() as progress:
            report = train_codes(source, out, codes=_names(codes), method=method, dic=dic, progress=progress)
        say_table(report.accuracy.reset_index())
        if report.by_team:
            say("Each figure is from teams that the fit had not seen.")
        else:
            say("The table has one team, so these figures are from stretches of its own talk. Expect less on others.")
        for code, reason in report.skipped.items():
            say(f"Left out: {code} {reason}.", err=True)
    say(f"The model is in {out}. Use it with: teamlens run COURSE --classifier {out}")


def sample(
    transcripts: Annotated[
        list[Path], typer.Argument(metavar="COURSE|FILE...", help="A course, or transcripts.", show_default=False)
    ],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The sheet: .xlsx or .csv.")],
    lines: Annotated[int, typer.Option(min=1, help="About how many lines.")] = 300,
    codes: Codes = "",
    seed: Annotated[int, typer.Option(min=0, help="The same seed draws the same sample.")] = 0,
) -> None:
    """Draw passages from transcripts into a spreadsheet, for people to code."""
    from teamlens.training.coding import draw_sample, write_sheet

    drawn = draw_sample(transcripts, lines, _names(codes), seed)
    write_sheet(drawn, out)
    say(f"{count(len(drawn), 'line')} of {count(drawn['team'].nunique(), 'team')} are in {out}.")


def agreement(first: Path, second: Path, codes: Codes = "") -> None:
    """Compare two coders' copies of a sample: Cohen's kappa for each code, with a 95% interval."""
    from teamlens.training.coding import coder_agreement

    say_table(coder_agreement(first, second, _names(codes)).reset_index())


def register(app: typer.Typer) -> None:
    for name, command in (("train", train), ("sample", sample), ("agreement", agreement)):
        app.command(name)(command)


def _names(codes: str) -> list[str]:
    return [name.strip() for name in codes.split(",") if name.strip()]
