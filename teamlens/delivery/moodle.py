"""Moodle: the instructor's own grading worksheet, filled in and ready to upload.

The upload holds only the rows that gain a comment, because Moodle erases the comment of a row whose cell is empty.
Each row goes to a journal first, so that a send writes the upload once and still survives a crash.
"""

import csv
import html
import io
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient, digest
from teamlens.course.settings import OUTBOX_FOLDER, decode
from teamlens.delivery.accounts import Accounts
from teamlens.delivery.files import append_row
from teamlens.delivery.route import NoAddress, Parcel, Route, Unavailable
from teamlens.output.tables import as_written, csv_bytes, csv_rows

_HOW = (
    'In the assignment, enable the feedback types "Feedback comments" and "Offline grading worksheet", and choose '
    '"Download grading worksheet".'
)
_WHO = 5
"""The identifier, the name and the site's identity fields come first, whatever the language calls them."""
_MODIFIED = "Last modified (grade)"
_PARAGRAPH = "   "
"""What Moodle's download has in place of the end of a paragraph. It strips every other tag."""


@dataclass(frozen=True)
class _Worksheet:
    header: list[str]
    rows: dict[str, list[str]]
    """By identifier."""
    comments: int
    upload: Path
    downloaded: datetime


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
        upload = self.store.folder / OUTBOX_FOLDER / f"moodle-upload-{digest(text)[:8]}.csv"
        if upload.exists():
            self.progress.say(
                f"This download was filled in before, so {upload.name} will hold those comments too. If you have "
                "uploaded it already, Moodle skips its rows unless you allow updating more recently modified records."
            )
        downloaded = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return _Worksheet(header, {row[0]: row for row in rows}, header.index(column), upload, downloaded)

    @cached_property
    def _accounts(self) -> Accounts:
        return Accounts({id: row[1:_WHO] for id, row in self._sheet.rows.items()}, "the Moodle worksheet")

    @cached_property
    def _filled(self) -> dict[str, list[str]]:
        rows = _rows_so_far(self._sheet.upload)[1:]
        if any(len(row) != len(self._sheet.header) for row in rows):
            raise Unavailable(f"{self._sheet.upload} was changed by hand. Move it away and send again.")
        return {row[0]: row for row in rows}

    @cached_property
    def _sent_before(self) -> dict[str, list[str]]:
        """The texts that have gone to each identifier, in any earlier upload."""
        texts, sent = {item.id: item.text for item in self.store.feedback.all(nudges=True)}, defaultdict(list)
        for delivery in self.store.deliveries.all():
            if delivery.route == "moodle" and (text := texts.get(delivery.feedback)):
                sent[delivery.address].append(text)
        return sent

    def address(self, recipient: Recipient) -> str:
        identifier = self._accounts.find(recipient)
        self._earlier_comment(identifier)
        return identifier

    def _earlier_comment(self, identifier: str) -> str:
        """Return the comment that is in Moodle now, with the HTML that the download has lost.

        Ours is put back from the store. Anyone else's cannot be, and the upload would replace it with plain text.
        """
        rest = as_written(self._sheet.rows[identifier][self._sheet.comments]).strip()
        ours: list[str] = []
        while rest:
            tails = ((text, _without_tail(rest, text)) for text in self._sent_before[identifier])
            if not (found := min(tails, key=lambda tail: len(tail[1]), default=None)) or found[1] == rest:
                break
            ours.insert(0, found[0])
            rest = found[1]
        if rest and not self.settings.moodle.flatten_comments:
            raise NoAddress(
                "They have a comment in Moodle that TeamLens did not write, and an upload would strip its links and "
                "formatting. Give this feedback an assignment of its own, or set flatten_comments = true "
                "under [moodle]."
            )
        theirs = [html.unescape(rest).replace(_PARAGRAPH, "\n\n")] if rest else []
        return "".join(map(_as_html, theirs + ours))

    def _new_row(self, identifier: str) -> list[str]:
        sheet = self._sheet
        row = list(sheet.rows[identifier])
        row[sheet.comments] = self._earlier_comment(identifier)
        # Moodle skips a row that has changed since this date, and in other languages cannot read the date it wrote.
        if _MODIFIED not in sheet.header and re.search(r"\d{4}.*\d[:.h ]+\d\d", row[sheet.comments - 1]):
            row[sheet.comments - 1] = sheet.downloaded.isoformat(timespec="seconds")
        return row

    def deliver(self, parcel: Parcel) -> str:
        sheet, comment = self._sheet, _as_html(parcel.text)
        with self.store.database.transaction():
            for path in (sheet.upload, _journal(sheet.upload)):
                self.store.generated.note(path, parcel.feedback.id, parcel.address)
        try:
            row = list(self._filled.get(parcel.address) or self._new_row(parcel.address))
            if not (parcel.in_doubt and comment in row[sheet.comments]):
                row[sheet.comments] += comment
            append_row(self.store.database.access, _journal(sheet.upload), sheet.header, row)
        except OSError as error:
            raise _unwritable(sheet.upload, error) from error
        self._filled[parcel.address] = row
        return sheet.upload.relative_to(self.store.folder).as_posix()

    def finish(self) -> None:
        """Write each upload that has a journal, also one that an interrupted send has left."""
        for journal in (self.store.folder / OUTBOX_FOLDER).glob(".moodle-upload-*.csv"):
            upload = journal.with_name(journal.name[1:])
            try:
                self.store.database.access.write(upload, csv_bytes(_rows_so_far(upload)), durable=True)
                self.store.generated.remove([journal])
            except OSError as error:
                raise _unwritable(upload, error) from error


def _journal(upload: Path) -> Path:
    return upload.with_name(f".{upload.name}")


def _rows_so_far(upload: Path) -> list[list[str]]:
    """Return the header and each student's latest row, from the upload and its journal."""
    rows: dict[str, list[str]] = {}
    for path in (upload, _journal(upload)):
        with suppress(FileNotFoundError):
            rows |= {row[0]: row for row in csv_rows(path) if row}
    return list(rows.values())


def _unwritable(upload: Path, error: OSError) -> Unavailable:
    return Unavailable(
        f"Cannot write {upload}: {error.strerror or error}. Close it, check permissions and the disk, and send again."
    )


def _without_tail(comment: str, text: str) -> str:
    """Take a text off the end of a downloaded comment, whatever became of its spaces and entities."""
    wanted = "".join(text.split())
    for form in (wanted, html.escape(wanted, quote=False)):
        if form and "".join(comment.split()).endswith(form):
            places = [at for at, character in enumerate(comment) if not character.isspace()]
            return comment[: places[-len(form)]].rstrip()
    return comment


def _header(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return next(csv.reader([file.readline(4000)]), [])


def _as_html(text: str) -> str:
    paragraphs = (html.escape(part, quote=False).replace("\n", "<br>") for part in text.split("\n\n"))
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
