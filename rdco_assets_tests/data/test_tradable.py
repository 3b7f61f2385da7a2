from datetime import date

import numpy as np
import polars as pl
import pytest

from rdco_assets.data.feed import Feed
from rdco_assets.data.quality import inspect
from rdco_assets.data.readers import ReadOptions, read_paths
from rdco_assets.data.series import SERIES_SCHEMA
from rdco_assets.data.tradable import row_medians, screen
from rdco_assets.engine.benchmarks import buy_and_hold
from rdco_assets.engine.exact_weights import exact_returns
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import statement
from rdco_assets.execution.as_traded import backtest_as_traded
from rdco_assets.sizing.book import Following
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets_tests.data.test_actions import case
from rdco_assets_tests.data.test_planted_events import planted
from rdco_assets_tests.support import DATES, planted_rows

FREE = EngineSettings(cost_bps=0)
FUND = [(price, price, price, price, 0) for price in (50, 50.2, 50.2, 50.1, 50.1, 50.1, 30, 30, 30.1)]
# They end at 50.
CALM = [(close, close + 0.3, close - 0.3, close, 1e5 + bar) for bar, close in enumerate([50.2, 50.0] * 15)]
HALT = (50, 50, 50, 50, 0)


def bars(*tuples):
    """From (open, high, low, close, volume)."""
    rows = [(day, *bar[:4], 0, bar[4]) for day, bar in zip(DATES, tuples, strict=False)]
    return pl.DataFrame(rows, SERIES_SCHEMA, orient="row")


def without(rows, *names):
    return rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in names)


def findings(rows):
    return {name: np.flatnonzero(mask).tolist() for name, mask in vars(screen(rows)).items() if mask.any()}


def surface_of(rows):
    index = planted_rows(0.0, 0, rows["date"].to_list())
    return Feed.of({"A": rows, "IDX": index}, rows["date"][-1], "IDX", 0.0).surface(["A"], 1)


def sale(rows, decided_on):
    """The date and price at which a holding is sold, if it is to go from that close on."""
    tape = surface_of(rows).tape
    fills = statement(tape, (tape.dates < np.datetime64(decided_on))[:, None] * 1.0, "daily", FREE, 1)
    return str(tape.dates[fills.bars[-1]]), fills.prices[-1], fills.quantities[-1] < 0


@pytest.mark.parametrize(
    ("bar", "found"),
    [
        (HALT, ["halted"]),
        ((50, 50, 50, 50, 600), ["halted"]),
        ((50, 50, 50, 50, None), ["halted"]),
        ((49, 49, 49, 49, 0), ["halted"]),
        ((*CALM[-1][:4], 0), ["halted"]),
        (CALM[-1], ["halted"]),
        ((500, 500, 49.8, 50.1, 1e6), ["bad_open", "bad_high"]),
        ((40, 50.3, 40, 50.1, 1e5), ["bad_open", "bad_low"]),
        ((52, 50.3, 49.8, 50.1, 1e5), ["bad_open"]),
        ((50, 70, 49.8, 50.1, 1e5), ["bad_high"]),
        ((50, 50.3, 0.01, 50.1, 1e5), ["bad_low"]),
        ((50, 50.3, 49.8, 60, 1e5), ["bad_close"]),
        ((150, 151, 149, 150, 1e5), ["bad_close"]),
        ((50, 50, 50, 50, 4e4), []),
        ((50, 50.4, 49.8, 50.1, 0), []),
        ((20, 21, 19, 20, 2e6), []),
        ((49, 49, 10, 11, 1e5), []),
        ((36, 50, 35, 47, 1e6), []),
    ],
    ids=str,
)
def test_halts_and_absurd_prints_are_found_and_crashes_and_thin_days_are_not(bar, found):
    assert findings(bars(*CALM, bar)) == {name: [30] for name in found}


def test_a_long_halt_does_not_become_usual():
    assert findings(bars(*CALM, *[(50, 50, 50, 50, 100)] * 40, CALM[0])) == {"halted": list(range(30, 70))}


def test_series_with_no_volume_or_that_lose_it_still_trade():
    fund = bars(*FUND)
    assert findings(fund) == findings(without(fund, "volume")) == findings(without(fund, "open", "high", "low")) == {}
    assert findings(without(bars(*CALM), "volume")) == findings(bars(*[CALM[0]] * 30)) == {}
    assert findings(bars(*CALM, *[(*bar[:4], 0) for bar in CALM])) == {}
    assert sale(fund, DATES[3]) == (str(DATES[4]), 50.1, True)
    assert findings(without(bars(*CALM, HALT), "volume")) == {"halted": [30]}


@pytest.mark.parametrize("seed", [0, 1])
def test_no_later_bar_changes_a_finding(seed):
    rows = planted(seed).printed.with_columns(dividend=0.0)
    whole = findings(rows)
    assert whole.keys() >= {"halted", "bad_open", "bad_high", "bad_low"}
    for cut in range(len(rows)):
        early = {name: [bar for bar in own if bar < cut] for name, own in whole.items() if own[0] < cut}
        assert findings(rows[:cut]) == early


def test_a_spike_that_could_give_a_fill_is_a_fault_and_so_are_opens_on_another_scale():
    rows = bars(*CALM, (150, 151, 149, 150, 1e5), *CALM)
    assert inspect("A", rows).faults == ()
    assert inspect("A", without(rows, "volume")).faults == ("an order could fill at a price spike on 1 bar",)
    assert inspect("A", bars(*CALM).with_columns(pl.col("open") * 2)).faults == ("30 of 30 opens are absurd",)


@pytest.mark.parametrize("false", [(50, 50.3, 49.8, 70, 1e5), (50, 50.3, 49.8, 25, 1e5), (150, 151, 149, 150, 1e5)])
def test_a_false_close_is_no_return_and_no_signal(false):
    rows = bars(*CALM, false, (49, 49.6, 48.9, 49.5, 1e5)).with_columns(dividend=(pl.row_index() == 30) * 1.0)
    surface = surface_of(rows)
    assert surface.tape.close[29:, 0].tolist() == [50, 49, 49.5]
    assert surface.market.returns["A"].iloc[30:].tolist() == pytest.approx([0, 0.5 / 49])
    assert surface.market.high["A"].iloc[30] == surface.market.low["A"].iloc[30] == surface.market.close["A"].iloc[30]


def test_the_backtest_waits_out_a_bad_open_and_a_halt():
    assert sale(case("bad-open-fills").rows, "2024-03-01") == ("2024-03-05", 50.1, True)
    assert sale(case("halt-fills-at-stale-price").rows, "2024-03-01") == ("2024-03-06", 36.0, True)


def test_exact_weights_and_the_backtest_as_traded_do_not_escape_a_halt():
    surface = surface_of(bars(*CALM, HALT, (35, 35.1, 34.9, 35, 1e6), (35, 35.4, 34.9, 35, 1e6)))
    weights = (np.arange(33) < 29)[:, None] * 1.0
    assert exact_returns(surface.tape, weights, "daily", 1, "next_open")[30] == pytest.approx(-0.3)
    traded = backtest_as_traded(
        surface,
        weights,
        "daily",
        "satellite",
        SizingSettings(),
        FREE,
        capital=5000.0,
        following=Following(band=0.2, limit_offset_bps=0),
    )
    assert traded.fills[-1].quantity < 0
    assert traded.fills[-1].price == pytest.approx(35, rel=0.02)


def test_a_bad_low_gives_no_fill_of_its_own_and_takes_none_away():
    def purchases(bar):
        tape = surface_of(bars(*CALM, bar)).tape
        return statement(tape, np.ones((31, 1)), "daily", FREE, 30).prices.tolist()

    assert purchases((51, 52, 0.01, 51.5, 1e5)) == []
    assert purchases((49.9, 50, 0.01, 49, 1e5)) == [49.9]
    assert purchases((51, 52, 0.01, 49, 1e5)) == [50]


def test_strategies_do_not_see_a_bad_print():
    market = surface_of(bars(*CALM, (0.01, 50.3, 0.01, 50.2, 1e5), (50, 500, 49.7, 50.1, 1e5))).market
    assert (market.low["A"].min(), market.high["A"].max()) == pytest.approx((49.7 / 50.2, 50.5 / 50.2))


def real(real_data, file, symbol):
    return read_paths([real_data / "prices" / f"{file}.parquet"], ReadOptions(symbol))[0].rows


def test_a_bad_open_in_a_real_fund_earns_nothing(real_data):
    rows, day = real(real_data, "etfs", "XLU"), date(1999, 12, 22)
    bad = rows.with_columns(pl.when(date=day).then(0.01).otherwise(name).alias(name) for name in ("open", "low"))
    surface = surface_of(bad).scored_from(day)
    assert np.abs(buy_and_hold(surface.tape, FREE, surface.start).returns[:5]).max() < 0.05


def test_biogens_halt_gives_no_fill_and_apples_crash_does(real_data):
    day, price, sold = sale(real(real_data, "stocks_2000_2024", "BIIB"), "2020-11-05")
    assert (day > "2020-11-06", price < 250, sold) == (True, True, True)
    tape = surface_of(real(real_data, "stocks_2000_2024", "AAPL")).tape
    crash = int(np.searchsorted(tape.dates, np.datetime64("2000-09-29")))
    assert statement(tape, np.ones(tape.close.shape), "daily", FREE, crash).bars[0] == crash


def test_row_medians_are_numpys():
    random = np.random.default_rng(0)
    rows = np.where(random.random((200, 20)) < random.random((200, 1)), np.nan, random.normal(size=(200, 20)))
    expected = [np.nanmedian(row) if np.isfinite(row).sum() >= 5 else np.nan for row in rows]
    np.testing.assert_array_equal(row_medians(rows, 5), expected)
