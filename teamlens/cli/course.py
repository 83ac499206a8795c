"""The commands that take a course from its files to approved drafts."""

import json
from pathlib import Path
from textwrap import indent
from typing import Annotated, Literal

import typer

import teamlens
from teamlens.cli.changes import catch_up
from teamlens.cli.options import LLM, Actor, AsJSON, BaseURL, Classifier, CourseFolder, Roster, output
from teamlens.cli.terminal import has_terminal, on_interrupt, progress_bar, quoted, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

_BANNED = "The EU AI Act, Art. 5(1)(f), forbids inferring emotions from them in education."
_LEVEL = "Who gets a draft. needed: every team, and each student with a finding.  [default: team]"


def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("teamlens-demo")) -> None:
    """Try TeamLens on an invented course: write it to DIR, run it and open the review."""
    from teamlens.sample import write_sample

    write_sample(folder)
    say(f"The sample course is in {folder}. Its people and their talk are invented and model-written.")
    run(folder, level="both")
    if has_terminal():
        review(folder)
    else:
        drafts(folder, full=True)


def run(
    course: CourseFolder,
    roster: Roster = None,
    llm: LLM = None,
    base_url: BaseURL = None,
    level: Annotated[Literal["team", "individual", "both", "needed"] | None, typer.Option(help=_LEVEL)] = None,
    every: Annotated[bool, typer.Option("--all", help="Draft for every week, not only the newest.")] = False,
    budget: Annotated[
        int | None, typer.Option(metavar="TOKENS", help="Stop before the LLM uses more tokens than this.")
    ] = None,
    classifier: Classifier = None,
    faces: Annotated[bool, typer.Option("--faces", help=f"Measure heads and expressions in videos. {_BANNED}")] = False,
    voice: Annotated[bool, typer.Option("--voice", help=f"Measure how lively the voices are. {_BANNED}")] = False,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to spread the work.")] = None,
    as_json: AsJSON = False,
) -> None:
    """Read and score the meetings in a folder, and draft feedback. Nothing is sent."""
    from teamlens.cli.summary import print_summary, summary

    given = {"roster": roster, "llm": llm, "base_url": base_url, "classifier": classifier, "cluster": cluster}
    # A switch that is off leaves the settings file to decide.
    switches = {"all_periods": every or None, "faces": faces or None, "voice": voice or None}
    agent = None if budget is None else {"token_budget": budget}
    with teamlens.Course(course, level=level, agent=agent, **given, **switches) as opened:
        with on_interrupt("Stopped. What was finished is saved, and the next run resumes."), progress_bar() as progress:
            result = opened.run(progress=progress)
        if as_json:
            typer.echo(json.dumps(summary(opened, result)))
        else:
            print_summary(opened, result, quoted(course))
    for report in result.problems:
        say(f"Could not read {report.path}: {report.problem}", err=True)
    if result.llm and result.llm.failure:
        say(f"{result.llm.failure} Rule-based drafts were used instead. The next run asks the LLM again.", err=True)
    if not result.ok:
        raise typer.Exit(1)


def review(course: CourseFolder, name: Actor = None, llm: LLM = None, base_url: BaseURL = None) -> None:
    """Read, edit, approve and send the drafts, in the terminal."""
    from teamlens.pipeline import login
    from teamlens.tui import review as open_review

    with teamlens.Course(course, llm=llm, base_url=base_url) as opened:
        opened.store  # noqa: B018 - a course that was never run is refused before the screen is taken over
        if not has_terminal():
            raise TeamLensError("The review needs a terminal. Use `teamlens drafts` and `teamlens approve` instead.")
        open_review(opened, name or login())


def drafts(
    course: CourseFolder, full: Annotated[bool, typer.Option("--full", help="Print each message's text too.")] = False
) -> None:
    """List the messages with their ids and states."""
    from teamlens.feedback.policy import ReviewPolicy
    from teamlens.pipeline import approval, login

    with teamlens.Course(course) as opened:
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
                    say(f"\n{indent(item.text, '    ')}\n")


def approve(
    course: CourseFolder,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="As `teamlens drafts` lists them.")] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Every waiting draft, except those that you must read one by one.")
    ] = False,
    name: Actor = None,
) -> None:
    """Approve the named drafts. One that a colleague has edited or rejected must be read first."""
    from teamlens.feedback.policy import ReviewPolicy, approve_together
    from teamlens.pipeline import login

    if every == bool(ids):
        raise typer.BadParameter("Give the ids of the drafts to approve, or use --all.")
    with teamlens.Course(course) as opened:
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
    with teamlens.Course(course) as opened:
        catch_up(opened)
        # Unbuffered, Python lets a write that fills the disk pass. The next one fails.
        typer.echo(json.dumps(opened.export()), nl=False)
        typer.echo()


def score(
    file: Annotated[Path, typer.Argument(help="A transcript, or a table with a text column.")],
    out: Annotated[Path, output("OUT.csv", "Where to write the scores.")],
    classifier: Classifier = None,
) -> None:
    """Score every line of one file. No course and no LLM."""
    if out.exists() and file.exists() and out.samefile(file):
        raise TeamLensError(f"{out} is the file being scored. Choose another name for the scores.")
    with progress_bar() as progress:
        table = teamlens.score(file, classifier=classifier, progress=progress)
    from teamlens.output.tables import write_table  # only now, so that the models start to load sooner

    write_table(table, out)
    say(f"Wrote {count(len(table), 'line')} to {out}.")
    if unscored := int((table["sentiment"] == "").sum()):
        say(f"{count(unscored, 'line')} got no scores: the models cover only English.", err=True)
