"""The `[fetch]` section. Keys are not settings: they come from the environment."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from rdco_assets.core.settings import Settings

BarVendor = Literal["yfinance", "stooq", "tiingo", "alpaca"]
LevelVendor = Literal["cboe", "fred"]
MembershipVendor = Literal["wikipedia", "ishares"]
Vendor = Literal[BarVendor, LevelVendor, MembershipVendor]


def _address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.query or parts.fragment:
        raise ValueError("give an address such as https://example.com, with no query")
    return text.rstrip("/")


def _contact(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("give an e-mail address or a web address in plain ASCII")
    return text.strip()


Address = Annotated[str, AfterValidator(_address)]


class Addresses(Settings):
    """Each service's base URL. yfinance has no such option."""

    stooq: Address = "https://stooq.com"
    tiingo: Address = "https://api.tiingo.com"
    alpaca: Address = "https://data.alpaca.markets"
    cboe: Address = "https://cdn.cboe.com"
    fred: Address = "https://fred.stlouisfed.org"
    wikipedia: Address = "https://en.wikipedia.org"
    ishares: Address = "https://www.ishares.com"
    ishares_archive: Address = "https://www.blackrock.com"


class FetchSettings(Settings):
    bars: Literal[BarVendor, "none"] = "yfinance"
    cross_check: Literal[BarVendor, "none"] = "none"
    vix: bool = True
    rates: bool = True
    membership: Literal[MembershipVendor, "none"] = "wikipedia"
    contact: Annotated[str, AfterValidator(_contact)] = ""
    alpaca_feed: Literal["sip", "iex"] = "sip"
    # "auto" is on once `rdco fetch` has been run in the workspace.
    schedule: Literal["auto", "on", "off"] = "auto"
    timeout_seconds: float = Field(default=30.0, gt=0, le=600)
    addresses: Addresses = Addresses()

    @model_validator(mode="after")
    def _two_sources(self) -> Self:
        if self.cross_check == self.bars != "none":
            raise ValueError(f"{self.bars} cannot check itself; give cross_check another source")
        return self
