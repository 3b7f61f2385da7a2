"""The engine's section of `rdco.toml`."""

from pydantic import Field

from rdco_assets.core.settings import Settings


class EngineSettings(Settings):
    """How orders are placed and what they cost."""

    cost_bps: float = Field(default=5.0, ge=0, le=1000)
    """Paid on the value of every fill, buy or sell."""

    limit_offset_bps: float = Field(default=0.0, ge=-1000, le=1000)
    """How far a limit lies from the last close. Positive is more marketable: above it for a buy, below for a sell."""

    band: float = Field(default=0.2, ge=0, lt=1)
    """A holding is resized once its weight is off its target by more than this share of the target."""

    delisting_haircut: float = Field(default=0.0, ge=0, le=1)
    """The share of its last price that a holding loses when its bars end."""
