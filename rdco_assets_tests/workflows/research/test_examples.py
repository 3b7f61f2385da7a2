"""Each example against a plain version of its published rule, and `rdco new --from`."""

import statistics
import textwrap
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from rdco_assets.data.feed import Feed
from rdco_assets.strategy.evaluate import null_result, target_weights
from rdco_assets.strategy.loader import execute
from rdco_assets.strategy.source import read_source
from rdco_assets.workflows.research.strategy_files import load_listed
from rdco_assets.workflows.starter_files import example_files
from rdco_assets_tests import direct
from rdco_assets_tests.engine.paper_twin import paper_returns
from rdco_assets_tests.manual import blocks
from rdco_assets_tests.support import CHECKOUT, DATES, User, planted_rows

DAYS = [day for day in DATES if 2013 <= day.year <= 2021]
ENDS = [bar for bar, (day, following) in enumerate(pairwise(DAYS)) if day.month != following.month]
TURN = {end + offset for end in [-1, *ENDS, len(DAYS) - 1] for offset in range(4)}
LATE = 300


def run(example, *symbols):
    """Its weights, and the market, in which the second symbol starts late."""
    series = {symbol: planted_rows(0.0, seed, DAYS)[LATE * (seed == 1) :] for seed, symbol in enumerate(symbols)}
    market = Feed.of(series, DAYS[-1], symbols[0], 2.0).surface(symbols, 252).market
    return target_weights(cell_of(example), market), market


def cell_of(example):
    return execute(read_source(example_files()[example])).cell({})


def cash_growth(market, first, last):
    return np.prod(1 + market.inputs.cash_rate[first + 1 : last + 1])


def test_risk_parity():
    weights, market = run("risk_parity", "A", "B", "C")
    close = market.inputs.close
    excess = np.array([close[last] / close[first] - cash_growth(market, first, last) for first, last in pairwise(ENDS)])
    for month in range(36, len(ENDS)):
        inverse = np.nan_to_num(1 / excess[month - 36 : month].std(axis=0))
        assert weights[ENDS[month]] == pytest.approx(inverse / inverse.sum())
    assert not weights[: ENDS[36]].any()
    risk = np.nanstd(excess, axis=0, ddof=1)
    expected = statistics.correlation(risk.tolist(), (np.nanmean(excess, axis=0) / risk).tolist())
    result = null_result(cell_of("risk_parity"), market)
    assert (result.statistic, result.holds) == (pytest.approx(expected, abs=0.02), expected < 0)


def test_dual_momentum():
    weights, market = run("dual_momentum", "SPY", "EFA", "AGG")
    chosen = set()
    for first, last in zip(ENDS, ENDS[12:], strict=False):
        growth = market.close.iloc[last] / market.close.iloc[first]
        choice = max("SPY", "EFA", key=growth.get) if growth["SPY"] > cash_growth(market, first, last) else "AGG"
        chosen.add(choice := choice if first >= LATE else None)
        assert weights[last].tolist() == [symbol == choice for symbol in market.symbols]
    assert chosen == {"SPY", "EFA", "AGG", None}


def test_ten_month_average():
    weights, market = run("ten_month_average", *"ABCDE")
    closes = market.inputs.close[ENDS]
    for month in range(9, len(ENDS)):
        above = closes[month] > closes[month - 9 : month + 1].mean(axis=0)
        assert weights[ENDS[month]] == pytest.approx(above / (5 if ENDS[month] >= LATE else 4))


def test_rsi2():
    weights, market = run("rsi2", "SPY")
    close, gain, loss, held, expected = market.inputs.close[:, 0], 0.0, 0.0, False, [False]
    for bar in range(1, len(close)):
        change = close[bar] - close[bar - 1]
        gain, loss = (gain + max(change, 0)) / 2, (loss + max(-change, 0)) / 2
        if held:
            held = close[bar] <= close[bar - 4 : bar + 1].mean()
        elif bar >= 199:
            held = 100 - 100 / (1 + gain / loss) < 5 and close[bar] > close[bar - 199 : bar + 1].mean()
        expected.append(held)
    assert weights[:, 0].tolist() == expected
    assert sum(expected) > 50


def test_turn_of_month_decides_one_session_before_each_day_that_it_holds():
    weights, market = run("turn_of_month", "SPY")
    assert weights[:, 0].tolist() == [bar + 1 in TURN for bar in range(len(DAYS))]
    returns = market.returns["SPY"].tolist()
    turn, rest = ([r for bar, r in enumerate(returns) if bar and (bar in TURN) == side] for side in (True, False))
    gap, result = 10_000 * (np.mean(turn) - np.mean(rest)), null_result(cell_of("turn_of_month"), market)
    assert (result.statistic, result.holds) == (pytest.approx(gap), gap > 0)


def test_volatility_managed_is_fitted_on_the_years_before():
    weights, market = run("volatility_managed", "SPY")
    daily = market.returns["SPY"].to_numpy() - market.inputs.cash_rate
    months = [daily[first + 1 : last + 1] for first, last in pairwise([0, *ENDS, len(DAYS) - 1])]
    excess = np.array([days.sum() for days in months])
    variance = np.array([((days - days.mean()) ** 2).sum() for days in months])
    for month in range(12, len(ENDS)):
        known = month // 12 * 12
        constant = excess[1:known].std() / (excess[1:known] / variance[: known - 1]).std()
        assert weights[ENDS[month], 0] == pytest.approx(min(1, constant / variance[month]))
    calm = variance[:-1] < np.median(variance[:-1])
    after_calm, after_storm = (excess[1:][half].mean() / excess[1:][half].var(ddof=1) for half in (calm, ~calm))
    result = null_result(cell_of("volatility_managed"), market)
    assert (result.statistic, result.holds) == (pytest.approx(after_calm - after_storm), after_calm > after_storm)


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    user.run("init", user.root)
    return user


@pytest.mark.parametrize("example", example_files())
def test_a_copy_takes_the_new_name_passes_the_check_on_its_surface_and_is_one_trial(user, example):
    user.configure([])
    section = user.run("new", "my-copy", "--from", example).out.split("\n\n")[1]
    assert load_listed(user.workspace).plugins == {}
    user.configure([], more=section)
    assert [plugin.name for plugin in load_listed(user.workspace).plugins.values()] == ["my-copy"]
    out = user.run("check", user.root / "strategies" / "my-copy.py").out
    assert "surface my-copy. Its grid has 1 cell: 1 trial there" in out
    assert "Warning" not in out
    assert "\n".join(section.splitlines()[1:-1]) in (CHECKOUT / "docs" / "examples.md").read_text()
    assert textwrap.indent(section, "    ") in (user.root / "strategies" / "my-copy.py").read_text()


def test_no_surface_is_offered_that_the_workspace_would_refuse(user):
    assert "`rdco add dips --surface main`" in user.run("new", "dips", "--from", "rsi2.py").out
    assert "[surfaces.main_2]" in user.run("new", "main", "--from", "dual_momentum").out


def test_a_prior_replaces_the_examples_own(user):
    prior = 'It\'s "rsi2" \\1 in a café'
    user.run("new", "mine", "--from", "rsi2", "--prior", prior)
    assert execute(read_source(user.root / "strategies" / "mine.py")).strategy.metadata.economic_prior == prior


def test_a_refused_copy_writes_nothing(user):
    before = user.files()
    assert "Did you mean rsi2? There are dual_momentum, " in user.refused("new", "mine", "--from", "rsi")
    assert "already exists" in user.refused("new", "momentum", "--from", "rsi2")
    assert user.files() == before


@pytest.mark.slow
def test_on_real_funds_each_is_followed_as_judged_and_the_paper_steps_agree_with_pandas(real_data, user):
    sections = "\n".join(blocks("docs/examples.md", "toml"))
    (user.root / "rdco.toml").write_text(f'{sections}\n[sizing]\nmethod = "follow"\n')
    for name, path in example_files().items():
        user.add_strategy(name, read_source(path))
    user.run("import", real_data / "prices" / "etfs.parquet", real_data / "rates" / "DTB3_1954_2024.csv")
    direct.seal(user, None)
    direct.run(user)
    surfaces = direct.step(lambda _, loaded: loaded.surfaces, user)
    trials = user.sql("SELECT trial_id, strategy, surface, horizon FROM gate_results")
    assert sorted(strategy for _, strategy, _, _ in trials) == sorted(example_files())
    for trial_id, strategy, name, horizon in trials:
        found, surface = user.run("explain", trial_id, "--json").json, surfaces[name]
        judged, followed = found["judged"], found["as_traded"]
        assert any(note.endswith("No limit binds.") for note in found["notes"])
        assert followed["growth"] == pytest.approx(judged["growth"], abs=0.003)
        assert followed["sharpe"] == pytest.approx(judged["sharpe"], abs=0.03)

        months = pd.DatetimeIndex(surface.tape.dates).month
        deciding = np.append(months[1:] != months[:-1], False) | (horizon == "daily")
        weights = target_weights(cell_of(strategy), surface.market)
        for step in ("same_close", "next_open"):
            returns = paper_returns(surface.tape, weights, deciding, surface.start, step)
            excess = returns - surface.tape.cash_rate[surface.start :]
            assert found["steps"][step]["growth"] == pytest.approx(np.prod(1 + returns) ** (252 / len(returns)) - 1)
            assert found["steps"][step]["sharpe"] == pytest.approx(excess.mean() / excess.std(ddof=1) * 252**0.5)
