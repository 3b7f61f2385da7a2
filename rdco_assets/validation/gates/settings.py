"""The `[gates]` section. It is registered in the ledger at the seal."""

from typing import Annotated, Literal

from pydantic import Field

from rdco_assets.core.settings import Settings, Stricter
from rdco_assets.validation.gates.dsr_thresholds import DsrThresholds

RuleName = Literal["joint", "independent"]
Margin = Annotated[float, Field(ge=0), Stricter.HIGHER]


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


class Margins(Settings):
    """`gates.joint.margin`: the standard errors by which a trial must clear the critical value, by its prior."""

    high: Margin = 0.0
    med: Margin = 0.2
    low: Margin = 0.4
    none: Margin = 1.0

    def of(self, prior_strength: str) -> float:
        return float(getattr(self, prior_strength))


class JointSettings(Settings):
    """`[gates.joint]`: what only the joint rule asks."""

    max_null_p: Annotated[float, Field(gt=0, le=1), Stricter.LOWER] = 0.10
    margin: Margins = Margins()
    min_period_t: Annotated[float, Field(ge=0), Stricter.HIGHER] = 2.0


class GateSettings(Settings):
    # Unset, it is the rule that the seal registered.
    rule: RuleName | None = None
    dsr: DsrThresholds = DsrThresholds()
    min_fills: Annotated[int, Field(ge=0), Stricter.HIGHER] = 20
    min_trials: Annotated[int, Field(ge=1), Stricter.HIGHER] = 50
    pbo_blocks: Annotated[int, Field(ge=4, le=16, multiple_of=2)] = 10
    max_pbo: Annotated[float, Field(ge=0, le=1), Stricter.LOWER] = 0.80
    max_loss_share: Annotated[float, Field(ge=0, le=1), Stricter.LOWER] = 0.10
    clone_correlation: Annotated[float, Field(gt=0, le=1), Stricter.LOWER] = 0.90
    confirm: ConfirmSettings = ConfirmSettings()
    joint: JointSettings = JointSettings()

    @property
    def rule_name(self) -> RuleName:
        """The rule, or before a seal the one that it would register."""
        return self.rule or "joint"
