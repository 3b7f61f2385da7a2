from datetime import date

import numpy as np
import polars as pl
from skfolio.datasets import load_sp500_dataset, load_sp500_index

from rdco_assets.data.calendar import sessions
from rdco_assets.data.quality import Quality, inspect

YEAR = sessions(date(2023, 1, 1), date(2023, 12, 31))


def bars(close=100.0, dates=YEAR):
    return pl.DataFrame({"date": dates, "close": close}, schema={"date": pl.Date, "close": pl.Float64})


def flat_but(changes):
    return bars([changes.get(index, 100.0) for index in range(len(YEAR))])


def test_clean_bars_have_no_findings():
    assert inspect("A", bars()) == Quality("A", 250, 0, 0, ())
    assert inspect("A", bars().clear()) == Quality("A", 0, 0, 0, ())


def test_plain_weekdays_are_counted_but_are_no_fault():
    weekdays = np.busday_offset("2023-01-02", np.arange(260))
    assert inspect("A", bars(dates=weekdays)) == Quality("A", 260, 0, 10, ())


def test_impossible_closes_are_a_fault():
    assert inspect("A", flat_but({5: 0.0, 9: -3.0})).faults == ("2 of 250 closes are zero or negative",)


def test_only_repeated_spikes_are_a_fault():
    assert inspect("A", flat_but({5: 1000.0, 50: 10.0})).faults == ()
    assert inspect("A", flat_but({5: 1000.0, 50: 10.0, 90: 200.0})).faults == (
        "3 huge price spikes reverse on the next bar",
    )


def test_crashes_that_last_are_no_fault():
    assert inspect("A", bars(100 * 0.4 ** (np.arange(250) // 50))).faults == ()


def test_only_a_large_share_of_missing_sessions_is_a_fault():
    assert inspect("A", bars(dates=YEAR[:100] + YEAR[125:])) == Quality("A", 225, 25, 0, ())
    assert inspect("A", bars(dates=YEAR[:100] + YEAR[126:])).faults == ("26 of 250 exchange sessions are missing",)


def test_the_demo_prices_have_no_fault():
    for prices in (load_sp500_dataset(), load_sp500_index()):
        dates = prices.index.to_numpy().astype("datetime64[D]")
        for symbol in prices:
            assert inspect(symbol, bars(prices[symbol].to_numpy(), dates)) == Quality(symbol, 8313, 0, 0, ())
