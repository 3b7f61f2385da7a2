"""Vendors' keys: read from the environment, and kept out of logs."""

import logging
import os
import re

from rdco_assets.data.vendors.errors import UnavailableError

VARIABLES = {
    "stooq": ("STOOQ_API_KEY",),
    "tiingo": ("TIINGO_API_KEY",),
    "alpaca": ("APCA_API_KEY_ID", "APCA_API_SECRET_KEY"),
}

_KEY_IN_ADDRESS = re.compile(r"(apikey=)[^&\s\"']+", re.IGNORECASE)


def read_key(variable: str, where: str) -> str:
    """The key in an environment variable. `where` says where to get one."""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise UnavailableError(f"{variable} is not set. Get a key {where}, and put it in that variable.")
    if not re.fullmatch(r"[!-~]+", key):
        raise UnavailableError(f"{variable} holds a space or a character that no key has. Copy the key again.")
    return key


def hide_keys_in_logs() -> None:
    """Redacts Stooq's key from the addresses that httpx logs at INFO and httpcore at DEBUG."""
    for name in ("httpx", "httpcore.http11"):
        logging.getLogger(name).addFilter(_redact)


def _redact(record: logging.LogRecord) -> bool:
    record.msg, record.args = _KEY_IN_ADDRESS.sub(r"\1hidden", record.getMessage()), ()
    return True


def missing_keys(vendor: str) -> list[str]:
    """The variables that a vendor needs, and that are not set."""
    return [variable for variable in VARIABLES.get(vendor, ()) if not os.environ.get(variable, "").strip()]
