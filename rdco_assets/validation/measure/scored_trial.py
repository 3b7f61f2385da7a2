"""A trial as the gates need it."""

from dataclasses import dataclass

from rdco_assets.core.trial import Trial
from rdco_assets.core.units import Floats
from rdco_assets.validation.measure.benchmarks import Track
from rdco_assets.validation.measure.measurement import Measurement


@dataclass(frozen=True, eq=False)
class ScoredTrial:
    """`returns` are its daily net returns, and are empty if it did not run."""

    trial: Trial
    family: str
    prior_strength: str
    mode: str
    measurement: Measurement
    returns: Floats

    @property
    def track(self) -> Track:
        return Track(self.returns, self.measurement.tax_drag or 0.0)
