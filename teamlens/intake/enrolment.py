"""Everyone in the course as of now, each with the id that they had before."""

from dataclasses import dataclass

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import FileReport
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.registry import KnownMeeting, Registry
from teamlens.course.roster import Student
from teamlens.course.settings import SETTINGS_FILE
from teamlens.course.text import count
from teamlens.intake import people, students
from teamlens.intake.known_teams import KnownTeams
from teamlens.intake.roster_files import current_roster
from teamlens.readers.rosters import Roster
from teamlens.store.known import Known


@dataclass
class Enrolment:
    people: list[Student]
    """The rosters' rows, those who have left, and those whom only the settings name."""
    has_roster: bool
    teams: KnownTeams
    forgotten: set[str]
    """The names of the rows that are forgotten students'. They count as opted out, and are never stored."""
    unlisted: list[Student]
    """Those whom only the settings name."""
    reports: list[FileReport]
    doubts: list[str]

    def check_opt_outs(self, matched: set[str]) -> list[FileReport]:
        """Refuse, or report, an opt-out that names nobody. A misspelt name must not let a student's words through."""
        missing = [f'"{person.name}"' for person in self.unlisted if person.opted_out and person.name not in matched]
        if not missing:
            return []
        fault = f"The setting reading.opted_out names {', '.join(missing)}"
        if self.has_roster:
            raise TeamLensError(
                f"{fault}, who is not on the roster. Write the name as the roster has it, or remove it."
            )
        note = f"{fault}, but no speaker has that label. If they did speak, give their label there."
        return [FileReport(path=SETTINGS_FILE, format="Settings", notes=[note])]


def enrol(
    rosters: list[tuple[FileReport, Roster]], settings: ReadingSettings, known: Known, *, hold: bool
) -> Enrolment:
    """Join the rosters, the settings and what is known. With `hold`, nobody who had opted out is taken back."""
    doubts: list[str] = []
    earlier = [*known.intake.people, *known.intake.former]
    roster = current_roster(rosters, doubts)
    has_roster = people.has_students(roster)
    said_here = {id(person) for person in roster if person.opted_out}
    # A forgotten student's row must not be taken for a new address of a namesake who has left.
    addresses = {person.email for person in earlier if person.email}
    rows = [person for person in roster if person.email in addresses or not known.forgotten.has_address(person)]
    left = [person for person in students.follow_rows(rows, earlier) if has_roster or person.opted_out]
    teams = KnownTeams(known.registry, earlier, roster)
    forgotten = _forgotten_rows(roster, teams, known)
    everyone = [*roster, *left]
    people.tell_apart(everyone)
    notes = []
    if still_out := [person.name for person in everyone if person.opted_out and id(person) not in said_here]:
        notes.append(
            f"Still opted out, as an earlier roster said: {', '.join(still_out)}. "
            'To take someone back, list them in a roster with "no" under "opted out".'
        )
    if forgotten:
        notes.append(
            f"The roster still lists {count(len(forgotten), 'student')} whom you erased with `teamlens forget`."
        )
    unlisted = people.apply_settings(everyone, settings)
    if hold:
        _hold_opt_outs(everyone, earlier)
    for person in forgotten:
        person.opted_out = True
    for person in left:
        person.team = person.team and teams.now(person.team)
        if person.opted_out and person.team:
            person.teams = [person.team]  # so that lines which may be theirs are still held back
    names = {person.name for person in forgotten}
    unlisted = [person for person in unlisted if not _was_forgotten(person, known, names)]
    reports = [FileReport(path="earlier rosters", format="Opt-outs", notes=notes)] if notes else []
    return Enrolment(everyone, has_roster, teams, names, unlisted, reports, doubts)


def _forgotten_rows(roster: list[Student], teams: KnownTeams, known: Known) -> list[Student]:
    """Find the rows of forgotten students, and mark them as they now stand, so that they are known next time too."""
    marks, reading = known.forgotten, known.registry.readings
    strangers = [person for person in roster if not person.uid] if marks.has("someone") else []
    found = [person for person in strangers if marks.has_address(person)]
    seen = {person.name for person in found}
    found += [p for p in strangers if p.name not in seen and marks.has_name(p, teams.names(p.team or ""), reading)]
    for person in found:
        marks.add_row(person, reading + 1)
        marks.add("label", person.team or "", person.name)
    return found


def _was_forgotten(person: Student, known: Known, names: set[str]) -> bool:
    """Say whether the settings name someone who has been forgotten since. If so, add them to `names`."""
    as_row = Student(name=person.name, email=person.name if "@" in person.name else None)
    if known.forgotten.has_address(as_row) or known.forgotten.has_name(as_row, [], 0):
        names.add(person.name)
    return person.name in names


def _hold_opt_outs(everyone: list[Student], earlier: list[Student]) -> None:
    by_uid, by_name = {p.uid: p for p in everyone}, {p.name: p for p in everyone}
    for old in (person for person in earlier if person.opted_out):
        if person := (old.uid and by_uid.get(old.uid)) or by_name.get(old.name):
            person.opted_out = True
        elif not old.listed:
            everyone.append(old.model_copy(deep=True))


def issue_ids(
    everyone: list[Student],
    earlier: list[Student],
    spoken: list[tuple[KnownMeeting, str, dict[str, Student]]],
    teams: KnownTeams,
    registry: Registry,
) -> list[Student]:
    """Give an id to all who lack one, and return them less those who prove to be someone else's earlier self.

    `spoken` has, for each known meeting, its present signature and the person who is now behind each of its labels.
    """
    heard = {person.uid for _, _, now in spoken for person in now.values()}
    claimed = {person.uid for person in everyone if not person.left or person.opted_out or person.uid in heard}
    rest = (old for old in earlier if old.uid not in claimed)
    unclaimed = [old.model_copy(update={"team": old.team and teams.now(old.team)}) for old in rest]
    spoke_as = []
    for known, signature, now in spoken:
        spoke_as += [(uid, now[label]) for label, uid in known.labels.items() if label in now]
        gone, new = known.labels.keys() - now.keys(), now.keys() - known.labels.keys()
        if len(gone) == len(new) == 1 and signature == known.meeting.signature:
            spoke_as.append((known.labels[gone.pop()], now[new.pop()]))
    newcomers = [person for person in everyone if not person.uid]
    students.follow_speakers(newcomers, unclaimed, spoke_as)
    continued = {person.uid for person in newcomers}
    for person in newcomers:
        person.uid = person.uid or registry.issue("s")
    return [person for person in everyone if not (person.left and person.uid in continued)]
