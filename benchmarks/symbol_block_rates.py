"""Measures how often a symbol block passes an overfitted candidate with no edge, and a real edge, beside a date block.

    python benchmarks/symbol_block_rates.py [--worlds 400] [--power-worlds 100]

Every symbol is one market factor plus noise of its own, both from the calibration's reference world, so any two
correlate 0.5. The search is done here, quickly; the TRAIN record and both verdicts come from the production code.
Trading is free and untaxed, since costs would lower the false passes.
"""

import argparse
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from datetime import date
from functools import cache

import numpy as np
import polars as pl

from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.data import synthetic, worlds
from rdco_assets.data.calendar import sessions_after
from rdco_assets.data.feed import Feed
from rdco_assets.discovery.sweep import backtest, candidate_weights
from rdco_assets.engine.settings import EngineSettings, TaxSettings
from rdco_assets.strategy.null_tests import NullResult
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.calibration import wilson_interval
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import measure
from rdco_assets.validation.stats.sharpe import ROUNDING_NOISE, annual_standard_error, expected_maximum
from rdco_assets.validation.verdict.other_symbols import Transfer
from rdco_assets.validation.verdict.rule import TrainRecord, score_candidate
from rdco_assets.validation.verdict.settings import VerdictSettings

GAP_BARS = 21
LOOKBACKS = range(3, 250, 6)
CALENDARS = 160
CELLS = len(LOOKBACKS) + CALENDARS
ENGINE = EngineSettings(cost_bps=0, tax=TaxSettings(account="tax-free"))

# A calendar holds every symbol in the same random months. It is the purest way to memorize the market's dates.
PLUGIN = load("""
from dataclasses import dataclass
import numpy as np
from rdco_assets import Metadata, Strategy, indicators

@dataclass(frozen=True)
class Rule(Strategy):
    lookback: int = 0
    calendar: int = 0
    metadata = Metadata(family="trend", name="rule", economic_prior="None.", prior_strength="none")

    def weights(self, market):
        if self.lookback:
            return indicators.equal_slots(market, indicators.trailing_return(market, self.lookback) > 0)
        months = np.random.default_rng(self.calendar).random(1000) < 0.5
        return indicators.equal_slots(market, market.members & months[np.arange(len(market.dates)) // 21, None])
""")


@dataclass(frozen=True)
class Scenario:
    """With an edge, the candidate is the rule that has it. Without, it is the best of the cells on `searched`."""

    title: str
    training: tuple[str, ...]
    searched: tuple[str, ...] = ()
    own_ir: float = 0.0
    market_ir: float = 0.0
    sealed: tuple[str, ...] = ("W", "X", "Y", "Z")


@dataclass(frozen=True)
class Outcome:
    date_bar_1: bool
    symbol_bar_1: bool
    own_return_hedged: bool
    unhedged: bool
    date_pass: bool
    symbol_pass: bool


NO_EDGE = (
    Scenario("No edge, fitted to one symbol", ("A",), ("A",)),
    Scenario("No edge, fitted to a list of 4", ("A", "B", "C", "D"), ("A", "B", "C", "D")),
    Scenario("No edge, fitted to the index, submitted on one symbol", ("A",), ("INDEX",)),
)
EDGES = (
    Scenario("Each symbol has its own trend, IR 0.5", ("A",), own_ir=0.5),
    Scenario("Each symbol has its own trend, IR 0.5, one sealed symbol", ("A",), own_ir=0.5, sealed=("W",)),
    Scenario("Only the market trends, IR 1.0", ("A",), market_ir=1.0),
)


def run_world(scenario: Scenario, random: np.random.Generator, bars: int = worlds.BARS) -> Outcome:
    dates, closes = _dates(bars), _closes(scenario, bars, random)
    series = {symbol: synthetic.bar_rows(dates, close, random) for symbol, close in closes.items()}
    train_bars = bars - worlds.HOLDOUT_BARS - GAP_BARS
    train, whole = (Feed.of(series, dates[end - 1], "INDEX", 100 * synthetic.CASH_RATE) for end in (train_bars, bars))
    searched = [closes[symbol][:train_bars] for symbol in scenario.searched]
    params = _best_cell(np.column_stack(searched)) if searched else {"lookback": synthetic.TREND_BARS, "calendar": 0}
    candidate = Candidate(PLUGIN.name, PLUGIN.code_id, params, scenario.training, "daily", ENGINE.model_dump())

    home, settings = train.surface(scenario.training, BARS_PER_YEAR), VerdictSettings()
    judged = backtest(candidate, candidate_weights(PLUGIN, candidate, home), home)
    found = measure("", judged, NullResult("", None, None, True), Benchmarks.of(home, ENGINE))
    assert found.ir is not None
    assert found.relative_volatility is not None
    luck_ir = expected_maximum(CELLS) * annual_standard_error(found.bars)
    record = TrainRecord(found.ir, luck_ir, found.bars, found.betas, found.relative_volatility)

    later, every_bar = whole.surface(scenario.training, bars - worlds.HOLDOUT_BARS), np.ones(worlds.HOLDOUT_BARS, bool)
    weights = candidate_weights(PLUGIN, candidate, later)
    by_date = score_candidate(weights, candidate, later, every_bar, record, CELLS + 1, settings)
    transfer = Transfer(PLUGIN, candidate, home, train, scenario.sealed, dates[BARS_PER_YEAR])
    showing = transfer.run(transfer.weights())
    by_symbol, own, unhedged = (
        replace(showing, known=showing.known[:hedges]).score(record, CELLS + 1, settings, found.bars)
        for hedges in (2, 1, 0)
    )
    return Outcome(
        by_date.edge_holds, by_symbol.edge_holds, own.edge_holds, unhedged.edge_holds, by_date.passed, by_symbol.passed
    )


def _closes(scenario: Scenario, bars: int, random: np.random.Generator) -> dict[str, Floats]:
    """A symbol has sqrt(2) times the index's volatility, so it needs that much more drift for the same IR."""
    index = synthetic.reference_closes(bars, scenario.market_ir, random)
    market = np.append(0.0, index[1:] / index[:-1] - 1 - (synthetic.CASH_RATE + synthetic.RISK_PREMIUM) / BARS_PER_YEAR)
    drift = np.full(bars, synthetic.DRIFT_FOR_IR[scenario.own_ir] * np.sqrt(2) * synthetic.VOLATILITY / BARS_PER_YEAR)
    return {"INDEX": index} | {
        symbol: synthetic.ruled_closes(market + synthetic.garch_surprises(bars, random), drift)
        for symbol in (*scenario.training, *scenario.sealed)
    }


def _best_cell(closes: Floats) -> dict[str, int]:
    """The cell with the highest IR over its surface's equal-weight return."""
    days = np.arange(BARS_PER_YEAR, len(closes))
    excess = closes[days] / closes[days - 1] - 1 - synthetic.CASH_RATE / BARS_PER_YEAR
    surface = excess.mean(axis=1)
    trends = [((closes[days - 1] > closes[days - 1 - lookback]) * excess).mean(axis=1) for lookback in LOOKBACKS]
    returns = np.vstack([trends, _calendars()[:, (days - 1) // 21] * surface])
    centred = surface - surface.mean()
    residuals = returns - np.outer(returns @ centred / (centred @ centred), surface)
    best = int((residuals.mean(axis=1) / np.maximum(residuals.std(axis=1), ROUNDING_NOISE)).argmax())
    if best < len(LOOKBACKS):
        return {"lookback": LOOKBACKS[best], "calendar": 0}
    return {"lookback": 0, "calendar": best - len(LOOKBACKS)}


@cache
def _dates(bars: int) -> pl.Series:
    return pl.Series(sessions_after(date(1995, 12, 31), bars))


@cache
def _calendars() -> Floats:
    return np.array([np.random.default_rng(seed).random(1000) < 0.5 for seed in range(CALENDARS)], dtype=np.float64)


def rate(happened: Iterable[bool]) -> str:
    outcomes = list(happened)
    low, high = wilson_interval(sum(outcomes), len(outcomes))
    return f"{np.mean(outcomes):.0%} ({100 * low:.0f}-{100 * high:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=400)
    parser.add_argument("--power-worlds", type=int, default=100)
    arguments, columns = parser.parse_args(), [column.name for column in fields(Outcome)]
    print("| World |", " | ".join(columns), "|")
    for number, scenario in enumerate((*NO_EDGE, *EDGES)):
        count = arguments.worlds if scenario in NO_EDGE else arguments.power_worlds
        outcomes = [run_world(scenario, np.random.default_rng([number, seed])) for seed in range(count)]
        rates = [rate(getattr(outcome, column) for outcome in outcomes) for column in columns]
        print(f"| {scenario.title} |", " | ".join(rates), "|", flush=True)


if __name__ == "__main__":
    main()
