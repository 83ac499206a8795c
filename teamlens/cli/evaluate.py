"""The command that measures the published figures again, and compares drafts on a user's own course."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import teamlens
from teamlens.cli.options import LLM, BaseURL, Work, output
from teamlens.cli.terminal import progress_bar, say, say_table
from teamlens.course.errors import TeamLensError

if TYPE_CHECKING:
    from teamlens.eval.figures import Figure


_DATA = typer.Argument(help="The folder of public corpora; or a course, to compare an LLM's drafts.")
_STUDY = typer.Option(metavar="NAME", help="A study from the docs, or `all`. By default, the quick ones. Repeatable.")
_SHEET = typer.Option(metavar="FILE", help="Write the drafts here for a person to rate or, once filled in, read it.")


def eval_(
    data: Annotated[Path, _DATA] = Path("../shared/data"),
    study: Annotated[list[str] | None, _STUDY] = None,
    classifier: Annotated[str | None, typer.Option(metavar="DIR", help="A model made by `teamlens train`.")] = None,
    out: Annotated[Path | None, output("FILE", "Also write a CSV file.")] = None,
    work: Work = Path(".cache/training"),
    llm: LLM = None,
    base_url: BaseURL = None,
    rater: Annotated[str | None, typer.Option(metavar="PROVIDER:MODEL", help="An LLM to rate the drafts.")] = None,
    rater_url: Annotated[str | None, typer.Option(metavar="URL", help="The address of the rater's server.")] = None,
    sheet: Annotated[Path | None, _SHEET] = None,
) -> None:
    """Measure the models again, or compare an LLM's drafts with a plain request's."""
    import pandas as pd

    from teamlens.eval.bench import Bench
    from teamlens.eval.studies import choose_studies, run_study
    from teamlens.output.tables import write_table

    if study == ["drafts"] and (llm or rater or sheet):
        figures = _compare_drafts(data, {"llm": llm, "base_url": base_url}, rater, rater_url, sheet)
        tables = [pd.DataFrame([{"study": "drafts", **asdict(figure)} for figure in figures])] if figures else []
    elif rater or sheet:
        raise TeamLensError("--rater and --sheet go with --study drafts, on its own.")
    else:
        names = choose_studies(study or [], with_llm=bool(llm))
        with progress_bar() as progress:
            bench = Bench(data, classifier, work, progress, llm, base_url)
            tables = [run_study(name, bench) for name in names]
    for table in tables:
        say(f"\n{table['study'].iloc[0]}")
        say_table(table.drop(columns="study"))
    if out and tables:
        write_table(pd.concat(tables).round(4), out)


def _compare_drafts(
    folder: Path, llm: dict[str, Any], rater: str | None, rater_url: str | None, sheet: Path | None
) -> "list[Figure]":
    from teamlens.agent.providers import choose_provider
    from teamlens.eval import draft_ratings
    from teamlens.eval.blind_drafts import draft_three_ways

    if bool(rater) == bool(sheet):
        raise TeamLensError("Say who rates the drafts: --rater PROVIDER:MODEL, or --sheet FILE.xlsx for a person.")
    if sheet and sheet.exists():
        return list(draft_ratings.figures(draft_ratings.read_sheet(sheet), "people"))
    with teamlens.Course.as_last_run(folder, **llm) as course, progress_bar() as progress:
        second = rater and choose_provider(course.settings.model_copy(update={"llm": rater, "base_url": rater_url}))
        contests, report = draft_three_ways(course, progress)
        if not contests:
            raise TeamLensError(f"No message is due in {folder}, so there is nothing to compare.")
        say(f"The agent made {report.calls} calls, of {report.tokens:,} tokens, and replayed {report.cached}.")
        if second:
            say(f"Sending lines and drafts with names replaced to {second.place}.")
            return list(draft_ratings.figures(draft_ratings.rate_by_llm(course, contests, second), "model"))
    assert sheet
    key = draft_ratings.write_sheet(contests, sheet)
    say(f"Have {sheet} rated against docs/rubric.md, then run this again. Keep {key.name} from the rater.")
    return []
