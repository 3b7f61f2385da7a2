"""200 cells on 500 stocks over 24 years, rebalanced weekly from shared cash, against vectorbt."""

from functools import partial

import numpy as np

from benchmarks import grids, prices
from benchmarks.measuring import agree, show, timed
from benchmarks.peer import UNTAXED, Peer, closes_only, orders_of
from rdco_assets.engine.schedule import decision_days
from rdco_assets.engine.simulate import simulate

# vectorbt's orders take 24 MB a cell, and its work several times that, so it gets every so many cells.
EVERY = 9

if __name__ == "__main__":
    tape = prices.tape_of(prices.stocks(500))
    bare, weeks = closes_only(tape), decision_days(tape, "weekly")
    run = partial(simulate, bare, horizon="weekly", settings=UNTAXED.model_copy(update={"band": 0.0}), start=1)
    run(np.zeros(tape.close.shape))
    runs = [timed(partial(run, weights)) for weights in grids.leaders(tape)]
    fills = np.mean([backtest.fills for _, backtest in runs])
    total = sum(seconds for seconds, _ in runs)
    print(f"  {len(tape.dates):,} bars. All {len(runs)} cells: {total:.1f} s; {fills:,.0f} fills a cell.")

    orders = [orders_of(weights, weeks) for weights in grids.leaders(tape, EVERY)]
    peer = Peer.fastest(bare.close, orders[:3], chunks=(1, 3))
    theirs, expected = peer.run(bare.close, orders)
    ours = sum(seconds for seconds, _ in runs[::EVERY])
    difference = agree(np.array([backtest.returns for _, backtest in runs[::EVERY]]), expected)
    detail = f"{ours:.2f} s against {theirs:.1f} s ({peer}); returns agree to {difference:.0e}."
    show(f"The same {len(orders)} cells", theirs / ours, detail, least=10)
