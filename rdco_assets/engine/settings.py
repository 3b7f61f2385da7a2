"""The engine's section of `rdco.toml`."""

from typing import Literal

from pydantic import Field

from rdco_assets.core.settings import Settings


class TaxSettings(Settings):
    """US federal tax on an individual's account, at flat rates."""

    account: Literal["taxable", "tax-free"] = "taxable"

    short_term_rate: float = Field(default=0.24, ge=0, lt=1)
    """On short-term gains and on ordinary income: interest, and dividends that do not qualify."""

    long_term_rate: float = Field(default=0.15, ge=0, lt=1)
    """On long-term gains and qualified dividends."""

    loss_offset: float = Field(default=3000.0, ge=0)
    """The dollars of other income that a net loss offsets in a year."""

    account_value: float = Field(default=100_000.0, ge=1)
    """The dollars that the account starts with. It matters only beside `loss_offset`."""

    qualified_dividend_share: float = Field(default=1.0, ge=0, le=1)
    """The share of dividends that qualify if the shares are held long enough."""


class EngineSettings(Settings):
    """How orders are placed, what they cost, and how the account is taxed."""

    cost_bps: float = Field(default=5.0, ge=0, le=1000)
    """Paid on the value of every fill, buy or sell."""

    limit_offset_bps: float = Field(default=0.0, ge=-1000, le=1000)
    """How far a limit lies from the last close. Positive is more marketable: above it for a buy, below for a sell."""

    band: float = Field(default=0.2, ge=0, lt=1)
    """A holding is resized once its weight is off its target by more than this share of the target."""

    delisting_haircut: float = Field(default=0.0, ge=0, le=1)
    """The share of its last price that a holding loses when its bars end."""

    tax: TaxSettings = TaxSettings()
