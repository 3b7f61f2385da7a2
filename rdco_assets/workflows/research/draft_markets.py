"""The invented markets that `rdco check` runs a strategy on."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from rdco_assets.core.market import Market
from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.data.calendar import sessions
from rdco_assets.data.feed import Feed
from rdco_assets.data.series import VIX
from rdco_assets.data.symbols import is_custom
from rdco_assets.data.synthetic import bar_rows, garch_surprises, reference_rows

# The close at which a strategy first decides.
FIRST_DECISION = BARS_PER_YEAR - 1


def plain_market(symbols: Sequence[str], features: Sequence[str], late_bars: int = 0) -> Market:
    """Five years of independent prices. The last symbol starts `late_bars` after the others."""
    dates, random = sessions(date(2001, 1, 1), date(2005, 12, 31)), np.random.default_rng(0)
    series = {symbol: reference_rows(dates, 0.0, random) for symbol in symbols}
    series[symbols[-1]] = series[symbols[-1]][late_bars:]
    return _market(series, features, random)


def eventful_market(symbols: Sequence[str], features: Sequence[str]) -> Market:
    """Three decades with what the plain market lacks: shared crashes and rallies, opening gaps and volume spikes."""
    dates, random = sessions(date(1993, 1, 1), date(2025, 12, 31)), np.random.default_rng(0)
    bars = len(dates)
    shared = garch_surprises(bars, random) + (random.random(bars) < 0.01) * random.normal(0.0, 0.1, bars)
    series = {}
    for symbol in symbols:
        moves = shared + garch_surprises(bars, random) / 2
        rows = bar_rows(dates, 100 * np.exp(moves.cumsum()), random)
        reach = np.exp(np.abs(garch_surprises(bars, random)))
        series[symbol] = rows.with_columns(open=pl.col("open") * np.exp(moves * random.random(bars))).with_columns(
            high=pl.max_horizontal("open", "close") * reach,
            low=pl.min_horizontal("open", "close") / reach,
            volume=pl.col("volume") * (1 + 50 * np.abs(moves)),
        )
    return _market(series, features, random)


def _market(bars: dict[str, pl.DataFrame], features: Sequence[str], random: np.random.Generator) -> Market:
    """The first symbol is the benchmark, and VIX follows its volatility."""
    benchmark = next(iter(bars))
    turbulence = pl.col("close").pct_change().rolling_std(21).fill_null(0.01) * 100 * BARS_PER_YEAR**0.5
    series = bars | {VIX: bars[benchmark].with_columns(close=turbulence)}
    for name in filter(is_custom, features):  # Zeros and ones can pass for codes, shares or levels.
        monthly = series[VIX].gather_every(21)
        series[name] = monthly.with_columns(close=random.choice([0.0, 1.0], len(monthly)))
    feed = Feed.of(series, bars[benchmark]["date"][-1], benchmark, cash_rate_percent=2.0)
    return feed.surface(bars, BARS_PER_YEAR).market.with_features(features)
