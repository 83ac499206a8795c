"""The outbox: Markdown and `.eml` for each recipient, and a table for a mail merge. Each send has its own folder."""

import re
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

_COLUMNS = ["id", "team", "name", "email", "subject", "text"]
_MARKUP = re.compile(r"<\S|\][(\[:]")


class Files(Route):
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
        own = {self._folder / f"{name}.md": _markdown(parcel.text), self._folder / f"{name}.eml": bytes(letter)}
        merge = self._folder / "mail-merge.csv"
        cells = (item.id, item.team, recipient.name, mail_address(recipient.email), parcel.subject, parcel.text)
        with self.store.database.transaction():
            self.store.generated.note(merge, item.id, item.id)
            for path in own:
                self.store.generated.note(path, item.id)
        try:
            row = csv_bytes([cells], bom=False)
            table = (merge.read_bytes() if merge.exists() else csv_bytes([_COLUMNS])) + row
            for path, content in {**own, merge: table}.items():
                self.store.database.access.write(path, content, durable=True)
        except OSError as error:
            self.store.generated.remove([path for path in own if path.is_file()])
            raise Unavailable(
                f"Cannot write to {self._folder}: {error.strerror or error}. Check its permissions and the disk."
            ) from error
        return self._folder.relative_to(self.store.folder).as_posix()


def _markdown(text: str) -> bytes:
    """The text unchanged; fenced, if a viewer would take some of it for HTML, a link or an image."""
    if _MARKUP.search(text):
        fence = "`" * max(len(run) + 1 for run in ["``", *re.findall("`+", text)])
        text = f"{fence}text\n{text}\n{fence}"
    return f"{text}\n".encode()
