"""Turns the engine's statement into vectorbt's records. Importing it loads vectorbt, which takes seconds."""

from typing import Any

import numpy as np
import pandas as pd
import vectorbt
from vectorbt.portfolio.enums import OrderSide, log_dt, order_dt

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.engine.simulate import STARTING_CASH, Statement


class PortfolioWithIncome(vectorbt.Portfolio):  # type: ignore[misc]
    """A portfolio of one account, whose cash also receives `income` on each bar.

    vectorbt moves cash through orders only, and orders that stood for income would count as trades in its stats.
    Everything it says about an account's value derives from the two methods below.
    """

    def __init__(self, *args: Any, income: Floats, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.update_config(income=income)  # vectorbt rebuilds an object from its config to copy or save it.

    def cash_flow(self, group_by: Any = None, free: bool = False, wrap_kwargs: Any = None, engine: Any = None) -> Any:
        flow = super().cash_flow(group_by=group_by, free=free, wrap_kwargs=wrap_kwargs, engine=engine)
        return flow.add(self.config["income"], axis=0) if self.wrapper.grouper.is_grouped(group_by=group_by) else flow

    def total_profit(self, group_by: Any = None, wrap_kwargs: Any = None, engine: Any = None) -> Any:
        profit = super().total_profit(group_by=group_by, wrap_kwargs=wrap_kwargs, engine=engine)
        return profit + self.config["income"].sum() if self.wrapper.grouper.is_grouped(group_by=group_by) else profit


def replay(tape: Tape, statement: Statement, start: int) -> PortfolioWithIncome:
    """The portfolio that holds exactly the statement's fills and income."""
    close = pd.DataFrame(
        tape.close, index=pd.DatetimeIndex(tape.dates, name="date"), columns=pd.Index(tape.symbols, name="symbol")
    )
    # A symbol with no price at all is never held, but NaN would spread to vectorbt's own benchmark.
    close = close.ffill().bfill().fillna(1.0).iloc[start:]

    orders = np.zeros(len(statement.bars), dtype=order_dt)
    orders["id"] = np.arange(len(orders))
    orders["idx"] = statement.bars - start
    orders["col"] = statement.columns
    orders["size"] = np.abs(statement.quantities)
    orders["price"] = statement.prices
    orders["fees"] = statement.fees
    orders["side"] = np.where(statement.quantities > 0, OrderSide.Buy, OrderSide.Sell)

    # vectorbt annualises by its year over the length of a bar, and its year is a process-wide setting.
    bar_length = pd.Timedelta(vectorbt.settings.returns["year_freq"]).as_unit("ns") / BARS_PER_YEAR
    return PortfolioWithIncome(
        vectorbt.ArrayWrapper.from_obj(close, freq=bar_length, group_by=True),
        close,
        orders,
        np.zeros(0, dtype=log_dt),
        init_cash=np.array([STARTING_CASH]),
        cash_sharing=True,
        income=statement.income,
    )
