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
    saved,
)

EVERY_DAY = pd.date_range("2021-01-01", periods=400)
MOSTLY_FLAT = noise().where(noise(seed=1) > 0.015, 0.0)
PLAIN = {
    "stocks": noise(),
    "mostly flat": MOSTLY_FLAT,
    "monthly": noise(MONTHS, 0.04),
    "weekly": noise(pd.date_range("2020-01-03", periods=80, freq="W-FRI"), 0.02),
    "beside bills": noise().assign(bills=np.linspace(0, 0.0002, len(DAYS))),
    "one variant": noise(names="a"),
}


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("kind", PLAIN)
def test_plain_returns_need_no_flag(kind, scale):
    assert_holds(read_backtests(PLAIN[kind] * scale), PLAIN[kind])


@pytest.mark.parametrize("start", [1, 100, 100_000])
@pytest.mark.parametrize("returns", [*PLAIN.values(), noise(EVERY_DAY, 0.05), noise(size=0.0001)], ids=range(8))
def test_equity_needs_no_flag(tmp_path, returns, start):
    assert_holds(read_backtests(saved(tmp_path, equity(returns, start))), returns[1:])


@pytest.mark.parametrize(
    ("returns", "units"),
    [
        (noise(EVERY_DAY, 0.04), "fraction"),
        (noise(size=0.0005), "percent"),
        (noise(MONTHS, 0.003), "percent"),
        (noise(MONTHS, 0.3).clip(-0.9), "fraction"),
        (noise(size=0.0001) + 0.0001, "percent"),
    ],
    ids=["crypto", "calm", "calm monthly", "crypto monthly", "bills"],
)
def test_returns_that_fit_both_units_are_refused(returns, units):
    written = returns * (100 if units == "percent" else 1)
    assert_refused("Pass --units fraction or --units percent", written)
    assert_holds(read_backtests(written, units=units), returns)


def test_a_title_or_a_name_may_give_the_units(tmp_path):
    calm = noise(size=0.0002, names=["Return (%)"])
    assert_holds(read_backtests(calm * 100), calm)
    calm = noise(size=0.0002)
    assert_holds(read_backtests(saved(tmp_path, "Returns in percent\n" + (calm * 100).to_csv())), calm)


@pytest.mark.parametrize(
    ("frame", "flags", "message"),
    [
        (equity(noise(), 1) - 1, {}, "cumulative returns"),
        (equity(noise(), 100) - 100, {}, "cumulative returns"),
        (equity(noise(MONTHS, 0.04) + 0.02, 100) - 100, {}, "cumulative returns"),
        ((noise() * 1e4).cumsum(), {}, "cumulative returns or profits"),
        (noise().cumsum() - noise().iloc[0], {"values": "equity"}, "starts at zero or less"),
        (noise() + 1, {}, "--values returns or --values equity"),
        (noise().assign(total=equity(noise())["a"]), {}, "mixes returns, such as a, with levels: total"),
        (noise().assign(total=noise()["a"].cumsum()), {}, "mixes returns"),
        (noise().assign(c=noise()["c"] * 100), {}, "--units"),
        (equity(noise()), {"units": "percent"}, "Leave out --units"),
        (equity(noise()).assign(c=np.linspace(100, -20, 120)), {}, "equity of c is zero or less on 2021-05-24"),
        (noise().replace(noise().iloc[3, 1], -1.2), {"units": "fraction"}, "b loses more than 100% on 2021-01-07"),
    ],
    ids=range(12),
)
def test_numbers_that_are_not_returns_or_equity_are_refused(frame, flags, message):
    assert_refused(message, frame, **flags)


def test_equity_may_start_late_skip_a_day_and_be_wiped_out():
    curves = {"a": [np.nan, 100, 110, np.nan, 99], "b": [100, 50, 0, 0, 0]}
    found = read_backtests(pd.DataFrame(curves, DAYS[:5]), values="equity")
    assert_close(found.returns, [[np.nan, 0.1, np.nan, -0.1], [-0.5, -1, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("index", "frequency", "per_year"),
    [
        (DAYS, "daily", 252),
        (DAYS.delete([10, 11, 12, 13, 14, 15, 70]), "daily", 252),
        (DAYS.delete(slice(40, 70)), "daily", 252),
        (pd.bdate_range("2021-01-03", periods=99, freq="C", weekmask="Sun Mon Tue Wed Thu"), "daily", 252),
        (EVERY_DAY, "daily", 365),
        (EVERY_DAY.tz_localize("UTC"), "daily", 365),
        (pd.date_range("2021-01-03", periods=50, freq="W"), "weekly", 52),
        (pd.date_range("2021-01-01", periods=50, freq="BME"), "monthly", 12),
        (MONTHS.delete(20), "monthly", 12),
    ],
    ids=range(9),
)
def test_the_frequency_is_the_tables_own(index, frequency, per_year):
    found = read_backtests(noise(index))
    assert (found.frequency, found.per_year) == (frequency, per_year)
    assert_holds(found, noise(index))


def test_empty_weekends_are_no_periods():
    found = read_backtests(noise().asfreq("D"))
    assert found.per_year == 252
    assert_holds(found, noise())


@pytest.mark.parametrize(
    ("index", "message"),
    [
        (pd.date_range("2021-01-04", periods=99, freq="h"), "several times a day"),
        (pd.date_range("2021-01-04", periods=99, freq="QE"), "not daily, weekly or monthly"),
        (pd.date_range("2021-01-04", periods=99, freq="2W"), "not daily, weekly or monthly"),
        (pd.date_range("2021-01-04", periods=99, freq="4W"), "not daily, weekly or monthly"),
        (pd.date_range("2021-01-04", periods=99, freq="2D"), "not daily, weekly or monthly"),
        (DAYS[np.random.default_rng(0).random(120) < 0.6], "not daily, weekly or monthly"),
        (MONTHS[-6:].append(pd.bdate_range("2020-01-01", periods=900)), "not daily, weekly or monthly"),
        (DAYS[:2], "fewer than 3 dates"),
    ],
    ids=range(8),
)
def test_other_spacings_are_refused(index, message):
    assert_refused(message, noise(index))
