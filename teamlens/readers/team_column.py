"""Find a roster's teams where their column has none of the usual headers."""

import re
from collections import Counter
from collections.abc import Collection

from teamlens.course.errors import TeamLensError
from teamlens.readers.cells import Grid

_WORD = r"teams?|groups?|grp|grupp?[eoia][ns]?|groupes?|[eé]quipes?|equipos?|groep(?:en)?|squads?|pods?|crews?"
_HEADER = re.compile(rf".*(?:{_WORD})(?:code|name|number|no|nr|assignment)?\d*|(?:{_WORD})(?:de|du|di|for).*")
_VALUE = re.compile(rf"(?:.*\W)?(?:{_WORD})[\W_]*(?:\d+[a-z]?|(?<=[\W_])[a-z])", re.IGNORECASE)
_OTHER_GROUPS = re.compile(r"^agegroup|ethnic|year|^se[ck]{1,2}[tz]?i[oó]n|category|groupset|mail|grade|points")
_FACTS = re.compile(r"gender|sex|pronoun|major|program|degree|level|class|course|campus|college|country|language|note")
_LARGEST = 15
"""A column whose groups are larger on average holds sections or cohorts."""


def find_team_column(grid: Grid, taken: Collection[int], any_header: bool) -> int | None:
    """Return the one column that is headed or filled like teams. With `any_header`, any that groups them will do."""
    columns = {
        place: cells
        for place, name in enumerate(grid.keys)
        if place not in taken and not _OTHER_GROUPS.search(name)
        if (cells := [cell for cell in grid.column(place) if cell.strip("#")])
        and len(cells) <= _LARGEST * len(set(cells))
    }
    found = [
        place
        for place, cells in columns.items()
        if _HEADER.fullmatch(grid.keys[place]) or all(_VALUE.fullmatch(cell[:100]) for cell in set(cells))
    ]
    if not found and any_header:
        found = [place for place, cells in columns.items() if _groups_by_name(cells, grid.keys[place])]
    if not found and (likely := [place for place, cells in columns.items() if _is_team_sized(cells, grid, place)]):
        raise TeamLensError(
            f'It has no column headed "team", but "{grid.header[likely[0]]}" looks like a list of teams. If it '
            f'holds them, set [reading.columns] team = "{grid.header[likely[0]]}" in teamlens.toml. If not, remove it.'
        )
    if len({_partition(grid.column(place)) for place in found}) > 1:
        called_teams = [place for place in found if "team" in grid.keys[place]]
        if len(called_teams) != 1:
            headers = " or ".join(f'"{grid.header[place]}"' for place in found)
            raise TeamLensError(
                f"Its teams may be under {headers}. Say which in teamlens.toml: "
                f'[reading.columns] team = "{grid.header[found[0]]}".'
            )
        found = called_teams
    return next(iter(found), None)


def _groups_by_name(cells: list[str], header: str) -> bool:
    worded = all(re.search(r"[^\W\d]{2}", cell) and not re.search(r"\d:\d\d", cell) for cell in cells)
    return worded and 1 < len(set(cells)) < len(cells) and not re.search("symbol|scheme|status|access", header)


def _is_team_sized(cells: list[str], grid: Grid, place: int) -> bool:
    """Say whether everyone is in a group of two to eight, and the header names nothing else that students share."""
    sizes = Counter(cells).values()
    other = _FACTS.search(grid.keys[place]) or len(cells) < len(grid.rows)
    return not other and _groups_by_name(cells, grid.keys[place]) and 2 <= min(sizes) <= max(sizes) <= 8


def _partition(cells: list[str]) -> tuple[int, ...]:
    """Number the groups of a column, so that two which only call each team differently compare equal."""
    numbers: dict[str, int] = {}
    return tuple(numbers.setdefault(cell, len(numbers)) for cell in cells)
