"""The bands that a mandate's paper results are held to. `monitor/drift.py` fits them."""

import math

import numpy as np
from pydantic import Field

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.sizing.book import Stored
from rdco_assets.validation.stats.residuals import Betas, Factors, residual_returns


class DriftBands(Stored):
    """Fixed at deployment. `edge`, `deviation` and `reference` are daily residual returns."""

    index_beta: float
    surface_beta: float
    edge: float
    deviation: float = Field(gt=0)

    reference: float
    """Halfway from the edge to its loss. Days under it raise the CUSUM."""

    threshold: float = Field(gt=0)

    @property
    def information_ratio(self) -> float:
        return self.edge / self.deviation * math.sqrt(BARS_PER_YEAR)

    def residuals(self, signal_returns: Floats, factors: Factors) -> Floats:
        residuals = residual_returns(signal_returns + factors.cash, factors, Betas(self.index_beta, self.surface_beta))
        if not np.isfinite(residuals).all():
            raise DataError("Drift cannot be measured, as a session has no return. Import the missing bars.")
        return residuals
