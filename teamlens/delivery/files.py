"""The outbox: Markdown and a draft (`.eml`) for each recipient, and a mail merge, in a folder for each send."""

import os
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path

from teamlens.course.feedback import Recipient, digest
from teamlens.course.settings import OUTBOX_FOLDER
from teamlens.course.text import file_name
from teamlens.delivery.letter import compose, mail_address, mailbox
from teamlens.delivery.route import Parcel, Route, Unavailable
from teamlens.output.tables import csv_bytes
from teamlens.store.access import Access

_COLUMNS = ["id", "team", "name", "email", "subject", "text"]
_MARKUP = re.compile(r"<\S|\][(\[:]")


class Files(Route):
    def check(self) -> None:
        outbox = self.store.folder / OUTBOX_FOLDER
        if outbox.exists() and not (outbox.is_dir() and os.access(outbox, os.W_OK)):
            raise Unavailable(f"Cannot write to {outbox}. Check that it is a folder, and its permissions.")

    def address(self, recipient: Recipient) -> str:
        return OUTBOX_FOLDER

    @cached_property
    def _folder(self) -> Path:
        stem = self.store.folder / OUTBOX_FOLDER / f"{datetime.now():%Y-%m-%d-%H%M}"
        return next(path for n in count(1) if not (path := Path(f"{stem}-{n}")).exists())

    def deliver(self, parcel: Parcel) -> str:
        item, recipient, smtp = parcel.feedback, parcel.recipient, self.settings.smtp
        name = f"{file_name(item.team)}_{file_name(recipient.name)}_{digest(item.id, recipient.name)[:8]}"
        letter = compose(parcel, mailbox(smtp.sender), mailbox(smtp.reply_to))
        letter["X-Unsent"] = "1"  # Outlook then opens it ready to send
        del letter["Date"], letter["Message-ID"]  # which the mail program gives it when it goes
        own = {self._folder / f"{name}.md": _markdown(parcel.text), self._folder / f"{name}.eml": bytes(letter)}
        merge = self._folder / "mail-merge.csv"
        cells = (item.id, item.team, recipient.name, mail_address(recipient.email), parcel.subject, parcel.text)
        with self.store.database.transaction():
            self.store.generated.note(merge, item.id, item.id)
            for path in own:
                self.store.generated.note(path, item.id)
        try:
            for path, content in own.items():
                self.store.database.access.write(path, content, durable=True)
            append_row(self.store.database.access, merge, _COLUMNS, cells)
        except OSError as error:
            self.store.generated.remove([path for path in own if path.is_file()])
            raise Unavailable(
                f"Cannot write to {self._folder}: {error.strerror or error}. Check its permissions and the disk."
            ) from error
        return self._folder.relative_to(self.store.folder).as_posix()


def append_row(access: Access, path: Path, header: Sequence[str], row: Sequence[str]) -> None:
    """Add a row to a CSV file, durably. If that fails, the file stays as it was."""
    if not path.exists():
        access.write(path, csv_bytes([header, row]), durable=True)
        return
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(csv_bytes([row], bom=False))
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        os.truncate(path, size)
        raise


def _markdown(text: str) -> bytes:
    """Encode the text unchanged; fence it if a viewer would take some of it for HTML, a link or an image."""
    if _MARKUP.search(text):
        fence = "`" * max(len(run) + 1 for run in ["``", *re.findall("`+", text)])
        text = f"{fence}text\n{text}\n{fence}"
    return f"{text}\n".encode()
