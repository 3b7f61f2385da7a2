"""`rdco check`: the contract and the lookahead check on synthetic bars. It needs no workspace and costs no trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.data.calendar import sessions
from rdco_assets.data.feed import Feed
from rdco_assets.data.series import VIX, is_custom
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.data.synthetic import reference_rows
from rdco_assets.strategy.evaluate import null_result, regime_labels, target_weights
from rdco_assets.strategy.lookahead import check_lookahead, sample_cells
from rdco_assets.workflows.research.drafting import load_draft, named

# Real tickers, so that a strategy that names the usual ones finds them. The prices are invented.
SYMBOLS = ("SPY", "QQQ", "IWM", "EFA", "TLT", "IEF", "GLD", "BIL")
MOST_CELLS_LISTED = 100_000
IDLE = "It never held anything on the synthetic bars, so the lookahead check had little to go on."


@dataclass(frozen=True)
class Checked:
    name: str
    cells: int
    cells_checked: int
    warnings: list[str]
    is_thesis: bool = False


def check_draft(origin: type | Path, symbols: Sequence[str] = ()) -> Checked:
    """Raise `StrategyError`, naming the class or the file, if the strategy would be refused or culled."""
    symbols, plugin = tuple(dict.fromkeys(map(normal_symbol, symbols))), load_draft(origin)
    if plugin.strategy.is_thesis():  # It is given no prices, so loading it has checked all there is.
        return Checked(plugin.name, plugin.size, 0, [], is_thesis=True)
    with named(origin):
        members = symbols or SYMBOLS + tuple(
            f"S{number}" for number in range(len(SYMBOLS), plugin.strategy.min_symbols)
        )
        surface = _synthetic_feed(members, plugin.features).surface(members, BARS_PER_YEAR)
        market = surface.market.with_features(plugin.features)
        sample = sample_cells(list(islice(plugin.cells(), MOST_CELLS_LISTED)))
        for params in sample:
            check_lookahead(plugin, params, market, surface.start - 1)
            null_result(plugin.cell(params), market)
            regime_labels(plugin.cell(params), market)
        invested = any(target_weights(plugin.cell(params), market, surface.start - 1).any() for params in sample)
    return Checked(plugin.name, plugin.size, len(sample), [] if invested else [IDLE])


def _synthetic_feed(symbols: tuple[str, ...], features: tuple[str, ...]) -> Feed:
    dates, random = sessions(date(2001, 1, 1), date(2005, 12, 31)), np.random.default_rng(0)
    series = {symbol: reference_rows(dates, 0.0, random) for symbol in symbols}
    turbulence = pl.col("close").pct_change().rolling_std(21).fill_null(0.01) * 100 * BARS_PER_YEAR**0.5
    series[VIX] = series[symbols[0]].with_columns(close=turbulence)
    for name in filter(is_custom, features):  # Zeros and ones can pass for codes, shares or levels.
        monthly = series[VIX].gather_every(21)
        series[name] = monthly.with_columns(close=random.choice([0.0, 1.0], len(monthly)))
    return Feed.of(series, dates[-1], symbols[0], cash_rate_percent=2.0)
