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
    """The mean of its constituents' weights, each held from its own horizon's last decision day.

    All of them also decide at `opening_bar`, the warm-up's last, as they do in their own backtests. Nothing else
    depends on where a backtest starts, so a live signal is the row that a longer backtest has for that day.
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
        bars, weights = np.arange(len(market.dates)), np.zeros(market.inputs.close.shape)
        if first_bar >= len(bars):
            return weights
        for part in self.constituents:
            deciding = first_bars(market.dates.to_numpy(), part.horizon) | (bars == self.opening_bar)
            decided = np.maximum.accumulate(np.where(deciding, bars, 0))[first_bar:]
            weights[first_bar:] += target_weights(part.cell, part.served(market), int(decided[0]), unseen)[decided]
        return weights / len(self.constituents) * market.inputs.members

    def weights(self, market: Market) -> pd.DataFrame:
        return pd.DataFrame(self.combined(market, self.opening_bar, range(0)), market.dates, market.symbols)

    def null_test(self, market: Market) -> NullResult:
        """That of the constituent which does worst, so it holds only if all of theirs do."""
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
    """Averaging does not make any one reason better."""
    weakest_first: tuple[PriorStrength, ...] = get_args(PriorStrength)[::-1]
    return next(strength for strength in weakest_first if strength in strengths)
