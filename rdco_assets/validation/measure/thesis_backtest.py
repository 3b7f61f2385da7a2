"""A thesis on the engine: it trades when its stake changes and at no other time, so a winner is never trimmed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Floats, Mask
from rdco_assets.data.surface import Surface
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import STARTING_CASH, Backtest, Statement, simulate, statement
from rdco_assets.strategy.thesis import Thesis
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track

# Wide enough only to keep rounding from trading a holding that is left as it is.
_NO_BAND = 1e-9


def thesis_backtest(thesis: Thesis, stakes: Floats, surface: Surface, engine: EngineSettings) -> Backtest:
    """`stakes` has one for each bar. A rise buys up to the new weights, as far as cash allows; zero sells all."""
    return simulate(surface.tape, *thesis_decisions(thesis, stakes, surface, engine)[1], surface.start)


def thesis_decisions(
    thesis: Thesis, stakes: Floats, surface: Surface, engine: EngineSettings
) -> tuple[Floats, tuple[Floats, Mask, EngineSettings]]:
    """The weights that its stakes stand for; and the weights, decision days and settings that the engine is given."""
    tape, start, engine = surface.tape, surface.start, engine.model_copy(update={"band": _NO_BAND})
    mix = np.array([thesis.mix[symbol] for symbol in tape.symbols])
    targets = stakes[:, None] * mix * np.maximum.accumulate(np.isfinite(tape.close), axis=0)
    rises, exits = (np.diff(targets, axis=0) > 0).any(axis=1), (stakes[1:] == 0) & (stakes[:-1] > 0)
    weights, deciding = np.zeros(targets.shape), np.zeros(len(stakes), dtype=np.bool_)
    weights[start - 1] = targets[start - 1]
    for bar in start + np.flatnonzero((rises | exits)[start - 1 :]):
        if stakes[bar] > 0:
            held = _held_weights(statement(tape, weights, deciding, engine, start), tape, start, int(bar))
            wanted = np.maximum(targets[bar] - held, 0.0)
            weights[bar] = held + wanted * min(1.0, max(0.0, 1 - held.sum()) / max(wanted.sum(), _NO_BAND))
        deciding[bar] = True
    return targets, (weights, deciding, engine)


def thesis_benchmarks(thesis: Thesis, stakes: Floats, surface: Surface, engine: EngineSettings) -> Benchmarks:
    """The index is the only factor. Its own buy-and-hold opens with the same stake, so doing nothing ties it."""
    usual = Benchmarks.of(surface, engine)
    opening = np.full(len(stakes), stakes[surface.start - 1] or thesis.first_stake)
    return replace(
        usual,
        factors=replace(usual.factors, surface=usual.factors.index),
        surface_hold=Track.of(thesis_backtest(thesis, opening, surface, engine)),
        may_tie=True,
    )


def _held_weights(account: Statement, tape: Tape, start: int, bar: int) -> Floats:
    """Each holding's share of equity at a close."""
    done = account.bars <= bar
    shares = np.bincount(account.columns[done], account.quantities[done], len(tape.symbols))
    spent = (account.quantities * account.prices + account.fees)[done].sum()
    cash = STARTING_CASH + account.income[: bar - start + 1].sum() - spent
    values: Floats = np.maximum(shares, 0.0) * pd.DataFrame(tape.close[: bar + 1]).ffill().fillna(0.0).to_numpy()[-1]
    return values / float(cash + values.sum())
