"""The drift section of `rdco.toml`."""

from pydantic import Field

from rdco_assets.core.settings import Settings


class DriftSettings(Settings):
    """When paper results raise an alarm, and when they earn Kelly. The first two are fixed in bands at deployment."""

    false_alarm_rate: float = Field(default=0.05, ge=0.01, le=0.5)
    """The chance of an alarm within `alarm_bars` if paper results go on as the as-traded backtest's did."""

    alarm_bars: int = Field(default=756, ge=21, le=2520)

    kelly_bars: int = Field(default=252, ge=63)
    """The sessions on paper before Kelly can be earned."""

    kelly_fills: int = Field(default=20, ge=1)

    kelly_psr: float = Field(default=0.95, ge=0.5, lt=1)
    """The probability that the paper edge is above zero, at which Kelly is earned."""
