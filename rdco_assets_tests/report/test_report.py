import base64
import re
from html import unescape

import numpy as np
import plotly.graph_objects as go
import polars as pl
import pytest

from rdco_assets import api
from rdco_assets.report.render import render
from rdco_assets.workflows.research import planning
from rdco_assets.workflows.trading.daily import STEPS
from rdco_assets.workflows.views.report import gather
from rdco_assets_tests import direct
from rdco_assets_tests.report.pages import report_of
from rdco_assets_tests.support import TREND, strategy_source
from rdco_assets_tests.workflows.trading import days

HOSTILE = "</script><img src=x onerror=alert(1)>"


def test_it_shows_the_answer_every_trial_and_the_curves_and_loads_nothing(swept, monkeypatch):
    monkeypatch.setattr("rdco_assets.report.trial_list.MOST_POINTS", 300)
    page, status = report_of(swept), swept.status()
    best = status["survivors"][0]
    assert page.texts("//h1")[0].startswith(f"{len(status['survivors'])} of 8 trials survived the gates, and none")
    first_screen = " ".join(page.first_screen)
    assert f"rdco holdout submit {best}" in first_screen
    assert [term for term in ("IR: its edge", "DSR: how sure", "PBO: how often") if term not in first_screen] == []
    assert "holds 1 of 8 trials in full" in page.text
    assert page.tree.xpath("//details[@class='sheet']/@id") == [best]
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", page.markup)
    targets = {*page.tree.xpath("//@id"), *page.trials}
    assert {link[1:] for link in page.tree.xpath("//a/@href")} - targets == set()

    columns = "trial_id, passed, sharpe, tax_drag, ir, dsr, pbo"
    stored = swept.sql("SELECT trial_id, passed::INT, sharpe, tax_drag, ir, joint_dsr, pbo FROM gate_results")
    shown = [[row[name] for name in ("id", *columns.split(", ")[1:])] for row in page.trials.values()]
    assert shown == [pytest.approx(list(row), abs=1e-5) for row in stored]

    [(_, surface)] = page.data("trial-data")["surfaces"]
    daily = api.returns(best, workspace=swept.root).select(pl.col("date").cast(str), (pl.col(best) + 1).cum_prod())
    points = np.frombuffer(base64.b64decode(page.trials[best]["curve"]), "<i2")
    assert (8 * len(points) <= 300, surface["dates"][-1]) == (True, status["train_end"])
    expected = daily.filter(pl.col("date").is_in(surface["dates"][1:]))[best]
    np.testing.assert_allclose(np.exp(points / 1000), expected, rtol=1e-3)

    histogram, curves = page.traces("The trials against luck"), page.traces("Equity against")
    assert list(curves) == ["Buy and hold: the surface", "Buy and hold: IDX", "trend"]
    assert {trace["x"][-1] for trace in curves.values()} == {status["train_end"]}
    assert sum(histogram["Raw Sharpe"]["y"]) == 8

    walk = page.traces("Walk-forward")["trend"]
    residuals = np.diff(walk["y"], prepend=0)
    [(ir,)] = swept.sql("SELECT walk_forward_ir FROM family_confirmations")
    assert residuals.mean() / residuals.std(ddof=1) * 252**0.5 == pytest.approx(ir, abs=1e-3)
    assert walk["x"][-1] == status["train_end"]
    block = page.traces("The holdout")[1]
    assert (block["base"], block["text"]) == ([status["blocks"][0]["start"]], ["sealed: 0 of 5 spent"])
    assert f"Next reseal, {status['next_reseal']}" in page.source


def test_a_burned_block_looks_burned_and_the_look_is_listed(swept):
    direct.view(swept, "--symbol", "SYN")
    page = report_of(swept)
    assert any("Block B1 of the holdout is burned" in line for line in page.first_screen)
    [state, *_, left] = page.texts("//h2[@id='holdout']/following::tr[td='B1'][1]/td")[1:]
    assert (state, left, page.traces("The holdout")[1]["text"]) == ("BURNED", "None", ["burned"])
    [look] = page.texts("//h3[@id='looks']/following::table[1]/tr[td]")
    assert re.search(
        r"B1 ?user:\w+, for owner ?SYN, 2007-07-03 to .*a bad tick.*is burned.*rdco holdout sign-off", look
    )


def test_plotlys_own_validated_figures_give_the_same_page(passed, monkeypatch):
    monkeypatch.setattr("rdco_assets.workflows.views.report.MOST_AS_TRADED", 0)
    days.deploy(passed)
    days.trade(passed, days.DAYS[days.ENTRY])
    days.trade(passed, days.DAYS[days.ENTRY + 3], STEPS)
    content = gather(passed.state)
    plain = render(content)
    monkeypatch.setattr("rdco_assets.report.charts.Figure", go.Figure)
    assert render(content) == plain


def test_superseded_and_broken_trials_are_listed_and_only_the_sound_have_figures(swept):
    old = [key for (key,) in swept.sql("SELECT trial_id FROM trials")]
    swept.add_strategy("peek", strategy_source("peek", "return (market.returns.shift(-1) > 0) * 1.0"))
    swept.configure(["trend", "peek"], more="[engine]\ncost_bps = 7")
    direct.run(swept)
    trials = report_of(swept).trials
    assert (len(trials), set(list(trials)[-8:])) == (17, set(old))
    assert {(trials[key]["outcome"], trials[key]["ir"] > 0, trials[key]["dsr"]) for key in old} == {
        ("Superseded", True, None)
    }
    [peek] = [row for row in trials.values() if row["strategy"] == "peek"]
    assert (peek["outcome"], peek["ir"], peek["curve"]) == ("Stopped at the sweep", None, None)


def test_users_text_stays_text_and_synthetic_results_are_labelled_where_counted(sealed):
    regimes = f"    def regimes(self, market): return market.benchmark.gt(1).map({{True: {HOSTILE!r}, False: 'low'}})\n"
    sealed.add_strategy("trend", TREND.replace("name='trend'", f"name={HOSTILE!r}") + regimes)
    sealed.configure(more=f"note = {HOSTILE!r}\nsynthetic = true")
    direct.run(sealed)
    page = report_of(sealed)
    assert ("<img" in page.markup, HOSTILE in page.text) == (False, True)
    assert {row["strategy"] for row in page.trials.values()} == {HOSTILE}
    names = list(page.traces("The regimes of"))
    assert [unescape(name).rpartition(" (")[0] for name in names[:2]] == [HOSTILE, "low"]
    assert "<" not in "".join(names)

    survivors = len(direct.survivors(sealed))
    assert f"{survivors} of 8 trials survived the gates, on synthetic prices" in page.texts("//h1")[0]
    assert f"0survivors on real prices, and {survivors} synthetic" in page.text
    assert {row["synthetic"] for row in page.trials.values()} == {1}


def test_a_sweep_that_was_only_planned_is_called_unfinished_and_not_a_crash(sealed):
    direct.step(lambda state, train: planning.register(state, train, []), sealed)
    page = report_of(sealed)
    assert page.first_screen[1:3] == [
        "The sweep is unfinished, with 8 of 8 trials to go.",
        "Next: Finish the sweep: rdco run.",
    ]
    assert {(row["outcome"], row["headline"]) for row in page.trials.values()} == {
        ("Not swept yet", "It is not swept yet.")
    }
    assert "crashed" not in page.text
