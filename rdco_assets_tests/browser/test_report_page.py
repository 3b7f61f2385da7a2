import pytest
from playwright.sync_api import expect

from rdco_assets import api
from rdco_assets_tests import direct
from rdco_assets_tests.support import TREND

pytestmark = [pytest.mark.slow, pytest.mark.browser]

HOSTILE = "</script><img src=x onerror=ran=1><b>"
A4_PIXELS = 718  # Inside margins of 10 mm.


def overflow(page, selector):
    """How far the widest of these elements reaches past the window."""
    edges = page.locator(selector).evaluate_all("all => all.map(one => one.getBoundingClientRect().right)")
    return max(edges) - page.viewport_size["width"]


def test_the_report_draws_offline_in_a_narrow_window_and_in_print(sealed, page):
    sealed.add_strategy("trend", TREND.replace("name='trend'", f"name={HOSTILE!r}"))
    sealed.configure(more=f"note = {HOSTILE!r}")
    config = sealed.root / "rdco.toml"
    config.write_text(config.read_text().replace('["daily"]', '["daily", "weekly"]'))
    direct.run(sealed)
    assert api.submit(api.ensemble(workspace=sealed.root), yes=True, workspace=sealed.root) == "PASS"
    page.goto(api.report(workspace=sealed.root).as_uri())

    expect(page.locator("h1")).to_have_text("1 candidate passed the holdout.")
    headings = page.locator("h2, h3").all_inner_texts()
    order = ["The funnel", "IR across the parameters", "The trials against luck", "Overfitting (PBO)", "Walk-forward"]
    order += ["Beside its constituents", "The holdout", "Caveats"]
    assert [heading for heading in headings if heading in order] == order
    charts = page.locator(".plotly-graph-div")
    assert charts.count() >= 5
    for chart in charts.all():
        expect(chart.locator(".trace path").first).to_be_attached()
    expect(page.locator(".legendtext", has_text=HOSTILE)).to_have_count(1)
    assert (page.locator("img").count(), page.evaluate("window.ran")) == (0, None)

    page.set_viewport_size({"width": A4_PIXELS, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert overflow(page, "table, .main-svg") <= 0
    assert page.pdf(format="A4").startswith(b"%PDF")

    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert overflow(page, ".scroll, .main-svg, .funnel") <= 0
    assert (page.strays, page.errors) == ([], [])
