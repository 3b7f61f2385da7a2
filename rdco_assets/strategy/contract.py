"""The one base class of every strategy."""

from abc import ABC
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import ClassVar, Self

import pandas as pd

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.market import Market
from rdco_assets.core.trial import Param
from rdco_assets.strategy.anchors import Anchor
from rdco_assets.strategy.metadata import ExitClass, Metadata, Mode
from rdco_assets.strategy.null_tests import FAMILY_TESTS, NullResult


@dataclass(frozen=True)
class Strategy(ABC):
    """A trading rule. A subclass is a frozen dataclass whose fields are its parameters; an instance is one cell.

    Write `metadata`, `param_space`, and either `weights` or `signal`. Weights are shares of equity: none negative,
    at most 1 in sum, and zero where missing. The engine applies the horizon, the band and costs.

    A conviction thesis writes `symbols` and `anchors` in place of any of those but `metadata`.
    """

    metadata: ClassVar[Metadata]
    param_space: ClassVar[Mapping[str, Iterable[Param]]] = {}
    required_features: ClassVar[Collection[str]] = ()
    optional_features: ClassVar[Collection[str]] = ()
    exit_class: ClassVar[ExitClass] = "mechanical"
    mode: ClassVar[Mode] = "A"
    # A surface with fewer symbols than this is skipped, at no cost in trials.
    min_symbols: ClassVar[int] = 1

    # For a thesis. A stake is a share of the full position: what an entry buys, and what each confirmation adds.
    symbols: ClassVar[Collection[str] | Mapping[str, float]] = ()
    anchors: ClassVar[Sequence[Anchor]] = ()
    cycle_starts: ClassVar[Collection[date | str]] = ()
    first_stake: ClassVar[float] = 0.5
    add_stake: ClassVar[float] = 0.25

    def weights(self, market: Market) -> pd.DataFrame:
        """Target weights, dates by symbols. Each row may use only data up to that date's close."""
        return self.signals(market, 0)

    def signal(self, market: Market) -> "Mapping[str, float] | pd.Series[float]":
        """Target weights by symbol at the market's last close."""
        if self.is_thesis():
            return {}  # Prices alone make it buy nothing. `Thesis.standing` gives its weights.
        if not self.defines("weights"):
            raise StrategyError("Write either `weights(market)` or `signal(market)`.")
        return self.weights(market).reindex(market.dates[-1:]).iloc[0].astype(float).fillna(0.0)

    def universe(self, asof: date) -> Collection[str] | None:
        """The symbols that may be held on a date; None for all of the surface's members."""
        return None

    def null_test(self, market: Market) -> NullResult:
        """Whether the structure that the prior claims is in the data at all."""
        if self.is_thesis():
            return NullResult("its anchors", None, None, False)
        test = FAMILY_TESTS[self.metadata.family]
        return market.cached(test, lambda: test(market))

    def fit(self, past: Market) -> Self:
        """Mode B: a copy fitted on `past`. It is called before each calendar year and trades that year."""
        raise StrategyError("Mode B needs `fit(past)`, which returns a fitted copy.")

    def regimes(self, market: Market) -> "pd.Series[str] | None":
        """A label for each date, if the rule sorts time into states. The report charts them."""
        return None

    def signals(self, market: Market, first_bar: int) -> pd.DataFrame:
        """`signal` at every close from `first_bar` on, each seeing only its own past."""
        rows = []
        for bar in range(first_bar, len(market.dates)):
            row = self.signal(market.head(bar + 1))
            if not isinstance(row, Mapping | pd.Series):
                raise StrategyError(f"`signal` must return weights by symbol, not {type(row).__name__}.")
            rows.append(dict(row.items()))
        return pd.DataFrame(rows, index=market.dates[first_bar:])

    @classmethod
    def is_thesis(cls) -> bool:
        return cls.metadata.sleeve == "conviction-core" and bool(cls.anchors)

    @classmethod
    def defines(cls, method: str) -> bool:
        """Whether the author wrote this method, as opposed to inheriting the default."""
        return getattr(cls, method) is not getattr(Strategy, method)
