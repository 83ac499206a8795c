"""The commands for a researcher's own codes: draw a sample to code, compare the coders, and train a model."""

from pathlib import Path
from typing import Annotated

import typer

from teamlens.cli.options import Work, output
from teamlens.cli.terminal import progress_bar, quoted, say, say_table
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

Codes = Annotated[str, typer.Option(metavar="A,B", help="Use only these codes.", show_default=False)]
_CODEBOOK = "A TOML file or a table; or indicators, facets or default.  [default: COURSE/codebook.toml]"
CodebookName = Annotated[str | None, typer.Option(metavar="FILE", help=_CODEBOOK)]
Coded = Annotated[list[Path], typer.Argument(metavar="COURSE|TABLE...", help="A course, or a table for each coder.")]


def train(
    sources: Coded,
    out: Annotated[Path, output("DIR", "The model's folder.")] = Path("teamlens-model"),
    codebook: CodebookName = None,
    codes: Codes = "",
    method: Annotated[str, typer.Option(metavar="NAME", help="heads, forest or forest-categories.")] = "heads",
    dic: Annotated[Path | None, typer.Option(metavar="FILE", help="Word categories in LIWC's format.")] = None,
    work: Work = Path(".cache/training"),
) -> None:
    """Fit a model to your own coding. Given the folder of public corpora, rebuild the shipped models."""
    if missing := [source for source in sources if not source.exists()]:
        raise TeamLensError(f"{missing[0]} does not exist. Give a coded table, a course, or the public corpora.")
    if (sources[0] / "goemotions").is_dir():
        if sources[1:] or codebook or codes or dic or method != "heads":
            raise TeamLensError(f"{sources[0]} holds the public corpora. To rebuild, give only -o and --work.")
        from teamlens.training.rebuild import rebuild

        with progress_bar() as progress:
            rebuild(sources[0], out, work, progress)
    else:
        from teamlens.training.own_codes import train_codes

        with progress_bar() as progress:
            report = train_codes(
                sources, out, codebook=codebook, codes=code_names(codes), method=method, dic=dic, progress=progress
            )
        say_table(report.summary().reset_index())
        if report.by_team:
            say("Each figure is from teams that the fit had not seen, with its 95% interval.")
        else:
            say("The table has one team, so these figures are from stretches of its own talk. Expect less on others.")
        for note in report.notes:
            say(note)
        for code, reason in report.skipped.items():
            say(f"Left out: {code} {reason}.", err=True)
    say(f"The model is in {out}. Use it with: teamlens run COURSE --classifier {quoted(out)}")


def sample(
    transcripts: Annotated[list[Path], typer.Argument(metavar="COURSE|FILE...", help="A course, or transcripts.")],
    out: Annotated[Path, output("FILE", "The sheet: .xlsx or .csv.")],
    lines: Annotated[int, typer.Option(min=1, help="About how many lines.")] = 300,
    codebook: CodebookName = None,
    codes: Codes = "",
    seed: Annotated[int, typer.Option(min=0, help="The same seed draws the same sample.")] = 0,
) -> None:
    """Draw passages from transcripts into a spreadsheet, for people to code."""
    from teamlens.coding import draw_sample, write_sheet

    drawn = draw_sample(transcripts, lines, code_names(codes), seed, codebook=codebook)
    write_sheet(drawn, out)
    say(f"{count(len(drawn), 'line')} of {count(drawn['team'].nunique(), 'team')} are in {out}.")


def agreement(
    sources: Coded,
    codebook: CodebookName = None,
    codes: Codes = "",
    out: Annotated[Path | None, output("DIR", "Save the tables, with every disagreement.")] = None,
) -> None:
    """Measure how far two or more coders agree on each code, and list where they do not."""
    from teamlens.coding import coder_agreement

    found = coder_agreement(sources, codebook=codebook, codes=code_names(codes))
    say_table(found.codes.reset_index())
    for note in found.notes:
        say(note, err=True)
    if len(differing := found.disagreements):
        say(f"\n{count(len(differing), 'disagreement')}" + (". The first ten:" if len(differing) > 10 else ":"))
        say_table(differing.assign(text=differing["text"].str[:50]).drop(columns=["meeting", "speaker"]).head(10))
    say(f"Saved in the folder {found.save(out)}." if out else "To save the tables and every disagreement, add -o DIR.")


def code_names(codes: str) -> list[str]:
    return [name.strip() for name in codes.split(",") if name.strip()]
