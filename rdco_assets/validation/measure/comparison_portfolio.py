"""A surface's comparison portfolio, such as 60/40. It is shown beside the two buy-and-holds, and decides nothing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from rdco_assets.core.figures import spell, spell_percent
from rdco_assets.core.words import listed
from rdco_assets.data.feed import Feed
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.stats.sharpe import annual_growth, max_drawdown


@dataclass(frozen=True, eq=False)
class ComparisonPortfolio:
    """There is no `track` if a symbol's bars are quarantined. `summary` gives its figures, or says why it has none."""

    label: str
    track: Track | None
    summary: str


def comparison_portfolio(
    weights: Mapping[str, float],
    feed: Feed,
    quarantined: Collection[str],
    benchmarks: Benchmarks,
    engine: EngineSettings,
) -> ComparisonPortfolio | None:
    """Fixed weights, restored at each month's end, over the dates of `benchmarks`. None if there are no weights."""
    if not weights:
        return None
    label = ", ".join(f"{100 * weight:g}% {symbol}" for symbol, weight in weights.items())
    if faulty := [symbol for symbol in weights if symbol in quarantined]:
        return ComparisonPortfolio(label, None, f"It is not shown, as the bars of {listed(faulty)} are quarantined.")
    dates = benchmarks.dates
    surface = feed.surface({feed.benchmark, *weights}, warmup=1).scored_from(dates[0].item())
    targets = np.tile([weights.get(symbol, 0.0) for symbol in surface.tape.symbols], (len(surface.tape.dates), 1))
    track = Track.of(
        simulate(surface.tape, targets, "month-end", engine.model_copy(update={"band": 0.0}), surface.start)
    )
    summary = (
        f"After costs it grew {spell_percent(annual_growth(track.returns))} a year, with a worst drawdown of "
        f"{spell_percent(max_drawdown(track.returns))}. Its Sharpe ratio after tax is "
        f"{spell(benchmarks.after_tax_sharpe(track))}."
    )
    for symbol in weights:
        if (missing := np.isnan(surface.market.close[symbol].to_numpy()[surface.start - 1 : -1]).mean()) > 0:
            summary += f" {symbol} has no bars on {spell_percent(missing)} of the dates, when its share is in cash."
    return ComparisonPortfolio(label, track, summary)
