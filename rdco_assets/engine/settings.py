"""The engine's section of `rdco.toml`."""

from typing import Literal

from pydantic import Field

from rdco_assets.core.settings import Settings


class TaxSettings(Settings):
    """The `[engine.tax]` section: US federal tax on an individual's account, at flat rates.

    Parameters
    ----------
    account : {"taxable", "tax-free"}, default "taxable"
    short_term_rate : float, default 0.24
        On short-term gains and on ordinary income: interest, and dividends that do not qualify.
    long_term_rate : float, default 0.15
        On long-term gains and qualified dividends.
    loss_offset : float, default 3000
        The dollars of other income that a net loss offsets in a year.
    account_value : float, default 100000
        The dollars that the account starts with. It matters only beside `loss_offset`.
    qualified_dividend_share : float, default 1
        The share of dividends that qualify if the shares are held long enough.
    """

    account: Literal["taxable", "tax-free"] = "taxable"
    short_term_rate: float = Field(default=0.24, ge=0, lt=1)
    long_term_rate: float = Field(default=0.15, ge=0, lt=1)
    loss_offset: float = Field(default=3000.0, ge=0)
    account_value: float = Field(default=100_000.0, ge=1)
    qualified_dividend_share: float = Field(default=1.0, ge=0, le=1)


class EngineSettings(Settings):
    """The `[engine]` section of `rdco.toml`: how orders are placed, what they cost, and how the account is taxed.

    Parameters
    ----------
    cost_bps : float, default 5
        Basis points paid on the value of every fill, buy or sell. From 0 to 1,000.
    limit_offset_bps : float, default 0
        Basis points between the last close and an order's limit, from -1,000 to 1,000. Positive is more marketable:
        above the close for a buy, below it for a sell.
    band : float, default 0.2
        A holding is resized once its weight is off its target by more than this share of the target. From 0 to under 1.
    delisting_haircut : float, default 0
        The share of its last price that a holding loses when its bars end. From 0 to 1.
    tax : TaxSettings or dict, optional
        By default, a taxable US account.

    Raises
    ------
    pydantic.ValidationError
        If a name is unknown or a value is out of range.

    Examples
    --------
    >>> settings = EngineSettings(cost_bps=10, tax={"account": "tax-free"})
    >>> settings.cost_bps, settings.band, settings.tax.account
    (10.0, 0.2, 'tax-free')
    """

    cost_bps: float = Field(default=5.0, ge=0, le=1000)
    limit_offset_bps: float = Field(default=0.0, ge=-1000, le=1000)
    band: float = Field(default=0.2, ge=0, lt=1)
    delisting_haircut: float = Field(default=0.0, ge=0, le=1)
    tax: TaxSettings = TaxSettings()
