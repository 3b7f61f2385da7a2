import re

import pytest
from playwright.sync_api import expect

from rdco_assets import api
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import strategy_source

pytestmark = [pytest.mark.slow, pytest.mark.reported, pytest.mark.browser, pytest.mark.xdist_group("report")]

HOSTILE = "</script><img src=x onerror=ran=1><b>"
A4_PIXELS = 718  # Inside margins of 10 mm.
SPANS, EDGES, SIZES = (21, 42, 63, 84), (0.0, 0.01, 0.02), (0.5, 1.0)
PAPER = {"light": "rgb(255, 255, 255)", "dark": "rgb(20, 24, 31)"}
# Each test ends in the other theme.
everywhere = pytest.mark.parametrize(("width", "theme"), [(1400, "light"), (390, "dark")])


@pytest.fixture(scope="module")
def user(sealed_original, tmp_path_factory):
    """48 trials of a strategy with a hostile name, an ensemble of them with a PASS, and both kinds of page."""
    user = copy_of(sealed_original, tmp_path_factory.mktemp("pages"))
    body = "return indicators.equal_slots(market, indicators.trailing_return(market, self.span) > self.edge)*self.size"
    grid = {"size": list(SIZES[::-1]), "edge": [0.02, 0.0, 0.01], "span": [84, 21, 63, 42]}
    source = strategy_source(HOSTILE, body, fields="span: int = 1; edge: float = 0; size: float = 1", grid=grid)
    user.add_strategy("trend", source)
    user.configure(more=f"note = {HOSTILE!r}", horizon='daily", "weekly')
    direct.run(user)
    assert api.submit(api.ensemble(workspace=user.root), yes=True, workspace=user.root) == "PASS"
    api.report(workspace=user.root)
    api.tear_sheet(cells(user, "ir DESC")[:2], workspace=user.root).save(user.root / "two.html")
    return user


def cells(user, order):
    return [key for (key,) in user.sql(f"SELECT trial_id FROM gate_results WHERE family = 'trend' ORDER BY {order}")]


def visit(page, path, width=1400, theme="light"):
    page.set_viewport_size({"width": width, "height": 844})
    page.emulate_media(color_scheme=theme)
    page.goto(path.as_uri())


def overflow(page, selector):
    """How far the widest of these elements reaches past the window."""
    edges = page.locator(selector).evaluate_all("all => all.map(one => one.getBoundingClientRect().right)")
    return max(edges) - page.viewport_size["width"]


def assert_sound(page, theme):
    """It fits, every chart in view is drawn in the theme, users' text ran nothing, and nothing was loaded or logged."""
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert overflow(page, ".scroll, .main-svg, .funnel") <= 0
    expect(page.locator("body")).to_have_css("background-color", PAPER[theme])
    for chart in page.locator(".chart:visible").all():
        expect(chart.locator(".trace path").first).to_be_attached()
        expect(chart.locator(".main-svg").first).to_have_css("background-color", PAPER[theme])
    assert (page.locator("img").count(), page.evaluate("window.ran")) == (0, None)
    assert (page.strays, page.errors, page.console_errors) == ([], [], [])


def assert_sound_in_both_themes(page, theme):
    assert_sound(page, theme)
    page.emulate_media(color_scheme=(other := "dark" if theme == "light" else "light"))
    assert_sound(page, other)


def listed(page):
    return page.locator("#trial-table tbody .name code").all_inner_texts()


@everywhere
def test_the_table_sorts_filters_opens_and_compares(user, page, width, theme):
    visit(page, user.root / "report.html", width, theme)
    expect(page.locator("h1")).to_have_text("1 candidate passed the holdout.")
    expect(page.locator(".next").first).to_be_in_viewport()
    expect(page.locator(".legendtext", has_text=HOSTILE)).to_have_count(1)
    page.get_by_role("navigation").first.get_by_text("Every trial").click()
    table = page.locator("#trial-table")
    expect(table.get_by_role("searchbox")).to_be_in_viewport()
    assert len(listed(page)) == 25
    table.get_by_role("button", name="Show more").click()
    assert listed(page) == [key for (key,) in user.sql("SELECT trial_id FROM gate_results")]

    table.get_by_label("Strategy", exact=True).select_option(label=HOSTILE)
    table.get_by_role("button", name="Tax drag").click()
    assert listed(page) == cells(user, "tax_drag DESC")[:25]
    table.get_by_role("button", name="Tax drag").click()
    table.get_by_label("Horizon", exact=True).select_option(label="weekly")
    table.get_by_role("searchbox").fill("span=21 edge=0.0")
    query = "horizon = 'weekly' AND params LIKE 'edge=0.0, %span=21' ORDER BY tax_drag"
    found = user.sql(f"SELECT trial_id, ir, reason FROM gate_results WHERE {query}")
    assert listed(page) == [key for key, *_ in found]
    expect(table.get_by_role("status")).to_have_text("2 of 49 match.")

    table.locator("tbody a").first.click()
    summary, (key, ir, _) = page.get_by_role("dialog"), found[0]
    expect(summary).to_contain_text(f"{HOSTILE}(edge=0.0, size=0.5, span=21) weekly {key}")
    expect(summary.locator(".next code")).to_have_text(f"rdco report --trial {key}")
    expect(summary.locator("td.number").first).to_have_text(f"{ir:.2f}")
    assert_sound(page, theme)
    summary.get_by_role("button", name="Close").click()
    for box in table.get_by_role("checkbox").all():
        box.check()
    table.get_by_role("button", name="Compare 2").click()
    expect(summary.locator(".next code")).to_have_text(f"rdco report --trial {key},{found[1][0]}")
    expect(summary.locator(".legendtext")).to_contain_text(["Trial 1", "Trial 2"])
    page.keyboard.press("Escape")

    sheet = page.locator("details.sheet").nth(1)
    expect(sheet.locator(".answer")).to_be_hidden()
    table.get_by_role("searchbox").fill(sheet.get_attribute("id"))
    table.get_by_label("Horizon", exact=True).select_option(label="All")
    table.locator("tbody a").click()
    expect(sheet.locator(".answer")).to_be_in_viewport()
    sheet.get_by_role("link", name="Drawdowns").click()
    expect(sheet.locator(".drawdowns")).to_be_in_viewport()
    assert_sound_in_both_themes(page, theme)


@everywhere
def test_a_comparison_draws_and_opens_each_sheet(user, page, width, theme):
    visit(page, user.root / "two.html", width, theme)
    expect(page.locator("h1")).to_have_text("2 trials side by side")
    expect(page.locator(".chart").first.locator(".legendtext")).to_contain_text([f"1. {HOSTILE}", f"2. {HOSTILE}"])
    page.locator(".reasons a").nth(1).click()
    expect(page.locator(f"#{cells(user, 'ir DESC')[1]} .answer")).to_be_in_viewport()
    assert page.locator(".chart:visible").count() == 8
    assert_sound_in_both_themes(page, theme)


def test_a_heat_map_shows_any_slice_and_opens_its_cells(user, page):
    stored = {
        (p, h): (f"#{key}", f"{ir:z.2f}")
        for p, h, key, ir in user.sql("SELECT params, horizon, trial_id, ir FROM gate_results")
    }
    visit(page, user.root / "report.html")
    figure = page.locator("figure.heat").first

    def squares():
        return list(map(tuple, figure.locator("td a").evaluate_all("all => all.map(one => [one.hash, one.text])")))

    assert figure.locator(".centre a").get_attribute("href") == f"#{cells(user, 'rowid')[0]}"
    figure.get_by_label("At size").select_option("0.5")
    figure.get_by_label("At horizon").select_option("weekly")
    assert squares() == [stored[f"edge={edge}, size=0.5, span={span}", "weekly"] for edge in EDGES for span in SPANS]
    figure.get_by_label("Across").select_option("horizon")
    figure.get_by_label("Down").select_option("size")
    figure.get_by_label("At span").select_option("21")
    figure.get_by_label("At edge").select_option("0.02")
    assert squares() == [stored[f"edge=0.02, size={size}, span=21", h] for size in SIZES for h in ("daily", "weekly")]
    figure.get_by_label("Show").select_option("Growth")
    assert all(re.fullmatch(r"\d+\.\d%", text) for _, text in squares())
    figure.locator("td a").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("(edge=0.02, size=1.0, span=21) weekly")


def test_it_prints_on_white_within_the_page_from_the_dark_theme(user, page):
    visit(page, user.root / "report.html", A4_PIXELS, "dark")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert overflow(page, "table:visible, .main-svg") <= 0
    assert_sound(page, "light")
    assert page.pdf(format="A4").startswith(b"%PDF")


def test_in_a_notebook_its_links_stay_inside_its_frame(user, page, tmp_path):
    (tmp_path / "notebook.html").write_text(api.tear_sheet(cells(user, "ir")[0], workspace=user.root)._repr_html_())
    visit(page, tmp_path / "notebook.html")
    sheet = page.frame_locator("iframe")
    sheet.get_by_role("link", name="Drawdowns").click()
    expect(sheet.locator(".drawdowns")).to_be_in_viewport()
    expect(sheet.locator(".chart .trace path").first).to_be_attached()
    assert (page.frames[1].url, page.errors, page.console_errors) == ("about:srcdoc", [], [])
