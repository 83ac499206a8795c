"""Passwords and tokens: from the environment, or else from the system keyring."""

import os

from teamlens.course.errors import TeamLensError


def secret(variable: str, host: str, key: str) -> str:
    """Return a secret, or "". The keyring files it under the host, so a changed setting cannot send it elsewhere."""
    value = os.environ.get(variable) or _from_keyring(host, key)
    if not (value.isascii() and value.isprintable()):
        raise TeamLensError(f"The {key} for {host} holds a line break or a non-ASCII character. Set {variable} again.")
    return value


def _from_keyring(host: str, key: str) -> str:
    import keyring
    from keyring.errors import KeyringError

    try:
        return keyring.get_password(f"teamlens:{host}", key) or ""
    except KeyringError:
        return ""


def how_to_set(variable: str, host: str, key: str) -> str:
    return f"Set {variable}, or run: keyring set teamlens:{host} {key}"
