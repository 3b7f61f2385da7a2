"""The DSR that Gate 1 asks of a trial."""

from typing import Annotated

from pydantic import Field

from rdco_assets.core.settings import Settings, Stricter

# No threshold may be set below this: a DSR of one half means "as good as the luckiest noise".
LOWEST_DSR_THRESHOLD = 0.5

DsrThreshold = Annotated[float, Field(ge=LOWEST_DSR_THRESHOLD, lt=1), Stricter.HIGHER]


class DsrThresholds(Settings):
    """`gates.dsr`: the DSR that a strategy needs, by the strength of its prior."""

    high: DsrThreshold = 0.80
    med: DsrThreshold = 0.90
    low: DsrThreshold = 0.95
    none: DsrThreshold = 0.99

    def of(self, prior_strength: str) -> float:
        return float(getattr(self, prior_strength))
