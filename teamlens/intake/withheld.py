"""Whose lines to hold back when one file of a course is read on its own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import Intake
from teamlens.course.settings import SETTINGS_FILE, Settings, load_settings
from teamlens.intake import identity, people
from teamlens.intake.consent import outline
from teamlens.intake.speakers import Speakers
from teamlens.intake.teams import Teams
from teamlens.readers.formats import Reader
from teamlens.readers.rosters import ConsentUnknown, Roster
from teamlens.readers.source import on_disk
from teamlens.store import Store
from teamlens.store.forgotten import Forgotten


def withheld_labels(path: Path, labels: Sequence[str]) -> set[str]:
    """Those that are, or may be, a student who opted out of the course that the file lies in, if it lies in one."""
    path = path.absolute()
    course = next((up for up in path.parents if Store.exists(up) or (up / SETTINGS_FILE).is_file()), None)
    if not course:
        return set()
    settings, earlier, forgotten = load_settings(course), Intake(), None
    if Store.exists(course):
        with Store(course) as store:
            earlier, forgotten = store.meetings.intake(), Forgotten(store.database)
    roster = people.merge(list(_rosters(course, settings, earlier, path)))
    has_roster = people.has_students(roster)
    people.tell_apart(roster)
    people.apply_settings(roster, settings.reading)
    if forgotten:
        forgotten.opt_out(roster)
    # The last run may have been given a roster or an opt-out that is not in the folder.
    known = {name.casefold() for p in earlier.people if p.opted_out for name in (p.name, *p.aliases)}
    withheld = {label for label in labels if label.casefold() in known}
    if any(person.opted_out for person in roster):
        speakers, file = Speakers(roster, identity.load_answers(course), has_roster), path.relative_to(course)
        part = outline(file.as_posix(), labels, Teams(speakers, {f: m.team for m in earlier.meetings for f in m.files}))
        speakers.note_presence(part)
        withheld |= {label for label in labels if speakers.resolve(label, part, "").withheld}
    return withheld


def _rosters(course: Path, settings: Settings, earlier: Intake, read: Path) -> Iterator[Roster]:
    """As they are now: those of the last run, and any new one at the top of the course."""
    seen = {course / report.path: report for report in earlier.files}
    tables = (path for path in course.iterdir() if path.suffix.lower() in (".csv", ".tsv", ".xlsx"))
    paths = {path for path, report in seen.items() if report.students}
    paths |= {path for path in tables if path not in seen and path.name != identity.ANSWERS_FILE}
    for path in sorted((paths | {settings.roster or read}) - {read}):
        try:
            contents = Reader(settings.reading).read(on_disk(path), as_roster=path == settings.roster)
        except ConsentUnknown as unknown:
            raise TeamLensError(f"{path}: {unknown}") from unknown
        except TeamLensError:
            continue
        yield from (content for content in contents if isinstance(content, Roster))
