import json
import re
from html import unescape

from rdco_assets_tests.support import TREND

HOSTILE = "</script><img src=x onerror=alert(1)>"


def page_of(user):
    """The report, less the charting library."""
    user.run("report")
    return re.sub(r"<script>.*?</script>", "", (user.root / "report.html").read_text(), count=1, flags=re.S)


def traces(page):
    decoder = json.JSONDecoder()
    return [decoder.raw_decode(page, found.end())[0] for found in re.finditer(r'Plotly\.newPlot\(\s*"[^"]+",\s*', page)]


def test_it_shows_the_funnel_the_ledger_and_the_curves_and_loads_nothing(swept):
    page, status = page_of(swept), swept.status()
    assert f"<h1>{len(status['survivors'])} of 8 trials survived the gates" in page
    for trial_id, sharpe, drag in swept.sql("SELECT trial_id, sharpe, tax_drag FROM gate_results"):
        row = re.search(rf"<tr><td><code>{trial_id}</code>.*?</tr>", page, re.S)[0]
        assert (f">{sharpe:.2f}<" in row, f">{drag:.1%}<" in row) == (True, True)
    histogram, curves = traces(page)
    assert [trace["name"] for trace in curves] == ["Buy and hold: the surface", "Buy and hold: IDX", "trend"]
    assert {trace["x"][-1] for trace in curves} == {status["train_end"]}
    assert [trace["type"] for trace in histogram[:2]] == ["bar", "bar"]
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", page)


def test_users_text_stays_text_and_any_strategy_can_have_a_regime_chart(sealed):
    regimes = f"    def regimes(self, market): return market.benchmark.gt(1).map({{True: {HOSTILE!r}, False: 'low'}})\n"
    sealed.add_strategy("trend", TREND.replace("name='trend'", f"name={HOSTILE!r}") + regimes)
    sealed.configure(more=f"note = {HOSTILE!r}\nsynthetic = true")
    sealed.run("run")
    page = page_of(sealed)
    assert ("<img" in page, HOSTILE in unescape(page), ">synthetic<" in page) == (False, True, True)
    names = [trace["name"] for trace in traces(page)[2]]
    assert [unescape(name).rpartition(" (")[0] for name in names[:2]] == [HOSTILE, "low"]
    assert "<" not in "".join(names)
