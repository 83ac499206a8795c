"""The commands that send approved feedback, say what became of it, and report on the class."""

import json
from collections import Counter
from itertools import groupby
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import teamlens
from teamlens.cli.changes import catch_up
from teamlens.cli.options import Actor, AsJSON, CourseFolder, Yes, output
from teamlens.cli.terminal import has_terminal, on_interrupt, progress_bar, quoted, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count

if TYPE_CHECKING:
    from teamlens.delivery import Outcome, Parcel


SOME_WAIT = 3
"""The exit code of a send in which nothing went wrong, but not everything could go. Typer has 2 for bad usage."""


Via = Literal["files", "email", "canvas", "moodle"]


def send(
    course: CourseFolder,
    via: Annotated[Via, typer.Option(help="How to deliver the messages.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show who would get what, and send nothing.")] = False,
    yes: Yes = False,
    worksheet: Annotated[Path | None, typer.Option(metavar="FILE", help="Moodle's grading worksheet.")] = None,
    name: Actor = None,
    as_json: AsJSON = False,
) -> None:
    """Send the approved feedback, once.

    The exit code is 1 if a message failed or may not have arrived, and 3 if one must wait.
    """
    with teamlens.Course(course, moodle=worksheet and {"worksheet": worksheet.resolve()}) as opened:
        withdrawn = catch_up(opened)
        parcels = opened.preview(via)
        if dry_run:
            _show_dry_run(parcels, via, as_json)
            return
        if via in ("email", "canvas") and not yes:
            _confirm(parcels, via)
        with (
            on_interrupt("Stopped. `teamlens log` shows what was sent; send again for the rest."),
            progress_bar() as bar,
        ):
            outcomes = opened.send(via, only=parcels, by=name, progress=bar)
        _show_outcomes(opened, outcomes, via, as_json)
    if statuses := {outcome.status for outcome in outcomes} - {"sent"}:
        raise typer.Exit(SOME_WAIT if statuses == {"waiting"} else 1)
    if withdrawn:
        raise typer.Exit(SOME_WAIT)


def _facts(parcel: "Parcel") -> dict[str, Any]:
    item = parcel.feedback
    return {"id": item.id, "team": item.team, "to": parcel.recipient.name, "address": parcel.address}


def _list(parcels: "list[Parcel]", *, full: bool, err: bool = False) -> None:
    for (item, when), own in groupby(parcels, lambda parcel: (parcel.feedback, parcel.when)):
        say(f"{item.id}  {item.team}, {when or item.period}", err=err)
        for parcel in own:
            where = f"waits. {parcel.obstacle}" if parcel.obstacle else parcel.address
            doubt = " (may have it already)" if parcel.in_doubt else ""
            say(f"  {parcel.recipient.name}: {where}{doubt}", err=err)
        if full:
            say(f"\n{indent(item.text, '    ')}\n", err=err)


def _show_dry_run(parcels: "list[Parcel]", via: Via, as_json: bool) -> None:
    if as_json:
        listed = [_facts(p) | {"subject": p.subject, "text": p.text, "obstacle": p.obstacle} for p in parcels]
        typer.echo(json.dumps({"via": via, "dry_run": True, "parcels": listed}))
        return
    _list(parcels, full=True)
    say(f"Dry run: {count(sum(not p.obstacle for p in parcels), 'message')} would go by {via}. Nothing was sent.")


def _confirm(parcels: "list[Parcel]", via: Via) -> None:
    if not (going := sum(not parcel.obstacle for parcel in parcels)):
        return
    if not has_terminal():
        raise TeamLensError(
            f"Sending by {via} cannot be undone, and there is no terminal to ask in. Nothing was sent. "
            "Check with --dry-run, then add --yes."
        )
    _list(parcels, full=False, err=True)
    if not typer.confirm(f"Send {count(going, 'message')} by {via}? This cannot be undone.", err=True):
        raise TeamLensError("Nothing was sent.")


def _show_outcomes(course: "teamlens.Course", outcomes: "list[Outcome]", via: Via, as_json: bool) -> None:
    tally = Counter(outcome.status for outcome in outcomes)
    held = [item for item in course.feedback() if item.status in ("failed", "unknown")]
    if as_json:
        listed = [_facts(outcome.parcel) | {"status": outcome.status, "detail": outcome.detail} for outcome in outcomes]
        counts = {status: tally[status] for status in ("sent", "failed", "unknown", "waiting")}
        typer.echo(json.dumps({"via": via, **counts, "outcomes": listed, "held": [item.id for item in held]}))
    elif not outcomes:
        say("No approved message is waiting to be sent. Approve drafts in `teamlens review`.")
    else:
        rest = "".join(f"; {number} {status}" for status, number in tally.items() if status != "sent")
        say(f"{count(tally['sent'], 'message')} sent by {via}{rest}.")
        if via in ("files", "moodle"):
            for place in sorted({outcome.detail for outcome in outcomes if outcome.status == "sent"}):
                step = "They are in" if via == "files" else 'In Moodle, choose "Upload grading worksheet" and give it'
                say(f"{step} {course.folder / place}")
            if via == "files" and tally["sent"]:
                say("Open each .eml file to send it from your own mail program, or use mail-merge.csv.")
    troubles: dict[tuple[str, str], list[str]] = {}
    for outcome in outcomes:
        if outcome.status != "sent":
            who = f"{outcome.parcel.recipient.name} ({outcome.parcel.feedback.team})"
            troubles.setdefault((outcome.status, outcome.detail), []).append(who)
    for (status, detail), names in troubles.items():
        say(f"{status.capitalize()}: {', '.join(dict.fromkeys(names))}. {detail}", err=True)
    for item in held:
        advice = f" If it did: teamlens arrived {quoted(course.folder)} {item.id}" if item.status == "unknown" else ""
        say(f"Message {item.id} ({item.team}) will not be sent again by itself. {item.note}{advice}", err=True)


def log(
    course: CourseFolder,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="By default, every message.")] = None,
    as_json: AsJSON = False,
) -> None:
    """Say who approved what and when, and what became of it for each recipient."""
    with teamlens.Course(course) as opened:
        events, intake = opened.log(*ids or ()), opened.store.meetings.intake()
    if as_json:
        typer.echo(json.dumps([event._asdict() for event in events]))
        return
    for (id, team, period), own in groupby(events, lambda event: (event.id, event.team, event.period)):
        say(f"{id}  {team}, {intake.week_title(period)}")
        for event in own:
            to = f" to {event.recipient} ({event.address}) by {event.route}" if event.route else ""
            detail = f". {event.detail}" if event.detail else ""
            say(f"  {event.at}  {event.actor}: {event.action}{to}{detail}")
    if not events:
        say("Nobody has edited, approved or sent anything yet.")


def arrived(
    course: CourseFolder,
    id: Annotated[str, typer.Argument(metavar="ID", help="A message whose outcome is unknown.")],
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Who got it, if not everyone.")] = None,
    name: Actor = None,
) -> None:
    """Record that a message of unknown outcome did arrive, so that it is not sent again."""
    with teamlens.Course(course) as opened:
        item = opened.arrived(id, *names or (), by=name)
    say(f"Message {item.id} is now {item.status}. {item.note}".strip())


def sign_in(
    course: CourseFolder,
    out: Annotated[bool, typer.Option("--out", help="Remove the sign-in from this computer.")] = False,
) -> None:
    """Sign in to Microsoft 365, once, to send by email."""
    from teamlens.course.settings import load_settings
    from teamlens.delivery.microsoft import MicrosoftSignIn

    account = MicrosoftSignIn(load_settings(course).smtp, course)
    if out:
        account.path.unlink(missing_ok=True)
        say(f"This computer no longer keeps a sign-in for {account.user}.")
    else:
        account.sign_in(say)
        say(f"Signed in. `teamlens doctor {quoted(course)}` tests the mail server without sending.")


def canvas_roster(
    course: CourseFolder,
    group_set: Annotated[str | None, typer.Option(metavar="NAME", help="The group set that holds the teams.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite the roster that was downloaded before.")
    ] = False,
) -> None:
    """Download the students and their groups from Canvas into COURSE/canvas-roster.csv."""
    with teamlens.Course(course, canvas={"group_set": group_set} if group_set else None) as opened:
        path, students = opened.pull_canvas_roster(replace=replace)
    teams = {student.team for student in students if student.team}
    say(f"Wrote {count(len(students), 'student')} in {count(len(teams), 'team')} to {path}.")
    for lack, key in (("in no group", "team"), ("without an email address", "email")):
        if number := sum(not getattr(student, key) for student in students):
            say(f"{count(number, 'student')} {lack}.")


def report(
    course: CourseFolder,
    out: Annotated[Path | None, output("DIR", "Where to write.  [default: COURSE/reports]")] = None,
    as_json: AsJSON = False,
) -> None:
    """Write HTML pages and tables for the instructor, and a separate page to give each student."""
    with teamlens.Course(course) as opened:
        catch_up(opened)
        with progress_bar() as progress:
            written = opened.report(out, progress=progress)
    if as_json:
        typer.echo(json.dumps(written.summary))
        return
    say(f"For you: {written.index}, with {count(written.summary['teams'], 'team')} and the tables.")
    if pages := len(written.student_pages):
        say(
            f"For students: {count(pages, 'page')} in {written.student_pages[0].parent}. Give each only their own page."
        )
    else:
        say("There are no pages for students, as no feedback is approved yet.")
