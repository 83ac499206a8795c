"""What is particular to the class lists of Canvas, Moodle, Blackboard and Brightspace."""

from dataclasses import dataclass

from teamlens.readers.cells import Grid


@dataclass(frozen=True)
class Export:
    """A kind of roster. `Roster` explains the fields that it takes over."""

    name: str
    id_rank: int = 1
    joins_groups: bool = False
    class_list: bool = True
    """It lists the class, even with marks beside the names."""
    teams: bool = True
    """It may have a column of teams."""
    group_categories: bool = False
    """Its columns of teams are headed with whatever the instructor called each set of groups."""


PLAIN = Export("Roster", class_list=False)
CANVAS_GRADEBOOK = Export("Canvas gradebook", id_rank=0, teams=False)
CANVAS_GROUPS = Export("Canvas groups", id_rank=0)
MOODLE_PARTICIPANTS = Export("Moodle participants", joins_groups=True)
MOODLE_WORKSHEET = Export("Moodle grading worksheet", id_rank=2)
BLACKBOARD = Export("Blackboard class list")
BRIGHTSPACE = Export("Brightspace class list", group_categories=True)

PLACEHOLDERS = frozenset({"points possible", "test student", "total", "demo student", "zzdemo zzstudent"})
"""Rows that the platforms add, and that are nobody."""


def export_of(grid: Grid) -> Export:
    keys = set(grid.keys)
    if "canvasuserid" in keys:
        return CANVAS_GROUPS
    if {"id", "section"} <= keys and keys & {"sisloginid", "sisuserid", "currentscore"}:
        return CANVAS_GRADEBOOK
    if "identifier" in keys and keys & {"feedbackcomments", "gradecanbechanged", "maximumgrade"}:
        return MOODLE_WORKSHEET
    if keys & {"orgdefinedid", "endoflineindicator"} or (grid.rows and all(row[-1] == "#" for row in grid.rows)):
        return BRIGHTSPACE
    # Blackboard ends the header of each column of marks with its number, as in "Essay [Total Pts: 10] |4711".
    numbered = any(name.rpartition(" |")[2].isdecimal() and " |" in name for name in grid.header)
    if numbered or ("username" in keys and keys & {"groupcode", "lastaccess", "availability"}):
        return BLACKBOARD
    moodle = "lastname" in keys and "groups" in keys
    return MOODLE_PARTICIPANTS if moodle or keys & {"gruppen", "groupes", "grupos", "groepen"} else PLAIN


def id_column(grid: Grid) -> int | None:
    """Find Brightspace's ids in any language: it writes # before them, so that a spreadsheet keeps their zeros."""
    for place in range(len(grid.header)):
        cells = [cell for row in grid.rows if (cell := row[place].strip("# "))]
        if cells and all(map(str.isdecimal, cells)) and all(row[place].startswith("#") for row in grid.rows):
            return place
    return None
