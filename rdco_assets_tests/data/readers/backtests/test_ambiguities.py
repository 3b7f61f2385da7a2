"""Tables that would give a wrong verdict if they were taken at face value."""

import numpy as np
import pandas as pd
import pytest

from rdco_assets.data.readers.backtests import read_backtests
from rdco_assets_tests.data.readers.backtests.tables import (
    DAYS,
    MONTHS,
    assert_close,
    assert_holds,
    assert_refused,
    equity,
    noise,
)

YEARS = pd.bdate_range("2015-01-05", periods=1000, name="date")
MARKET = noise(YEARS, names=["SPY"], seed=1)["SPY"]
RETURNS, MONTHLY = noise(), noise(MONTHS, 0.04)
RF = pd.Series(np.linspace(0.002, 0.006, 60).round(4), MONTHS, name="RF")
FACTORS = noise(MONTHS, 0.03, ["Mkt-RF", "SMB", "CMA", "Mom"], seed=2).assign(RF=RF)
ASSET = noise(seed=3)["a"]
NAMED = RETURNS.set_axis(["fast=5, slow=20", "fast=5, slow=50", "fast=10, slow=20"], axis=1)


def exposed(market, betas=(0.5, 0.7, 1.0)):
    return noise(YEARS) + np.outer(market.fillna(0), betas)


def long_rows(**columns):
    """Each of `columns` makes a column from a variant's returns."""
    return pd.concat(
        pd.DataFrame({name: make(RETURNS[variant]) for name, make in columns.items()} | {"fast": fast, "slow": slow})
        for variant, fast, slow in zip("abc", (5, 5, 10), (20, 50, 20), strict=True)
    )


@pytest.mark.parametrize("betas", [(0.5, 0.7, 1.0), (-0.5, -0.7, -1.0), (1.0, -0.5, -0.5)])
@pytest.mark.parametrize(("lag", "side"), [(-1, "next"), (1, "previous")])
def test_days_that_are_off_by_one_are_refused(lag, side, betas):
    assert_refused(f"{side} period of SPY.*signal.shift", exposed(MARKET.shift(lag), betas), MARKET, stamps="end")


@pytest.mark.parametrize(("same", "previous"), [(0.3, 0.7), (-0.3, 0.3), (0, 0.17)], ids=["zones", "bonds", "stale"])
def test_a_real_lag_is_noted(same, previous):
    found = read_backtests(exposed(same * MARKET + previous * MARKET.shift(1)), MARKET)
    assert any("also move with the previous period of SPY" in note for note in found.notes)


def test_a_factor_that_follows_the_market_is_no_shift():
    follower = (noise(YEARS, seed=5)["a"] + MARKET.shift(1).fillna(0)).rename("small")
    assert not any("move with" in note for note in read_backtests(exposed(MARKET), [MARKET, follower]).notes)


@pytest.mark.parametrize("count", [30, 250, 1000])
def test_noise_with_shared_crashes_is_no_shift(count):
    for seed in range(20):
        table = noise(YEARS[:count], 0.005, seed=seed)
        table.iloc[10:14] *= 10
        assert not any("move with" in note for note in read_backtests(table, "c", units="fraction").notes)


@pytest.mark.parametrize(
    "names", [["mktrf", "smb", "cma", "mom", "rf"], ["mkt_excess", "SMB", "CMA", "MOM", "RF"]], ids=["lower", "upper"]
)
def test_factors_are_over_cash_however_they_are_spelt(names):
    factors = FACTORS.set_axis(names, axis=1)
    for found in (read_backtests(MONTHLY, factors), read_backtests(MONTHLY.join(factors), names[:4])):
        assert_close(list(found.factors.values()), FACTORS.to_numpy().T[:4])
        assert_close(found.cash, RF)


def test_an_unknown_name_among_factors_needs_a_flag():
    factors = FACTORS.rename(columns={"Mkt-RF": "MKT"})
    assert_refused("--over-cash MKT.*--total-return MKT", MONTHLY, factors)
    assert_refused("--over-cash MKT", MONTHLY, [factors["MKT"], factors["SMB"]], 2)
    assert_close(read_backtests(MONTHLY, factors, over_cash="MKT").factors["MKT"], factors["MKT"])
    found = read_backtests(MONTHLY, factors, total_return="MKT")
    assert_close(found.factors["MKT"], factors["MKT"] - RF)
    assert any(note.startswith("Took cash off MKT.") for note in found.notes)


def test_a_market_over_cash_needs_a_cash_rate():
    assert_refused("--cash 0", MONTHLY, FACTORS["Mkt-RF"])
    assert_close(read_backtests(MONTHLY, FACTORS["Mkt-RF"], 0).factors["Mkt-RF"], FACTORS["Mkt-RF"])


def test_rf_beside_a_market_is_cash():
    table = pd.DataFrame({"market": FACTORS["Mkt-RF"] + RF, "rf": RF})
    for found in (read_backtests(MONTHLY.join(table), "market"), read_backtests(MONTHLY, table)):
        assert_holds(found, MONTHLY)
        assert_close(found.factors["market"], FACTORS["Mkt-RF"])
    assert read_backtests(equity(noise(names=["RF", "GBM"]))).names == ("RF", "GBM")


@pytest.mark.parametrize("scale", [1, 100])
def test_frenchs_rf_needs_no_flag(scale):
    found = read_backtests(MONTHLY, cash=RF * scale)
    assert_close(found.cash, RF)
    assert any("4.80% a year on average" in note for note in found.notes)


@pytest.mark.parametrize(
    ("table", "cash"),
    [
        (MONTHLY, (RF * 12).rename("DTB3")),
        (MONTHLY.assign(rf=0.015), "rf"),
        (MONTHLY.assign(RF=RF * 4), "RF"),
        ((RETURNS * 100).assign(rf=0.045), "rf"),
        (MONTHLY, (RF > 0.005) * 0.01),
    ],
    ids=["DTB3 in fractions", "yearly beside monthly", "varying yearly", "yearly beside percent", "percent near zero"],
)
def test_cash_with_two_readings_is_refused(table, cash):
    assert_refused("--cash-units", table, cash=cash)


def test_a_small_number_for_cash_needs_its_units():
    assert_refused("--cash 5% or --cash 0.05%", MONTHLY, cash=0.05)
    assert_close(read_backtests(MONTHLY, cash="0.05%").cash, 0.0005 / 12)
    assert_close(read_backtests(MONTHLY, cash=0.05, cash_units="fraction-a-year").cash, 0.05 / 12)


@pytest.mark.parametrize(
    "extra",
    [
        lambda returns: (returns > 0).astype(int),
        lambda returns: np.where(returns > 0, "long", "flat"),
        lambda returns: (returns > 0.01).cumsum(),
        lambda _: equity(ASSET).round(2),
        lambda _: ASSET,
    ],
    ids=["position", "side", "trades", "close", "market"],
)
def test_other_figures_in_long_rows_are_no_parameters(extra):
    found = read_backtests(long_rows(extra=extra, ret=lambda returns: returns))
    assert_holds(found, NAMED)
    assert found.params[2] == {"fast": 10, "slow": 20}


def test_long_rows_that_only_a_changing_column_tells_apart_are_refused():
    draws = np.random.default_rng(0).permuted(np.tile(np.arange(6), (120, 1)), axis=1)[:, :3]
    rows = long_rows(ret=lambda returns: returns).drop(columns=["fast", "slow"]).assign(rank=draws.T.ravel())
    assert_refused("rank would cut them into pieces", rows)


@pytest.mark.parametrize(
    ("asset", "own"), [("returns", "strategy"), ("returns", "strat_ret"), ("close", "strat_ret"), ("value", "equity")]
)
def test_the_assets_column_in_long_rows_is_not_judged(asset, own):
    shared = ASSET if asset == "returns" else equity(ASSET)
    rows = long_rows(**{asset: lambda _: shared, own: equity if own == "equity" else lambda returns: returns})
    assert_holds(read_backtests(rows), NAMED[1:] if own == "equity" else NAMED)
    assert_refused("not one column of values", rows.rename(columns={own: "outcome"}))


def test_the_fingerprint_is_the_tables_whatever_is_read_with_it():
    for table in (RETURNS.assign(SPY=ASSET), long_rows(ret=lambda returns: returns, SPY=lambda _: ASSET)):
        readings = [read_backtests(table, *others) for others in ((), ("SPY", 2), (ASSET[10:],))]
        assert len({found.fingerprint for found in readings}) == 1
    assert read_backtests(RETURNS).fingerprint != read_backtests(RETURNS + 1e-9).fingerprint


@pytest.mark.parametrize("size", [0.02, 0.03])
def test_a_market_column_shows_that_volatile_returns_are_fractions(size):
    market = MARKET * size * 100
    variants = noise(YEARS, 0.8 * size).add(1.2 * market, axis=0)
    assert_holds(read_backtests(variants.assign(SPY=market), "SPY"), variants)
    assert_refused("--units", variants.assign(SPY=MARKET / 2), "SPY")


@pytest.mark.parametrize("code", [-0.9999, -9.99])
@pytest.mark.parametrize("rows", [slice(0, 20), slice(30, 31), slice(57, 60)])
def test_a_missing_code_divided_by_100_is_missing(code, rows):
    expected = MONTHLY.copy()
    expected.iloc[rows, 0] = np.nan
    assert_holds(read_backtests(expected.fillna(code)), expected)


def test_a_real_loss_that_looks_like_a_code_is_kept():
    table = MONTHLY.copy()
    table.iloc[-1, 0], table.iloc[5, 1] = -0.9999, -0.0999
    assert_holds(read_backtests(table), table)
    assert_close(read_backtests(table * 100).returns[1], table["b"])


def test_a_benchmark_that_is_repeated_for_each_variant_counts_once():
    closes = pd.concat(dict.fromkeys(range(30), equity(ASSET)), axis=1, names=["window"])
    found = read_backtests(RETURNS, closes)
    assert list(found.factors) == ["benchmark"]
    assert_close(found.factors["benchmark"], ASSET[DAYS[1:]])
