"""The researcher's command: LLMs against the classifiers, and against human labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from teamlens.cli.models import CodebookName
from teamlens.cli.options import Classifier, output
from teamlens.cli.terminal import on_interrupt, progress_bar, say, say_table
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

if TYPE_CHECKING:
    from teamlens.eval.compare import RaterComparison

_LLM = typer.Option(metavar="PROVIDER:MODEL", help="An LLM to compare. Repeat it for more.")
_URL = typer.Option(metavar="URL", help="One for all the LLMs, or one for each; `default` is the provider's own.")
_SAMPLE = typer.Option(metavar="LINES", help="Compare only this many lines, spread over the teams.")
_WINDOWS = typer.Option(metavar="N", help="Compare this many windows.  [default: those with a compared line]")
_REPEATS = typer.Option(metavar="N", help="Ask N times; from 3, a majority vote is added.  [default: 1]")
_CODING = typer.Option(metavar="FILE", help="A coder's sheet that is not in the course. Repeatable.")
_PROMPT = typer.Option(metavar="FILE", help="A template for labelling lines, or `default`. Repeat it to compare them.")
_EXAMPLES = typer.Option(metavar="N", help="Show this many of each code's examples. Repeatable.  [default: all]")
_TEMPERATURE = typer.Option(metavar="T", help="For labelling lines. Repeatable.")
_UNMASKED = typer.Option("--unmasked", help="Send names as they are. Only for a public corpus.")
_RESCORE = typer.Option("--rescore", help="Score the saved run again, with no calls. COURSE may be the run's folder.")


def compare(
    course: Annotated[Path, typer.Argument(metavar="COURSE", help="A course, or one table of lines.")],
    llm: Annotated[list[str] | None, _LLM] = None,
    base_url: Annotated[list[str] | None, _URL] = None,
    codebook: CodebookName = None,
    coding: Annotated[list[Path] | None, _CODING] = None,
    prompt: Annotated[list[str] | None, _PROMPT] = None,
    examples: Annotated[list[int] | None, _EXAMPLES] = None,
    temperature: Annotated[list[float] | None, _TEMPERATURE] = None,
    sample: Annotated[int | None, _SAMPLE] = None,
    windows: Annotated[int | None, _WINDOWS] = None,
    repeats: Annotated[int | None, _REPEATS] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="For the sample.  [default: 0]")] = None,
    budget: Annotated[int | None, typer.Option(metavar="TOKENS", help="Shared equally among the conditions.")] = None,
    classifier: Classifier = None,
    unmasked: Annotated[bool, _UNMASKED] = False,
    out: Annotated[Path | None, output("DIR", "Where to save.  [default: COURSE/reports/compare]")] = None,
    again: Annotated[bool, _RESCORE] = False,
) -> None:
    """Measure how far LLMs, lexicons, the trained model and any human labels agree."""
    from teamlens.eval.compare import study

    choices: dict[str, Any] = {"sample": sample, "windows": windows, "repeats": repeats, "seed": seed, "budget": budget}
    choices |= {"llms": llm, "base_urls": base_url, "codebook": codebook, "prompts": prompt, "examples": examples}
    choices |= {"temperatures": temperature, "unmasked": unmasked or None}
    given = {name: value for name, value in choices.items() if value not in (None, [])}
    if again and given:
        raise TeamLensError(
            "--rescore keeps the saved run's LLMs, codebook and sample. Give it only --classifier, --coding or -o."
        )
    out = out or (Path("teamlens-compare") if course.is_file() else None)
    with on_interrupt("Stopped. The answers are saved; the same command resumes."), progress_bar() as progress:
        run = study.rescore if again else study.compare
        result = run(course, classifier=classifier, coding=coding or (), out=out, progress=progress, **given)
    _print(result, asked=not again)
    for failure in result.failures:
        say(failure, err=True)
    if result.failures:
        raise typer.Exit(1)


def _print(result: "RaterComparison", *, asked: bool) -> None:
    from teamlens.stats import Interval, with_intervals

    say(f"Compared {result.size}.")
    for llm in result.manifest.llms if asked else ():
        spent = f"{count(llm.calls, 'call')} and {count(llm.tokens, 'token')}"
        say(f"{llm.name}: {spent}; {llm.cached} more answered from the store.")
    say("\n" + "\n".join(result.conclusions) + "\n")
    if len(result.summary):
        say_table(with_intervals(result.summary))
    else:
        for row in result.agreement.query("level == 'line' and statistic == 'kappa'").to_dict("records"):
            figure = Interval(row["value"], row["low"], row["high"])
            say(f"Kappa of {row['rater_a']} and {row['rater_b']} on {row['measure']}: {figure}")
    if cautions := result.cautions:
        say("\n" + "\n".join(cautions))
