"""A course, as the Python API and both front ends see it."""

import getpass
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback
from teamlens.course.findings import Finding
from teamlens.course.flags import Flag
from teamlens.course.intake import Intake, Meeting
from teamlens.course.progress import Progress
from teamlens.course.records import Analysis
from teamlens.course.settings import REPORTS_FOLDER, load_settings
from teamlens.pipeline import approval
from teamlens.pipeline.result import RunResult
from teamlens.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from teamlens.course.roster import Student
    from teamlens.delivery import Outcome, Parcel
    from teamlens.delivery.history import Event
    from teamlens.pipeline.catch_up import CaughtUp
    from teamlens.pipeline.corrections import Corrector
    from teamlens.ratings.panel import Panel
    from teamlens.reports.writer import ReportFiles
    from teamlens.store.forget import Erased
    from teamlens.store.notes import Note
    from teamlens.store.search import Hit

_REPEATED = {"roster", "level", "period", "all_periods", "window_minutes", "classifier", "quality_model", "course"}
_REPEATED |= {"reading", "faces", "voice", "models", "media"}
"""The options that decide what is read, scored and drafted."""


class Course:
    """Open a course's folder, to run it, review its drafts and send them.

    Parameters
    ----------
    folder : str or Path
        Where the transcripts and the roster are.
    **options
        Any setting, such as `level`, `llm` or `roster`. They take precedence over the environment and `teamlens.toml`.

    Examples
    --------
    >>> with Course("teamlens-demo", level="needed") as course:  # doctest: +SKIP
    ...     first = course.run().drafted[0]
    ...     course.approve(first.id)
    ...     course.send("files")
    """

    def __init__(self, folder: str | Path, **options: Any) -> None:
        self.folder = Path(folder)
        if not self.folder.is_dir():
            raise TeamLensError(f"{folder} is not a folder. Name the folder that holds the course's transcripts.")
        self._options = {key: value for key, value in options.items() if value is not None}
        self.reload_settings()
        self._seen: set[str] = set()

    def reload_settings(self) -> None:
        """Read `teamlens.toml` and the environment again. The options that were given still take precedence."""
        self.settings = load_settings(self.folder, **self._options)

    @classmethod
    def as_last_run(cls, folder: str | Path, **options: Any) -> Self:
        """Open a course with its last run's options, so that reading it again changes neither people nor scores."""
        if Store.exists(Path(folder)):
            with Store(Path(folder)) as store:
                options = store.meetings.intake().options | options
        return cls(folder, **options)

    def refresh(self, progress: Progress | None = None) -> Intake:
        """Read and score what is new, and draft nothing. A course that was run on tables only catches up."""
        if not (Store.exists(self.folder) and self.store.meetings.intake().from_tables):
            return self.run(progress=progress, draft=False).intake
        self.catch_up(progress)
        return self.store.meetings.intake()

    @cached_property
    def store(self) -> Store:
        return Store(self.folder)

    @cached_property
    def ratings(self) -> "Panel":
        """People's ratings of the meetings, and the model that learns from them."""
        from teamlens.ratings.panel import Panel

        return Panel(self.store, self.catch_up)

    def close(self) -> None:
        self.__dict__.pop("ratings", None)
        if store := self.__dict__.pop("store", None):
            store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(
        self, *, tables: "Sequence[pd.DataFrame]" = (), progress: Progress | None = None, draft: bool = True
    ) -> RunResult:
        """Read the folder, score what is new and queue drafts. Nothing is sent.

        Parameters
        ----------
        tables : sequence of DataFrame
            Further talk, with at least the columns `speaker` and `text`.
        progress : Progress, optional
            Is told of each stage.
        draft : bool
            False to read and score only.
        """
        from teamlens.pipeline.run import Run

        return Run(self.folder, self.settings, self._repeatable_options(), progress or Progress())(tables, draft=draft)

    def _repeatable_options(self) -> dict[str, Any]:
        options = self.settings.model_dump(mode="json", include=self._options.keys() & _REPEATED, exclude_unset=True)
        for key in options.keys() & {"roster", "classifier", "quality_model", "models"}:
            if options[key] and Path(options[key]).exists():
                options[key] = str(Path(options[key]).resolve())
        return options

    def run_again(self, progress: Progress | None = None) -> RunResult:
        """Run with the options of the last run, but with no LLM."""
        if self.store.meetings.intake().from_tables:
            raise TeamLensError("The last run was given tables that are not in the folder. Run it again from Python.")
        with Course.as_last_run(self.folder, llm="") as course:
            return course.run(progress=progress)

    def meetings(self) -> list[Analysis]:
        return list(self.store.meetings)

    def feedback(self) -> list[Feedback]:
        self.store.deliveries.recover()
        items = self.store.feedback.all()
        self._seen = set(map(approval.version, items))
        return items

    def approve(self, *ids: str, by: str | None = None) -> list[Feedback]:
        """Approve all of the named drafts or, if one cannot be, none.

        A draft that someone else has edited or rejected is refused until `feedback()` has returned it as it now is.
        """
        return approval.approve(self.store, ids, by or login(), login(), self._seen)

    def catch_up(self, progress: Progress | None = None) -> "CaughtUp":
        """Apply the rosters, opt-outs and corrections that came after the last run, and return what changed.

        `preview`, `send`, `report`, `export` and `redraft` call it first. New meetings wait for `run`.
        """
        from teamlens.pipeline.catch_up import catch_up

        options = {key: value for key, value in self._repeatable_options().items() if key in ("roster", "reading")}
        return catch_up(self.folder, options, progress or Progress())

    def redraft(self, seen: Feedback, note: str = "", *, by: str | None = None) -> Feedback:
        """Word a draft anew, in place. Without an LLM, the only notes understood are "shorter" and "longer"."""
        from teamlens.pipeline.redraft import redraft

        self.catch_up()
        return redraft(self.store, self.settings, seen, note, by or login())

    def dismiss(self, meeting: Meeting, finding: Finding, *, by: str | None = None, dismissed: bool = True) -> None:
        """Mark a finding as wrong, or take that back. Untouched drafts follow at once, by rules."""
        self._corrector(meeting, by).dismiss(finding, dismissed=dismissed)

    def correct_task(
        self, meeting: Meeting, line: int, *, remove: bool = False, by: str | None = None, **changes: str | None
    ) -> None:
        """Put right the task at a line, make a task of the line, or say that it is none. This outlasts every run.

        Parameters
        ----------
        meeting : Meeting
        line : int
            The line's number, from 1.
        remove : bool
            Take the task out of the minutes.
        by : str, optional
            The name for the log.
        **changes
            Any of `owner` (a member's name, or None), `status` and `due`.

        Examples
        --------
        >>> course.correct_task(analysis.meeting, 42, owner="Ada Quill", status="done")  # doctest: +SKIP
        """
        self._corrector(meeting, by).correct_task(line, changes, remove=remove)

    def uncorrect_task(self, meeting: Meeting, line: int) -> None:
        """Take back every correction to the task at a line."""
        self._corrector(meeting, None).uncorrect_task(line)

    def add_finding(
        self, meeting: Meeting, kind: str, speaker: str | None = None, lines: Sequence[int] = (), by: str | None = None
    ) -> None:
        """Raise a concern that was missed, with the lines that show it. `dismiss` takes it back."""
        self._corrector(meeting, by).add_finding(kind, speaker, lines)

    def _corrector(self, meeting: Meeting, by: str | None) -> "Corrector":
        from teamlens.pipeline.corrections import Corrector

        return Corrector(self.store, self.settings, meeting, by or login())

    def mark_read(self, meeting: Meeting, flag: Flag, *, by: str | None = None, read: bool = True) -> None:
        """Mark a flag's lines as read, or take that back. A flag that gains a line is unread again."""
        self.store.meetings.mark_read(meeting.team, meeting.name, flag, by or login(), read=read)

    def write(self, team: str, text: str, *, student: str = "", by: str | None = None) -> Feedback:
        """Queue a message in your own words, to a team or one student of it. It waits for approval like a draft."""
        from teamlens.feedback.handwritten import write_message

        return write_message(self.store, team, student, text, by or login())

    def note(self, team: str, text: str, *, student: str = "", by: str | None = None) -> "Note":
        """Keep a private note on a team or on one student of it. It reaches no student and no LLM."""
        from teamlens.feedback.handwritten import keep_note

        return keep_note(self.store, team, student, text, by or login())

    def search(self, phrase: str) -> "list[Hit]":
        """Return the team, meeting and number of each line that holds a phrase, the newest meetings first."""
        meetings = self.store.meetings
        return meetings.search(headline.meeting for headline in meetings.headlines()).find(phrase)

    def assign(self, reviewers: Sequence[str], teams: Sequence[str] = ()) -> None:
        """Share the named teams, or else all that have no reviewer, evenly between these reviewers."""
        from teamlens.feedback.reviewers import assign

        assign(self.store, reviewers, teams)

    def preview(self, via: str, *, nudges: bool = False) -> "list[Parcel]":
        """List exactly who would get what by `files`, `email`, `canvas` or `moodle`. It sends nothing."""
        from teamlens.delivery import preview

        self.catch_up()
        return preview(self.store, self.settings, via, nudges=nudges)

    def send(
        self,
        via: str,
        *,
        only: "Sequence[Parcel] | None" = None,
        by: str | None = None,
        progress: Progress | None = None,
    ) -> "list[Outcome]":
        """Send what is approved; with `only`, just those previewed parcels that are still approved unchanged."""
        from teamlens.delivery import send

        self.catch_up(progress)
        return send(self.store, self.settings, via, by or login(), only, progress or Progress())

    def arrived(self, id: str, *names: str, by: str | None = None) -> Feedback:
        """Record that a message of unknown outcome did reach the named recipients, or all who are in doubt."""
        return self.store.deliveries.confirm(id, list(names), by or login())

    def log(self, *ids: str) -> "list[Event]":
        """List who did what to each message and when, and what became of it for each recipient."""
        from teamlens.delivery.history import history

        return history(self.store, ids)

    def pull_canvas_roster(self, *, replace: bool = False) -> "tuple[Path, list[Student]]":
        """Write Canvas's students and groups into the course, as a roster."""
        from teamlens.delivery.canvas_roster import pull_roster

        return pull_roster(self.folder, self.settings.canvas, replace=replace)

    def report(self, out: str | Path | None = None, *, progress: Progress | None = None) -> "ReportFiles":
        """Write the HTML pages and the tables, by default into the course's `reports` folder."""
        from teamlens.reports.writer import write_reports

        self.catch_up(progress)
        return write_reports(self.store, Path(out or self.folder / REPORTS_FOLDER), progress or Progress())

    def forget(
        self,
        *,
        student: str | None = None,
        meeting: str | None = None,
        team: str | None = None,
        everything: bool = False,
        progress: Progress | None = None,
    ) -> "Erased":
        """Erase one of the three for good. `team` tells apart students or meetings of the same name."""
        from teamlens.pipeline.forgetting import forget

        what: dict[str, Any] = {"student": student, "meeting": meeting, "team": team, "everything": everything}
        return forget(self.store, self.settings, progress or Progress(), **what)

    def share(self, group: str | None) -> None:
        """Open the state, the outbox and the reports to a Unix group or, with None, to their owner alone."""
        self.store.database.access.share(group)
        self.store.generated.protect()

    def export(self) -> dict[str, Any]:
        """Return what `teamlens export --json` prints."""
        from teamlens.reports.export import export

        self.catch_up()
        return export(self.store)


def login() -> str:
    """Return the user's login, which goes into the log where no name is given."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
