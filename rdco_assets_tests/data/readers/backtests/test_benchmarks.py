import numpy as np
import pandas as pd
import polars as pl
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
    saved,
)

RETURNS, MONTHLY = noise(), noise(MONTHS, 0.04)
HISTORY = pd.bdate_range("2014-11-03", "2021-12-31", name="date")
MARKET = noise(HISTORY, names=["SPY"], seed=1)["SPY"]
FACTORS = noise(HISTORY, names=["Mkt-RF", "SMB", "HML"], seed=2).round(4).assign(RF=0.0001)


def by_period(returns, rule="ME"):
    return (1 + returns).resample(rule).prod() - 1


def french(frame, spelling="%Y%m%d"):
    table = (frame * 100).rename_axis(None).to_csv(date_format=spelling)
    return f"This file was created using the 202412 CRSP database.\n\n{table}\n Annual Factors: January-December\n" + (
        ",Mkt-RF,SMB,HML,RF\n  2015,  9.0,  9.0,  9.0,  9.0\n\nCopyright 2024 Kenneth R. French\n"
    )


@pytest.mark.parametrize(
    ("table", "first"),
    [
        (RETURNS.assign(SPY=MARKET), 0),
        (RETURNS.assign(SPY=MARKET) * 100, 0),
        (equity(RETURNS.assign(SPY=MARKET)), 1),
        (RETURNS.assign(SPY=equity(MARKET)), 1),
        (equity(RETURNS).assign(SPY=MARKET), 1),
    ],
    ids=["fractions", "percent", "equity", "prices beside returns", "returns beside equity"],
)
def test_a_column_is_a_benchmark_and_no_variant(table, first):
    found = read_backtests(table, ["spy"], cash=2.52)
    assert_holds(found, RETURNS[first:])
    assert_close(found.factors["SPY"], MARKET[DAYS][first:] - 0.0001)


@pytest.mark.parametrize(
    "given",
    [
        MARKET,
        MARKET * 100,
        equity(MARKET),
        MARKET.to_frame(),
        pl.from_pandas(MARKET.reset_index()),
        pl.Series("SPY", MARKET[DAYS].to_numpy()),
        pd.concat({name: equity(MARKET).to_frame() for name in ("Open", "Close")}, axis=1),
    ],
    ids=range(7),
)
def test_a_series_or_frame_is_a_benchmark(given):
    found = read_backtests(RETURNS, given)
    assert_close(found.factors["SPY"], MARKET[DAYS])
    assert (found.has_cash, found.cash.any()) == (False, False)


def test_a_vendors_dividend_is_part_of_the_return(tmp_path):
    bars = "Date,Open,Close,Adj Close\n" + "\n".join(
        f"2021-01-{day:02},{close},{close},{adjusted}"
        for day, close, adjusted in [(4, 100.0, 99.0), (5, 99.0, 99.0), (6, 108.9, 108.9), (7, 98.01, 98.01)]
    )
    found = read_backtests(RETURNS[1:4], [saved(tmp_path, bars, "SPY.csv")], values="returns")
    assert_close(found.factors["SPY"], [0, 0.1, -0.1])


def test_french_factors_are_over_cash_and_bring_their_own(tmp_path):
    path = saved(tmp_path, french(FACTORS), "factors.csv")
    found = read_backtests(RETURNS, [MARKET, path])
    assert (list(found.factors), found.has_cash) == (["SPY", "Mkt-RF", "SMB", "HML"], True)
    assert_close(found.cash, 0.0001)
    assert_close(found.factors["SPY"], MARKET[DAYS] - 0.0001)
    assert_close(found.factors["SMB"], FACTORS["SMB"][DAYS])

    found = read_backtests(RETURNS, [f"{path}:Mkt-RF"], cash="5.04%")
    assert list(found.factors) == ["Mkt-RF"]
    assert_close(found.cash, 0.0002)
    assert_close(found.factors["Mkt-RF"], FACTORS["Mkt-RF"][DAYS])
    assert_close(read_backtests(RETURNS, cash=path).cash, 0.0001)
    assert_refused("name one of Mkt-RF, SMB, HML, RF", RETURNS, [f"{path}:Size"])


def test_daily_factors_compound_with_their_bills(tmp_path):
    found = read_backtests(MONTHLY, [saved(tmp_path, french(FACTORS))])
    bills = by_period(FACTORS["RF"])[MONTHS]
    assert_close(found.cash, bills)
    assert_close(found.factors["Mkt-RF"], by_period(FACTORS["Mkt-RF"] + FACTORS["RF"])[MONTHS] - bills)


def test_a_table_of_factors_may_be_judged_itself():
    found = read_backtests(FACTORS, ["Mkt-RF"])
    assert_holds(found, FACTORS[["SMB", "HML"]] + 0.0001)
    assert_close(found.cash, 0.0001)


def test_a_random_forest_beside_a_momentum_strategy_is_no_cash_rate():
    table = noise(names=["RF", "Mom", "mom"])
    found = read_backtests(table, ["mom"], 2.52)
    assert_holds(found, table[["RF", "Mom"]])
    assert_close(found.factors["mom"], table["mom"] - 0.0001)


def test_a_factor_of_another_name_is_over_cash_when_told():
    found = read_backtests(RETURNS, [MARKET.rename("carry")], 5, over_cash=["carry"])
    assert_close(found.factors["carry"], MARKET[DAYS])


@pytest.mark.parametrize("rule", ["ME", "BME", "MS"])
@pytest.mark.parametrize("form", ["daily", "daily prices", "YYYYMM", "BME", "monthly bars"])
def test_months_line_up_however_they_are_dated(tmp_path, rule, form):
    months = by_period(MARKET)
    given = {
        "daily": MARKET,
        "daily prices": equity(MARKET),
        "YYYYMM": saved(tmp_path, months.to_csv(date_format="%Y%m")),
        "BME": by_period(MARKET, "BME"),
        "monthly bars": saved(tmp_path, equity(months).rename("Adj Close").to_csv(date_format="%Y-%m-01"), "SPY.csv"),
    }[form]
    variants = MONTHLY.set_axis(pd.date_range("2015-01-01", periods=60, freq=rule))
    assert_close(read_backtests(variants, [given]).factors["SPY"], months[MONTHS])


def test_a_benchmark_that_starts_on_the_years_first_session_covers_january():
    market = MARKET["2015-01-02":]
    assert_close(read_backtests(MONTHLY, [market]).factors["SPY"], by_period(market)[MONTHS])
    assert len(read_backtests(MONTHLY, [market[1:]]).dates) == 59


def test_weeks_that_are_dated_on_mondays_need_a_flag():
    weeks = by_period(MARKET, "W")["2016":"2017"]
    variants = noise(weeks.index - pd.Timedelta(days=6))
    assert_refused("--stamps start", variants, [MARKET])
    assert_close(read_backtests(variants, [MARKET], stamps="start").factors["SPY"], weeks)
    assert_close(read_backtests(variants.assign(SPY=weeks.to_numpy()), ["SPY"]).factors["SPY"], weeks)
    assert_close(read_backtests(noise(weeks.index), [by_period(MARKET, "W-FRI")]).factors["SPY"], weeks)
    assert_refused("end on other days", noise(weeks.index), [by_period(MARKET, "W-WED")])


def test_months_that_are_dated_a_day_after_their_end_are_noticed():
    months = by_period(MARKET)[MONTHS]
    variants = (MONTHLY / 4).add(months, axis=0).set_axis(MONTHS + pd.Timedelta(days=1))
    assert_refused("previous period of SPY.*--stamps", variants, [MARKET])
    daily = MARKET.asfreq("D", fill_value=0.0).shift(1, fill_value=0.0)
    assert_close(read_backtests(variants, [daily], stamps="end").factors["SPY"], months)


def test_calendars_may_differ():
    every_day = pd.date_range("2021-01-01", "2021-06-30")
    found = read_backtests(noise(every_day), [equity(MARKET)])
    assert_close(found.factors["SPY"], MARKET.reindex(every_day, fill_value=0.0))
    coin = equity(noise(every_day, names=["BTC"]))["BTC"]
    found = read_backtests(RETURNS, [coin])
    assert_close(found.factors["BTC"], coin.asfreq("B").pct_change()[DAYS])


def test_dates_are_cut_to_those_that_the_benchmark_covers():
    kept = DAYS[5:40].append(DAYS[55:-3])
    found = read_backtests(RETURNS, [MARKET[kept]])
    assert_holds(found, RETURNS.loc[kept])
    assert_close(found.factors["SPY"], MARKET[kept])
    assert "Left out 23 periods not covered by SPY, which leaves 97 from 2021-01-11 to 2021-06-15." in found.notes


def test_a_benchmark_keeps_its_own_order_of_day_and_month(tmp_path):
    path = saved(tmp_path, RETURNS.to_csv(date_format="%d/%m/%Y"))
    market = saved(tmp_path, MARKET.to_csv(date_format="%m/%d/%Y"), "market.csv")
    assert_close(read_backtests(path, [market], date_order="dmy").factors["SPY"], MARKET[DAYS])


@pytest.mark.parametrize(
    ("benchmarks", "flags", "message"),
    [
        ([by_period(MARKET)], {}, "SPY is monthly, and the backtests are daily"),
        ([MARKET[DAYS[:60]]], {}, "Only 60 of the backtests' 120 periods"),
        ([MARKET * 5], {}, "--benchmark-units fraction"),
        ([MARKET + 1], {}, "--benchmark-values"),
        ([MARKET, MARKET], {}, "Two benchmarks are named SPY"),
        ([MARKET * 0], {"benchmark_values": "returns"}, "never changes"),
        ([pl.Series([0.01, 0.02])], {}, "has no dates"),
        (["aa"], {}, "aa is neither a file nor a column.*Did you mean a"),
        (["a", "b", "c"], {}, "no column left"),
        ([noise(names=[f"f{number}" for number in range(21)])], {}, "FILE:COLUMN"),
        ([MARKET], {"over_cash": ["QQQ"]}, "--over-cash names QQQ"),
        ([], {"cash": 450}, "no rate in percent a year"),
        ([], {"cash": "nan"}, "no rate in percent a year"),
    ],
    ids=range(13),
)
def test_an_unfit_benchmark_or_rate_is_refused(benchmarks, flags, message):
    assert_refused(message, RETURNS, benchmarks, **flags)


def test_a_day_earns_the_last_rate_before_it(tmp_path):
    rates = "DATE,DTB3\n2020-12-31,2.52\n2021-01-01,.\n2021-01-04,5.04\n2021-01-05,.\n2021-01-06,-0.252\n"
    found = read_backtests(RETURNS[:4], cash=saved(tmp_path, rates, "DTB3.csv"), values="returns")
    assert_close(found.cash, [0.0001, 0.0002, 0.0002, -0.00001])
    assert_refused("covered by the cash rate", RETURNS, cash=tmp_path / "DTB3.csv")


@pytest.mark.parametrize(
    ("name", "column", "flag"),
    [
        ("rate", 5.04, None),
        ("rf", 0.0002, None),
        ("cash", 0.0002, None),
        ("cash", 100 * 1.0002 ** np.arange(120), None),
        ("cash", 1.0002 ** np.arange(120), None),
        ("rate", 0.0504, "fraction-a-year"),
        ("rate", 0.02, "percent"),
    ],
    ids=range(7),
)
def test_a_column_of_cash_is_read_only_if_it_has_one_meaning(name, column, flag):
    table = RETURNS.assign(**{name: column})
    if flag:
        assert_refused("--cash-units", table, cash=name)
    found = read_backtests(table, cash=name, cash_units=flag)
    assert found.names == ("a", "b", "c")
    assert_close(found.cash, 0.0002)
