"""The researcher's command: LLMs against the classifiers, and against human labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from teamlens.cli.course import Classifier
from teamlens.cli.terminal import CourseFolder, progress_bar, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

if TYPE_CHECKING:
    from teamlens.eval.compare import Comparison

_LLM = typer.Option(metavar="PROVIDER:MODEL", help="An LLM to compare. Repeat it for more.")
_URL = typer.Option(metavar="URL", help="One for all the LLMs, or one for each; `default` is the provider's own.")
_SAMPLE = typer.Option(metavar="LINES", help="Compare only this many lines, spread over the teams.")
_WINDOWS = typer.Option(metavar="N", help="Compare this many windows.  [default: those with a compared line]")
_REPEATS = typer.Option(metavar="N", help="Ask this often, to see how far an LLM agrees with itself.  [default: 1]")
_OUT = typer.Option("--out", "-o", metavar="DIR", help="Where to save.  [default: COURSE/reports/compare]")
_RESCORE = typer.Option("--rescore", help="Score the saved run again, with no calls. COURSE may be the run's folder.")


def compare(
    course: CourseFolder,
    llm: Annotated[list[str] | None, _LLM] = None,
    base_url: Annotated[list[str] | None, _URL] = None,
    sample: Annotated[int | None, _SAMPLE] = None,
    windows: Annotated[int | None, _WINDOWS] = None,
    repeats: Annotated[int | None, _REPEATS] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="For the sample and intervals.  [default: 0]")] = None,
    budget: Annotated[int | None, typer.Option(metavar="TOKENS", help="Shared equally among the LLMs.")] = None,
    classifier: Classifier = None,
    out: Annotated[Path | None, _OUT] = None,
    again: Annotated[bool, _RESCORE] = False,
) -> None:
    """Measure how far LLMs, lexicons, the trained model and any human labels agree."""
    from teamlens.eval.compare import study

    choices = {"sample": sample, "windows": windows, "repeats": repeats, "seed": seed, "budget": budget}
    given: dict[str, Any] = {name: value for name, value in choices.items() if value is not None}
    if again and (llm or base_url or given):
        raise TeamLensError("--rescore keeps the saved run's LLMs, sample and seed. Give it only --classifier or -o.")
    try:
        with progress_bar() as progress:
            shared: dict[str, Any] = {"classifier": classifier, "out": out, "progress": progress}
            if again:
                result = study.rescore(course, **shared)
            else:
                result = study.compare(course, llm or (), base_urls=base_url or (), **given, **shared)
    except KeyboardInterrupt:
        say("Stopped. The answers so far are stored, and the same command goes on from there.", err=True)
        raise typer.Exit(130) from None
    _print(result, asked=not again)
    for failure in result.failures:
        say(failure, err=True)
    if result.failures:
        raise typer.Exit(1)


def _print(result: "Comparison", *, asked: bool) -> None:
    from teamlens.stats import Interval

    say(f"Compared {result.size}.")
    for llm in result.manifest.llms if asked else ():
        spent = f"{count(llm.calls, 'call')} and {count(llm.tokens, 'token')}"
        say(f"{llm.model}: {spent}; {llm.cached} more answered from the store.")
    rows = result.agreement.query("level == 'line' and statistic == 'kappa'")
    width = max(map(len, rows["rater_b"]), default=0)
    for measure, pairs in rows.groupby("measure", sort=False):
        first = pairs["rater_a"].iloc[0]
        say(f"\nKappa with {first} on {measure}, by line:")
        for row in pairs[pairs["rater_a"] == first].to_dict("records"):
            say(f"  {row['rater_b']:<{width}}  {Interval(row['value'], row['low'], row['high'])}")
    if cautions := result.cautions:
        say("\n" + "\n".join(cautions))


def register(app: typer.Typer) -> None:
    app.command()(compare)
