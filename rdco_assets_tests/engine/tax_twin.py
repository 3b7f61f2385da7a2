"""The tax rules in slow, plain Python. It shares no code with the engine, and never looks ahead or pools shares."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

DAY = timedelta(days=1)
COLUMNS = ("short", "long", "open short", "open long", "qualified")


@dataclass(eq=False)
class Parcel:
    purchase: int
    bought: date
    held_since: date
    shares: float
    basis: float
    replaces: bool = False


@dataclass(eq=False)
class Loss:
    purchase: int
    sold: date
    held_for: timedelta
    term: str
    shares: float
    per_share: float


def term(held_since, sold):
    first = held_since + DAY
    return "long" if (sold.year, sold.month, sold.day) >= (first.year + 1, first.month, first.day) else "short"


class Holding:
    """One symbol's parcels. It adds to `totals`, which is keyed by year and column."""

    def __init__(self, totals, dividends):
        self.totals, self.dividends = totals, dividends
        self.parcels, self.losses = [], []

    def buy(self, purchase, day, shares, cost):
        self.parcels.append(Parcel(purchase, day, day, shares, cost / shares))
        self.wash(day)

    def sell(self, day, shares, proceeds):
        price, speck = proceeds / shares, 1e-12 * shares
        while shares > speck and self.parcels:
            parcel = self.parcels[0]
            sold = min(shares, parcel.shares)
            kind = term(parcel.held_since, day)
            self.totals[day.year, kind] += sold * (price - parcel.basis)
            if price < parcel.basis * (1 - 1e-12):
                self.losses.append(
                    Loss(parcel.purchase, day, day - parcel.held_since, kind, sold, parcel.basis - price)
                )
            for ex_date, amount in self.dividends:
                counted = min(day, ex_date + 60 * DAY) - max(parcel.bought + DAY, ex_date - 60 * DAY) + DAY
                if parcel.bought < ex_date <= day and counted.days >= 61:
                    self.totals[ex_date.year, "qualified"] += sold * amount
            shares -= sold
            parcel.shares -= sold
            if parcel.shares <= speck:
                self.parcels.pop(0)
        self.wash(day)

    def wash(self, today):
        self.losses = [loss for loss in self.losses if loss.shares > 0 and (today - loss.sold).days <= 30]
        for loss in self.losses:
            for parcel in list(self.parcels):
                near = abs((parcel.bought - loss.sold).days) <= 30
                if loss.shares == 0 or parcel.replaces or parcel.purchase == loss.purchase or not near:
                    continue
                matched = min(loss.shares, parcel.shares)
                if matched < parcel.shares:
                    self.parcels.insert(self.parcels.index(parcel) + 1, replace(parcel, shares=parcel.shares - matched))
                parcel.shares, parcel.replaces = matched, True
                parcel.basis += loss.per_share
                parcel.held_since -= loss.held_for
                loss.shares -= matched
                self.totals[loss.sold.year, loss.term] += matched * loss.per_share
                if today.year > loss.sold.year:
                    self.totals[loss.sold.year, "open short"] -= matched * loss.per_share

    def value(self, day, price):
        for parcel in self.parcels:
            self.totals[day.year, f"open {term(parcel.held_since, day)}"] += parcel.shares * (price - parcel.basis)


def yearly_gains(tape, fills):
    """Years by `COLUMNS`, from rows of bar, column, signed shares, price and fee."""
    days = tape.dates.tolist()
    totals, fills_on = defaultdict(float), defaultdict(list)
    for number, (bar, column, shares, price, fee) in enumerate(fills):
        fills_on[int(bar), int(column)].append((number, shares, price, fee))
    for column in range(len(tape.symbols)):
        holding = Holding(totals, [pair for pair in zip(days, tape.dividend[:, column], strict=True) if pair[1]])
        mark = 0.0
        for bar, day in enumerate(days):
            for number, shares, price, fee in fills_on[bar, column]:
                if shares > 0:
                    holding.buy(number, day, shares, shares * price + fee)
                else:
                    holding.sell(day, -shares, -shares * price - fee)
            if not np.isnan(tape.close[bar, column]):
                mark = tape.close[bar, column]
            if day != days[-1] and days[bar + 1].year > day.year:
                holding.value(day, mark)
        if left := sum(parcel.shares for parcel in holding.parcels):
            holding.sell(days[-1], left, left * mark)
    return np.array([[totals[year, name] for name in COLUMNS] for year in sorted({day.year for day in days})])


def drag(tape, fills, returns, income, settings):
    """The tax drag on a backtest of $100,000 that ends at the tape's last bar."""
    gains = dict(zip(sorted({day.year for day in tape.dates.tolist()}), yearly_gains(tape, fills), strict=True))
    years = np.array([day.year for day in tape.dates[-len(returns) :].tolist()])
    untaxed, taxed, refund = 100_000.0, settings.account_value, 0.0
    brought_in = np.zeros(2)
    for year in np.unique(years):
        size = taxed / untaxed
        growth = np.prod(1 + returns[years == year])
        untaxed, taxed = untaxed * growth, taxed * growth
        realised, unrealised, (held_long_enough,) = np.split(size * gains[year], [2, 4])

        profits, losses = np.maximum(realised + brought_in, 0), np.maximum(-realised - brought_in, 0)
        offset = min(profits.sum(), losses.sum())
        profits, losses = np.maximum(profits - offset, 0), np.maximum(losses - offset, 0)
        deduction = min(losses.sum(), settings.loss_offset)
        carried = np.array([max(losses[0] - deduction, 0), losses[1] - max(deduction - losses[0], 0)])

        qualified = held_long_enough * settings.qualified_dividend_share
        ordinary = size * income[years == year].sum() - qualified + profits[0] - deduction
        bill = settings.short_term_rate * ordinary + settings.long_term_rate * (profits[1] + qualified) - refund
        paid, refund = max(bill, 0), max(-bill, 0)
        brought_in = unrealised * paid / taxed - carried
        taxed -= paid
    power = 252 / len(returns)
    return (untaxed / 100_000) ** power - ((taxed + refund) / settings.account_value) ** power
