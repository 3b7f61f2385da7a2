"""Trading days, by calling the workflows directly."""

from datetime import date

import numpy as np
import polars as pl

from rdco_assets.data.series import Series
from rdco_assets.data.synthetic import bar_rows
from rdco_assets.workflows.data import importing
from rdco_assets.workflows.state import load_accounts
from rdco_assets.workflows.trading import daily, deploying
from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, SEAL_DATE, planted_rows

FIRST = DATES.index(date.fromisoformat(SEAL_DATE))
DAYS = DATES[FIRST:]
SYN = planted_rows(1.5, 0)
# The first of the days on which every lookback of `trend` says buy.
ENTRY = next(place for place in range(len(DAYS)) if SYN["close"][: FIRST + place + 1][-101:].arg_max() == 100)


def passed_id(user):
    return next(iter(direct.state(user).queries.values())).submission.trial_id


def deploy(user):
    deploying.grant_mandate(user.workspace, deploying.propose_deploy(user.workspace, passed_id(user)))
    return passed_id(user)


def trade(user, day=None, steps=daily.STEPS[:-1]):
    """A day's round, by default without drift."""
    if day:
        direct.set_date(user, day)
    daily.run_steps(user.state, steps)
    return account(user)


def account(user):
    [only] = load_accounts(user.workspace).values()
    return only


def bar(day, rows=SYN):
    return rows.filter(date=day).select("open", "high", "low", "close").row(0)


def land(user, symbol, rows, source="file.csv", basis="total"):
    importing.import_series(user.workspace, [Series(symbol, "bars", basis, source, rows)])


def quiet_rows(*later):
    """A year of closes that alternate between 100 and 101 and end at 100 on the seal's date, then these."""
    closes = np.array([*(100.0 + np.arange(251) % 2), *later])
    rows = bar_rows(DATES[FIRST - 250 : FIRST + 1 + len(later)], closes, np.random.default_rng(0))
    return rows.with_columns(pl.col("volume") * np.where(np.arange(len(rows)) > 250, 20, 1))


def orders_of(found):
    return [(ticket.order.side, ticket.order.symbol, ticket.state) for ticket in found.tickets]


def add_settings(user, text):
    config = user.root / "rdco.toml"
    config.write_text(f"{config.read_text()}\n{text}\n")
