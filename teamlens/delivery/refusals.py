"""What a mail server's refusals mean, and whether the fault is the route's or one recipient's."""

import re

DRAFTS = "Meanwhile `--via files` writes drafts (.eml) to send from your own mail program."
USE_SIGN_IN = "Set client_id under [smtp], and run: teamlens sign-in COURSE."

_OF_THE_ROUTE = {
    r"5\.7\.30|basic authentication is (?:disabled|not)": "Microsoft 365 does not accept passwords for sending "
    f"mail, even correct ones. {USE_SIGN_IN} {DRAFTS}",
    r"SmtpClientAuthentication is disabled": 'Ask IT to switch on "Authenticated SMTP" for your mailbox. Without it '
    f"neither a password nor a sign-in works. {DRAFTS}",
    r"5\.7\.139.*credentials were incorrect": "The user or the password is wrong.",
    r"5\.7\.139": f"The password may be right: your university's policy forbids this sign-in. {USE_SIGN_IN} {DRAFTS}",
    r"535 5\.7\.3": "Microsoft 365 does not take this sign-in for this mailbox. Sign in as the user under [smtp], "
    f'or ask IT to switch on "Authenticated SMTP" for it. {DRAFTS}',
    r"5\.2\.252|5\.7\.60|SendAsDenied\w*|not owned by user": "Your account may not send as this address. Make sender "
    'under [smtp] your own, or ask IT for the "Send As" permission.',
    r"5\.7\.(?:8|9|14).*(?:google|gsmtp)": "Gmail takes only an app password, not your account's own. Make one under "
    f"2-Step Verification. {DRAFTS}",
    r"5\.4\.5|5\.1\.90|5\.7\.233|SubmissionQuotaExceeded\w*": "You have reached today's limit. Send the rest tomorrow.",
    r"5\.1\.8|5\.7\.(?:50[1-3]|70[058]|750)": f"Your account or your university is blocked from sending. {DRAFTS}",
    r"5\.2\.2\b.*STOREDRV\.Submission": "Your own mailbox is full. Make room in it.",
}
"""By Exchange Online's and Gmail's enhanced status codes. The first that fits is given."""
_OF_THE_RECIPIENT = re.compile(
    r"\d+[ -]5\.(?:1\.(?:[0-6]|10)|2\.[12])\b|\d+ .*(?:user unknown|no such user)", re.IGNORECASE
)


def route_fault(reply: str) -> str:
    """Say what to do about a reply that every other message would get too. For any other reply, return ""."""
    fits = (advice for code, advice in _OF_THE_ROUTE.items() if re.search(rf"\b(?:{code})\b", reply, re.IGNORECASE))
    return next(fits, "")


def shared_cause(reply: str) -> str:
    """Return the codes of a refusal, unless they are of one address, such as a mailbox that does not exist."""
    codes = re.match(r"\d+(?:[ -]5\.\d+\.\d+)?", reply)
    return codes[0] if codes and not _OF_THE_RECIPIENT.match(reply) else ""
