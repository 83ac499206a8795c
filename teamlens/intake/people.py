"""One list of people from the course's rosters and settings."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import FileReport
from teamlens.course.names import name_words
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.roster import Student
from teamlens.course.utterances import Role
from teamlens.intake.names import Directory
from teamlens.intake.students import differ
from teamlens.intake.versions import is_newer
from teamlens.readers.rosters import Roster


def merge(rosters: list[Roster], reports: Sequence[FileReport] = (), doubts: list[str] | None = None) -> list[Student]:
    """Join the files' rows by address, id or name.

    With their `reports`, the rosters come oldest first. Where two disagree on a team or an address the newer stands;
    if it is not known which that is, neither does, and a question is added to `doubts`.
    """
    people: list[Student] = []
    facts = _Facts([] if doubts is None else doubts)
    for number, roster in enumerate(rosters if reports else sorted(rosters, key=lambda roster: roster.id_rank)):
        report = reports[number] if reports else FileReport(path="", arrived=number)
        _split_groups(roster)
        earlier = Directory([person.model_copy() for person in people])
        by_email = {person.email.casefold(): person for person in people if person.email}
        by_id = {person.id: person for person in people if person.id}
        distinct = {row.model_dump_json(): row for row in roster.students}
        listed = Counter(name_words(row.name) for row in distinct.values())
        added: dict[str, Student] = {}
        for row in roster.students:
            namesakes = [people[at] for at in earlier.match(row.name).full]
            known = by_email.get((row.email or "").casefold())
            known = known if known and _agree(known, row) else by_id.get(row.id or "")
            if not (known and _agree(known, row)):
                known = added.get(row.model_dump_json()) or _by_name(row, namesakes, listed[name_words(row.name)] == 1)
            if known:
                _add_to(known, row, roster.notes)
            else:
                known = added[row.model_dump_json()] = row.model_copy(deep=True)
                people.append(known)
                _share_opt_out(known, namesakes, roster.notes)
            facts.take(known, row, roster, report)
            by_email.setdefault((row.email or "@").casefold(), known)
            by_id.setdefault(row.id or " ", known)
    for person in people:
        person.name = person.name or person.email or person.id or ""
    return people


class _Facts:
    """Remembers which file gave each person's team, address and id, and decides between files that disagree."""

    def __init__(self, doubts: list[str]) -> None:
        self._doubts = doubts
        self._given: dict[tuple[int, str], tuple[str, Roster, FileReport]] = {}

    def take(self, person: Student, row: Student, roster: Roster, report: FileReport) -> None:
        for fact in ("team", "email", "id"):
            if value := getattr(row, fact):
                old, source, file = self._given.setdefault((id(person), fact), (value, roster, report))
                if old.casefold() == value.casefold():
                    setattr(person, fact, old)
                elif self._overrules(fact, (roster, report), (source, file)):
                    setattr(person, fact, value)
                    self._given[id(person), fact] = value, roster, report
                elif fact == "team" or (fact == "email" and source.format == roster.format and file is not report):
                    setattr(person, fact, None)
                    self._doubts.append(
                        f"{file.path} gives {person.name} the {fact} {old}, and {report.path} gives {value}. "
                        "TeamLens cannot tell which is newer, so neither is used. Correct or remove the older file."
                    )

    @staticmethod
    def _overrules(fact: str, new: tuple[Roster, FileReport], old: tuple[Roster, FileReport]) -> bool:
        if new[1] is old[1]:
            return fact == "team"
        if fact == "id" and new[0].id_rank != old[0].id_rank:
            return new[0].id_rank < old[0].id_rank
        return is_newer(new[1], old[1])


def has_students(people: list[Student]) -> bool:
    """Say whether the rosters are more than a list of staff or of opt-outs."""
    return any(person.role == Role.STUDENT and not person.opted_out for person in people)


def _agree(person: Student, row: Student) -> bool:
    """Say whether the names fit. An id means different things to different systems, and a team may share an address."""
    return not (person.name and row.name) or bool(set(name_words(person.name)) & set(name_words(row.name)))


def _by_name(row: Student, namesakes: list[Student], alone: bool) -> Student | None:
    fitting = [p for p in namesakes if not differ(p.email, row.email)]
    # With another address, it is the same student only in the same team, and only if no id says otherwise.
    readdressed = [p for p in namesakes if p.team and p.team == row.team and not differ(p.id, row.id)]
    fitting = fitting or (readdressed if alone else [])
    if row.team:
        # In another team it is the same student only if nothing else differs.
        alike = [p for p in fitting if name_words(p.name) == name_words(row.name) and not differ(p.id, row.id)]
        fitting = [person for person in fitting if person.team in (None, row.team) or person in alike]
    if len(fitting) > 1 or not alone:
        fitting = [person for person in fitting if person.team and person.team == row.team]
    return fitting[0] if len(fitting) == 1 else None


def _share_opt_out(person: Student, namesakes: list[Student], notes: list[str]) -> None:
    """Opt out all rows of one name if one has opted out, as they may still be one student."""
    if namesakes and any(other.opted_out for other in (person, *namesakes)):
        notes.append(f"More than one {person.name} is listed and one opted out, so all count as opted out.")
        for other in (person, *namesakes):
            other.opted_out = True


def _add_to(person: Student, row: Student, notes: list[str]) -> None:
    if person.team and row.team and row.team not in person.teams:
        notes.append(f"{person.name or row.name} is listed in {person.team} and in {row.team}.")
    if person.name and row.name and name_words(row.name) != name_words(person.name):
        person.aliases.append(row.name)
    person.name = person.name or row.name
    person.teams = list(dict.fromkeys(person.teams + row.teams))
    person.aliases = list(dict.fromkeys(person.aliases + row.aliases))
    person.role = person.role if row.role == Role.STUDENT else row.role
    person.opted_out |= row.opted_out
    person.consent_listed |= row.consent_listed


def _split_groups(roster: Roster) -> None:
    """Split the groups that Moodle joins with commas. One that holds another, such as a lab section, is no team."""
    cells = {row.team for row in roster.students if row.team}
    pieces = Counter(piece for cell in cells for piece in cell.split(", "))
    members: dict[str, set[int]] = defaultdict(set)
    for at, row in enumerate(roster.students):
        parts = row.team.split(", ") if row.team else []
        joined = roster.joins_groups and any(pieces[part] > 1 for part in parts)
        row.teams = parts if joined or not row.team else [row.team]
        for team in row.teams:
            members[team].add(at)
    if any(len(row.teams) > 1 for row in roster.students):
        groups = [held for held in members.values() if len(held) > 1]
        wide = {team for team, held in members.items() if any(other < held for other in groups)}
        for row in roster.students:
            row.teams = sorted((team for team in row.teams if team not in wide), key=lambda team: len(members[team]))
            row.team = next(iter(row.teams), None)


def apply_settings(people: list[Student], settings: ReadingSettings) -> list[Student]:
    """Mark those whom the settings name; return the ones who are on no roster, who are added to `people` too."""
    directory = Directory(people)
    unlisted: dict[tuple[str, ...], Student] = {}
    for setting, role in (("staff", Role.STAFF), ("peer_leaders", Role.PEER_LEADER), ("opted_out", None)):
        for entry in filter(None, map(str.strip, getattr(settings, setting))):
            match = directory.match(entry)
            found = [people[at] for at in sorted(match.full or match.partial)]
            if len(found) > 1:
                raise TeamLensError(
                    f'"{entry}" in the setting reading.{setting} could be {" or ".join(p.name for p in found)}. '
                    "Give the full name or the address."
                )
            person = found[0] if found else unlisted.setdefault(name_words(entry), Student(name=entry))
            person.role, person.opted_out = role or person.role, person.opted_out or role is None
    people += unlisted.values()
    return list(unlisted.values())


def tell_apart(people: list[Student]) -> None:
    """Give people who share a name something of their own after it, such as "Alex Kim (akim2)"."""
    by_name: dict[str, list[Student]] = defaultdict(list)
    for person in people:
        by_name[person.name.casefold()].append(person)
    # Transcripts from before a student's change of name still have the old one.
    former = {name.casefold() for person in people for name in person.former_names}
    for namesakes in (group for name, group in by_name.items() if len(group) > 1 or name in former):
        choices = (
            [(person.email or "").partition("@")[0] for person in namesakes],
            [person.id or "" for person in namesakes],
            [person.team or "" for person in namesakes],
            [str(number) for number, _ in enumerate(namesakes, 1)],
        )
        marks = next(marks for marks in choices if all(marks) and len(set(marks)) == len(marks))
        for person, mark in zip(namesakes, marks, strict=True):
            person.aliases = list(dict.fromkeys([*person.aliases, person.name]))
            person.suffix = f" ({mark})"
            person.name += person.suffix
