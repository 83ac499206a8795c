"""The commands that predict project quality from dialogue and activity logs."""

from pathlib import Path
from typing import Annotated

import typer

from teamlens import quality
from teamlens.cli.options import group, output
from teamlens.cli.terminal import progress_bar, say, say_table
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="With utterances.csv, events.csv and outcomes.csv.")]
_TARGET = "A column of numbers; or phrase_count, lexical_density or lexical_variation."
Targets = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help=f"{_TARGET} By default, those three.")]
Per = Annotated[str | None, typer.Option(metavar="UNIT", help="team, meeting or segment.  [default: the target's own]")]
Features = Annotated[str | None, typer.Option(metavar="SET", help="all, or paper (the network's default).")]
Offset = Annotated[float, typer.Option(metavar="SECONDS", help="Added to the log's times to give the transcript's.")]
Submit = Annotated[str, typer.Option(metavar="A,B", help='The events that end a segment. By default "submit".')]
_METHODS = "ridge, elastic-net, or the paper's network."
OwnModel = Annotated[Path | None, typer.Option(metavar="DIR", help="Add the codes of this model of yours as features.")]
OwnCodes = Annotated[Path | None, typer.Option(metavar="FILE", help="Add its codes, as utterances.csv holds them.")]
KeepLong = Annotated[bool, typer.Option("--keep-long", help="Keep segments beyond the 90th percentile of length.")]
_AUC = "For a numeric outcome, the AUC compares values above the median with the rest."


def train(
    folder: Folder,
    target: Annotated[str, typer.Option(metavar="COLUMN", help=_TARGET)],
    out: Annotated[Path, output("MODEL", "The file to write.")],
    per: Per = None,
    method: Annotated[str, typer.Option(metavar="NAME", help=_METHODS)] = "ridge",
    inputs: Annotated[str, typer.Option(metavar="NAME", help="early or late fusion; log or dialogue alone.")] = "early",
    features: Features = None,
    classifier: OwnModel = None,
    codebook: OwnCodes = None,
    keep_long: KeepLong = False,
    offset: Offset = 0,
    submit: Submit = "",
    lower_is_better: Annotated[bool, typer.Option("--lower-is-better", help="For an outcome such as errors.")] = False,
) -> None:
    """Fit a model of an outcome, and measure it on teams that it has not seen."""

    _spare_input(out, folder)
    with progress_bar() as progress:
        model = quality.train(
            folder,
            target,
            per=per,
            method=method,
            inputs=inputs,
            features=features,
            classifier=classifier,
            codebook=codebook,
            keep_long=keep_long,
            offset=offset,
            submit=submit,
            lower_is_better=lower_is_better,
            progress=progress,
        )
    path = model.save(out)
    chosen = model.chosen
    way = "a third of the teams, held out" if model.method == "network" else "five folds of teams"
    setting = f" ({chosen.setting})" if chosen.setting else ""
    say(f"{model.target} for each {model.per}, by {model.method}{setting}.")
    say(f"Measured on {way}, with 95% intervals. " + ("A lower Brier score is better." if chosen.line else _AUC))
    say_table(model.summary())
    if chosen.doubt:
        say(f"Do not rely on this model: {chosen.doubt}. Its predictions will be marked as not reliable.", err=True)
    say(f"The model is in {path}.")


def predict(
    folder: Folder,
    model: Annotated[Path, typer.Option("--model", metavar="MODEL", help="From `teamlens quality train`.")],
    out: Annotated[Path, output("FILE", "The CSV file to write.")],
    explain: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write each feature's share.")] = None,
    offset: Offset = 0,
) -> None:
    """Predict for each team or segment, with an interval and the features that moved it."""
    from teamlens.output.tables import write_table

    if explain and explain.resolve() == out.resolve():
        raise TeamLensError(f"{out} is named for both -o and --explain. Give --explain another file.")
    for path in filter(None, (out, explain)):
        _spare_input(path, folder, model)
    loaded = quality.QualityModel.load(model)
    with progress_bar() as progress:
        table, shares = loaded.predict_and_explain(folder, offset=offset, progress=progress)
    write_table(table, out)
    if explain:
        write_table(shares, explain)
    say(f"Wrote {count(len(table), 'prediction')} of {loaded.target} to {out}. They are estimates, not grades.")
    for note, rows in table[table["reliable"] == "no"].groupby("note"):
        say(f"Do not rely on {len(rows):,} of them: {note}.", err=True)


def compare(
    folder: Folder,
    target: Targets = None,
    method: Annotated[list[str], typer.Option(metavar="NAME", help=f"{_METHODS} Repeatable.")] = ["network"],  # noqa: B006
    out: Annotated[Path | None, output("FILE", "Also write a CSV file.")] = None,
    per: Per = None,
    features: Features = None,
    classifier: OwnModel = None,
    codebook: OwnCodes = None,
    keep_long: KeepLong = False,
    offset: Offset = 0,
    submit: Submit = "",
    seed: Annotated[int, typer.Option(help="Draws the teams that are held out.")] = 0,
) -> None:
    """Make the paper's Table 1: its network on log, dialogue and both, with a third of the teams held out."""
    from teamlens.output.tables import write_table
    from teamlens.quality.lexical import MEASURES
    from teamlens.stats import with_intervals

    if out:
        _spare_input(out, folder)
    with progress_bar() as progress:
        table = quality.compare(
            folder,
            target or MEASURES,
            methods=method,
            per=per,
            features=features,
            classifier=classifier,
            codebook=codebook,
            keep_long=keep_long,
            offset=offset,
            submit=submit,
            seed=seed,
            progress=progress,
        )
    shown = with_intervals(table.drop(columns="rows")).replace("", None).dropna(axis=1, how="all")
    say_table(shown.fillna(dict.fromkeys(shown.select_dtypes(exclude="number"), "")))
    say(f"Intervals are 95%, by a jackknife over the teams held out. {_AUC}")
    say("Choose by cv_auc, which never saw those teams. An AUC whose interval holds 0.5 is no better than chance.")
    if "gain" in table:
        say("A fusion beats the best single input only where the interval of its gain lies above 0.")
    if table["teams"].min() < 10:
        say(f"Only {count(table['teams'].min(), 'team')} were held out, too few to trust the intervals.", err=True)
    if out:
        write_table(table, out)


def outcomes(
    folder: Folder,
    target: Targets = None,
    mark: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="A final mark. Repeatable.")] = None,
    out: Annotated[Path | None, output("DIR", "Also write the tables and a page.")] = None,
    keep_long: KeepLong = False,
    offset: Offset = 0,
    submit: Submit = "",
) -> None:
    """List the segments' outcomes, with learning curves and correlations with final marks."""
    from teamlens.quality.lexical import MEASURES

    with progress_bar() as progress:
        found = quality.describe(
            folder,
            target or MEASURES,
            marks=mark or (),
            keep_long=keep_long,
            offset=offset,
            submit=submit,
            progress=progress,
        )
    say("Change from one submission to the next, with its 95% interval:")
    say_table(found.slopes)
    if len(found.correlations):
        say("\nPearson correlations:")
        say_table(found.correlations)
    if out:
        say(f"The learning curves are in {found.save(out)}, with the tables beside it.")


def log(
    source: Annotated[Path, typer.Argument(metavar="LOG", help="An event table, a Moodle log or a git repository.")],
    out: Annotated[Path | None, output("FILE", "Write its events as CSV.")] = None,
) -> None:
    """Show what is understood of an activity log."""
    import pandas as pd

    from teamlens.course.settings import settings_near
    from teamlens.output.tables import write_table
    from teamlens.readers.activity import read_activity

    found = read_activity(source, settings_near(source).reading)
    events = found.events.drop(columns="row")
    if found.dated:
        events["time"] = pd.to_datetime(events["time"], unit="s", errors="coerce").dt.strftime("%Y-%m-%d %H:%M:%S")
    say(f"{found.format}: {count(len(events), 'event')} by {count(len(set(events['actor']) - {''}), 'actor')}.")
    if events["time"].notna().any():
        say(f"From {events['time'].dropna().iloc[0]} to {events['time'].dropna().iloc[-1]}.")
    say_table(events["event"].value_counts().head(30).reset_index())
    if out:
        _spare_input(out, None, source)
        write_table(events.loc[:, (events.fillna("") != "").any()], out)


def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")], teams: int = 30, seed: int = 0
) -> None:
    """Write a simulated class with known effects, to try these commands on."""
    from teamlens.quality.simulation import simulate

    say(f"Wrote {count(teams, 'simulated team')} to {simulate(folder, teams=teams, seed=seed)}.")


def _spare_input(out: Path, folder: Path | None, *others: Path) -> None:
    from teamlens.quality.folder import is_input

    if (folder and is_input(out, folder)) or out.resolve() in [path.resolve() for path in others if not path.is_dir()]:
        raise TeamLensError(f"{out} is one of the inputs. Choose another name to write to.")


_ABOUT = "Predict project quality from dialogue and logs."
QUALITY = group("quality", _ABOUT, train, predict, compare, outcomes, log, simulate)
