"""The `[verdict]` section: the thresholds of the holdout's Bars 1 to 3. It is registered in the ledger at the seal."""

from typing import Annotated

from pydantic import Field

from rdco_assets.core.settings import Settings, Stricter


class VerdictSettings(Settings):
    min_psr: Annotated[float, Field(ge=0.5, lt=1), Stricter.HIGHER] = 0.80
    decay_allowance: Annotated[float, Field(ge=0), Stricter.LOWER] = 1.645
    max_volatility_ratio: Annotated[float, Field(ge=1), Stricter.LOWER] = 2.0
