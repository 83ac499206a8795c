"""A table saved as JSON: a list of rows, perhaps inside an object, as meeting assistants and pandas write it."""

from collections.abc import Iterator
from typing import Any

from teamlens.course.reading_settings import ReadingSettings
from teamlens.readers.cells import Grid, check_cells
from teamlens.readers.headers import ROSTER, TRANSCRIPT, locate
from teamlens.readers.office import cell_text
from teamlens.readers.source import DIRECT, Unrelated

_DEPTH = 3


def json_grid(document: Any, settings: ReadingSettings) -> Grid | None:
    """Return the longest list of talk or of team members in a document, or None if it has none."""
    if isinstance(document, dict) and document.get("type") == "personal_chat":  # Telegram's export
        raise Unrelated(DIRECT)
    for rows in sorted(_lists(document, _DEPTH), key=len, reverse=True):
        header = list(dict.fromkeys(name for row in rows for name in row))
        talk, people = (locate(header, meanings, settings.columns).keys() for meanings in (TRANSCRIPT, ROSTER))
        # TeamLens's own log and exports have words and names too.
        own = "period" in header or "subject" in header
        if not own and (("text" in talk and talk & {"speaker", "start"}) or {"name", "team"} <= people):
            check_cells(len(header) * len(rows))
            return Grid(header, [[_cell(row.get(name)) for name in header] for row in rows], range(1, len(rows) + 1))
    return None


def _lists(value: Any, depth: int) -> Iterator[list[dict[str, Any]]]:
    if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        yield value
    elif isinstance(value, dict) and depth:
        if rows := _pandas_rows(value):
            yield rows
        for name, inner in value.items():
            if name != "words":
                yield from _lists(inner, depth - 1)


def _pandas_rows(table: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the rows of `DataFrame.to_json` in its default layout, by column, or in the split one."""
    columns, data = table.get("columns"), table.get("data")
    if isinstance(columns, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        return [dict(zip(map(str, columns), row, strict=False)) for row in data]
    first = next(iter(table.values()), None)
    rows = first.keys() if isinstance(first, dict) and all(map(str.isdecimal, first)) else None
    if rows and all(isinstance(column, dict) and column.keys() == rows for column in table.values()):
        return [{name: column[row] for name, column in table.items()} for row in rows]
    return []


def _cell(value: Any) -> str:
    """Write a value as a cell: an object as its name or its text, and a list as its pieces of text."""
    if isinstance(value, dict):
        named = (value.get(name) for name in ("name", "displayName", "display_name", "text", "content", "id"))
        return cell_text(next((one for one in named if isinstance(one, str | int)), None))
    if isinstance(value, list):
        return "".join(_cell(piece) for piece in value if not isinstance(piece, list))
    return cell_text(value)
