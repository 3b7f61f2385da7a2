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
from rdco_assets.core.units import Horizon
from rdco_assets.strategy.anchors import Anchor
from rdco_assets.strategy.metadata import ExitClass, Metadata, Mode
from rdco_assets.strategy.null_tests import FAMILY_TESTS, NullResult


@dataclass(frozen=True)
class Strategy(ABC):
    """The base class of a trading rule.

    Subclass it as a frozen dataclass whose fields are the rule's parameters. An instance is one *cell* of the grid.
    Write `metadata`, `param_space`, and either `weights` or `signal`. Weights are shares of equity: none negative, at
    most 1 in sum, and zero where missing. The engine applies the horizon, the rebalancing band and costs.

    A conviction *thesis* is held on facts that you record by hand, and not on prices. It has no parameters and no
    weights: write `metadata` with `sleeve="conviction-core"`, `exit_class`, `symbols` and `anchors`.

    Set the attributes below on the class, without type annotations, which would make them parameters.

    Attributes
    ----------
    metadata : Metadata
    param_space : dict of str to list, default {}
        The values to try for each field: numbers, strings, booleans or None. Each combination costs one trial for
        each horizon.
    horizons : list of {"daily", "weekly", "monthly", "month-end"}, optional
        When the rule decides, in place of the surface's horizons. If the file reads a name `horizons` anywhere, that
        is a value of its own, and the surface's horizons apply.
    required_features : list of str, default ()
        "vix" or custom series, read with `market.feature`. If TRAIN lacks one, the strategy is not swept.
    optional_features : list of str, default ()
        Features that are given where they exist; ask `market.has_feature`.
    exit_class : {"mechanical", "anchor-break", "hold-to-thesis-kill"}, default "mechanical"
        Unless it is "mechanical", a weight may fall only on a date when a custom series or the membership changes.
        After an exit, an "anchor-break" thesis can enter again and a "hold-to-thesis-kill" one cannot.
    mode : {"A", "B"}, default "A"
        "A" is a fixed rule. "B" is fitted again each year, by `fit`.
    min_symbols : int, default 1
        A surface with fewer symbols is skipped, at no cost in trials.
    symbols : list of str, or dict of str to float
        Thesis only: the weights of a full position, at most 1 in sum. A list means equal weights.
    anchors : list of Anchor
        Thesis only: the facts that it rests on. "anchor-break" needs at least two of high severity.
    cycle_starts : list of date or str, default ()
        Thesis only: the day on which each cycle began. Validation needs three cycles in TRAIN.
    first_stake : float, default 0.5
        Thesis only: the share of a full position that an entry buys.
    add_stake : float, default 0.25
        Thesis only: the share of a full position that each confirmation adds.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from rdco_assets import Metadata, indicators
    >>> @dataclass(frozen=True)
    ... class Winners(Strategy):
    ...     lookback: int = 126
    ...     metadata = Metadata(family="trend", name="winners", economic_prior="Trends last.", prior_strength="med")
    ...     param_space = {"lookback": [63, 126, 252]}
    ...
    ...     def weights(self, market):
    ...         return indicators.equal_slots(market, indicators.trailing_return(market, self.lookback) > 0)

    On a `market` in which A closes at 1, 2, 3, 1.5 and B at 1, 0.5, 1, 2:

    >>> Winners(lookback=1).weights(market)["A"].tolist()
    [0.0, 0.5, 0.5, 0.0]
    >>> Winners(lookback=1).signal(market).to_dict()
    {'A': 0.0, 'B': 0.5}

    A thesis:

    >>> from rdco_assets import Anchor
    >>> class Chips(Strategy):
    ...     metadata = Metadata(
    ...         family="cycle", name="chips", economic_prior="Supply lags.", prior_strength="med",
    ...         sleeve="conviction-core",
    ...     )
    ...     exit_class = "anchor-break"
    ...     symbols = {"MU": 0.6, "SMH": 0.4}
    ...     anchors = [Anchor("pricing", "high"), Anchor("supply", "high")]
    >>> Chips.is_thesis()
    True
    """

    metadata: ClassVar[Metadata]
    param_space: ClassVar[Mapping[str, Iterable[Param]]] = {}
    horizons: ClassVar[Sequence[Horizon]]  # With no default, which a parameter of that name would inherit.
    required_features: ClassVar[Collection[str]] = ()
    optional_features: ClassVar[Collection[str]] = ()
    exit_class: ClassVar[ExitClass] = "mechanical"
    mode: ClassVar[Mode] = "A"
    min_symbols: ClassVar[int] = 1

    symbols: ClassVar[Collection[str] | Mapping[str, float]] = ()
    anchors: ClassVar[Sequence[Anchor]] = ()
    cycle_starts: ClassVar[Collection[date | str]] = ()
    first_stake: ClassVar[float] = 0.5
    add_stake: ClassVar[float] = 0.25

    def weights(self, market: Market) -> pd.DataFrame:
        """Return the target weights at every close. Write this or `signal`; by default it calls `signal` for each date.

        Parameters
        ----------
        market : Market
            The whole history. Each row may use only data up to its own close, which the lookahead check tests.

        Returns
        -------
        pd.DataFrame
            Shares of equity, dates by symbols. A missing row, column or value is zero.
        """
        return self.signals(market, 0)

    def signal(self, market: Market) -> "Mapping[str, float] | pd.Series[float]":
        """Return the target weights at the last close. By default it is the last row of `weights`.

        Write it in place of `weights` if that is easier. A backtest then calls it for each date, which is far slower.

        Parameters
        ----------
        market : Market
            The history up to the close at which to decide.

        Returns
        -------
        dict or pd.Series
            Shares of equity by symbol. A missing symbol is zero. A thesis returns none, as its anchors decide.

        Examples
        --------
        On a `market` in which A returns 100%, 50%, -50% and B -50%, 100%, 100%:

        >>> from rdco_assets import Metadata
        >>> class Dip(Strategy):
        ...     metadata = Metadata(family="reversion", name="dip", economic_prior="Panic.", prior_strength="low")
        ...
        ...     def signal(self, market):
        ...         return {symbol: 0.5 for symbol, change in market.returns.iloc[-1].items() if change < 0}
        >>> Dip().signal(market)
        {'A': 0.5}
        """
        if self.is_thesis():
            return {}  # Prices alone make it buy nothing. `Thesis.standing` gives its weights.
        if not self.defines("weights"):
            raise StrategyError("Write either `weights(market)` or `signal(market)`.")
        return self.weights(market).reindex(market.dates[-1:]).iloc[0].astype(float).fillna(0.0)

    def universe(self, asof: date) -> Collection[str] | None:
        """Return the symbols that may be held on a date, or None (the default) for all of the surface's members.

        Weight given to any other symbol stays in cash.

        Parameters
        ----------
        asof : date
            The close at which the weights are decided.
        """
        return None

    def null_test(self, market: Market) -> NullResult:
        """Test whether the structure that the prior claims is in the data at all.

        If you write it, it must hold at Gate 0. The default depends on `metadata.family`, and other families have none.
        It is only shown, except in a workspace under the independent rule, where it is Gate 0.

        - "trend": the variance ratio over 63 bars is above 1.
        - "reversion": the variance ratio over 5 bars is below 1.
        - "cross_section": ranks by the last year's return, less its last month, predict the next month's ranks.

        Parameters
        ----------
        market : Market

        Returns
        -------
        NullResult
        """
        if self.is_thesis():
            return NullResult("its anchors", None, None, False)
        if (test := FAMILY_TESTS.get(self.metadata.family)) is None:
            return NullResult("a null test of its own", None, None, False)
        return market.cached(test, lambda: test(market))

    def fit(self, past: Market) -> Self:
        """Return a copy of the strategy fitted on `past`. Write it if, and only if, `mode` is "B".

        It is called after the first 251 bars, in which nothing is held, and then before each calendar year. Each copy
        trades until the next is fitted.

        Parameters
        ----------
        past : Market
            The bars before those that the copy trades. Cross-validation may cut some out.

        Examples
        --------
        On a `market` in which A closes at 1, 2, 3, 1.5:

        >>> from dataclasses import dataclass, replace
        >>> @dataclass(frozen=True)
        ... class Cheap(Strategy):
        ...     level: float = 0.0
        ...     mode = "B"
        ...
        ...     def fit(self, past):
        ...         return replace(self, level=float(past.close["A"].mean()))
        >>> Cheap().fit(market.head(3))
        Cheap(level=2.0)
        """
        raise StrategyError("Mode B needs `fit(past)`, which returns a fitted copy.")

    def regimes(self, market: Market) -> "pd.Series[str] | None":
        """Return a label for each date, for the report to chart, or None (the default) if the rule has no regimes.

        Parameters
        ----------
        market : Market

        Returns
        -------
        pd.Series or None
            At most 8 distinct labels. A categorical series sets their order.
        """
        return None

    def signals(self, market: Market, first_bar: int) -> pd.DataFrame:
        """Call `signal` at each close, giving it only the bars up to that close.

        Parameters
        ----------
        market : Market
        first_bar : int
            The row number of the first close.

        Returns
        -------
        pd.DataFrame
            Shares of equity, dates by symbols. NaN where `signal` left a symbol out.
        """
        rows = []
        for bar in range(first_bar, len(market.dates)):
            row = self.signal(market.head(bar + 1))
            if not isinstance(row, Mapping | pd.Series):
                raise StrategyError(f"`signal` must return weights by symbol, not {type(row).__name__}.")
            rows.append(dict(row.items()))
        return pd.DataFrame(rows, index=market.dates[first_bar:])

    @classmethod
    def is_thesis(cls) -> bool:
        """Return whether this is a conviction thesis: its sleeve is "conviction-core" and it has `anchors`."""
        return cls.metadata.sleeve == "conviction-core" and bool(cls.anchors)

    @classmethod
    def defines(cls, method: str) -> bool:
        """Return whether the class overrides one of `Strategy`'s methods.

        Parameters
        ----------
        method : str
            The method's name, such as "weights".
        """
        return getattr(cls, method) is not getattr(Strategy, method)
