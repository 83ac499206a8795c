"""A column of marks or answers, as people type them."""

import math
import re
import unicodedata
from collections.abc import Sequence

from teamlens.course.errors import TeamLensError
from teamlens.readers.times import MISSING

_BLANK = MISSING | {".", "–", "—", "ex", "excused", "abs", "absent", "missing"}
_WORDS = {"yes": 1.0, "y": 1.0, "true": 1.0, "pass": 1.0, "no": 0.0, "n": 0.0, "false": 0.0, "fail": 0.0}
_NUMBER = re.compile(r"([-+]?(?:\d[\d.,]{0,24}|[.,]\d{1,24})(?:e[-+]?\d\d?)?) ?(%|/ ?\d{1,6}(?:[.,]\d+)?)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?:[^\d{mark}]\d+)?") for mark in ",."}


def _typed(cell: str) -> str:
    plain = unicodedata.normalize("NFKC", cell).lower().replace("−", "-").removeprefix("'")
    return re.sub(r"(?<=\d)[ '’](?=\d{3}\b)", "", plain)


def is_blank(cell: str) -> bool:
    return _typed(cell) in _BLANK


def is_number(cell: str) -> bool:
    return _typed(cell) in _WORDS or bool(_NUMBER.fullmatch(_typed(cell)))


def holds_numbers(cells: Sequence[str]) -> bool:
    """Say whether most of what is filled in is numbers, so that one slip does not turn marks into categories."""
    filled = [cell for cell in cells if not is_blank(cell)]
    return 2 * sum(map(is_number, filled)) > len(filled)


def read_numbers(header: str, cells: Sequence[str], rows: Sequence[int], decimal_comma: bool) -> list[float]:
    """Read a column as numbers. Yes is 1 and no is 0. A cell that says there is no mark is NaN."""

    def refuse(at: int, why: str) -> TeamLensError:
        return TeamLensError(f'Row {rows[at]} has "{cells[at][:40]}" under "{header}", {why}.')

    typed = [_typed(cell) for cell in cells]
    found = {at: match for at, cell in enumerate(typed) if (match := _NUMBER.fullmatch(cell))}
    digits = {at: match[1] for at, match in found.items()}
    units = {match[2].replace(" ", ""): at for at, match in found.items() if match[2]}
    if len(units) > 1:
        raise refuse(max(units.values()), "which is on another scale than the rows above. Use one scale throughout")
    commas = [at for at, number in digits.items() if "," in number]
    points = [at for at, number in digits.items() if "." in number]
    if decimal_comma and points and not commas and all(_GROUPED["."].fullmatch(digits[at]) for at in points):
        raise refuse(points[0], "where the point may mark decimals or thousands. Save it with no grouping")
    decimal_comma = bool(commas) and (decimal_comma or not all(_GROUPED[","].fullmatch(digits[at]) for at in commas))
    if commas and not decimal_comma and all(digits[at].count(",") == 1 and "." not in digits[at] for at in commas):
        raise refuse(commas[0], "where the comma may mark decimals or thousands. Save it with a point and no grouping")
    grouping = "." if decimal_comma else ","
    values = []
    for at, cell in enumerate(typed):
        number = digits.get(at, "")
        number = number.replace(grouping, "") if _GROUPED[grouping].fullmatch(number) else number
        try:
            values.append(
                math.nan if cell in _BLANK else _WORDS[cell] if cell in _WORDS else float(number.replace(",", "."))
            )
        except ValueError:
            raise refuse(at, "which is not a number. Correct it, or leave the cell empty") from None
    return values
