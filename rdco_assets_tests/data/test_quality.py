from datetime import date

import numpy as np
import polars as pl
import pytest
from skfolio.datasets import load_sp500_dataset, load_sp500_index

from rdco_assets.data.calendar import sessions
from rdco_assets.data.quality import Quality, inspect
from rdco_assets.data.readers import ReadOptions, read_paths
from rdco_assets.data.synthetic import bar_rows
from rdco_assets_tests.support import DATES

YEAR = sessions(date(2023, 1, 1), date(2023, 12, 31))
BAR = np.arange(len(YEAR))


def bars(factor=1.0, dates=YEAR):
    """Closes that alternate by a percent, times `factor`. Each bar has a narrow range and the same volume."""
    close = (100.0 + np.arange(len(dates)) % 2) * factor
    rows = bar_rows(dates, close, np.random.default_rng(0))
    return rows.with_columns(open=close, high=close * 1.005, low=close * 0.995, volume=1000.0)


def closes_only(rows):
    return rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in ("open", "high", "low", "volume"))


def faults(rows):
    return inspect("A", rows).faults


def but(changes):
    return bars(np.array([changes.get(bar, 1.0) for bar in BAR]))


def test_clean_bars_have_no_findings():
    assert inspect("A", bars()) == Quality("A", 250, 0, 0, ())
    assert inspect("A", bars().clear()) == Quality("A", 0, 0, 0, ())
    assert faults(bars()[:1]) == faults(bars()[:2]) == ()


def test_plain_weekdays_are_counted_but_are_no_fault():
    weekdays = np.busday_offset("2023-01-02", np.arange(260))
    assert inspect("A", bars(dates=weekdays)) == Quality("A", 260, 0, 10, ())


def test_impossible_prices_are_a_fault():
    assert faults(but({5: 0.0, 9: -0.03})) == ("2 of 250 closes are zero or negative",)
    assert faults(bars().with_columns(pl.col("high") / 2)) == ("250 of 250 closes lie outside the day's range",)


def test_spikes_are_a_fault_if_repeated_or_vast():
    assert faults(but({5: 3.0, 50: 0.4})) == ()
    assert faults(but({5: 3.0, 50: 0.4, 90: 2.0})) == ("3 huge price spikes reverse on the next bar",)
    assert faults(but({5: 100.0})) == ("the close rises more than 5-fold on 1 bar",)


@pytest.mark.parametrize("ratio", [1.5, 2, 3, 4, 10, 0.5, 0.25])
def test_an_unadjusted_split_is_a_fault(ratio):
    factor = np.where(BAR < 100, ratio, 1.0)
    raw = bars(factor).with_columns(pl.col("volume") / factor)
    assert faults(raw) == ("an unadjusted split or spin-off seems to lie on 1 bar",)
    assert faults(closes_only(raw)) == (() if ratio == 1.5 else faults(raw))


def test_a_crash_on_heavy_trading_is_no_fault():
    crash = bars(np.where(BAR < 100, 1.0, 0.4)).with_columns(pl.col("volume") * np.where(BAR == 100, 20, 1))
    assert faults(crash) == faults(closes_only(crash)) == ()


def test_stale_bars_are_a_fault_if_many_or_long():
    assert faults(frozen(BAR % 50 == 1)) == ()
    assert faults(frozen(BAR % 10 == 1)) == ("25 of 250 bars are stale",)
    month = frozen((BAR > 100) & (BAR < 131)).with_columns(volume=1000.0)
    assert faults(month) == ("the close is stale for 31 bars in a row",)


def test_missing_sessions_are_a_fault_if_many_or_for_a_quarter():
    assert inspect("A", bars(dates=YEAR[:100] + YEAR[125:])) == Quality("A", 225, 25, 0, ())
    assert faults(bars(dates=YEAR[:100] + YEAR[126:])) == ("26 of 250 exchange sessions are missing",)
    assert faults(bars(dates=DATES[:900] + DATES[964:2000])) == ("64 sessions in a row are missing",)


def frozen(stale):
    held = pl.when(pl.Series(~stale)).then("close").forward_fill()
    return bars().with_columns(close=held, volume=np.where(stale, 0.0, 1000.0))


def from_bar_100(**factors):
    return bars().with_columns(pl.col(name) * np.where(BAR < 100, 1, factor) for name, factor in factors.items())


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (but({100: 0.0, 120: -1.0}), "zero or negative"),
        (from_bar_100(high=0.5), "outside the day's range"),
        (but({100: 3.0, 150: 0.4, 190: 2.0}), "spikes reverse"),
        (but({5: 0.0, 100: 100.0}), "rises more than"),
        (bars(np.where(BAR < 100, 2.0, 1.0)), "unadjusted split"),
        (from_bar_100(open=2), "opens are absurd"),
        (closes_only(bars(np.where(BAR < 100, 100.0, 1.0))), "as from cents"),
        (closes_only(but({100: 3.0})), "could fill at a price spike"),
        (bars(dates=YEAR[:100] + YEAR[101:150] + YEAR[180:]), "exchange sessions are missing"),
        (bars(dates=DATES[:9] + DATES[10 : DATES.index(YEAR[100])] + YEAR[170:]), "in a row are missing"),
        (frozen((BAR >= 100) & (BAR % 5 == 0)), "bars are stale"),
        (frozen((BAR == 7) | ((BAR > 100) & (BAR < 131))).with_columns(volume=1000.0), "close is stale"),
    ],
)
def test_a_fault_gives_its_first_date_only_when_asked(rows, words):
    plain = faults(rows)[-1]
    assert (words in plain, "2023" in plain) == (True, False)
    assert inspect("A", rows, dated=True).faults[-1] == f"{plain} (first on {YEAR[100]})"


def test_the_demo_prices_have_no_fault():
    for prices in (load_sp500_dataset(), load_sp500_index()):
        rows = closes_only(bars(dates=prices.index.to_numpy().astype("datetime64[D]")))
        for symbol in prices:
            assert inspect(symbol, rows.with_columns(close=prices[symbol].to_numpy())) == Quality(
                symbol, 8313, 0, 0, ()
            )


def test_every_known_corrupt_symbol_has_a_fault_and_real_crashes_have_none(real_data):
    def faulty(name):
        series = read_paths([real_data / "prices" / f"{name}.parquet"], ReadOptions())
        return {stock.symbol for stock in series if faults(stock.rows)}, len(series)

    corrupt, count = faulty("stocks_known_corrupt")
    assert len(corrupt) == count == 22
    assert faulty("etfs")[0] == faulty("chips_adjusted_close_only")[0] == set()
    # Reused tickers, years of stale quotes, and corporate actions that the vendor left out.
    assert faulty("stocks_2000_2024")[0] == {"AMCR", "CSR", "EP", "EXPE", "JCI", "SII"}
