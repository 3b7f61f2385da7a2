"""What a backtest held and traded, worked out from its statement."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Dates, Floats
from rdco_assets.engine.simulate import STARTING_CASH, Statement

# A sale that leaves less than this share of itself has closed the holding.
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Holdings:
    """An account that starts with $100,000, at each close from `start` on. Tables are dates by the tape's symbols."""

    tape: Tape
    statement: Statement
    start: int

    @property
    def dates(self) -> Dates:
        return self.tape.dates[self.start :]

    @cached_property
    def shares(self) -> Floats:
        traded = self._by_bar(self.statement.quantities)
        held: Floats = traded.cumsum(axis=0)
        is_closed = (traded < 0) & (held < -ROUNDING * traded)
        # The rounding of a closed holding must not linger as a position.
        held -= pd.DataFrame(np.where(is_closed, held, np.nan)).ffill().fillna(0.0).to_numpy()
        return held

    @cached_property
    def values(self) -> Floats:
        """Dollars, at each symbol's last close."""
        marks: Floats = pd.DataFrame(self.tape.close).ffill().fillna(0.0).to_numpy()[self.start :]
        return self.shares * marks

    @cached_property
    def equity(self) -> Floats:
        cash = STARTING_CASH + np.cumsum(self.statement.income - self._spent.sum(axis=1))
        equity: Floats = cash + self.values.sum(axis=1)
        return equity

    @property
    def opening_equity(self) -> Floats:
        """At the close before."""
        return np.append(STARTING_CASH, self.equity[:-1])

    @property
    def returns(self) -> Floats:
        return _share_of(self.equity - self.opening_equity, self.opening_equity)

    @cached_property
    def weights(self) -> Floats:
        return _share_of(self.values, self.equity[:, None])

    @cached_property
    def profits(self) -> Floats:
        """Dollars, with dividends and after fees. With the interest on cash, a row adds up to the day's profit."""
        dividends = np.vstack([0 * self.shares[:1], self.shares[:-1]]) * self.tape.dividend[self.start :]
        profits: Floats = np.diff(self.values, axis=0, prepend=0.0) - self._spent + dividends
        return profits

    @property
    def contributions(self) -> Floats:
        """`profits` as shares of equity."""
        return _share_of(self.profits, self.opening_equity[:, None])

    @property
    def turnover(self) -> Floats:
        """Each day's purchases plus sales, as a share of equity."""
        traded = self._by_bar(np.abs(self.statement.quantities) * self.statement.prices)
        return _share_of(traded.sum(axis=1), self.opening_equity)

    @property
    def costs(self) -> Floats:
        """Each day's fees, as a share of equity."""
        return _share_of(self._by_bar(self.statement.fees).sum(axis=1), self.opening_equity)

    def fills(self) -> pl.DataFrame:
        found = self.statement
        columns = {
            "date": self.tape.dates[found.bars],
            "symbol": pl.Series(self.tape.symbols).gather(found.columns),
            "side": pl.Series(["sell", "buy"]).gather((found.quantities > 0).astype(int)),
            "quantity": np.abs(found.quantities),
            "price": found.prices,
            "value": np.abs(found.quantities) * found.prices,
            "fee": found.fees,
        }
        return pl.DataFrame(columns)

    def round_trips(self) -> pl.DataFrame:
        """Each holding from its first purchase to its last sale, oldest first. One that is still open has no exit."""
        edges = np.diff(self.shares.T > 0, axis=1, prepend=False, append=False)
        columns, bars = np.nonzero(edges)
        columns, entries, exits = columns[::2], bars[::2], bars[1::2]
        lasts = np.minimum(exits, len(self.dates) - 1)

        def total(dollars: Floats) -> Floats:
            sums = np.vstack([0 * dollars[:1], dollars.cumsum(axis=0)])
            within: Floats = sums[lasts + 1, columns] - sums[entries, columns]
            return within

        bought = total(self._by_bar(np.maximum(self.statement.quantities, 0.0) * self.statement.prices))
        trips = {
            "symbol": pl.Series(self.tape.symbols).gather(columns),
            "entry": self.dates[entries],
            "exit": np.where(exits == lasts, self.dates[lasts], np.datetime64("NaT", "D")),
            "bars": lasts - entries,
            "bought": bought,
            "profit": (profit := total(self.profits)),
            "return": profit / bought,
        }
        return pl.DataFrame(trips).sort("entry", "symbol")

    @cached_property
    def _spent(self) -> Floats:
        return self._by_bar(self.statement.quantities * self.statement.prices + self.statement.fees)

    def _by_bar(self, per_fill: Floats) -> Floats:
        table = np.zeros((len(self.dates), len(self.tape.symbols)))
        np.add.at(table, (self.statement.bars - self.start, self.statement.columns), per_fill)
        return table


def _share_of(dollars: Floats, equity: Floats) -> Floats:
    """Zero once the account has lost everything."""
    return dollars / np.where(equity > 0, equity, np.inf)
