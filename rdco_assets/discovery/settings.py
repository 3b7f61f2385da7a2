"""The `[sweep]` section."""

from pydantic import Field

from rdco_assets.core.settings import Settings
from rdco_assets.data.settings import Symbols


class SweepSettings(Settings):
    max_new_trials: int = Field(default=2000, ge=1)
    warmup_bars: int = Field(default=252, ge=21)
    min_scored_bars: int = Field(default=756, ge=252)
    # Holdings of the conviction core, on which no mechanical exit may be registered.
    core_symbols: Symbols = ()
