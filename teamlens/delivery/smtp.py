"""Email: one message for each student, over SMTP with verified TLS."""

import smtplib
import ssl
from contextlib import suppress
from email.headerregistry import Address
from functools import partial
from time import sleep

import certifi

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient
from teamlens.course.network import is_local
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.delivery.credentials import how_to_set, secret
from teamlens.delivery.letter import compose, mail_address, mailbox
from teamlens.delivery.microsoft import MicrosoftSignIn
from teamlens.delivery.pace import RateLimit, retrying
from teamlens.delivery.refusals import DRAFTS, USE_SIGN_IN, route_fault, shared_cause
from teamlens.delivery.route import Deferred, NoAddress, Parcel, Refused, Route, Unavailable, Uncertain
from teamlens.store import Store

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_TRIES = 3
_MICROSOFT = ("smtp.office365.com", "smtp-mail.outlook.com", "outlook.office365.com")


class Email(Route):
    def __init__(self, store: Store, settings: Settings, progress: Progress) -> None:
        super().__init__(store, settings, progress)
        self._smtp = smtp = settings.smtp
        self._security = smtp.security or ("tls" if smtp.port == _PORTS["tls"] else "starttls")
        self._port = smtp.port or _PORTS[self._security]
        self._place = f"{smtp.host}:{self._port}"
        self._pace = RateLimit(smtp.per_minute)
        self._server: smtplib.SMTP | None = None

    def check(self) -> None:
        smtp = self._smtp
        if not smtp.host:
            raise Unavailable(
                f"Email needs a mail server. Set host under [smtp] in teamlens.toml, or TEAMLENS_SMTP__HOST. {DRAFTS}"
            )
        self._sender()
        if smtp.ca_file:
            self._tls()
        if smtp.client_id:
            MicrosoftSignIn(smtp, self.store.folder).require()
        signs_in = smtp.client_id or any(self._secrets())
        if signs_in and self._security == "none" and not is_local(smtp.host):
            raise Unavailable(f"TeamLens will not sign in to {self._place} without TLS. Set security to starttls.")
        if not signs_in and smtp.host.lower() in _MICROSOFT:
            raise Unavailable(f"Microsoft 365 needs a sign-in. {USE_SIGN_IN} {DRAFTS}")

    def _secrets(self) -> tuple[str, str]:
        """Return the token and the password that the user has set, if any."""
        token, password = (secret(self._smtp.variable(key), self._smtp.host, key) for key in ("token", "password"))
        return token, password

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
        self.check()
        smtp, user = self._smtp, self._sender().addr_spec
        token, password = (MicrosoftSignIn(smtp, self.store.folder).token(), "") if smtp.client_id else self._secrets()
        connect = partial(smtplib.SMTP_SSL, context=self._tls()) if self._security == "tls" else smtplib.SMTP
        try:
            self._server = server = connect(smtp.host, self._port, timeout=smtp.timeout)
            if self._security == "starttls":
                server.starttls(context=self._tls())
            server.ehlo_or_helo_if_needed()
            _log_in(server, smtp.user or user, token, password)
        except (OSError, UnicodeError, TeamLensError) as error:
            self.close()
            raise Unavailable(self._explain(error)) from error
        return server

    def _tls(self) -> ssl.SSLContext:
        """Make a context that verifies certificates, which smtplib by itself does not."""
        context = ssl.create_default_context()
        context.load_verify_locations(certifi.where())  # python.org's Python for macOS has no roots of its own
        if self._smtp.ca_file:
            path = self.store.folder / self._smtp.ca_file
            try:
                context.load_verify_locations(path)
            except OSError as error:
                raise TeamLensError(f"{path} cannot be read as a PEM certificate. Check ca_file.") from error
        return context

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
            otherwise = "Try again later." if error.smtp_code < 500 else "Check the user, and the password or token."
            return f"{self._place} refused the sign-in ({reply}). {route_fault(reply) or otherwise}"
        if "No suitable authentication method" in str(error):
            return f"{self._place} does not accept passwords. If it is Microsoft 365: {USE_SIGN_IN} {DRAFTS}"
        cause = _reply(error.smtp_code, error.smtp_error) if isinstance(error, smtplib.SMTPResponseException) else error
        return f"Cannot use the mail server {self._place} ({cause}). Check host, port and security under [smtp]."

    def deliver(self, parcel: Parcel) -> str:
        try:
            return retrying(_TRIES, self._smtp.retry_seconds, growth=4)(self._transmit, parcel)
        finally:
            self._pace.count()

    def _transmit(self, parcel: Parcel) -> str:
        """Send one letter step by step, since only a connection lost during DATA leaves the outcome in doubt."""
        server, sender = self._connected(), self._sender()
        content = bytes(compose(parcel, sender, mailbox(self._smtp.reply_to)))
        text: bytes | str
        try:
            code, text = server.mail(sender.addr_spec)
            if code >= 500:
                reply = _reply(code, text)
                advice = self._route_fault(reply) or "Check sender and user under [smtp]."
                raise Unavailable(f"{self._place} will not accept mail from {sender.addr_spec} ({reply}). {advice}")
            self._expect(server, code, text)
            self._expect(server, *server.rcpt(parcel.address))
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
            raise Uncertain(f"{self._place} stopped answering, so the message may or may not have arrived.")
        self._expect(server, code, text)
        return _reply(code, text)

    def _expect(self, server: smtplib.SMTP, code: int, text: bytes | str) -> None:
        if 200 <= code < 300:
            return
        reply = _reply(code, text)
        try:
            server.rset()
        except OSError:
            self.close()
        if code >= 500 and (advice := self._route_fault(reply)):
            raise Unavailable(f"{self._place} will not accept mail from you ({reply}). {advice}")
        if code >= 500:
            raise Refused(f"{self._place} refused it: {reply}", shared_cause(reply))
        raise Deferred(f"{self._place} cannot take it now ({reply}). Send again later.")

    def _route_fault(self, reply: str) -> str:
        if reply.startswith("530"):
            return (
                f"It needs your password. {how_to_set(self._smtp.variable('password'), self._smtp.host, 'password')}."
            )
        return route_fault(reply)

    def close(self) -> None:
        if server := self._server:
            self._server = None
            with suppress(OSError):
                server.quit()
            server.close()


def _log_in(server: smtplib.SMTP, user: str, token: str, password: str) -> None:
    if token:
        # A server that refuses the token sends a challenge, and gives its reason after an empty answer.
        greeting = f"user={user}\1auth=Bearer {token}\1\1"
        server.auth("XOAUTH2", lambda challenge=None: greeting if challenge is None else "")
    elif password:
        server.login(user, password)


def _reply(code: int, text: bytes | str) -> str:
    return " ".join([str(code), *(text.decode(errors="replace") if isinstance(text, bytes) else text).split()])
