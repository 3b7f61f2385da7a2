import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rdco_assets import api
from rdco_assets.report.opinion import heat_maps
from rdco_assets_tests.support import User

DAYS = pd.bdate_range("1997-01-01", "2006-12-29", name="date")
HOSTILE = "<img src=x onerror=alert(1)>"


def sweep(days=DAYS, planted="v7"):
    """Thirty variants of the market and noise. The planted one has an IR of 2.2."""
    random = np.random.default_rng(0)
    market = random.normal(0.0003, 0.01, len(days))
    frame = pd.DataFrame(random.normal(0, 0.005, (len(days), 30)) + 0.5 * market[:, None], days).add_prefix("v")
    frame["v7"] += 2.2 * 0.005 / np.sqrt(252)
    return frame.rename(columns={"v7": planted}).assign(market=market)


class Outsider(User):
    def attempt(self, *arguments, stdin=None):
        return User("").attempt(*arguments, stdin=stdin)


@pytest.fixture
def user(tmp_path, monkeypatch):
    """In a folder that is no workspace, with `sweep.csv`."""
    (folder := tmp_path / "outside").mkdir()
    monkeypatch.chdir(folder)
    sweep().to_csv("sweep.csv")
    return Outsider(folder)


def test_it_answers_in_words_and_stores_nothing_but_the_page(user):
    out = user.run("judge", "sweep.csv", "--benchmark", "market").out
    assert out.startswith(
        "1 of 30 variants survived, but with no cash rate some of that may be interest.\nThe best is v7. Unlikely"
    )
    assert re.search(r"30  Variants\n +1  Gate 1", out)
    assert all(word in out for word in ("lookahead", "costs", "tax", "null test", "holdout", "deployed"))
    assert sorted(path.name for path in user.root.iterdir()) == ["sweep-judged.html", "sweep.csv"]
    assert "PASS" not in out


def test_json_has_every_variant_best_first(user):
    found = user.run("judge", "sweep.csv", "--benchmark", "market", "--trials", 70, "--json", "-o", "page.html").json
    assert (found["trials"], found["survivors"], found["page"]) == (100, ["v7"], str(user.root / "page.html"))
    best, *others = found["results"]
    returns = sweep()["v7"]
    assert best.keys() >= {"name", "sharpe", "ir", "dsr", "passed", "reason"}
    assert (best["name"], best["sharpe"]) == ("v7", pytest.approx(returns.mean() / returns.std() * np.sqrt(252)))
    assert [own["passed"] for own in others] == [False] * 29


def test_every_form_of_the_same_sweep_gets_the_same_answer(user):
    frame = sweep()
    expected = api.judge(frame, "market", cash=0).results
    (100 * frame).to_csv("percent.csv")
    frame.drop(columns="market").stack().rename_axis(["date", "variant"]).rename("return").to_csv("long.csv")
    frame["market"].to_csv("market.csv")
    for backtests, benchmark in (
        (pl.from_pandas(frame.reset_index()), "market"),
        (frame.drop(columns="market"), frame["market"]),
        ("percent.csv", "market"),
        ("long.csv", "market.csv"),
    ):
        found = api.judge(backtests, benchmark, cash=0).results
        assert (found["name"].to_list(), found["dsr"].to_list()) == (
            list(expected["name"]),
            pytest.approx(expected["dsr"]),
        )


@pytest.mark.slow
def test_a_vectorbt_sweep_is_judged_alike_as_a_portfolio_and_as_its_csv(user):
    import vectorbt as vbt

    close = 100 * (1 + sweep()["market"]).cumprod()
    fast, slow = vbt.MA.run_combs(close, [10, 20, 50, 100, 200], r=2, short_names=["fast", "slow"])
    portfolio = vbt.Portfolio.from_orders(close, fast.ma_above(slow).astype(float), "targetpercent", freq="1D")
    portfolio.returns().to_csv("vbt.csv")
    direct, saved = (api.judge(source, close) for source in (portfolio, "vbt.csv"))
    assert saved.results["ir"].to_list() == pytest.approx(direct.results["ir"].to_list())
    [heat] = heat_maps(saved.opinion)
    assert ({heat.across, heat.down}, len(heat.squares)) == ({"fast_window", "slow_window"}, 10)


def test_heat_maps_are_the_slices_through_the_best_variant():
    frame = sweep()
    market, names = frame.pop("market"), ["a", "b", "c"]
    frame.columns = pd.MultiIndex.from_product([[1, 2, 3, 10, 20], [0.1, 0.2, 0.3], ["x", "y"]], names=names)
    maps = list(heat_maps(api.judge(frame, market, cash=0).opinion))
    assert [(own.across, own.down, own.held) for own in maps] == [
        ("a", "b", {"c": "y"}),
        ("a", "c", {"b": 0.1}),
        ("b", "c", {"a": 2}),
    ]
    assert (maps[0].columns, maps[0].squares[2, 0.1].stop) == ([1, 2, 3, 10, 20], None)


def test_names_stay_text_on_the_page():
    judged = api.judge(sweep(planted=HOSTILE), "market", cash=0)
    assert judged.survivors == [HOSTILE]
    assert "<img src=x" not in judged.html
    assert "&lt;img src=x" in judged.html


def test_no_benchmark_is_said_plainly(user):
    assert "Warning: There is no benchmark, so market exposure can pass for skill" in user.run("judge", "sweep.csv").out
    with pytest.warns(UserWarning, match="market exposure can pass for skill"):
        api.judge("sweep.csv", cash=0)


def test_bad_requests_are_refused_and_harm_nothing(user):
    before = user.files()
    assert "one of the files to be read" in user.refused("judge", "sweep.csv", "--output", "sweep.csv")
    assert "not a workspace" in user.refused("judge", "sweep.csv", "--declare")
    assert "nosuch" in user.refused("judge", "sweep.csv", "--benchmark", "nosuch")
    assert "could not be written" in user.refused("judge", "sweep.csv", "--output", "no/such/page.html")
    assert [user.attempt("judge", "sweep.csv", *bad).code for bad in (("--trials", -1), ("--prior", "x"))] == [2, 2]
    assert user.files() == before
    for bad in ({"trials": -1}, {"trials": 0.5}, {"prior": "strong"}):
        with pytest.raises(api.RdcoError):
            api.judge("sweep.csv", **bad)


def test_declare_counts_the_same_returns_once(sealed, user):
    def declare(*more):
        return sealed.run("judge", "sweep.csv", "--benchmark", "market", *more).out

    assert "look at the holdout" not in declare()
    assert sealed.status()["trials"] == 0
    assert "Declared 35 trials. N is 35." in declare("--declare", "--trials", 5)
    assert "declared already. N is 35." in declare("--declare")
    sweep()["market"][20:].to_csv("shorter.csv")
    assert "N is 35." in sealed.run("judge", "sweep.csv", "--benchmark", "shorter.csv", "--declare").out
    assert "Declared 10 trials. N is 45." in declare("--declare", "--trials", 15)
    sealed.run("ledger", "verify")


def test_dates_past_the_wall_are_called_a_look(sealed, user):
    sweep(days := pd.bdate_range("2000-01-03", "2007-06-08", name="date")).to_csv("late.csv")
    assert (str(sealed.state.holdout.train_end), len(days[days > "2007-06-01"])) == ("2007-06-01", 5)
    out = sealed.run("judge", "late.csv", "--benchmark", "market").out
    assert "Warning: 5 of these returns lie past this workspace's wall, 2007-06-01, so they are a look at the" in out
