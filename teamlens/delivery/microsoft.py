"""Sign in to Microsoft 365 by MSAL's device flow, and keep the sign-in for later sends."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msal
from platformdirs import user_data_path

from teamlens.course.delivery_settings import SMTPSettings
from teamlens.course.feedback import digest
from teamlens.delivery.letter import mailbox
from teamlens.delivery.refusals import DRAFTS
from teamlens.delivery.route import Unavailable
from teamlens.output.files import make_private_folder, write_whole

_SCOPES = ["https://outlook.office.com/SMTP.Send"]
_AGAIN = "Run: teamlens sign-in COURSE"
_CAUSES = {
    "700016|700038|90002|900023|50059|50194": "Microsoft knows no such app or tenant. Check client_id and tenant under "
    "[smtp].",
    "7000218|70002": 'The app is not set up for this. Ask IT to switch on "Allow public client flows" for it.',
    "65001|90094|90095": f"The app needs an administrator's consent to SMTP.Send. Ask IT for it. {DRAFTS}",
    "50105": f"Your account may not use the app. Ask IT to assign it to you. {DRAFTS}",
    "53003|530036|530035|53000": f"Your university's access policy forbids signing in with a code. Ask IT. {DRAFTS}",
    "700082|70008|70043|50173|50076|50078|50079|50133": f"The sign-in has expired or was withdrawn. {_AGAIN}",
}
"""By the numbers of Microsoft Entra's AADSTS errors."""
_ENDINGS = {
    "authorization_declined": f"The sign-in was declined in the browser. {_AGAIN}",
    "authorization_pending": f"The code was not entered in time. {_AGAIN}",
    "expired_token": f"The code was not entered in time. {_AGAIN}",
    "invalid_grant": f"The sign-in is no longer valid. {_AGAIN}",
    "temporarily_unavailable": "Try again in a few minutes.",
}


class MicrosoftSignIn:
    """The sign-in for one mailbox. `folder` is the course's, from which `ca_file` counts."""

    def __init__(self, smtp: SMTPSettings, folder: Path) -> None:
        sender = mailbox(smtp.sender)
        self.user = smtp.user or (sender.addr_spec if sender else "")
        if not (smtp.client_id and smtp.host and "@" in self.user):
            raise Unavailable(
                "Signing in to Microsoft 365 needs host, sender and client_id under [smtp] in teamlens.toml. "
                "The client_id is that of an app which your university's IT registers."
            )
        self._smtp, self._verify = smtp, str(folder / smtp.ca_file) if smtp.ca_file else True
        self._authority = f"{smtp.authority.rstrip('/')}/{smtp.tenant or self.user.rpartition('@')[2]}"
        # The tokens are too long for Windows' keyring, and a course's folder may be shared. The file is named after
        # the mail server too, so that a changed setting cannot send them to another.
        name = digest(smtp.host, smtp.client_id, self._authority, self.user.casefold())[:24]
        self.path = user_data_path("teamlens", appauthor=False) / f"microsoft-{name}.json"
        self._cache = msal.SerializableTokenCache()

    def sign_in(self, show: Callable[[str], None]) -> None:
        """Show a code to enter in a browser, wait for that, and keep the sign-in."""
        with self._application() as application:
            flow = _checked(application.initiate_device_flow(_SCOPES), "user_code")
            show(f"Open {flow['verification_uri']}, enter the code {flow['user_code']}, and sign in as {self.user}.")
            _checked(application.acquire_token_by_device_flow(flow), "access_token")

    def require(self) -> None:
        """Refuse if nobody has signed in on this computer. It asks no server."""
        if not self.path.exists():
            raise Unavailable(f"You are not signed in to Microsoft 365 as {self.user} on this computer. {_AGAIN}")

    def token(self) -> str:
        """Return an access token, which MSAL refreshes when it is about to expire."""
        self.require()
        try:
            self._cache.deserialize(self.path.read_text("utf-8"))
        except ValueError as error:
            raise Unavailable(f"The sign-in kept in {self.path} is damaged. {_AGAIN}") from error
        with self._application() as application:
            account = next(iter(application.get_accounts()), None)
            result = account and application.acquire_token_silent_with_error(_SCOPES, account)
            return str(_checked(result or {"error": "invalid_grant"}, "access_token")["access_token"])

    @contextmanager
    def _application(self) -> Iterator[msal.PublicClientApplication]:
        """Yield MSAL's client, and afterwards keep whatever tokens it has gained."""
        try:
            yield msal.PublicClientApplication(
                self._smtp.client_id,
                authority=self._authority,
                token_cache=self._cache,
                instance_discovery=False,
                verify=self._verify,
                timeout=self._smtp.timeout,
            )
        except OSError as error:
            raise Unavailable(f"Cannot reach {self._smtp.authority} ({error}). Check the network.") from error
        except (ValueError, RuntimeError) as error:
            raise Unavailable(
                f"No sign-in service answers at {self._authority}. Check tenant under [smtp]: IT can tell you its id."
            ) from error
        if self._cache.has_state_changed:
            make_private_folder(self.path.parent)
            write_whole(self.path, self._cache.serialize().encode())


def _checked(reply: dict[str, Any], wanted: str) -> dict[str, Any]:
    """Return Microsoft's reply if it has what was asked for, and otherwise explain why it has not."""
    if wanted in reply:
        return reply
    said = re.split(r"\s*(?:Trace ID|\r|\n)", str(reply.get("error_description") or reply.get("error")))[0]
    causes = (cause for numbers, cause in _CAUSES.items() if re.match(rf"AADSTS(?:{numbers})\b", said))
    advice = next(causes, _ENDINGS.get(reply.get("error", ""), f"Show this to IT. {DRAFTS}"))
    raise Unavailable(f"Microsoft refused the sign-in ({said}). {advice}")
