"""A parcel as an email message, for a mail server or an `.eml` file."""

import re
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, parseaddr

from teamlens.course.feedback import digest
from teamlens.course.text import printable
from teamlens.delivery.route import Parcel

_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@[a-z0-9-]+(\.[a-z0-9-]+)*", re.ASCII | re.IGNORECASE)


def mail_address(text: str | None) -> str:
    """Return the one address that the text is, as any server takes it; empty if it is anything else."""
    local, _, domain = (text or "").strip().rpartition("@")
    try:
        address = f"{local}@{domain.encode('idna').decode()}"
    except UnicodeError:
        return ""
    return address if _ADDRESS.fullmatch(address) and "=?" not in address else ""


def mailbox(text: str) -> Address | None:
    """Read a setting such as `Ada Quill <quill@example.edu>`."""
    name, address = parseaddr(text)
    return Address(_header(name), addr_spec=address) if (address := mail_address(address)) else None


def _header(text: str) -> str:
    # The email package decodes "=?...?=" in what it is given, and that could hold a line break.
    return " ".join(printable(text).split()).replace("=?", "= ?")


def compose(parcel: Parcel, sender: Address | None, reply_to: Address | None) -> EmailMessage:
    letter = EmailMessage(SMTP)
    if sender:
        letter["From"] = sender
    if reply_to:
        letter["Reply-To"] = reply_to
    if address := mail_address(parcel.recipient.email):
        # Folding a long encoded name can drop its quotes, and a comma or bracket would then start another address.
        letter["To"] = Address(re.sub(r'[,;:<>@"\\()\[\]]', " ", _header(parcel.recipient.name)), addr_spec=address)
    letter["Subject"] = _header(parcel.subject)
    letter["Date"] = formatdate(localtime=True)
    # The same on a second attempt, so that a mailbox which has the first can tell.
    token = digest(parcel.feedback.id, parcel.text, parcel.recipient.name)[:24]
    letter["Message-ID"] = f"<{token}@{sender.domain if sender else 'teamlens.invalid'}>"
    letter.set_content(parcel.text, cte="quoted-printable")
    return letter
