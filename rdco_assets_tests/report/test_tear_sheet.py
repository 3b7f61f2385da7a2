"""The sheet's figures against pandas, statsmodels and vectorbt, worked from the exported series."""

import io

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import polars as pl
import pytest
from statsmodels.regression.rolling import RollingOLS

from rdco_assets import api
from rdco_assets.core.errors import RefusedError, StrategyError
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.report.pages import Html, report_of
from rdco_assets_tests.support import strategy_source


class Best:
    """The best trial of a workspace that no test changes."""

    def __init__(self, user):
        self.user, self.n = user, user.state.book.n
        [(self.id,), (self.second,)] = user.sql("SELECT trial_id FROM gate_results LIMIT 2")
        self.page = api.tear_sheet("trend", workspace=user.root)
        self.html = Html(self.page.html)
        self.returns = api.returns(self.id, workspace=user.root).to_pandas().set_index("date")[self.id]
        rows = user.sql("SELECT cash, surface_hold, index_hold FROM benchmark_returns ORDER BY date")
        self.others = pd.DataFrame(rows, self.returns.index, ["cash", "surface", "index"])


@pytest.fixture(scope="module")
def best(swept_original, tmp_path_factory):
    return Best(copy_of(swept_original, tmp_path_factory.mktemp("sheet")))


def percent(share):
    return f"{share:z.1%}"


def falls_of(returns):
    """Each drawdown's depth, peak, trough and recovery, by a plain walk through the days."""
    falls, high, peak, fall = [], 1.0, returns.index[0], None
    for day, wealth in (1 + returns).cumprod().items():
        if wealth >= high:
            falls += [(*fall, day)] if fall else []
            high, peak, fall = wealth, day, None
        elif fall is None or wealth / high - 1 < fall[0]:
            fall = wealth / high - 1, peak, day
    return sorted(falls + ([(*fall, None)] if fall else []))


def test_it_opens_with_the_answer_costs_nothing_and_ends_with_train(best):
    title, answer, margin, *_ = best.html.first_screen[1:]
    assert (best.id in title, answer, "0.8" in margin) == (True, "It survived every gate.", True)
    assert f"Next: To spend a query on it, rdco holdout submit {best.id}." in best.html.first_screen
    assert best.user.state.book.n == best.n
    series = [values for values in best.html.data("chart-data")["series"] if isinstance(values, list)]
    assert max(max(values) for values in series if isinstance(values[0], str)) == "2007-06-01"


def test_the_table_of_figures(best):
    table = {name: cells for name, *cells in best.html.rows("performance")}
    for column, own in ((0, best.returns), (2, best.others["surface"]), (3, best.others["index"])):
        excess, months = own - best.others["cash"], (1 + own).resample("ME").prod() - 1
        expected = {
            "Growth a year": percent((1 + own).prod() ** (252 / len(own)) - 1),
            "Volatility a year": percent(own.std() * 252**0.5),
            "Sharpe ratio": f"{excess.mean() / excess.std() * 252**0.5:.2f}",
            "Sortino ratio": f"{excess.mean() / (excess.clip(upper=0) ** 2).mean() ** 0.5 * 252**0.5:.2f}",
            "Worst drawdown": percent(falls_of(own)[0][0]),
            "Worst month": percent(months.min()),
            "Months up": percent((months > 0).mean()),
        }
        assert {name: table[name][column] for name in expected} == expected
    traded = api.steps(best.id, workspace=best.user.root).filter(step="as_traded")
    assert table["Growth a year"][1] == percent(traded["growth"].item())
    np.testing.assert_allclose(best.html.traces("Growth")["As judged"]["y"], (1 + best.returns).cumprod(), rtol=1e-6)


def test_drawdowns_have_their_dates_and_recovery(best):
    def bars(first, last):
        return f"{len(best.returns[first:last]) - 1:,}"

    expected = [
        [
            percent(depth),
            f"{peak:%F}",
            f"{low:%F}",
            f"{back:%F}" if back else "Not within TRAIN",
            bars(peak, low),
            bars(peak, back),
        ]
        for depth, peak, low, back in falls_of(best.returns)[:5]
    ]
    assert best.html.rows("drawdowns") == expected


def test_rolling_sharpe_and_beta(best):
    excess = best.returns - best.others["cash"]
    windows = np.lib.stride_tricks.sliding_window_view(excess, 252)
    sharpe = best.html.traces("Rolling")["As judged"]["y"]
    assert np.isnan(sharpe[:251]).all()
    deviations = np.where(abs(windows).max(axis=1) < 1e-12, np.nan, windows.std(axis=1, ddof=1))  # A year in cash.
    np.testing.assert_allclose(sharpe[251:], windows.mean(axis=1) / deviations * 252**0.5, atol=1e-4)

    index = api.market(workspace=best.user.root).benchmark.pct_change()[-len(excess) :].to_numpy() - best.others["cash"]
    fit = RollingOLS(excess, np.column_stack([np.ones(len(index)), index]), 252).fit(params_only=True)
    np.testing.assert_allclose(best.html.traces("Rolling", 2)["Beta"]["y"], fit.params.iloc[:, 1], atol=1e-5)


def test_returns_by_month_and_year(best):
    for year, *cells in best.html.rows("months"):
        periods = [(best.returns, f"{year}-{month:02}") for month in range(1, 13)]
        periods += [(own, year) for own in (best.returns, best.others["surface"], best.others["index"])]
        totals = [100 * (1 + own[key:key]).prod() - 100 if len(own[key:key]) else None for own, key in periods]
        assert cells == ["" if total is None else f"{total:z.1f}" for total in totals]


def test_holdings_trades_and_costs_are_vectorbts(best):
    root, portfolio = best.user.root, api.portfolio(best.id, workspace=best.user.root)
    held = portfolio.asset_value() / portfolio.value()
    np.testing.assert_allclose(api.weights(best.id, workspace=root)["SYN"], held, atol=1e-9)
    [[symbol, mean, largest, days, _, last]] = best.html.rows("holdings")
    assert [symbol, mean, largest, days, last] == [
        "SYN",
        *map(percent, (held.mean(), held.max(), (held > 0).mean(), held.iloc[-1])),
    ]

    fills, orders = api.trades(best.id, workspace=root), portfolio.orders.records_readable
    assert fills.select("date", "side", "quantity", "price", "fee").rows() == [
        (order.Timestamp.date(), order.Side.lower(), order.Size, order.Price, order.Fees)
        for order in orders.itertuples()
    ]
    trips, positions = api.trades(best.id, round_trips=True, workspace=root), portfolio.positions
    np.testing.assert_allclose(trips["return"], positions.returns.values, atol=1e-9)
    assert f"{percent(positions.closed.win_rate())}made money" in best.html.text
    costs = (orders.set_index("Timestamp")["Fees"] / portfolio.value().shift(fill_value=100_000)).sum()
    assert f"{costs * 252 / len(held):.2%}of equity paid in costs" in best.html.text
    [(turnover,)] = best.user.sql(f"SELECT turnover FROM sweep_results WHERE trial_id = '{best.id}'")
    assert sum(best.html.traces("Turnover")[0]["y"]) * 252 / len(held) == pytest.approx(turnover)


def test_target_weights_are_the_rules_own(best):
    [(params,)] = best.user.sql(f"SELECT params FROM trials WHERE trial_id = '{best.id}'")
    close = api.market(workspace=best.user.root).close["SYN"]
    rule = (close > close.shift(int(params.partition("=")[2])))[best.returns.index]
    assert api.weights("trend", target=True, workspace=best.user.root)["SYN"].to_list() == (1.0 * rule).to_list()


def test_the_command_line_exports_the_same_frames(best):
    root, both = best.user.root, [best.id, best.second]
    for arguments, frame in (
        (["returns", ",".join([*both, "trend"])], api.returns(both, workspace=root)),
        (["weights", "trend", "--target"], api.weights(best.id, target=True, workspace=root)),
        (["trades", best.id], api.trades(best.id, workspace=root)),
        (["trades", best.id, "--round-trips"], api.trades(best.id, round_trips=True, workspace=root)),
    ):
        assert pl.read_csv(io.StringIO(best.user.run(*arguments).out), schema=frame.schema).equals(frame)
    assert api.returns(both, workspace=root).columns == ["date", *both]


def test_plotlys_own_validated_figures_give_the_same_page(best, monkeypatch):
    monkeypatch.setattr("rdco_assets.report.charts.Figure", go.Figure)
    assert api.tear_sheet("trend", workspace=best.user.root).html == best.page.html


def test_a_comparison_has_figures_curves_and_correlations(best, monkeypatch):
    monkeypatch.setattr("rdco_assets.workflows.views.steps.takes_minutes", lambda weights: True)
    page = report_of(best.user, "--trial", f"{best.id},{best.second}")
    daily = api.returns([best.id, best.second], workspace=best.user.root).to_pandas().set_index("date")
    assert page.rows("compared")[0][1:] == list(map(percent, (1 + daily).prod() ** (252 / len(daily)) - 1))
    assert page.rows("correlations")[0][1:] == ["1.00", f"{daily.corr().iloc[0, 1]:.2f}"]
    curves = list(page.traces("Growth and drawdown").values())
    np.testing.assert_allclose([curve["y"] for curve in curves[:2]], (1 + daily).cumprod().T, rtol=1e-6)

    market = api.market(workspace=best.user.root)
    factors = pd.concat([market.benchmark.pct_change(), market.returns], axis=1).loc[daily.index]
    factors, excess = factors.sub(best.others["cash"], axis=0), daily.sub(best.others["cash"], axis=0)
    design = factors.assign(constant=1.0).to_numpy()
    residuals = excess - design @ np.linalg.lstsq(design, excess)[0]
    assert page.rows("correlations", 2)[1][1] == f"{residuals.corr().iloc[0, 1]:.2f}"
    assert page.tree.xpath("//details[@class='sheet']/@id") == [best.id, best.second]
    assert "as_traded is left out" in page.text


def test_bad_requests_are_refused_by_name(best):
    assert "at most 12 trials, not 13" in best.user.refused("report", "--trial", ",".join("abcdefghijklm"))
    assert "Give at least one" in best.user.refused("returns", ",")
    assert "'momentum'" in best.user.refused("report", "--trial", "trend,momentum")
    assert best.user.attempt("report", "--all-steps").code == 2
    assert not list(best.user.root.glob("*.html"))


def test_a_superseded_trial_opens_on_what_it_ran_on(swept, monkeypatch):
    monkeypatch.setattr("rdco_assets.workflows.views.steps.takes_minutes", lambda weights: True)
    [(old, candidate)] = swept.sql("SELECT trial_id, candidate_id FROM gate_results LIMIT 1")
    before = api.returns(old, workspace=swept.root), api.trades(old, workspace=swept.root)
    direct.run(swept, "2018-12-31")
    swept.configure(more="[engine]\ncost_bps = 50")
    assert api.returns(old, workspace=swept.root).equals(before[0])
    assert api.trades(old, workspace=swept.root).equals(before[1])

    swept.configure()
    both = api.returns([old, candidate], workspace=swept.root)
    assert both.drop_nulls(old).select("date", old).equals(before[0])
    assert (str(both["date"][-1]), both[:, 2].null_count()) == (swept.status()["train_end"], 0)
    page = report_of(swept, "--trial", old)
    assert page.first_screen[2] == "It is superseded."
    assert f"Next: For its current trial, rdco report --trial {both.columns[2]}." in page.first_screen
    assert page.traces("Growth")["As judged"]["x"][-1] == "2007-06-01"

    swept.configure(symbols=["IDX"])
    assert "There it survived every gate." in report_of(swept, "--trial", old).text

    swept.configure(more="start = 2000-01-03")
    with pytest.raises(RefusedError, match="what it ran on has changed"):
        api.returns(old, workspace=swept.root)
    assert "its returns have no dates" in report_of(swept, "--trial", old).text


def test_a_trial_that_looked_ahead_or_never_traded_has_a_sheet_that_says_so(sealed, monkeypatch):
    monkeypatch.setattr("rdco_assets.workflows.views.steps.takes_minutes", lambda weights: True)
    sealed.add_strategy("peek", strategy_source("peek", "return (market.returns.shift(-1) > 0) * 1.0"))
    sealed.add_strategy("idle", strategy_source("idle", "return market.close * 0.0"))
    sealed.configure(["peek", "idle"])
    direct.run(sealed)
    assert "looks ahead" in sealed.refused("returns", "peek")
    assert (
        len(api.trades("idle", workspace=sealed.root)),
        len(api.trades("idle", round_trips=True, workspace=sealed.root)),
    ) == (0, 0)
    assert sealed.run("report", "--trial", "peek,idle").out.count("It stopped at") == 2
    [path] = sealed.root.glob("trial-t*-t*.html")
    page = Html(path.read_text())
    assert ("They cannot be compared" in page.text, "0 round trips closed" in page.text) == (True, True)
    assert page.rows("drawdowns") == [["It never fell."]]
    assert "nan" not in page.text.split()
    assert "Nothing passed" in report_of(sealed).text


def test_holdings_are_not_shown_for_other_returns_than_were_judged(swept, monkeypatch):
    monkeypatch.setattr("rdco_assets.workflows.views.steps.takes_minutes", lambda weights: True)
    direct.tamper(swept, "UPDATE trial_returns SET returns = [r + 1e-6 FOR r IN returns] WHERE first_bar = 21")
    with pytest.raises(StrategyError, match="no longer gives the returns that were judged, from 1993-0"):
        api.weights("trend", workspace=swept.root)
    page = report_of(swept, "--trial", "trend")
    assert ("holdings and trades are not shown" in page.text, "Exposure and holdings" in page.text) == (True, False)
