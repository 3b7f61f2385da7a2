"""An ensemble is a strategy whose source holds its constituents', so whatever runs a strategy can run it."""

from collections.abc import Sequence
from typing import ClassVar, get_args

import numpy as np
import pandas as pd

from rdco_assets.core.market import Market
from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import Floats
from rdco_assets.engine.schedule import first_bars
from rdco_assets.strategy.composite import Composite, Constituent
from rdco_assets.strategy.evaluate import null_result, target_weights
from rdco_assets.strategy.metadata import Metadata, PriorStrength
from rdco_assets.strategy.null_tests import NullResult

NAME = "ensemble"

# Ledgers keep this text, so the two names that it imports must stay where they are.
_SOURCE = """\
from rdco_assets.discovery.ensembles import Constituent, Ensemble


class Average(Ensemble):
    opening_bar = {opening_bar}
    constituents = (
{constituents}
    )
"""


class Ensemble(Composite):
    """A strategy whose weights are the mean of its constituents', each held since its last decision day.

    `rdco ensemble` writes the subclass. Its `metadata`, features, `min_symbols` and `exit_class` follow from the
    constituents, and its prior is as strong as the weakest of theirs.

    Attributes
    ----------
    constituents : tuple of Constituent
    opening_bar : int
        The row number of the warm-up's last bar. Every constituent decides there, as in its own backtest. Nothing else
        depends on where a backtest starts, so a live signal equals a longer backtest's row for that day.

    Examples
    --------
    >>> from rdco_assets.discovery.ensembles import Constituent
    >>> source = '''
    ... from rdco_assets import Metadata, Strategy, indicators
    ... class Up(Strategy):
    ...     metadata = Metadata(family="trend", name="up", economic_prior="Trends last.", prior_strength="low")
    ...     def weights(self, market):
    ...         return indicators.equal_slots(market, market.returns > 0)
    ... '''
    >>> class Average(Ensemble):
    ...     opening_bar = 1
    ...     constituents = (Constituent.of("daily", {}, source), Constituent.of("weekly", {}, source))

    This `market` of two symbols runs from Wednesday to Monday, and B rises on Friday and Monday. The daily constituent
    gives B 0.5 from Friday, and the weekly one from Monday:

    >>> Average().weights(market)["B"].tolist()
    [0.0, 0.0, 0.25, 0.5]
    """

    opening_bar: ClassVar[int]

    def __init_subclass__(cls) -> None:
        rules = [part.plugin.strategy for part in cls.constituents]
        cls.metadata = Metadata(
            family=NAME,
            name=NAME,
            economic_prior=" ".join(dict.fromkeys(rule.metadata.economic_prior for rule in rules)),
            prior_strength=weakest([rule.metadata.prior_strength for rule in rules]),
            sleeve=rules[0].metadata.sleeve,
        )
        cls.required_features = sorted({name for rule in rules for name in rule.required_features})
        cls.optional_features = sorted({name for rule in rules for name in rule.optional_features})
        cls.min_symbols = max(rule.min_symbols for rule in rules)
        exits = {rule.exit_class for rule in rules}
        cls.exit_class = exits.pop() if len(exits) == 1 else "mechanical"

    def combined(self, market: Market, first_bar: int, unseen: range) -> Floats:
        """Return the mean weights as an array of dates by symbols, zero where a symbol is not a member.

        Parameters
        ----------
        market : Market
        first_bar : int
            The first row to compute. Earlier rows are zero.
        unseen : range
            Row numbers to cut out of the past that mode B constituents are fitted on.
        """
        bars, weights = np.arange(len(market.dates)), np.zeros(market.inputs.close.shape)
        if first_bar >= len(bars):
            return weights
        for part in self.constituents:
            deciding = first_bars(market.dates.to_numpy(), part.horizon) | (bars == self.opening_bar)
            decided = np.maximum.accumulate(np.where(deciding, bars, 0))[first_bar:]
            weights[first_bar:] += target_weights(part.cell, part.served(market), int(decided[0]), unseen)[decided]
        return weights / len(self.constituents) * market.inputs.members

    def weights(self, market: Market) -> pd.DataFrame:
        """Return the mean weights, dates by symbols. Rows before `opening_bar` are zero.

        Parameters
        ----------
        market : Market
        """
        return pd.DataFrame(self.combined(market, self.opening_bar, range(0)), market.dates, market.symbols)

    def null_test(self, market: Market) -> NullResult:
        """Return the worst of the constituents' null tests: one that fails if any does, then the highest p-value.

        Parameters
        ----------
        market : Market
        """
        results = [null_result(part.cell, part.served(market)) for part in self.constituents]
        return max(results, key=lambda result: (not result.holds, result.p_value or 0.0))


def ensemble_source(constituents: Sequence[tuple[Candidate, str]], opening_bar: int) -> str:
    """The source of the ensemble of these candidates, each given with its own source."""
    lines = (
        f"        {Constituent.__name__}.of({cell.horizon!r}, {dict(sorted(cell.params.items()))!r}, {source!r}),"
        for cell, source in constituents
    )
    return _SOURCE.format(opening_bar=opening_bar, constituents="\n".join(lines))


def weakest(strengths: Sequence[str]) -> PriorStrength:
    """The weakest of these prior strengths, which is the one an ensemble gets."""
    weakest_first: tuple[PriorStrength, ...] = get_args(PriorStrength)[::-1]
    return next(strength for strength in weakest_first if strength in strengths)
