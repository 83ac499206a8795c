"""Read every file of a course, and report on each."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from teamlens.course.collector import collector_paused
from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import digest
from teamlens.course.intake import FileReport
from teamlens.course.parallel import ParallelMap
from teamlens.course.progress import Progress
from teamlens.course.settings import (
    CODEBOOK_FILE,
    OUTBOX_FOLDER,
    PROMPTS_FOLDER,
    REPORTS_FOLDER,
    SETTINGS_FILE,
    Settings,
)
from teamlens.intake import own_output
from teamlens.intake.recording_sets import RecordingFile
from teamlens.intake.who_is_who import ANSWERS_FILE
from teamlens.readers.folder import walk
from teamlens.readers.formats import Content, Reader, naming
from teamlens.readers.rosters import ConsentUnknown, Roster
from teamlens.readers.single import read_frame
from teamlens.readers.source import RECORDINGS, Source, Unrelated, on_disk
from teamlens.readers.transcript import Transcript
from teamlens.store.known import Known

if TYPE_CHECKING:
    import pandas as pd

_OWN = frozenset({SETTINGS_FILE, CODEBOOK_FILE, ANSWERS_FILE, OUTBOX_FOLDER, REPORTS_FOLDER, PROMPTS_FOLDER})
_ROW = {"name", "email", "team", "id", "role", "opted_out", "consent_listed", "aliases"}


@dataclass
class CourseFiles:
    reports: list[FileReport] = field(default_factory=list)
    transcripts: list[tuple[FileReport, Transcript]] = field(default_factory=list)
    rosters: list[tuple[FileReport, Roster]] = field(default_factory=list)
    recordings: list[RecordingFile] = field(default_factory=list)

    def add(self, report: FileReport, contents: Sequence[Content]) -> None:
        report.format = " and ".join(dict.fromkeys(content.format for content in contents))
        report.coding_sheet = any(isinstance(content, Transcript) and content.coding_sheet for content in contents)
        reasons = {content.no_meeting if isinstance(content, Transcript) else "" for content in contents}
        if reasons and "" not in reasons:
            raise Unrelated(min(reasons))
        transcripts = [one for one in contents if isinstance(one, Transcript) and one.lines and not one.no_meeting]
        rosters = [content for content in contents if isinstance(content, Roster) and content.students]
        if not transcripts and not rosters:
            raise Unrelated("It has no talk that TeamLens may read, and is not a roster.")
        report.notes = [note for content in contents for note in content.notes]
        report.tabular = any(transcript.tabular for transcript in transcripts)
        report.lines = sum(len(transcript.lines) for transcript in transcripts)
        report.speakers = len({line.speaker for transcript in transcripts for line in transcript.lines} - {""})
        report.students = sum(len(roster.students) for roster in rosters)
        for roster in rosters:
            roster.notes = report.notes
            for row in roster.students:
                row.listed = True
        self.transcripts += [(report, transcript) for transcript in transcripts]
        self.rosters += [(report, roster) for roster in rosters]
        said = [[(line.speaker, line.text) for line in transcript.lines] for transcript in transcripts]
        report.content = digest(said, [[row.model_dump(include=_ROW) for row in one.students] for one in rosters])[:16]


@collector_paused()
def read_source(reader: Reader, source: Source) -> list[Content] | TeamLensError:
    """Read what one file holds. A refusal is returned, so that the other files go on."""
    try:
        return reader.read(source)
    except TeamLensError as error:
        return error


def read_files(
    folder: Path,
    settings: Settings,
    tables: "Sequence[pd.DataFrame]",
    known: Known,
    progress: Progress,
    skip: Collection[str] = (),
    map: ParallelMap = map,
) -> CourseFiles:
    """Read every file. A bad one is reported, but a bad table or named roster is raised, since the caller chose it."""
    files, reader = CourseFiles(), Reader(settings.reading)
    passed_over = known.generated | {path.resolve() for path in (settings.roster, settings.quality_model) if path}
    sources = [
        (source, error)
        for source, error in walk(folder, _OWN)
        if str(source.path) not in skip
        and not (passed_over and not source.archive and Path(source.location).resolve() in passed_over)
    ]
    ours = own_output.own_files(source for source, error in sources if not error)
    sources = [(source, Unrelated(own_output.OURS) if source.path in ours else error) for source, error in sources]
    readable = [source for source, error in sources if not error and source.suffix not in RECORDINGS]
    contents = map(partial(read_source, reader), readable)
    progress.stage("Reading", len(sources))
    for source, error in sources:
        progress.advance()
        report = FileReport(path=str(source.path))
        files.reports.append(report)
        if not error and source.suffix in RECORDINGS:
            files.recordings.append(RecordingFile(report, source))
            continue
        try:
            if isinstance(content := error or next(contents), TeamLensError):
                raise content
            if any(isinstance(one, Transcript) and own_output.is_feedback(one, known.messages) for one in content):
                raise Unrelated(own_output.OURS)
            files.add(report, content)
        except ConsentUnknown as unknown:
            raise TeamLensError(f"{folder / source.path}: {unknown}") from unknown
        except Unrelated as reason:
            report.skipped = str(reason)
        except TeamLensError as problem:
            report.problem = str(problem)
    if settings.roster:
        _add_named_roster(files, reader, settings.roster, folder)
    for number, table in enumerate(tables, 1):
        files.reports.append(FileReport(path=f"table {number}"))
        with naming(f"Table {number}"):
            files.add(files.reports[-1], [read_frame(table, reader)])
    return files


def _add_named_roster(files: CourseFiles, reader: Reader, path: Path, folder: Path) -> None:
    with naming(path):
        rosters = [c for c in reader.read(on_disk(path), as_roster=True) if isinstance(c, Roster) and c.students]
        if not rosters:
            raise TeamLensError("It is not a roster. Give a table with the columns name, email and team.")
    files.reports.append(roster_report(path, folder))
    files.add(files.reports[-1], rosters)


def roster_report(path: Path, folder: Path) -> FileReport:
    """Start the report on a roster, which may lie outside the course."""
    inside = path.resolve().is_relative_to(folder.resolve())
    return FileReport(path=(path.resolve().relative_to(folder.resolve()) if inside else path).as_posix())
