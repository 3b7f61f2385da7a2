"""The simulated markets that `rdco calibrate` runs on. docs/calibration.md gives their equations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import polars as pl

from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.data.calendar import sessions_after
from rdco_assets.data.synthetic import (
    CASH_RATE,
    RISK_PREMIUM,
    VOLATILITY,
    bar_rows,
    garch_surprises,
    reference_closes,
    ruled_closes,
)

BARS = 6000
HOLDOUT_BARS = 1008
REVERSION_BARS = 5
DRIFT_HALF_LIFE_BARS = 63
EPISODE = range(2000, 2756)
# The scored bars of TRAIN, over which the one episode's edge averages out to the world's IR.
TRAIN_BARS = 4719
SYMBOLS = 20
RANKING_BARS = 126

DECAY_HALF_LIFE_BARS = 2520
# Of a day's variance, and of its drift.
OVERNIGHT_SHARE = 0.4

WorldName = Literal["reference", "reversion", "hidden-drift", "one-episode", "many-symbols", "gaps", "decay", "tuned"]
# They have the reference world's closes, and so only its IRs.
REFERENCE_CLOSES = ("reference", "gaps", "tuned")

_USUAL_RETURN = (CASH_RATE + RISK_PREMIUM) / BARS_PER_YEAR
# A drift of this much a bar, timed perfectly, is worth an IR of 1.
_UNIT_DRIFT = VOLATILITY / BARS_PER_YEAR


@dataclass(frozen=True, eq=False)
class World:
    series: Mapping[str, pl.DataFrame]
    members: tuple[str, ...]
    benchmark: str
    # Its user also tunes a rule on its results.
    is_tuned: bool = False


def make_world(name: WorldName, true_ir: float, random: np.random.Generator) -> World:
    """Simulates a market. Its benchmark is its only symbol, or the equal-weight portfolio of its many."""
    dates = sessions_after(date(1995, 12, 31), BARS)
    if name != "many-symbols":
        rows = bar_rows(dates, _ONE_SYMBOL[name](BARS, true_ir, random), random)
        return World({"A": with_gaps(rows, random) if name == "gaps" else rows}, ("A",), "A", name == "tuned")
    closes = many_symbol_closes(BARS, true_ir, random)
    members = {f"S{column:02}": bar_rows(dates, closes[:, column], random) for column in range(SYMBOLS)}
    index = 100 * np.concatenate([[1.0], np.cumprod((closes[1:] / closes[:-1]).mean(axis=1))])
    return World(members | {"INDEX": bar_rows(dates, index, random)}, tuple(members), "INDEX")


def reversion_closes(bars: int, true_ir: float, random: np.random.Generator) -> Floats:
    """The drift is up after five bars down, and down after five bars up. The IR is that rule's, before costs."""
    return ruled_closes(garch_surprises(bars, random), np.full(bars, -true_ir * _UNIT_DRIFT), REVERSION_BARS)


def hidden_drift(bars: int, true_ir: float, random: np.random.Generator) -> Floats:
    """A slow AR(1) drift. The IR is that of someone who could see its sign, as no strategy can."""
    from scipy.signal import lfilter  # Takes a second to import.

    memory = 0.5 ** (1 / DRIFT_HALF_LIFE_BARS)
    shocks = random.standard_normal(bars)
    shocks[1:] *= np.sqrt(1 - memory**2)
    return np.asarray(
        lfilter([1.0], [1.0, -memory], shocks) * true_ir * _UNIT_DRIFT * np.sqrt(np.pi / 2), dtype=np.float64
    )


def hidden_drift_closes(bars: int, true_ir: float, random: np.random.Generator) -> Floats:
    drift = hidden_drift(bars, true_ir, random)
    return 100 * np.cumprod(1 + _USUAL_RETURN + drift + garch_surprises(bars, random))


def one_episode_closes(bars: int, true_ir: float, random: np.random.Generator) -> Floats:
    """The reference trend, but only for three years early in TRAIN. The holdout has no edge, so any PASS is false."""
    drift = np.zeros(bars)
    drift[EPISODE.start : EPISODE.stop] = true_ir * _UNIT_DRIFT * TRAIN_BARS / len(EPISODE)
    return ruled_closes(garch_surprises(bars, random), drift)


def decay_closes(bars: int, true_ir: float, random: np.random.Generator) -> Floats:
    """The reference trend, which halves every ten years and averages the IR over TRAIN."""
    strength = 0.5 ** (np.arange(bars) / DECAY_HALF_LIFE_BARS)
    strength /= strength[BARS_PER_YEAR : BARS_PER_YEAR + TRAIN_BARS].mean()
    return ruled_closes(garch_surprises(bars, random), true_ir * _UNIT_DRIFT * strength)


def with_gaps(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """The same closes, joined by Brownian bridges of which only the day's part trades. A limit can then be jumped."""
    close = np.log(rows["close"].to_numpy())
    variance = (moves := np.diff(close, prepend=close[0])).var()
    noise = random.standard_normal(len(close)) * np.sqrt(OVERNIGHT_SHARE * (1 - OVERNIGHT_SHARE) * variance)
    by_day = (1 - OVERNIGHT_SHARE) * moves - noise
    up, down = np.sqrt(by_day**2 + 2 * (1 - OVERNIGHT_SHARE) * variance * random.exponential(size=(2, len(close))))
    prices = {"open": close - by_day, "high": close + (up - by_day) / 2, "low": close - (down + by_day) / 2}
    return rows.with_columns(pl.Series(name, np.exp(values)) for name, values in prices.items())


def many_symbol_closes(bars: int, true_ir: float, random: np.random.Generator) -> Floats:
    """One market factor and as much again of each symbol's own noise. The half that led over 126 bars drifts up."""
    own = random.standard_t(7, (bars, SYMBOLS)) * np.sqrt(5 / 7) * VOLATILITY / np.sqrt(BARS_PER_YEAR)
    growth = 1 + _USUAL_RETURN + garch_surprises(bars, random)[:, None] + own
    # Holding the leaders has 1 / sqrt(n) of one symbol's own volatility, relative to holding all of them.
    drift = true_ir * _UNIT_DRIFT / np.sqrt(SYMBOLS)
    closes = np.full((bars, SYMBOLS), 100.0)
    for bar in range(1, bars):
        past = closes[bar - 1] / closes[max(0, bar - 1 - RANKING_BARS)]
        closes[bar] = closes[bar - 1] * (
            growth[bar] + drift * np.sign(past - np.sort(past)[SYMBOLS // 2 - 1 :][:2].mean())
        )
    return closes


_ONE_SYMBOL: dict[WorldName, Callable[[int, float, np.random.Generator], Floats]] = {
    "reference": reference_closes,
    "reversion": reversion_closes,
    "hidden-drift": hidden_drift_closes,
    "one-episode": one_episode_closes,
    "gaps": reference_closes,
    "decay": decay_closes,
    "tuned": reference_closes,
}
