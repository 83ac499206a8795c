"""Email: one message for each student, over SMTP with verified TLS."""

import smtplib
import ssl
from contextlib import suppress
from email.headerregistry import Address
from time import sleep

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient
from teamlens.course.network import is_local
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.delivery.credentials import how_to_set, secret
from teamlens.delivery.letter import compose, mail_address, mailbox
from teamlens.delivery.pace import Pace
from teamlens.delivery.route import Deferred, NoAddress, Parcel, Refused, Route, Unavailable, Uncertain
from teamlens.store import Store

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_TRIES = 3
_OVER_QUOTA = "5.4.5"
"""Gmail's daily limit comes as a permanent error, though it is no fault of the message."""


class Email(Route):
    def __init__(self, store: Store, settings: Settings, progress: Progress) -> None:
        super().__init__(store, settings, progress)
        self._smtp = smtp = settings.smtp
        self._security = smtp.security or ("tls" if smtp.port == _PORTS["tls"] else "starttls")
        self._port = smtp.port or _PORTS[self._security]
        self._place = f"{smtp.host}:{self._port}"
        self._pace = Pace(smtp.per_minute)
        self._server: smtplib.SMTP | None = None

    def address(self, recipient: Recipient) -> str:
        if not recipient.email:
            raise NoAddress("No email address. Add one to the roster and run again, or send by files.")
        if not (address := mail_address(recipient.email)):
            raise NoAddress(f"{recipient.email!r} is not one email address. Correct the roster and run again.")
        return address

    def ready(self) -> None:
        if delay := self._pace.delay():
            if delay > 10:
                self.close()
                self.progress.say(f"Waiting {delay:.0f} s, to keep to {self._smtp.per_minute} messages a minute.")
            sleep(delay)
        self._connected()

    def _sender(self) -> Address:
        if not (sender := mailbox(self._smtp.sender)):
            raise Unavailable("Email needs your address. Set sender under [smtp], or TEAMLENS_SMTP__SENDER.")
        if self._smtp.reply_to and not mailbox(self._smtp.reply_to):
            raise Unavailable(f"reply_to under [smtp], {self._smtp.reply_to!r}, is not an email address. Correct it.")
        return sender

    def _connected(self) -> smtplib.SMTP:
        if self._server and self._server.sock:
            return self._server
        smtp = self._smtp
        if not smtp.host:
            raise Unavailable(
                "Email needs a mail server. Set host under [smtp] in teamlens.toml, or TEAMLENS_SMTP__HOST."
            )
        user = self._sender().addr_spec
        try:
            if self._security == "tls":
                server: smtplib.SMTP = smtplib.SMTP_SSL(
                    smtp.host, self._port, timeout=smtp.timeout, context=self._tls()
                )
            else:
                server = smtplib.SMTP(smtp.host, self._port, timeout=smtp.timeout)
            self._server = server
            if self._security == "starttls":
                server.starttls(context=self._tls())
            server.ehlo_or_helo_if_needed()
            self._log_in(server, smtp.user or user)
        except (OSError, UnicodeError, TeamLensError) as error:
            self.close()
            raise Unavailable(self._explain(error)) from error
        return server

    def _tls(self) -> ssl.SSLContext:
        """Left to itself, smtplib verifies no certificate."""
        context = ssl.create_default_context()
        if self._smtp.ca_file:
            path = self.store.folder / self._smtp.ca_file
            try:
                context.load_verify_locations(path)
            except OSError as error:
                raise TeamLensError(f"{path} cannot be read as a PEM certificate. Check ca_file.") from error
        return context

    def _log_in(self, server: smtplib.SMTP, user: str) -> None:
        smtp = self._smtp
        token, password = (secret(smtp.variable(key), smtp.host, key) for key in ("token", "password"))
        if not (token or password):
            return
        if self._security == "none" and not is_local(smtp.host):
            raise TeamLensError(f"TeamLens will not sign in to {self._place} without TLS. Set security to starttls.")
        if token:
            # A server that refuses the token sends a challenge, and gives its reason after an empty answer.
            greeting = f"user={user}\1auth=Bearer {token}\1\1"
            server.auth("XOAUTH2", lambda challenge=None: greeting if challenge is None else "")
        else:
            server.login(user, password)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, TeamLensError):
            return str(error)
        if isinstance(error, ssl.SSLCertVerificationError):
            return (
                f"The certificate of {self._place} cannot be trusted ({error.verify_message}). Check the host's name; "
                "if your university has its own authority, name its certificate as ca_file under [smtp]."
            )
        if isinstance(error, smtplib.SMTPAuthenticationError):
            reply = _reply(error.smtp_code, error.smtp_error)
            advice = (
                "The password may be right: Microsoft 365 says this when SMTP sign-in is switched off. Ask your "
                "administrator, use an OAuth token, or send by files."
                if "5.7.139" in reply
                else "Check the user, and the password or token. Gmail takes only an app password or a token."
            )
            return f"{self._place} refused the sign-in ({reply}). {advice}"
        cause = _reply(error.smtp_code, error.smtp_error) if isinstance(error, smtplib.SMTPResponseException) else error
        return f"Cannot use the mail server {self._place} ({cause}). Check host, port and security under [smtp]."

    def deliver(self, parcel: Parcel) -> str:
        retrying = Retrying(
            retry=retry_if_exception_type(Deferred),
            stop=stop_after_attempt(_TRIES),
            wait=wait_exponential(self._smtp.retry_seconds, exp_base=4),
            reraise=True,
        )
        try:
            return retrying(self._transmit, parcel)
        finally:
            self._pace.count()

    def _transmit(self, parcel: Parcel) -> str:
        """Step by step, since only a connection lost during DATA leaves the outcome in doubt."""
        server, sender = self._connected(), self._sender()
        content = bytes(compose(parcel, sender, mailbox(self._smtp.reply_to)))
        text: bytes | str
        try:
            code, text = server.mail(sender.addr_spec)
            if code >= 500:
                advice = how_to_set(self._smtp.variable("password"), self._smtp.host, "password")
                raise Unavailable(
                    f"{self._place} takes no mail from {sender.addr_spec} ({_reply(code, text)}). "
                    + (f"It wants a sign-in. {advice}." if code == 530 else "Check sender and user under [smtp].")
                )
            self._expect(code, text)
            self._expect(*server.rcpt(parcel.address))
        except OSError as error:
            self.close()
            raise Deferred(f"The connection to {self._place} was lost before the message went. Send again.") from error
        try:
            code, text = server.data(content)
        except smtplib.SMTPDataError as error:
            code, text = max(error.smtp_code, 400), error.smtp_error
        except OSError:
            code = 0
        if not (200 <= code < 300 or 400 <= code < 600):
            self.close()
            raise Uncertain(f"{self._place} did not answer after the message went, so it may or may not have it.")
        self._expect(code, text)
        return _reply(code, text)

    def _expect(self, code: int, text: bytes | str) -> None:
        if 200 <= code < 300:
            return
        reply = _reply(code, text)
        try:
            assert self._server
            self._server.rset()
        except OSError:
            self.close()
        if _OVER_QUOTA in reply.split()[1:2]:
            raise Unavailable(f"{self._place} takes no more mail today ({reply}). Send the rest tomorrow.")
        if code >= 500:
            raise Refused(f"{self._place} refused it: {reply}")
        raise Deferred(f"{self._place} cannot take it now ({reply}). Send again later.")

    def close(self) -> None:
        if server := self._server:
            self._server = None
            with suppress(OSError):
                server.quit()
            server.close()


def _reply(code: int, text: bytes | str) -> str:
    return " ".join([str(code), *(text.decode(errors="replace") if isinstance(text, bytes) else text).split()])
