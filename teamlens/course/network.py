"""Which addresses are this machine's own."""

import ipaddress


def is_local(host: str | None) -> bool:
    """Say whether a host is this machine, to which alone secrets and talk may go without TLS, and never by proxy."""
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
