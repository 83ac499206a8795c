"""The text of a Word file and the cells of a spreadsheet."""

import datetime
import io
import warnings
import zipfile
from typing import Any
from xml.etree.ElementTree import ParseError

from teamlens.course.errors import TeamLensError
from teamlens.readers.source import unpacking

WORD_PART = "word/document.xml"
EXCEL_PART = "xl/workbook.xml"
OPEN_DOCUMENT_SHEET = b"application/vnd.oasis.opendocument.spreadsheet"
MAX_CELLS = 20_000_000
MAX_DEPTH = 200

_CHARACTERS = {"br": "\n", "cr": "\n", "p": "\n", "tab": "\t", "noBreakHyphen": "-"}
_UNSEEN = frozenset({"pPr", "drawing", "pict", "Fallback", "del", "moveFrom"})


def word_text(archive: zipfile.ZipFile) -> str:
    """Read the body's text, a line for each paragraph and break.

    python-docx needs a section, which older Teams omits.
    """
    from defusedxml import DefusedXmlException, ElementTree

    with unpacking():
        document = io.BytesIO(archive.read(WORD_PART))
    pieces, depth, unseen = [], 0, 0
    try:
        for event, element in ElementTree.iterparse(document, events=("start", "end")):
            tag, step = element.tag.rpartition("}")[2], 1 if event == "start" else -1
            depth += step
            if tag in _UNSEEN:
                unseen += step
            if depth > MAX_DEPTH:
                raise TeamLensError(f"It is nested deeper than the limit of {MAX_DEPTH} levels. Save it as text.")
            if event == "end":
                if not unseen:
                    pieces.append(element.text or "" if tag == "t" else _CHARACTERS.get(tag, ""))
                element.clear()
    except (ParseError, DefusedXmlException, LookupError, ValueError) as error:
        raise TeamLensError("It is a damaged Word file. Download it again, or save it as text.") from error
    return "".join(pieces).replace("\r\n", "\n").replace("\r", "\n")


def excel_sheets(data: bytes) -> dict[str, list[list[str]]]:
    """Read the rows of each visible sheet, as text."""
    import openpyxl

    sheets: dict[str, list[list[str]]] = {}
    cells = 0
    try:
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                if sheet.sheet_state != "visible":
                    continue
                # The stated size is often wrong, and would hide rows or pad each to thousands of cells.
                sheet.reset_dimensions()
                rows = sheets[sheet.title] = []
                for row in sheet.iter_rows(values_only=True):
                    cells += len(row) + 10
                    if cells > MAX_CELLS:
                        raise TeamLensError(f"It has more than the limit of {MAX_CELLS:,} cells. Save it as CSV.")
                    rows.append([cell_text(value) for value in row])
    except TeamLensError:
        raise
    except Exception as error:  # openpyxl raises a dozen unrelated types for a damaged workbook.
        raise TeamLensError("It is a damaged Excel file. Open it in Excel and save it again, or as CSV.") from error
    return sheets


def other_sheets(data: bytes) -> dict[str, list[list[str]]]:
    """Read the rows of each visible sheet of an `.xls` or `.ods` file, as text.

    calamine reads `.xlsx` too, but holds a whole sheet, and one stray cell there can make that billions of cells.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    except CalamineError as error:
        raise TeamLensError(
            "It is a damaged spreadsheet, or is locked with a password. Open it and save it again, or as CSV."
        ) from error
    if sum((sheet.total_height + 1) * (sheet.total_width + 1) for sheet in sheets) > MAX_CELLS:
        raise TeamLensError(f"It has more than the limit of {MAX_CELLS:,} cells. Save it as CSV.")
    return {
        sheet.name: [[cell_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
        for sheet in sheets
    }


def cell_text(value: Any) -> str:
    """Write a typed value as a person would have written it."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else str(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():.3f} s"
    if isinstance(value, datetime.datetime) and value.year <= 1900:
        return value.time().isoformat()
    return str(value)
