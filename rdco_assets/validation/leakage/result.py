"""What an audit found, and its wording."""

from collections.abc import Mapping
from dataclasses import dataclass

from rdco_assets.core.units import Dates, Floats
from rdco_assets.core.words import counted
from rdco_assets.validation.leakage.split import Split

CHANCE = 0.5
LOCKED = "LOCKED"


@dataclass(frozen=True, eq=False)
class Audit:
    """Accuracies are shares from 0 to 1. The inflation, the gap and the luck are percentage points.

    `dates` cover the window, and `split` numbers them. `close` stops short of the test segment while that is locked,
    and `test_accuracy` is then None. `twin_accuracy` and `leakage_inflation` are None if the twin is switched off.
    `variants` has the validation accuracy of each feature length tried, and `feature_length` is the one kept.
    """

    symbol: str
    dates: Dates
    close: Floats
    split: Split
    variants: Mapping[int, float]
    feature_length: int
    training_accuracy: float
    validation_accuracy: float
    majority_accuracy: float
    twin_accuracy: float | None
    test_accuracy: float | None
    leakage_inflation: float | None
    generalization_gap: float
    best_of_k_luck: float
    alerts: tuple[str, ...]

    @property
    def trials(self) -> int:
        """K, the variants scored on validation."""
        return len(self.variants)

    @property
    def verdict(self) -> str:
        """The result in a few words."""
        if self.alerts:
            return f"{counted(len(self.alerts), 'alert')} raised"
        return "No alert" if self.twin_accuracy is not None else "No alert; leakage not measured"

    def readouts(self) -> list[tuple[str, str]]:
        """Each label and its formatted value."""
        training, validation, test = self.split.training, self.split.validation, self.split.test
        edge = 100 * (self.validation_accuracy - max(CHANCE, self.majority_accuracy)) - self.best_of_k_luck
        return [
            ("Window", f"{self.dates[0]} to {self.dates[-1]}"),
            ("Training / validation / test", f"{len(training):,} / {len(validation):,} / {len(test):,} bars"),
            ("Purge gaps", f"{counted(validation.start - training.stop, 'bar')} each"),
            ("Feature length", counted(self.feature_length, "bar")),
            ("In-sample accuracy", f"{self.training_accuracy:.1%}"),
            ("Validation accuracy", f"{self.validation_accuracy:.1%} (chance {CHANCE:.0%})"),
            ("Majority-class accuracy", f"{self.majority_accuracy:.1%}"),
            ("Leaky twin accuracy", "off" if self.twin_accuracy is None else f"{self.twin_accuracy:.1%}"),
            ("Leakage inflation", spell_points(self.leakage_inflation)),
            ("Generalization gap", spell_points(self.generalization_gap)),
            ("Validation trials (K)", str(self.trials)),
            ("Best-of-K luck", spell_points(self.best_of_k_luck)),
            ("Edge after luck", spell_points(edge)),
            ("Test accuracy", LOCKED if self.test_accuracy is None else f"{self.test_accuracy:.1%}"),
            ("Verdict", self.verdict),
        ]


def spell_points(points: float | None) -> str:
    """`+1.3 pp`, or `off` for a figure that was not measured."""
    return "off" if points is None else f"{points:+z.1f} pp"
