"""Vendors' keys: read from the environment, and kept out of logs."""

import logging
import os
import re

from rdco_assets.data.vendors.errors import UnavailableError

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
    """httpx logs each address at INFO, and httpcore each redirect at DEBUG. Stooq's key is part of its address."""
    for name in ("httpx", "httpcore.http11"):
        logging.getLogger(name).addFilter(_redact)


def _redact(record: logging.LogRecord) -> bool:
    record.msg, record.args = _KEY_IN_ADDRESS.sub(r"\1hidden", record.getMessage()), ()
    return True
