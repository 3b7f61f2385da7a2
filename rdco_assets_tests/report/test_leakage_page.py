import re

import numpy as np
import pandas as pd
import pytest
from plotly.offline import get_plotlyjs

from rdco_assets.core.market import Inputs, Market
from rdco_assets.report.leakage import audit_chart, render_audit
from rdco_assets.validation.leakage.audit import audit
from rdco_assets.validation.leakage.settings import AuditSettings

CLOSE = np.exp(np.random.default_rng(0).normal(0, 0.01, 1028).cumsum())
DEFAULTS = AuditSettings()


def audited(close=CLOSE, symbol="X", settings=DEFAULTS, reveal=False):
    prices, ones = close[:, None].copy(), np.ones((len(close), 1))
    inputs = Inputs(prices, prices, prices, prices, ones, ones, ones[:, 0], 0 * ones[:, 0], {})
    market = Market(pd.bdate_range("2000-01-03", periods=len(close)), pd.Index([symbol]), inputs)
    return audit(market, symbol, settings, reveal=reveal)


def page_of(result, settings=DEFAULTS):
    """The page without Plotly's own script."""
    before, script, after = render_audit(result, settings).partition(get_plotlyjs())
    assert script
    return before + after


def drawn(figure):
    shapes, notes = figure.layout.shapes, figure.layout.annotations
    return {
        "shade_segments": sum(shape.type == "rect" for shape in shapes),
        "boundary_lines": sum(shape.type == "line" for shape in shapes),
        "segment_labels": sum(note.name != "Dashboard" for note in notes),
        "show_dashboard": sum(note.name == "Dashboard" for note in notes),
    }


def dashboard(result, **settings):
    return next(audit_chart(result, AuditSettings(**settings)).select_annotations({"name": "Dashboard"}))


@pytest.fixture(scope="module")
def locked():
    return audited()


def test_the_shading_covers_each_segment_and_gap(locked):
    shapes = audit_chart(locked, DEFAULTS).layout.shapes
    rows = {str(day): row for row, day in enumerate(locked.dates)}
    assert sorted((rows[shape.x0], rows[shape.x1], shape.name) for shape in shapes if shape.type == "rect") == [
        (0, 600, "Training"),
        (600, 610, "Purge gap"),
        (610, 860, "Validation"),
        (860, 870, "Purge gap"),
        (870, 999, "Test: LOCKED"),
    ]
    assert [rows[shape.x0] for shape in shapes if shape.type == "line"] == [600, 610, 860, 870]


@pytest.mark.parametrize("switch", ["shade_segments", "boundary_lines", "segment_labels", "show_dashboard"])
def test_each_switch_removes_only_its_own_drawing(locked, switch):
    everything = {"shade_segments": 5, "boundary_lines": 4, "segment_labels": 3, "show_dashboard": 1}
    assert drawn(audit_chart(locked, AuditSettings(**{switch: False}))) == everything | {switch: 0}


@pytest.mark.parametrize("corner", ["top_right", "top_left", "bottom_right", "bottom_left"])
def test_the_dashboard_sits_in_its_corner(locked, corner):
    panel = dashboard(locked, dashboard_position=corner)
    assert (panel.y > 0.5, panel.x > 0.5) == ("top" in corner, "right" in corner)


def test_the_dashboard_grows_with_its_size(locked):
    sizes = [dashboard(locked, dashboard_size=size).font.size for size in ("tiny", "small", "normal", "large")]
    assert sizes == sorted(set(sizes))


def test_a_locked_page_is_the_same_whatever_the_test_segment_holds(locked):
    crashed = np.concatenate([CLOSE[:-130], CLOSE[-130:] * np.linspace(0.5, 0.01, 130)])
    assert page_of(audited(crashed)) == page_of(locked)
    assert len(audit_chart(locked, DEFAULTS).data[0].y) == 870
    assert "<b>LOCKED</b>test accuracy" in page_of(locked)


def test_a_reveal_draws_and_scores_the_test_segment():
    revealed = audited(reveal=True)
    assert len(audit_chart(revealed, DEFAULTS).data[0].y) == 1000
    assert f"<b>{revealed.test_accuracy:.1%}</b>test accuracy" in page_of(revealed)
    assert "LOCKED" not in page_of(revealed)


def test_the_page_shows_every_readout_and_alert():
    settings = AuditSettings(neighbours=1, score_leaky_twin=False)
    result = audited(settings=settings)
    page = page_of(result, settings)
    assert f'<p class="fail">{result.alerts[0]}</p>' in page
    assert re.findall(r'<tr><td>([^<]*)</td><td class="whole"><b>([^<]*)</b>', page) == result.readouts()


def test_the_page_loads_nothing(locked):
    assert re.findall(r'(?:src|href)="([^"]*)"', page_of(locked)) == ["data:,"]


def test_the_symbol_stays_text():
    result = audited(symbol="</script><img src=x>", settings=AuditSettings(neighbours=1))
    page = page_of(result)
    assert "<img" not in page
    assert "<h1>&lt;/script&gt;&lt;img src=x&gt;" in page
    assert "<" not in audit_chart(result, DEFAULTS).data[0].name
