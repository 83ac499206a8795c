"""The researcher's studies: outcomes on the facets, the facets' structure, and a controlled experiment."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamlens import studies
from teamlens.cli.models import CodebookName, Codes, code_names
from teamlens.cli.options import Actor, CourseFolder, group, output
from teamlens.cli.terminal import progress_bar, quoted, say
from teamlens.course.progress import Progress
from teamlens.course.text import count

if TYPE_CHECKING:
    import pandas as pd

    from teamlens.store.experiment import Assignment
    from teamlens.studies.result import StudyResult

Source = Annotated[Path, typer.Argument(metavar="TALK", help="A course, or a table of lines.")]
Marks = Annotated[Path, typer.Argument(metavar="OUTCOMES", help="A table with a row for each student or team.")]
Outcomes = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Repeatable. By default, all with numbers.")]
Covariates = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="A column to control for. Repeatable.")]
Classifiers = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeatable. By default, all that ship.")]
Refit = Annotated[bool, typer.Option("--refit", help="Score each team with models fitted to the other teams' codes.")]
Out = Annotated[Path, output("DIR", "Where to save the page, plot and tables.")]
_OUT = Path("teamlens-study")


def facets(
    talk: Source,
    table: Marks,
    outcome: Outcomes = None,
    covariate: Covariates = None,
    classifier: Classifiers = None,
    codebook: CodebookName = None,
    codes: Codes = "",
    refit: Refit = False,
    out: Out = _OUT,
) -> None:
    """Fit mixed models of each outcome on each facet or code, for people's codes and each model."""

    with _running(out) as progress:
        result = studies.facet_models(
            talk,
            table,
            outcomes=outcome or (),
            covariates=covariate or (),
            classifiers=classifier or (),
            codebook=codebook,
            codes=code_names(codes),
            refit=refit,
            progress=progress,
        )
    title = f"{count(len(result.models), 'model')}, standardised, controlling for {', '.join(result.covariates)}"
    _finish(result, out, {title: result.models.drop(columns=["se", "df", "icc", "why"])})
    if len(result.failed):
        say(f"{count(len(result.failed), 'model')} gave no estimate. The notes say why.", err=True)
        raise typer.Exit(1)


def structure(
    talk: Source, classifier: Classifiers = None, codebook: CodebookName = None, refit: Refit = False, out: Out = _OUT
) -> None:
    """Correlate the facets, and test whether the indicators fit the six sub-facets."""
    from teamlens.studies.result import readable

    with _running(out) as progress:
        result = studies.facet_structure(
            talk, classifiers=classifier or (), codebook=codebook, refit=refit, progress=progress
        )
    fit = readable(result.fit).set_index("source").T.reset_index(names="") if len(result.fit) else result.fit
    tables = {"Between facets": result.correlations, "Between sources": result.agreement}
    tables |= {"Loadings on the factor closest to each facet": result.loadings, "Factors": fit}
    _finish(result, out, tables | {"Fit of the sub-facets, and of simpler models": result.subfacet_fit})


def sequences(
    talk: Source,
    codebook: CodebookName = None,
    codes: Codes = "",
    classifier: Annotated[str | None, typer.Option(metavar="NAME", help="Use a model's codes, not people's.")] = None,
    lag: Annotated[int, typer.Option(metavar="N", help="How many lines later.")] = 1,
    out: Out = Path("teamlens-sequences"),
) -> None:
    """Find which code follows which and who follows whom, and write the codes for rENA and tna."""

    with _running(out) as progress:
        result = studies.sequences(
            talk, codebook=codebook, codes=code_names(codes), classifier=classifier, lag=lag, progress=progress
        )
    furthest = result.transitions["z"].abs().nlargest(15).index
    _finish(result, out, {"The transitions furthest from chance": result.transitions.loc[furthest]})


def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    teams: Annotated[int, typer.Option(metavar="N")] = 24,
    seed: Annotated[int, typer.Option(metavar="N")] = 0,
) -> None:
    """Write a simulated class with planted effects, to try the studies on."""

    studies.simulate(folder, teams=teams, seed=seed)
    say(f"A simulated class is in {folder}. {folder / 'course' / 'README.md'} says what was planted.")


def assign(
    course: CourseFolder,
    arms: Annotated[str, typer.Option(metavar="A,B", help="Two or more of none, team, individual and both.")] = "",
    seed: Annotated[int | None, typer.Option(metavar="N", help="By default a random one. It is recorded.")] = None,
    name: Actor = None,
) -> None:
    """Assign teams at random to kinds of feedback. It cannot be redone; a second run adds only new teams."""

    with progress_bar() as progress:
        result = studies.assign(course, arms=[arms] if arms else (), seed=seed, by=name, progress=progress)
    _print_assignment(result.assignment)
    say(f"\n{count(len(result.added), 'team')} newly assigned.")
    for note in result.notes:
        say(note)
    if result.withheld:
        say(f"{count(len(result.withheld), 'message')} taken out of the queue.")
    for item in result.withheld:
        if item.status == "rejected":
            say(f"  {item.id}, for {item.addressee or item.team}, was edited or approved. It is kept, as rejected.")
    say(f"Next: teamlens run {quoted(course)}")


def show(course: CourseFolder) -> None:
    """Print the recorded assignment."""
    from teamlens.store import Store
    from teamlens.studies.assignment import recorded

    with Store(course) as store:
        _print_assignment(recorded(store))


def analyse(
    course: CourseFolder, table: Marks, outcome: Outcomes = None, covariate: Covariates = None, out: Out = _OUT
) -> None:
    """Estimate the effect of each kind of feedback, with its interval."""

    with _running(out) as progress:
        result = studies.feedback_effects(
            course, table, outcomes=outcome or (), covariates=covariate or (), progress=progress
        )
    _finish(result, out, {"Teams in each arm": result.arms, "Effects, with 95% intervals": result.effects})


def end(course: CourseFolder) -> None:
    """End the experiment, so that every team gets feedback again. The assignment stays on record."""

    say(f"The experiment ended at {studies.end_experiment(course).ended}. The next run drafts for every team.")


def _print_assignment(record: "Assignment") -> None:
    say(f"Seed {record.seed}; arms: {', '.join(record.arms)}." + (f" Ended at {record.ended}." if record.ended else ""))
    for draw in record.draws:
        say(f"Drawn at {draw.at} by {draw.by}:")
        for arm in record.arms:
            if teams := [team for team in draw.teams if draw.teams[team] == arm]:
                say(f"  {arm}: {', '.join(teams)}")
    for team, old in record.renamed.items():
        say(f"{team} counts as {old}.")


@contextmanager
def _running(out: Path) -> Iterator[Progress]:
    """Refuse an unusable output folder before the work starts, and then show its progress."""
    from teamlens.output.files import check_folder

    check_folder(out)
    with progress_bar() as progress:
        yield progress


def _finish(result: "StudyResult", out: Path, tables: "dict[str, pd.DataFrame]") -> None:
    from teamlens.studies.result import readable

    page = result.save(out)
    for title, table in tables.items():
        if len(table):
            say(f"{title}:\n{readable(table).to_string(index=False)}\n")
    for note in result.notes:
        say(note)
    say(f"Saved {page}, with its tables beside it.")


STUDY = group("study", "Relate the facets to outcomes, and check their structure.", facets, structure, simulate)
EXPERIMENT = group("experiment", "Run a controlled experiment on feedback.", assign, show, analyse, end)
