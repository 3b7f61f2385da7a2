"""Turns the engine's statement into vectorbt's records. Importing it loads vectorbt, which takes seconds."""

from typing import Any

import numpy as np
import pandas as pd
import vectorbt
from vectorbt.portfolio.enums import OrderSide, log_dt, order_dt

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.engine.simulate import STARTING_CASH, Statement

# Returns over cash that vary by no more than this are those of an account that holds only cash.
ROUNDING = 1e-12


class PortfolioWithIncome(vectorbt.Portfolio):  # type: ignore[misc]
    """A portfolio of one account, whose cash also receives `income` on each bar.

    vectorbt moves cash through orders only, and orders that stood for income would count as trades in its stats.
    Everything it says about an account's value derives from `cash_flow` and `total_profit`.
    """

    def __init__(self, *args: Any, income: Floats, cash_rate: Floats | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # vectorbt rebuilds an object from its config to copy or save it.
        self.update_config(income=income, cash_rate=cash_rate)

    def cash_flow(self, group_by: Any = None, free: bool = False, wrap_kwargs: Any = None, engine: Any = None) -> Any:
        flow = super().cash_flow(group_by=group_by, free=free, wrap_kwargs=wrap_kwargs, engine=engine)
        return flow.add(self.config["income"], axis=0) if self.wrapper.grouper.is_grouped(group_by=group_by) else flow

    def total_profit(self, group_by: Any = None, wrap_kwargs: Any = None, engine: Any = None) -> Any:
        profit = super().total_profit(group_by=group_by, wrap_kwargs=wrap_kwargs, engine=engine)
        return profit + self.config["income"].sum() if self.wrapper.grouper.is_grouped(group_by=group_by) else profit

    def get_returns_acc(
        self,
        group_by: Any = None,
        benchmark_rets: Any = None,
        freq: Any = None,
        year_freq: Any = None,
        use_asset_returns: bool = False,
        defaults: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Every ratio comes from here. Returns that include interest are measured over cash, and not over zero."""
        cash_rate = self.config["cash_rate"]
        if cash_rate is not None and self.wrapper.grouper.is_grouped(group_by=group_by) and not use_asset_returns:
            defaults = {"risk_free": _constant_rate(self.returns().to_numpy(), cash_rate), **(defaults or {})}
        return super().get_returns_acc(group_by, benchmark_rets, freq, year_freq, use_asset_returns, defaults, **kwargs)


def _constant_rate(returns: Floats, cash_rate: Floats) -> float:
    """The one rate a bar that gives the same Sharpe ratio as `cash_rate` does, as vectorbt takes only a constant.

    It is the mean of `cash_rate`, but for the little that a changing rate adds to the volatility of excess returns.
    """
    excess = returns - cash_rate
    sharpe = excess.mean() / excess.std() if excess.std() > ROUNDING else 0.0
    return float(returns.mean() - sharpe * returns.std())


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
        cash_rate=tape.cash_rate[start:],
    )
