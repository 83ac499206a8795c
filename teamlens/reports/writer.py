"""Write a course's reports into a folder, and take back those of last time that no longer hold."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.settings import GENERATED_MARKER, STATE_FOLDER
from teamlens.reports.briefing import Briefings
from teamlens.reports.overview import Overview, overview
from teamlens.reports.pages import Pages, meeting_page, student_page, team_page
from teamlens.reports.student_report import StudentReport
from teamlens.reports.students import StudentOverview
from teamlens.reports.tables import ReportTables
from teamlens.store import Store
from teamlens.store.generated import REPORT

_INDEX, _INSTRUCTOR, _STUDENTS = "index.html", "instructor", "for-students"
_OURS = b'<meta name="generator" content="TeamLens">'


@dataclass(frozen=True)
class ReportFiles:
    index: Path
    student_pages: list[Path]
    summary: dict[str, Any]
    """What `teamlens report --json` prints."""


class _ReportFolder:
    def __init__(self, store: Store, path: Path) -> None:
        self._store, self.path = store, path
        self.written: list[Path] = []

    def write(self, files: dict[str, bytes]) -> None:
        with self._store.database.transaction():
            for name in files:
                self._store.generated.note(self.path / name)
        for name, content in files.items():
            self._store.database.access.write(self.path / name, content)
            self.written.append(self.path / name)

    def refuse_strangers(self) -> None:
        """Refuse a folder in which something that the user made would be overwritten."""
        index = self.path / _INDEX
        taken = [index] if index.exists() and _OURS not in index.read_bytes() else []
        for folder in (self.path / _INSTRUCTOR, self.path / _STUDENTS):
            if folder.exists() and not (folder / GENERATED_MARKER).exists() and any(folder.iterdir()):
                taken.append(folder)
        if self.path.is_file() or STATE_FOLDER in self.path.parts:
            taken.append(self.path)
        if taken:
            raise TeamLensError(f"{taken[0]} exists and is not a TeamLens report. Choose another folder with -o.")

    def remove_stale(self) -> None:
        root = self.path.resolve()
        folders = (root / _INSTRUCTOR, root / _STUDENTS)
        earlier = {path for path in self._store.generated.paths(REPORT) if path.parent in folders}
        self._store.generated.remove(earlier - {root / path.relative_to(self.path) for path in self.written})


def write_reports(store: Store, out: Path, progress: Progress) -> ReportFiles:
    """Write every page and table, and delete those of an earlier report that are out of date."""
    with store.database.exclusively("report"):
        folder = _ReportFolder(store, out)
        folder.refuse_strangers()
        folder.write({f"{name}/{GENERATED_MARKER}": b"" for name in (_INSTRUCTOR, _STUDENTS)})
        store.deliveries.recover()
        view = overview(store)
        briefings = Briefings(store, view)
        pages, tables = Pages(store, briefings), ReportTables()
        statuses: dict[str, Counter[str]] = {}
        models: set[str] = set()
        members: dict[str, list[StudentOverview]] = {}
        for student in briefings.students.all:
            members.setdefault(student.team, []).append(student)

        def write_students(students: list[StudentOverview]) -> None:
            for report in (StudentReport(store, briefings, student) for student in students):
                folder.write(_student_files(report, pages))
                tables.add_student(report)

        progress.stage("Writing reports", len(view.teams) + 1)
        for team in view.teams:
            meetings = [meeting for period in team.held for meeting in briefings.meetings(period)]
            own = {meeting_page(m.team, m.name): pages.meeting(m, followed=m is not meetings[-1]) for m in meetings}
            own[team_page(team.name)] = pages.team(team)
            folder.write({f"{_INSTRUCTOR}/{name}": content for name, content in own.items()})
            write_students(members.pop(team.name, []))
            messages = briefings.messages(team.name)[::-1]
            tables.add_team(team, meetings, messages)
            statuses[team.name] = Counter(item.status.value for item in messages)
            models |= {meeting.judgment.model for meeting in meetings if meeting.judgment}
            progress.advance()
        write_students([student for teamless in members.values() for student in teamless])
        tables.add_deliveries(store.deliveries.all())
        folder.write({f"{_INSTRUCTOR}/{name}": content for name, content in tables.files().items()})
        folder.write({_INDEX: pages.course(statuses, models)})
        folder.remove_stale()
        progress.advance()
    files = [path for path in folder.written if path.name != GENERATED_MARKER]
    safe = [path for path in files if path.parent == out / _STUDENTS]
    summary = _summary(view, sum(statuses.values(), Counter[str]()))
    places = {"index": str(out / _INDEX), "files": list(map(str, files)), "student_pages": list(map(str, safe))}
    return ReportFiles(out / _INDEX, safe, summary | places)


def _student_files(student: StudentReport, pages: Pages) -> dict[str, bytes]:
    name = student_page(student.overview)
    files = {} if student.overview.person.opted_out else {f"{_INSTRUCTOR}/student_{name}": pages.student(student)}
    if student.approved:
        files[f"{_STUDENTS}/{name}"] = pages.for_student(student)
    return files


def _summary(view: Overview, feedback: Counter[str]) -> dict[str, Any]:
    return {
        "period": view.period,
        "teams": len(view.teams),
        "meetings": sum(len(team.meetings) for team in view.teams),
        "attention": [{"team": t.name, "reasons": [why.kind for why in t.reasons]} for t in view.teams if t.reasons],
        "feedback": dict(feedback),
        "unreadable": [report.path for report in view.intake.files if report.problem],
        "unsettled_speakers": len(view.intake.questions),
    }
