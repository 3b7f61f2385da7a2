import base64
import json
import re
from html import unescape

import numpy as np
import pytest

from rdco_assets_tests import direct
from rdco_assets_tests.support import TREND, strategy_source

HOSTILE = "</script><img src=x onerror=alert(1)>"


def page_of(user):
    """The report, less the charting library."""
    user.run("report")
    return re.sub(r"<script>.*?</script>", "", (user.root / "report.html").read_text(), count=1, flags=re.S)


def traces(page, heading):
    """Those of the first chart after a heading."""
    found = re.search(rf'>{heading}.*?Plotly\.newPlot\(\s*"[^"]+",\s*', page, re.S)
    return json.JSONDecoder().raw_decode(page, found.end())[0]


def values(packed):
    return np.frombuffer(base64.b64decode(packed["bdata"]), packed["dtype"])


def test_it_shows_the_funnel_the_ledger_and_the_curves_and_loads_nothing(swept):
    page, status = page_of(swept), swept.status()
    assert f"<h1>{len(status['survivors'])} of 8 trials survived the gates" in page
    for trial_id, sharpe, drag in swept.sql("SELECT trial_id, sharpe, tax_drag FROM gate_results"):
        row = re.search(rf"<tr><td><code>{trial_id}</code>.*?</tr>", page, re.S)[0]
        assert (f">{sharpe:.2f}<" in row, f">{drag:.1%}<" in row) == (True, True)
    histogram, curves = traces(page, "The trials against luck"), traces(page, "Equity against")
    assert [trace["name"] for trace in curves] == ["Buy and hold: the surface", "Buy and hold: IDX", "trend"]
    assert {trace["x"][-1] for trace in curves} == {status["train_end"]}
    assert [trace["type"] for trace in histogram[:2]] == ["bar", "bar"]
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", page)

    [walk] = traces(page, "Walk-forward")
    residuals = np.diff(values(walk["y"]), prepend=0)
    [(ir,)] = swept.sql("SELECT walk_forward_ir FROM family_confirmations")
    assert residuals.mean() / residuals.std(ddof=1) * 252**0.5 == pytest.approx(ir, abs=1e-3)
    assert walk["x"][-1] == status["train_end"]
    _, block = traces(page, "The holdout</h2>")
    assert (block["base"], block["text"]) == ([status["blocks"][0]["start"]], ["sealed: 0 of 5 spent"])
    assert f"Next reseal, {status['next_reseal']}" in page


def test_a_heat_map_is_the_slice_of_the_grid_through_the_best_trial(sealed):
    body = (
        "return indicators.equal_slots(market, indicators.trailing_return(market, self.span) > self.edge) * self.size"
    )
    grid = {"size": [1.0, 0.5], "edge": [0.02, 0.0, 0.01], "span": [84, 21, 63, 42]}
    fields = "span: int = 1; edge: float = 0; size: float = 1"
    sealed.add_strategy("trend", strategy_source("trend", body, fields=fields, grid=grid))
    direct.run(sealed)
    figure = re.search(r'<figure class="heat">.*?</figure>', page_of(sealed), re.S)[0]
    size = re.search(r"span across, edge down; size=([\d.]+)", figure)[1]
    stored = {
        params: (key, f"{ir:z.2f}") for params, key, ir in sealed.sql("SELECT params, trial_id, ir FROM gate_results")
    }
    assert f"size={size}" in next(iter(stored))
    expected = [stored[f"edge={e}, size={size}, span={s}"] for e in (0.0, 0.01, 0.02) for s in (21, 42, 63, 84)]
    assert re.findall(r'<td title="(\w+)"[^>]*>([^<]+)<', figure) == expected


def test_users_text_stays_text_and_any_strategy_can_have_a_regime_chart(sealed):
    regimes = f"    def regimes(self, market): return market.benchmark.gt(1).map({{True: {HOSTILE!r}, False: 'low'}})\n"
    sealed.add_strategy("trend", TREND.replace("name='trend'", f"name={HOSTILE!r}") + regimes)
    sealed.configure(more=f"note = {HOSTILE!r}\nsynthetic = true")
    direct.run(sealed)
    page = page_of(sealed)
    assert ("<img" in page, HOSTILE in unescape(page), ">synthetic<" in page) == (False, True, True)
    names = [trace["name"] for trace in traces(page, "The regimes of")]
    assert [unescape(name).rpartition(" (")[0] for name in names[:2]] == [HOSTILE, "low"]
    assert "<" not in "".join(names)
