"""The commands that look after a course: `forget`, `share` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer

import teamlens
from teamlens.cli.options import LLM, BaseURL, CourseFolder, Yes
from teamlens.cli.terminal import has_terminal, progress_bar, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count, natural_key


def forget(
    course: CourseFolder,
    student: Annotated[str | None, typer.Option(metavar="WHO", help="A full name, an email address or an id.")] = None,
    meeting: Annotated[str | None, typer.Option(metavar="NAME", help="A meeting's name, date or file.")] = None,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Their team, if the name fits several.")] = None,
    everything: Annotated[bool, typer.Option("--everything", "--all", help="Everything in the store.")] = False,
    yes: Yes = False,
) -> None:
    """Permanently erase a student, a meeting or everything from the store, the reports and the outbox."""
    if not (student or meeting or everything):
        raise TeamLensError("Say what to forget: one of --student WHO, --meeting NAME or --everything.")
    with teamlens.Course(course) as opened:
        opened.store  # noqa: B018 - a course that was never run is refused before the question
        if not yes:
            if not has_terminal():
                raise TeamLensError("Forgetting cannot be undone, and there is no terminal to ask in. Add --yes.")
            say(
                "This also deletes all reports, and the affected messages in the outbox, even any you have yet to mail."
            )
            if not typer.confirm(f"Forget {student or meeting or 'everything'}? This cannot be undone."):
                raise TeamLensError("Nothing was erased.")
        with progress_bar() as progress:
            erased = opened.forget(
                student=student, meeting=meeting, team=team, everything=everything, progress=progress
            )
    say(
        f"Forgot {erased.what}: {count(len(erased.messages), 'message')} deleted or changed, and "
        f"{count(erased.files, 'generated file')} deleted or changed. Later runs will not bring back what was erased."
    )
    for folder in sorted(erased.kept_reports)[:20]:
        say(f"The reports in {folder} are from another copy of this course, and were kept. You can delete them.")
    say("Your own files are unchanged: the roster, any answers in who-is-who.csv, and the transcripts.")
    for path in sorted(erased.sources, key=natural_key)[:20]:
        say(f"  {path}")
    if len(erased.sources) > 20:
        say(f"  and {len(erased.sources) - 20} more")


def share(
    course: CourseFolder,
    group: Annotated[str | None, typer.Argument(metavar="[GROUP]", help="A Unix group to which you belong.")] = None,
    private: Annotated[bool, typer.Option("--private", help="Stop sharing.")] = False,
) -> None:
    """Let a group of assistants review and send, and read the course's outbox and reports."""
    if (group is None) != private:
        raise TeamLensError("Name the group to share with, or give --private to stop sharing.")
    with teamlens.Course(course) as opened:
        opened.share(group)
    if private:
        say("Sharing has stopped. Only you can open the drafts, the outbox and the reports.")
    else:
        say(f"Members of {group} can now review and send. They also need permission to read and write {course}.")


def doctor(
    course: Annotated[Path, typer.Argument(metavar="[COURSE]", help="A course, for its settings.")] = Path(),
    llm: LLM = None,
    base_url: BaseURL = None,
) -> None:
    """Check which extras, models and services work. It contacts only those that the settings name."""
    from teamlens.doctor import examine

    states = set()
    for check in examine(course, teamlens.Course(course, llm=llm, base_url=base_url).settings):
        say(f"{check.state:7} {check.what}: {check.detail}")
        states.add(check.state)
    if "fault" in states:
        raise typer.Exit(1)
