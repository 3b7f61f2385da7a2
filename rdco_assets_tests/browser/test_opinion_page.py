import pandas as pd
import pytest
from playwright.sync_api import expect

from rdco_assets import api
from rdco_assets_tests.cli.test_judge import sweep

pytestmark = [pytest.mark.slow, pytest.mark.reported, pytest.mark.browser]

HOSTILE = "</script><img src=x onerror=ran=1><b>"


@pytest.mark.parametrize("width", [1400, 390])
def test_the_page_draws_offline_fits_and_opens_a_sheet_from_its_heat_map(page, tmp_path, width):
    frame = sweep()
    market = frame.pop("market").rename(HOSTILE)
    frame.columns = pd.MultiIndex.from_product([range(10), ["a", HOSTILE, "c"]], names=[HOSTILE, "kind"])
    judged = api.judge(frame, market, cash=0, output=tmp_path / "page.html")
    page.set_viewport_size({"width": width, "height": 900})
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text("1 of 30 variants survived.")
    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    expect(page.locator(".heat td.survivor.centre")).to_have_text(f"{judged.results['ir'][0]:.2f}")
    page.locator(f".heat a[href='#variant-{judged.opinion.reports[1].column}']").click()
    expect(page.locator(".js-plotly-plot")).to_have_count(6)
    assert page.evaluate("[window.ran, document.documentElement.scrollWidth <= innerWidth]") == [None, True]
    assert (page.errors, page.strays) == ([], [])
