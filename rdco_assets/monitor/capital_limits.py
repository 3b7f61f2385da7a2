"""The most capital with which a followed mandate would have met each of the account's limits on TRAIN.

It is worked out from the judged backtest, on the terms of `backtest_as_traded`: the mandate has the account to itself,
and its capital compounds within each year. With C of capital in an account of E, and growth since the year began of G
for the mandate and R for cash, a limit of which each dollar uses u is met if

    C * G * u <= cap                            for a cap in dollars
    C * G * u <= k * (C * G + (E - C) * R)      for a share k of equity
"""

import math
from collections.abc import Callable

import numpy as np

from rdco_assets.core.units import Floats, Horizon, Mask
from rdco_assets.data.surface import Surface
from rdco_assets.engine.schedule import schedule_of
from rdco_assets.execution.as_traded import standing_rows
from rdco_assets.sizing.book import Bound
from rdco_assets.sizing.clusters import find_clusters
from rdco_assets.sizing.limits import dollar_volatility, heat_per_dollar
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.view import Gauges, View
from rdco_assets.validation.stats.sharpe import max_drawdown


def capital_limits(
    surface: Surface,
    weights: Floats,
    horizon: Horizon,
    returns: Floats,
    settings: SizingSettings,
    benchmark: str | None,
    equity: float,
) -> dict[Bound, float]:
    """The limits that allow less than `equity`, tightest first; "halt" is the kill switch. `returns` are judged."""
    tape, start = surface.tape, surface.start
    years = tape.dates[start - 1 :].astype("datetime64[Y]")
    afresh = np.append(True, years[1:] != years[:-1])
    growth, cash_growth = _since(afresh, returns), _since(afresh, tape.cash_rate[start:])
    volatility, heat, name, cluster = _use_per_dollar(surface, weights, horizon, settings, benchmark).T

    def in_dollars(use: Floats, cap: float) -> float:
        return cap / most if (most := float((use * growth).max())) > 0 else math.inf

    def of_equity(use: Floats, share: float) -> float:
        most = float(((growth * (use - share) + share * cash_growth) / cash_growth).max())
        return share * equity / most if most > 0 else math.inf

    def past_the_kill_switch(capital: float) -> float:
        own, rest = capital * growth[:-1], (equity - capital) * cash_growth[:-1]
        return -max_drawdown((own * returns + rest * tape.cash_rate[start:]) / (own + rest)) - settings.kill_drawdown

    fires = past_the_kill_switch(0.0) < 0 < past_the_kill_switch(equity)
    limits: dict[Bound, float] = {
        "volatility": of_equity(volatility, settings.volatility_target),
        "heat": of_equity(heat, settings.heat_cap),
        "name": in_dollars(name, settings.name_cap),
        "cluster": in_dollars(cluster, settings.cluster_cap),
        "halt": _root(past_the_kill_switch, equity) if fires else math.inf,
    }
    return {
        bound: most for bound, most in sorted(limits.items(), key=lambda item: item[1]) if most < equity * (1 - 1e-9)
    }


def _since(afresh: Mask, returns: Floats) -> Floats:
    """What a dollar has grown to at each close since the newest that is marked. The first is before `returns` begin."""
    wealth = np.append(0.0, np.log(np.maximum(1 + returns, 1e-12)).cumsum())
    grown: Floats = np.exp(wealth - wealth[np.maximum.accumulate(np.where(afresh, np.arange(len(afresh)), 0))])
    return grown


def _use_per_dollar(
    surface: Surface, weights: Floats, horizon: Horizon, settings: SizingSettings, benchmark: str | None
) -> Floats:
    """For each close, what the standing weights of one dollar use: volatility, heat, the largest name and cluster."""
    tape = surface.tape
    gauges, rows = Gauges(tape, settings, benchmark), standing_rows(tape, horizon, surface.start)
    first, uses = surface.start - 1, np.zeros((len(tape.dates), 4))
    held = (weights > 0)[rows] & (np.arange(len(tape.dates))[:, None] <= schedule_of(tape).last_bars)
    for bar in (first + np.flatnonzero(held[first:].any(axis=1))).tolist():
        view, row = gauges.view(bar), weights[rows[bar]]
        wanted = {tape.symbols[column]: row.item(column) for column in held[bar].nonzero()[0].tolist()}
        uses[bar] = _use({s: weight for s, weight in wanted.items() if view.quote(s).price > 0}, view, settings)
    return uses[first:]


def _use(weights: dict[str, float], view: View, settings: SizingSettings) -> tuple[float, float, float, float]:
    clusters = find_clusters(weights, view, settings)
    return (
        dollar_volatility(weights, view, settings),
        sum([weight * heat_per_dollar(symbol, view, settings) for symbol, weight in weights.items()]),
        max([weights[symbol] for cluster in clusters for symbol in cluster], default=0.0),
        max([sum([weights[symbol] for symbol in cluster]) for cluster in clusters], default=0.0),
    )


def _root(excess: Callable[[float], float], most: float) -> float:
    """The capital, to a cent, at which `excess` is zero."""
    from scipy.optimize import brentq  # Slow to import, and every daily round loads this module.

    return float(brentq(excess, 0.0, most, xtol=0.01))
