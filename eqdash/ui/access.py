"""What a visitor may do on this server."""

import os

READ_ONLY = "EQDASH_READ_ONLY"
PASSWORD = "EQDASH_PASSWORD"
BROWSE_ONLY = "This dashboard is read-only, so it calls no model and changes nothing."


def sees_real_text() -> bool:
    """Read-only visitors get real conversations masked."""
    return not read_only()


def read_only() -> bool:
    return os.environ.get(READ_ONLY, "") not in ("", "0")
