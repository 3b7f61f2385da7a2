"""`vectorbt.Portfolio.from_orders` at its best settings, and the trades on which it and the engine can agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import vectorbt
from numpy.typing import NDArray

from benchmarks.measuring import timed
from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Floats
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import BASIS_POINT, STARTING_CASH

UNTAXED = EngineSettings(tax={"account": "tax-free"})


def closes_only(tape: Tape) -> Tape:
    """With no ranges, gaps, halts, dividends or interest, every order fills at the next close, as vectorbt's do."""
    close, blank = np.ascontiguousarray(pd.DataFrame(tape.close).ffill().bfill()), np.full(tape.close.shape, np.nan)
    return Tape(tape.dates, tape.symbols, blank, blank, blank, close, np.zeros(close.shape), np.zeros(len(close)))


def orders_of(weights: Floats, deciding: NDArray[np.bool_]) -> Floats:
    """Target weights on the bar after each decision, and no order elsewhere or for a symbol that stays out."""
    orders, decided = np.full(weights.shape, np.nan), np.flatnonzero(deciding[:-1] | (np.arange(len(weights) - 1) == 0))
    targets = weights[decided]
    stays_out = (targets == 0) & (np.vstack([0 * targets[:1], targets[:-1]]) == 0)
    orders[decided + 1] = np.where(stays_out, np.nan, targets)
    return orders


@dataclass(frozen=True)
class Peer:
    engine: str
    cells_per_call: int
    order: str

    def __str__(self) -> str:
        return f"{self.engine} engine, chunks of {self.cells_per_call}, {self.order} order"

    @classmethod
    def fastest(cls, close: Floats, sample: Sequence[Floats], chunks: Sequence[int]) -> "Peer":
        """Tried on a sample of cells. Each is warmed first, on a few bars."""
        try:
            import vectorbt_rust  # noqa: F401

            engines = ["numba", "rust"]
        except ImportError:
            print("  vectorbt-rust is not installed, so vectorbt has only its Numba engine.")
            engines = ["numba"]
        peers = [cls(*choice) for choice in product(engines, chunks, "CF")]
        for peer in peers:
            peer.run(close[:50], [orders[:50] for orders in sample])
        return min(peers, key=lambda peer: peer.run(close, sample)[0])

    def run(self, close: Floats, cells: Sequence[Floats]) -> tuple[float, Floats]:
        """Seconds, and net returns as cells by bars from the second. Laying out its inputs is not timed."""
        vectorbt.settings["engine"] = self.engine
        symbols, seconds, returns = close.shape[1], 0.0, []
        for first in range(0, len(cells), self.cells_per_call):
            chunk = cells[first : first + self.cells_per_call]
            orders, prices = np.asarray(np.hstack(chunk), order=self.order), close
            options = {"max_orders": max(1, int(np.isfinite(orders).sum()))}
            if symbols > 1:
                prices = np.asarray(np.tile(close, len(chunk)), order=self.order)
                groups = np.repeat(np.arange(len(chunk)), symbols)
                options |= {"group_by": groups, "cash_sharing": True, "call_seq": _sells_first(chunk)}
            taken, found = timed(partial(_net_returns, prices, orders, options))
            seconds += taken
            returns.extend(found.reshape(len(close), -1)[1:].T)
        return seconds, np.array(returns)


def _sells_first(cells: Sequence[Floats]) -> NDArray[np.intp]:
    """Each bar's order of symbols, by the change in their targets. vectorbt's own sorting would double its time."""
    changes = (orders - pd.DataFrame(orders).ffill().shift().fillna(0).to_numpy() for orders in cells)
    return np.hstack([np.argsort(np.nan_to_num(change), axis=1, kind="stable") for change in changes])


def _net_returns(prices: Floats, orders: Floats, options: dict[str, object]) -> Floats:
    portfolio = vectorbt.Portfolio.from_orders(
        prices,
        orders,
        size_type="targetpercent",
        direction="longonly",
        val_price=-np.inf,  # Orders are sized at the previous close.
        fees=UNTAXED.cost_bps * BASIS_POINT,
        init_cash=STARTING_CASH,
        fillna_close=False,
        **options,
    )
    return portfolio.returns().to_numpy()
