"""Moodle: the instructor's own grading worksheet, filled in and ready to upload.

The copy holds only the rows that gain a comment, because Moodle erases the comment of a row whose cell is empty.
"""

import csv
import html
import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient, digest
from teamlens.course.settings import OUTBOX_FOLDER, decode
from teamlens.delivery.accounts import Account, find_account
from teamlens.delivery.route import Parcel, Route, Unavailable
from teamlens.output.tables import csv_bytes, csv_rows, spreadsheet_cell

_HOW = (
    'In the assignment, enable the feedback types "Feedback comments" and "Offline grading worksheet", and choose '
    '"Download grading worksheet".'
)
_WHO = 5
"""The identifier, the name and the site's identity fields come first, whatever the language calls them."""


@dataclass(frozen=True)
class _Worksheet:
    header: list[str]
    rows: dict[str, list[str]]
    """By identifier."""
    comments: int
    copy: Path


class Moodle(Route):
    def _find(self) -> Path:
        folder, moodle = self.store.folder, self.settings.moodle
        if moodle.worksheet:
            return folder / moodle.worksheet
        found = [path for path in sorted(folder.glob("*.csv")) if moodle.comments_column in _header(path)]
        if len(found) != 1:
            held = ", ".join(path.name for path in found) or "none"
            raise TeamLensError(f"Name the grading worksheet with --worksheet ({folder} has {held}). {_HOW}")
        return found[0]

    @cached_property
    def _sheet(self) -> _Worksheet:
        path, column = self._find(), self.settings.moodle.comments_column
        try:
            text = (decode(path.read_bytes()) or "").removeprefix("\ufeff")
            header, *rows = [row for row in csv.reader(io.StringIO(text, newline="")) if row] or [[]]
        except (OSError, csv.Error) as error:
            raise TeamLensError(f"Cannot read the worksheet {path} ({error}). {_HOW}") from error
        if column not in header:
            raise TeamLensError(
                f"{path} has no column {column!r}, only: {', '.join(header)[:300]}. {_HOW} If your Moodle is not in "
                "English, set comments_column under [moodle]."
            )
        if any(len(row) != len(header) for row in rows):
            raise TeamLensError(f"{path} has rows of different lengths. Download the worksheet again.")
        # Named after the download, so that a second send adds to the first one's comments and does not replace them.
        copy = self.store.folder / OUTBOX_FOLDER / f"moodle-upload-{digest(text)[:8]}.csv"
        if copy.exists():
            self.progress.say(
                f"This download was filled in before, so {copy.name} will hold those comments too. If you have "
                "uploaded it already, Moodle skips its rows unless you allow updating more recently modified records."
            )
        return _Worksheet(header, {row[0]: row for row in rows}, header.index(column), copy)

    @cached_property
    def _accounts(self) -> list[Account]:
        return [Account(identifier, row[1:_WHO]) for identifier, row in self._sheet.rows.items()]

    def address(self, recipient: Recipient) -> str:
        return find_account(recipient, self._accounts, "the Moodle worksheet")

    def deliver(self, parcel: Parcel) -> str:
        sheet, comment = self._sheet, _as_html(parcel.text)
        self.store.generated.note(sheet.copy, parcel.feedback.id, parcel.address)
        try:
            filled = {row[0]: row for row in csv_rows(sheet.copy)[1:] if row} if sheet.copy.exists() else {}
            row = filled.setdefault(parcel.address, [spreadsheet_cell(cell) for cell in sheet.rows[parcel.address]])
            if len(row) != len(sheet.header):
                raise Unavailable(f"{sheet.copy} was changed by hand. Move it away and send again.")
            existing = row[sheet.comments]
            if existing == spreadsheet_cell(downloaded := sheet.rows[parcel.address][sheet.comments]):
                existing = f"<div>{downloaded}</div>" if downloaded != existing else downloaded
            row[sheet.comments] = existing if parcel.in_doubt and comment in existing else existing + comment
            self.store.database.access.write(sheet.copy, csv_bytes([sheet.header, *filled.values()]), durable=True)
        except OSError as error:
            raise Unavailable(
                f"Cannot write {sheet.copy}: {error.strerror or error}. Close it, and check permissions and the disk."
            ) from error
        return sheet.copy.relative_to(self.store.folder).as_posix()


def _header(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return next(csv.reader([file.readline(4000)]), [])


def _as_html(text: str) -> str:
    paragraphs = (html.escape(part, quote=False).replace("\n", "<br>") for part in text.split("\n\n"))
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
