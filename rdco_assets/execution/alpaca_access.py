"""Where Alpaca may be reached, and with which keys. Nothing here opens a connection."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from rdco_assets.core.errors import ConfigError
from rdco_assets.execution.settings import PAPER_URL, TradingSettings

KEY_VARIABLE = "APCA_API_KEY_ID"
SECRET_VARIABLE = "APCA_API_SECRET_KEY"
URL_VARIABLE = "APCA_API_BASE_URL"

# The whole text is matched, not a parsed host, because parsers disagree on where a crafted address points.
_ALLOWED = re.compile(
    rf"(?P<origin>{re.escape(PAPER_URL)}|https?://(?:localhost|127\.0\.0\.1|\[::1\])(?::(?P<port>\d{{1,5}}))?)(?:/v2)?/?",
    re.ASCII | re.IGNORECASE,
)
_MAX_PORT = 65535


def paper_origin(address: str, source: str) -> str:
    """The scheme, host and port of the paper host or a loopback server. Raises `ConfigError` for any other."""
    allowed = _ALLOWED.fullmatch(address)
    if not allowed or int(allowed["port"] or 0) > _MAX_PORT:
        # The address is not quoted: it could hold a password.
        raise ConfigError(f"{source} is not Alpaca's paper host, and rdco trades on paper only. Set it to {PAPER_URL}.")
    return allowed["origin"].lower()


@dataclass(frozen=True)
class AlpacaAccess:
    origin: str
    key: str = field(repr=False)
    secret: str = field(repr=False)

    def __post_init__(self) -> None:
        paper_origin(self.origin, "The broker's address")

    @classmethod
    def of(cls, settings: TradingSettings, environment: Mapping[str, str]) -> "AlpacaAccess":
        """Both addresses must be allowed. The environment's is used unless `rdco.toml` names a server of its own."""
        origin = paper_origin(settings.alpaca_url, "alpaca_url in rdco.toml")
        if exported := environment.get(URL_VARIABLE, "").strip():
            exported_origin = paper_origin(exported, URL_VARIABLE)
            origin = exported_origin if origin == PAPER_URL else origin
        return cls(origin, _key(environment, KEY_VARIABLE), _key(environment, SECRET_VARIABLE))

    def without_keys(self, text: str) -> str:
        """A server's words, fit to show or store."""
        printable = "".join(char if char.isprintable() else " " for char in text)
        return printable.replace(self.secret, "[key]").replace(self.key, "[key]")[:300]


def _key(environment: Mapping[str, str], variable: str) -> str:
    key = environment.get(variable, "").strip()
    if not key:
        raise ConfigError(f"{variable} is not set. Export the keys of your Alpaca paper account.")
    if not re.fullmatch(r"[!-~]+", key):
        raise ConfigError(f"{variable} holds a space or a character that no key has. Copy it from Alpaca again.")
    return key
