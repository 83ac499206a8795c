"""Tables of people: learning platforms' downloads, and any list of names with addresses, ids or teams."""

import re
from dataclasses import dataclass, field

from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.roster import Student
from teamlens.course.utterances import SCORE_COLUMNS, Role
from teamlens.readers import lms
from teamlens.readers.cells import Grid
from teamlens.readers.headers import ROSTER, TRANSCRIPT, locate, unmatched
from teamlens.readers.tables import filled_down, one_spelling, whole
from teamlens.readers.team_column import find_team_column

_ADDRESS = re.compile(r"[^\s@<>,;:]{1,100}@[^\s@<>,;.]{1,100}(?:\.[^\s@<>,;.]{1,100}){1,8}")
_SUFFIX = re.compile(r"(?:Jr|Sr|II|III|IV|PhD|Ph\.D)\.?", re.IGNORECASE)
_YES = frozenset({"yes", "y", "true", "t", "1", "x", "✓", "✔", "ja", "oui", "sí", "si"})
_NO = frozenset({"no", "n", "false", "f", "0", "nein", "non"})
_AGREES = frozenset({"consent", "consented", "given", "agree", "agreed", "i agree", "i consent", "opt in", "opted in"})
_NO_TEAM = frozenset({"", "-", "n/a", "#n/a", "none", "no group", "no groups", "no team", "unassigned", "tbd"})
_MEMBERS = re.compile(r"(?:team|group)?members|(?:team|group)?(?:member|student|name)\d\d?(?:name)?")
_OTHER_TABLES = {
    "an attendance report": r"(?:first)?join(?:time|ed)?|(?:last)?leave(?:time)?|(?:total|inmeeting)?duration|attend.*"
    r"|present|absent|timejoined|timeexited",
    "a log": r"event(?:name|type|context)?|action|activity|ipaddress|commit",
    "a list of marks": r".*(?:grade|marks?|scores?|points|rating)\d*|(?:quiz|exam|test|hw|homework|assignment)\d*"
    r"|midterm|final|total|result|prediction",
}


class ConsentUnknown(TeamLensError):
    """A file that says who opted out cannot be read, so no transcript may be."""


@dataclass
class Roster:
    format: str
    students: list[Student]
    """A name is "" in a file that knows people only by address or id."""
    notes: list[str] = field(default_factory=list)
    id_rank: int = 1
    """Where files give a student different ids, the lowest rank wins. Canvas needs its own to send by, and a Moodle
    worksheet's is good for one assignment only."""
    joins_groups: bool = False
    """A student's groups stand in one cell, joined by commas."""


def read_roster(grid: Grid, settings: ReadingSettings, surely: bool = False) -> Roster | None:
    """Read the table's people, or None if it is no roster. `surely` says that the user has called it one."""
    grid = _one_row_each(grid)
    at = _locate(grid, settings)
    if grid.fault and at.keys() & {"opted_out", "consent"}:
        raise ConsentUnknown(f"{grid.fault} Until that is fixed, TeamLens cannot tell who opted out.")
    export = lms.export_of(grid)
    if "id" not in at and export.group_categories and (place := lms.id_column(grid)) is not None:
        at["id"] = place
    named = "name" in at or "first" in at
    if named and export.teams and not grid.fault:
        _settle_teams(grid, at, export, settings)
    facts = at.keys() & {"email", "id", "team", "role", "opted_out", "consent"}
    by_name = named and (facts or surely or export.class_list)
    if not (by_name or ("email" in at and facts - {"email", "id"}) or _by_id(grid, at)):
        return None
    if not export.class_list and not surely and not at.keys() & {"opted_out", "consent"} and other_kind(grid, at):
        return None
    notes = [] if named else ["It has no column of names, so another roster must give them."]
    notes += unmatched(ROSTER, at, settings.columns)
    roster = Roster(export.name, [], notes, id_rank=export.id_rank, joins_groups=export.joins_groups)
    columns = {ours: grid.column(place) for ours, place in at.items()}
    if "team" in columns:
        columns["team"] = one_spelling(columns["team"])
    if at.get("team") == 0 and _has_merged_teams(columns["team"]):
        columns["team"] = filled_down(columns["team"])
        roster.notes.append("A row with no team was taken to be in the team above it.")
    for row, number in enumerate(grid.numbers):
        cells = {ours: column[row] for ours, column in columns.items()}
        if student := _student(cells, named, number, roster):
            roster.students.append(student)
    return roster


def _settle_teams(grid: Grid, at: dict[str, int], export: lms.Export, settings: ReadingSettings) -> None:
    """Add the column of teams to `at`, or refuse a roster whose teams would be lost or mixed up."""
    sets = next((place for place, name in enumerate(grid.keys) if name in ("groupcategoryname", "groupset")), None)
    try:
        if sets is not None and "team" in at and len(names := set(grid.column(sets)) - {""}) > 1:
            raise TeamLensError(
                f"It holds several sets of groups ({', '.join(sorted(names))}). Keep only the teams' rows."
            )
        if "team" not in at and (place := find_team_column(grid, at.values(), export.group_categories)) is not None:
            if "team" in settings.columns:
                raise TeamLensError(
                    f"{unmatched(['team'], at, settings.columns)[0]} Its teams seem to be under "
                    f'"{grid.header[place]}". Correct the setting in teamlens.toml, or the header.'
                )
            at["team"] = place
    except TeamLensError as error:
        if at.keys() & {"opted_out", "consent"}:
            raise ConsentUnknown(f"{error} Until that is fixed, TeamLens cannot tell who opted out.") from error
        if export.class_list or not other_kind(grid, at):
            raise


def _one_row_each(grid: Grid) -> Grid:
    """Turn a list with a row for each team, and its members beside it, into one with a row for each student."""
    members = [at for at, name in enumerate(grid.keys) if _MEMBERS.fullmatch(name)]
    team = next((at for at, name in enumerate(grid.keys) if name in ROSTER["team"]), None)
    if team is None or not members or grid.fault or set(grid.keys) & set(ROSTER["name"]):
        return grid
    rows, numbers = [], []
    for number, row in zip(grid.numbers, grid.rows, strict=True):
        for cell in (row[at] for at in members):
            # Beside other columns of members or other separators, a comma is that of "Last, First".
            names = re.split(r"[;\n]" if len(members) > 1 or re.search(r"[;\n]", cell) else r",| & | and ", cell)
            rows += [[name, row[team]] for name in names]
            numbers += [number] * len(names)
    return Grid(["name", "team"], rows, numbers)


def _has_merged_teams(cells: list[str]) -> bool:
    """Say whether each team is named once, above empty cells, as merged cells are saved."""
    named = [at for at, cell in enumerate(cells) if cell]
    once = len({cells[at] for at in named}) == len(named) > 1
    return once and named[0] == 0 and all(cells[at + 1 : at + 2] == [""] for at in named)


def other_kind(grid: Grid, at: dict[str, int] | None = None) -> str:
    """Say what a table is, if its headers show that it is neither a roster nor a transcript."""
    at = at or {}
    if len(set(grid.header) & set(SCORE_COLUMNS)) > 2:
        return "a table of scores"
    for kind, pattern in _OTHER_TABLES.items():
        # Addresses and teams together make a roster, even with marks kept beside them.
        roster_all_the_same = "marks" in kind and {"email", "team"} <= at.keys()
        if not roster_all_the_same and any(re.fullmatch(pattern, name) for name in grid.keys):
            return kind
    timed = locate(grid.header, TRANSCRIPT, {}).keys() & {"start", "end", "date"}
    repeats = "name" in at and timed and len({row[at["name"]] for row in grid.rows}) < 0.8 * len(grid.rows)
    if repeats or ("name" in at and "email" not in at and {"start", "end"} <= timed):
        return "a log"
    return ""


def _locate(grid: Grid, settings: ReadingSettings) -> dict[str, int]:
    at = locate(grid.header, ROSTER, settings.columns)
    for place, name in enumerate(grid.keys):
        if place in at.values():
            continue
        if re.search("opt(?:ed|s|ing)?out", name):
            at.setdefault("opted_out", place)
        elif "consent" in name and not re.search("date|time", name):
            at.setdefault("opted_out" if re.search("withdr|refus|declin|not", name) else "consent", place)
        elif "mail" in name and any(_ADDRESS.fullmatch(row[place].strip()) for row in grid.rows[:20]):
            at.setdefault("email", place)
    if "last" in at and "first" not in at:
        # "Name" beside "Surname" is the first name; "Nom" alone is the whole one.
        at |= {"first": at.pop("name")} if "name" in at else {"name": at.pop("last")}
    elif "first" in at and "last" not in at and "name" in at and grid.keys[at["first"]] == "vorname":
        at["last"] = at.pop("name")
    if "team" not in settings.columns and "groupcode" in grid.keys and grid.keys[at["team"]] in ("groupid", "teamid"):
        at["team"] = grid.keys.index("groupcode")
    if "groupname" in grid.keys and "team" not in settings.columns:
        at["team"] = grid.keys.index("team" if "team" in grid.keys else "groupname")
    return at


def _by_id(grid: Grid, at: dict[str, int]) -> bool:
    """Say whether it gives teams or consent by a student's id alone."""
    return "id" in at and grid.keys[at["id"]] != "id" and bool(at.keys() & {"team", "opted_out", "consent"})


def _student(cells: dict[str, str], named: bool, number: int, roster: Roster) -> Student | None:
    split = " ".join(filter(None, (cells.get("first"), cells.get("last"))))
    name = split if cells.get("last") or not cells.get("name") else first_last(cells["name"])
    written, login = cells.get("email", ""), cells.get("login", "").removeprefix("#")
    address = _ADDRESS.search(written[:300]) or _ADDRESS.fullmatch(login)
    id = whole(cells.get("id", "").removeprefix("#"))
    if name.lower() in lms.PLACEHOLDERS or name.endswith("_PreviewUser") or not (name or address or (id and not named)):
        return None
    if written and not _ADDRESS.search(written[:300]):
        roster.notes.append(
            f'Row {number} has "{written[:60]}" as an email address. It is not valid, so it was ignored.'
        )
    team = whole(cells.get("team", ""))
    aliases = [alias.strip() for alias in re.split("[;|]", cells.get("aliases", ""))] + [login]
    return Student(
        name=name,
        email=address[0] if address else None,
        team=None if team.lower() in _NO_TEAM else team,
        id=id or None,
        role=_role(cells.get("role", "")),
        opted_out=_opted_out(cells, number, roster.notes),
        consent_listed="opted_out" in cells or "consent" in cells,
        aliases=[alias for alias in aliases if alias],
    )


def first_last(name: str) -> str:
    """Turn "Last, First" round."""
    parts = [part.strip() for part in name.split(",") if part.strip()]
    suffixes = [part for part in parts[1:] if _SUFFIX.fullmatch(part)]
    parts = [part for part in parts if part not in suffixes]
    return " ".join([*parts[1:], *parts[:1], *suffixes])


def _role(cell: str) -> Role:
    """Read a role. A job within the team, such as "leader" or "scribe", is still a student's."""
    cell = cell.lower().replace("_", " ").replace("-", " ")
    if re.search(r"\bpeer ?(?:leader|mentor|tutor|facilitator)|^pl$|learning assistant", cell):
        return Role.PEER_LEADER
    staff = (
        r"teacher|instructor|professor|lecturer|staff|tutor|observer|teaching assistant|faculty|\b[gu]?ta(?:\b|enrol)"
    )
    return Role.STAFF if re.search(staff, cell) else Role.STUDENT


def _opted_out(cells: dict[str, str], number: int, notes: list[str]) -> bool:
    """Say whether a row opts out. An answer that is not plain does, and so does an empty cell under consent."""
    out = whole(cells.get("opted_out", "").lower().strip(". "))
    consent = whole(cells.get("consent", "yes").lower().strip(". "))
    stays, agrees = out in _NO or out in ("", "-"), consent in _YES or consent in _AGREES
    if not (stays or out in _YES or "out" in out) or not (agrees or consent in _NO or "out" in consent):
        notes.append(f"Row {number} has no plain yes or no for consent, so that student counts as opted out.")
    return not (stays and agrees)
