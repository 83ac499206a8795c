"""The commands that take a course from its files to approved drafts."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from teamlens.cli.terminal import LLM, Actor, BaseURL, CourseFolder, has_terminal, progress_bar, quoted, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

Classifier = Annotated[
    str | None, typer.Option(metavar="NAME", help="forest, forest-categories, or a folder made by `teamlens train`.")
]


_BANNED = "The EU AI Act, Art. 5(1)(f), forbids inferring emotions from them in education."


class Level(StrEnum):
    team = "team"
    individual = "individual"
    both = "both"
    needed = "needed"


def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("teamlens-demo")) -> None:
    """Try TeamLens on an invented course: write it to DIR, run it and open the review."""
    from teamlens.sample import write_sample

    write_sample(folder)
    say(f"The sample course is in {folder}. Its people and their talk are invented and model-written.")
    run(folder, level=Level.both)
    if has_terminal():
        review(folder)
    else:
        drafts(folder, full=True)


def run(
    course: CourseFolder,
    roster: Annotated[Path | None, typer.Option(metavar="FILE", help="A roster, if it is not in the folder.")] = None,
    llm: LLM = None,
    base_url: BaseURL = None,
    level: Annotated[
        Level | None,
        typer.Option(help="Who gets a draft. needed: teams, and students with something to hear.  [default: team]"),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Draft for every period, not only the newest.")] = False,
    budget: Annotated[
        int | None, typer.Option(metavar="TOKENS", help="Stop asking the LLM at this many tokens.")
    ] = None,
    classifier: Classifier = None,
    faces: Annotated[bool, typer.Option("--faces", help=f"Measure heads and expressions in videos. {_BANNED}")] = False,
    voice: Annotated[bool, typer.Option("--voice", help=f"Measure how lively the voices are. {_BANNED}")] = False,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to spread the work.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON, for unattended use.")] = False,
) -> None:
    """Read and score the meetings in a folder, and draft feedback. Nothing is sent."""
    from teamlens.cli.summary import print_summary, summary
    from teamlens.pipeline import Course

    options = {
        "roster": roster,
        "llm": llm,
        "base_url": base_url,
        "classifier": classifier,
        "all_periods": every or None,
        "faces": faces or None,
        "voice": voice or None,
        "cluster": cluster,
    }
    agent = None if budget is None else {"token_budget": budget}
    with Course(course, level=level and level.value, agent=agent, **options) as opened:
        try:
            with progress_bar() as progress:
                result = opened.run(progress=progress)
        except KeyboardInterrupt:
            say("Stopped. What was finished is saved, and the next run goes on from there.", err=True)
            raise typer.Exit(130) from None
        if as_json:
            typer.echo(json.dumps(summary(opened, result)))
        else:
            print_summary(opened, result, quoted(course))
    for report in result.problems:
        say(f"Could not read {report.path}: {report.problem}", err=True)
    if result.llm and result.llm.failure:
        say(f"{result.llm.failure} Rule-based drafts stand in, and the next run asks the LLM again.", err=True)
    if not result.ok:
        raise typer.Exit(1)


def review(course: CourseFolder, name: Actor = None, llm: LLM = None, base_url: BaseURL = None) -> None:
    """Read, edit, approve and send the drafts, in the terminal."""
    from teamlens.pipeline import Course, login
    from teamlens.tui import review as open_review

    with Course(course, llm=llm, base_url=base_url) as opened:
        opened.store  # noqa: B018 - a course that was never run is refused before the screen is taken over
        if not has_terminal():
            raise TeamLensError(
                "The review needs a terminal. Without one, use `teamlens drafts` and `teamlens approve`."
            )
        open_review(opened, name or login())


def drafts(
    course: CourseFolder, full: Annotated[bool, typer.Option("--full", help="Print each message's text too.")] = False
) -> None:
    """List the messages with their ids and states."""
    from teamlens.feedback.policy import ReviewPolicy
    from teamlens.pipeline import Course, approval, login

    with Course(course) as opened:
        items, intake = opened.feedback(), opened.store.meetings.intake()
        policy = ReviewPolicy(opened.store.meetings.headlines())
        if full:
            approval.note_shown(opened.store, (item for item in items if item.revision), login())
        for item in items:
            if item.status != "superseded":
                to = ", ".join(item.to) or "nobody yet"
                when = intake.week_title(item.period)
                say(f"{item.id}  {item.status:8}  {item.team}, {when}  to {to}  (drafted by {item.drafted_by})")
                if item.note:
                    say(f"  Note: {item.note}")
                elif item.status == "draft" and (caution := policy.caution(item)):
                    say(f"  Read it closely: there is {caution}.")
                if full:
                    say("\n" + "".join(f"    {line}\n" if line else "\n" for line in item.text.splitlines()))


def approve(
    course: CourseFolder,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="As `teamlens drafts` lists them.")] = None,
    every: Annotated[bool, typer.Option("--all", help="All that wait, except those that need a close look.")] = False,
    name: Actor = None,
) -> None:
    """Approve the named drafts. One that a colleague has edited or rejected must be read first."""
    from teamlens.feedback.policy import ReviewPolicy, approve_together
    from teamlens.pipeline import Course, login

    if every == bool(ids):
        raise typer.BadParameter("Name the drafts to approve, or else give --all.")
    with Course(course) as opened:
        if ids:
            approved = opened.approve(*ids, by=name)
        else:
            batch = ReviewPolicy(opened.store.meetings.headlines()).batch(opened.feedback())
            approved = approve_together(opened.store, batch.plain, name or login())
            for sentence in batch.omissions:
                say(sentence)
    say(f"Approved {count(len(approved), 'draft')}. Nothing goes out until `teamlens send`.")


def export(course: CourseFolder, _: Annotated[bool, typer.Option("--json", help="The only format.")] = True) -> None:
    """Print the meetings' scores and findings, and all feedback, as JSON."""
    from teamlens.cli.changes import catch_up
    from teamlens.pipeline import Course

    with Course(course) as opened:
        catch_up(opened)
        # Unbuffered, Python lets a write that fills the disk pass. The next one fails.
        typer.echo(json.dumps(opened.export()), nl=False)
        typer.echo()


def score(
    file: Annotated[Path, typer.Argument(help="A transcript, or a table with a text column.", show_default=False)],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="OUT.csv", help="Where to write.", show_default=False)],
    classifier: Classifier = None,
) -> None:
    """Score every line of one file. No course and no LLM."""
    from teamlens import pipeline
    from teamlens.output.tables import write_table

    if out.exists() and file.exists() and out.samefile(file):
        raise TeamLensError(f"{out} is the file being scored. Choose another name for the scores.")
    with progress_bar() as progress:
        table = pipeline.score(file, classifier=classifier, progress=progress)
    unscored = int((table["sentiment"] == "").sum())
    write_table(table, out)
    say(f"Wrote {count(len(table), 'line')} to {out}.")
    if unscored:
        say(f"{count(unscored, 'line')} got no scores: the models cover only English.", err=True)


def register(app: typer.Typer) -> None:
    for command in (demo, run, review, drafts, approve, export, score):
        app.command()(command)
