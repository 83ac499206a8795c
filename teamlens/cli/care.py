"""The commands that look after students' data: `forget` and `share`."""

from typing import Annotated

import typer

from teamlens.cli.terminal import CourseFolder, has_terminal, progress_bar, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count, natural_key


def forget(
    course: CourseFolder,
    student: Annotated[str | None, typer.Option(metavar="WHO", help="A full name, an email address or an id.")] = None,
    meeting: Annotated[str | None, typer.Option(metavar="NAME", help="A meeting's name, date or file.")] = None,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Their team, if the name fits several.")] = None,
    everything: Annotated[bool, typer.Option("--everything", "--all", help="All that TeamLens holds.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Erase a student, a meeting or everything, for good: from the store, the reports and the outbox."""
    from teamlens.pipeline import Course

    if not (student or meeting or everything):
        raise TeamLensError("Say what to forget: one of --student WHO, --meeting NAME or --everything.")
    with Course(course) as opened:
        opened.store  # noqa: B018 - a course that was never run is refused before the question
        if not yes:
            if not has_terminal():
                raise TeamLensError("Forgetting cannot be undone, and there is no terminal to ask in. Add --yes.")
            say("All reports go too, and the outbox's copies of the messages concerned, even if not yet passed on.")
            if not typer.confirm(f"Forget {student or meeting or 'everything'}? This cannot be undone."):
                raise TeamLensError("Nothing was erased.")
        with progress_bar() as progress:
            erased = opened.forget(
                student=student, meeting=meeting, team=team, everything=everything, progress=progress
            )
    say(
        f"Forgot {erased.what}: {count(len(erased.messages), 'message')} deleted or changed, and "
        f"{count(erased.files, 'generated file')} deleted or shortened. Later runs leave it out."
    )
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
    """Let a group of assistants read and change the course's state, its outbox and its reports."""
    from teamlens.pipeline import Course

    if (group is None) != private:
        raise TeamLensError("Name the group to share with, or give --private to stop sharing.")
    with Course(course) as opened:
        opened.share(group)
    if private:
        say("Only you can open the course's state now.")
    else:
        say(f"Members of {group} can now review and send. They also need to read and write {course} itself.")


def register(app: typer.Typer) -> None:
    for command in (forget, share):
        app.command()(command)
