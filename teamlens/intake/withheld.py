"""Whose lines to hold back when one file of a course is read on its own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import FileReport, Intake
from teamlens.course.settings import Settings, load_settings
from teamlens.intake import versions, who_is_who
from teamlens.intake.consent import outline
from teamlens.intake.enrolment import enrol
from teamlens.intake.files import CourseFiles, roster_report
from teamlens.intake.speakers import Speakers
from teamlens.intake.teams import Teams
from teamlens.readers.formats import Reader
from teamlens.readers.rosters import ConsentUnknown, Roster
from teamlens.readers.source import on_disk
from teamlens.store.known import Known


def withheld_labels(path: Path, labels: Sequence[str], known: Known) -> set[str]:
    """Select the labels that are, or may be, a student who opted out of the file's course or was forgotten by it."""
    if not (course := known.folder):
        return set()
    path, settings, rosters, earlier = path.absolute(), load_settings(course), CourseFiles(), known.intake
    for report, found in _rosters(course, settings, earlier, path):
        rosters.add(report, found)
    registry = known.registry.model_copy(update={"readings": known.registry.readings + 1, "versions": {}})
    versions.date_arrivals([report for report, _ in rosters.rosters], earlier.files, registry)
    # The last run may have been given a roster or an opt-out that is not in the folder.
    enrolment = enrol(rosters.rosters, settings.reading, known, hold=True)
    if not known.forgotten.has("someone") and not any(person.opted_out for person in enrolment.people):
        return set()
    speakers = Speakers(enrolment, who_is_who.load_answers(course, {}, {}), known.forgotten)
    teams = Teams(speakers, {file: m.team for m in earlier.meetings for file in m.files}, enrolment.teams)
    part = outline(path.relative_to(course).as_posix(), labels, teams)
    held = [one for one in known.registry.meetings if str(part.path) in one.meeting.files]
    part.team_names += [name for one in held for name in enrolment.teams.names(one.meeting.team)]
    part.members = {uid for one in held for uid in one.members}
    speakers.note_presence(part)
    names = {name.casefold() for p in earlier.people if p.opted_out for name in (p.name, *p.aliases)}
    return {
        label
        for label in labels
        if label.casefold() in names
        or any(known.forgotten.has("spoke", one.meeting.uid, label) for one in held)
        or speakers.resolve(label, part, "").withheld
    }


def _rosters(
    course: Path, settings: Settings, earlier: Intake, read: Path
) -> Iterator[tuple[FileReport, list[Roster]]]:
    """Read the last run's rosters as they are now, and any new one beside them or at the top of the course."""
    seen = {course / report.path: report for report in earlier.files}
    paths = {path for path, report in seen.items() if report.students}
    folders = {course, *(path.parent for path in paths if path.is_relative_to(course))}
    near = (path for folder in folders for path in folder.glob("*"))
    tables = [path for path in near if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods")]
    paths |= {path for path in tables if path not in seen and path.name != who_is_who.ANSWERS_FILE}
    for path in sorted((paths | {settings.roster or read}) - {read}):
        try:
            contents = Reader(settings.reading).read(on_disk(path), as_roster=path == settings.roster)
        except ConsentUnknown as unknown:
            raise TeamLensError(f"{path}: {unknown}") from unknown
        except TeamLensError:
            continue
        if rosters := [content for content in contents if isinstance(content, Roster) and content.students]:
            yield roster_report(path, course), rosters
