"""The `[gates]` and `[verdict]` sections. Both are registered in the ledger at the seal."""

from typing import Annotated

from pydantic import Field

from rdco_assets.core.settings import Settings, Stricter

# No DSR bar may be set below this: a DSR of one half means "as good as the luckiest noise".
LOWEST_DSR_THRESHOLD = 0.5

DsrThreshold = Annotated[float, Field(ge=LOWEST_DSR_THRESHOLD, lt=1), Stricter.HIGHER]


class DsrThresholds(Settings):
    """The DSR that a strategy needs, by the strength of its prior."""

    high: DsrThreshold = 0.80
    med: DsrThreshold = 0.90
    low: DsrThreshold = 0.95
    none: DsrThreshold = 0.99

    def of(self, prior_strength: str) -> float:
        return float(getattr(self, prior_strength))


class ConfirmSettings(Settings):
    """`[gates.confirm]`: the walk-forward, CPCV and the rehearsal."""

    min_past_bars: Annotated[int, Field(ge=126)] = 252
    min_walk_forward_psr: Annotated[float, Field(ge=0, lt=1), Stricter.HIGHER] = 0.80
    cpcv_groups: Annotated[int, Field(ge=4, le=12)] = 6
    cpcv_held_out: Annotated[int, Field(ge=1, le=3)] = 2
    embargo_bars: Annotated[int, Field(ge=0, le=252)] = 21
    min_positive_paths: Annotated[float, Field(ge=0, le=1), Stricter.HIGHER] = 0.80
    hit_rate_confidence: Annotated[float, Field(ge=0.5, lt=1), Stricter.LOWER] = 0.99
    episode_drawdown: Annotated[float, Field(gt=0, lt=1)] = 0.15
    min_episodes: Annotated[int, Field(ge=0), Stricter.HIGHER] = 2
    min_episode_share: Annotated[float, Field(ge=0, le=1), Stricter.HIGHER] = 0.50


class GateSettings(Settings):
    dsr: DsrThresholds = DsrThresholds()
    min_fills: Annotated[int, Field(ge=0), Stricter.HIGHER] = 20
    min_trials: Annotated[int, Field(ge=1), Stricter.HIGHER] = 50
    pbo_blocks: Annotated[int, Field(ge=4, le=16, multiple_of=2)] = 10
    max_pbo: Annotated[float, Field(ge=0, le=1), Stricter.LOWER] = 0.80
    max_loss_share: Annotated[float, Field(ge=0, le=1), Stricter.LOWER] = 0.10
    clone_correlation: Annotated[float, Field(gt=0, le=1), Stricter.LOWER] = 0.90
    confirm: ConfirmSettings = ConfirmSettings()


class VerdictSettings(Settings):
    min_psr: Annotated[float, Field(ge=0.5, lt=1), Stricter.HIGHER] = 0.80
    decay_allowance: Annotated[float, Field(ge=0), Stricter.LOWER] = 1.645
    max_volatility_ratio: Annotated[float, Field(ge=1), Stricter.LOWER] = 2.0
