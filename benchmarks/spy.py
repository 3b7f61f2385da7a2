"""2,000 cells on 33 years of SPY, from weights to net returns on one thread, against vectorbt."""

import numpy as np

from benchmarks import grids, prices
from benchmarks.measuring import agree, show, timed
from benchmarks.peer import UNTAXED, Peer, closes_only, orders_of
from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Floats, Horizon
from rdco_assets.engine.schedule import decision_days
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate


def sweep(tape: Tape, cells: list[Floats], horizon: Horizon, settings: EngineSettings) -> tuple[float, Floats, float]:
    """Seconds, returns and the mean number of fills."""
    simulate(tape, cells[0], horizon, settings, 1)
    seconds, backtests = timed(lambda: [simulate(tape, weights, horizon, settings, 1) for weights in cells])
    return seconds, np.array([run.returns for run in backtests]), float(np.mean([run.fills for run in backtests]))


def compare(work: str, tape: Tape, cells: list[Floats], horizon: Horizon, least: float) -> None:
    """Daily cells trade when their weight changes, which the band sees to. Weekly ones have no band."""
    bare, daily = closes_only(tape), horizon == "daily"
    weeks = decision_days(tape, "weekly")
    orders = [orders_of(cell, np.diff(cell[:, 0], prepend=0) != 0 if daily else weeks) for cell in cells]
    peer = Peer.fastest(bare.close, orders[::10], chunks=(10, 25, 50, 200))
    theirs, expected = peer.run(bare.close, orders)

    ours, returns, fills = sweep(bare, cells, horizon, UNTAXED if daily else UNTAXED.model_copy(update={"band": 0.0}))
    detail = f"{ours:.3f} s against {theirs:.2f} s ({peer}); {fills:,.0f} fills a cell"
    show(work, theirs / ours, f"{detail}; returns agree to {agree(returns, expected):.0e}.", least=least)
    ours, _, fills = sweep(tape, cells, horizon, EngineSettings())
    detail = f"{ours:.3f} s; {fills:,.0f} fills a cell."
    show(f"{work}, with limit fills, band and tax lots", theirs / ours, detail, least=5)
    if not daily:  # The band spares most of the trades, so this is the harder case.
        ours, _, fills = sweep(tape, cells, horizon, EngineSettings(band=0.0))
        print(f"  The same with no band: {theirs / ours:.2f}x. {ours:.3f} s; {fills:,.0f} fills a cell.")


if __name__ == "__main__":
    spy = prices.tape_of(prices.spy())
    print(f"  {len(spy.dates):,} bars.")
    compare("On signal changes", spy, grids.crossovers(spy), "daily", least=15)
    compare("Weekly", spy, grids.volatility_targets(spy), "weekly", least=10)
