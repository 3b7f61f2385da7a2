"""The sizing section of `rdco.toml`."""

from itertools import pairwise

from pydantic import Field, field_validator

from rdco_assets.core.settings import Settings
from rdco_assets.sizing.book import SizingMethod

MOST_RISK = 0.02
MOST_KELLY = 0.25
MOST_ADDED = 0.5


class SizingSettings(Settings):
    """How much is bought, how it is managed, and what limits the whole book. Shares are fractions of 1."""

    method: SizingMethod = "managed"
    """How a strategy that starts from now on is traded. `rdco init` writes "follow"."""

    volatility_target: float = Field(default=0.12, gt=0, le=1)
    """Annual. It cuts a managed position by its own volatility, and followed mandates by theirs over equity."""

    volatility_bars: int = Field(default=21, ge=5, le=252)
    atr_bars: int = Field(default=14, ge=2, le=252)

    band: float = Field(default=0.2, ge=0, lt=1)
    """A managed holding, or a whole followed mandate, is resized once it is off its size by more than this share."""

    risk: float = Field(default=0.01, gt=0, le=MOST_RISK)
    """The share of equity that a position loses at its first stop, until its mandate has earned Kelly."""

    kelly_fraction: float = Field(default=0.25, gt=0, le=MOST_KELLY)

    stop_atrs: float = Field(default=2.0, gt=0)
    """The first stop's distance, which is the unit of a position's profit in the settings below."""

    trail_widening: float = Field(default=0.5, ge=0)
    """The ATRs that the trailing stop's distance gains for each unit of profit."""

    widest_stop_atrs: float = Field(default=5.0, gt=0)

    cool_off_days: int = Field(default=7, ge=1, le=366)
    """Calendar days after a stop in which its mandate does not buy the symbol again."""

    add_every: float = Field(default=2.0, gt=0)
    """The units of profit between adds."""

    adds: tuple[float, ...] = (0.3, 0.2)
    """Each add, as a share of the normal size."""

    scale_out: float = Field(default=0.0, ge=0, lt=1)
    """The share of a satellite position that is sold, once, at `scale_out_at` units of profit."""

    scale_out_at: float = Field(default=3.0, gt=0)

    calm_days: int = Field(default=5, ge=1, le=252)
    """The sessions for which an overlay must ask for more exposure before it gets it."""

    r_dollars: float = Field(default=5000.0, gt=0)
    """R: the position value in which the next two caps are counted, and the most that a thesis buys at once."""

    name_cap_r: float = Field(default=2.0, gt=0)
    cluster_cap_r: float = Field(default=4.0, gt=0)

    cluster_correlation: float = Field(default=0.5, gt=0, lt=1)
    """Groups of symbols form one correlation cluster when the mean correlation between them is at least this."""

    correlation_bars: int = Field(default=252, ge=21, le=1260)

    heat_cap: float = Field(default=0.08, gt=0, le=1)
    """The share of equity that would be lost if every holding fell to its stop."""

    kill_drawdown: float = Field(default=0.10, gt=0, le=1)

    exit_offset_bps: float = Field(default=500.0, ge=0, le=5000)
    """How far under the last close a risk exit's limit lies."""

    @property
    def name_cap(self) -> float:
        return self.name_cap_r * self.r_dollars

    @property
    def cluster_cap(self) -> float:
        return self.cluster_cap_r * self.r_dollars

    @field_validator("adds")
    @classmethod
    def _tapering(cls, adds: tuple[float, ...]) -> tuple[float, ...]:
        if any(add <= 0 for add in adds) or any(a < b for a, b in pairwise(adds)) or sum(adds) > MOST_ADDED + 1e-12:
            raise ValueError(
                f"each add must be positive and no larger than the last, and their sum at most {MOST_ADDED}"
            )
        return adds
