import numpy as np
import pytest

from rdco_assets.monitor.paper_band import PaperBand


@pytest.mark.parametrize(("result", "place"), [(-0.04, "below"), (-0.03, "within"), (0.05, "above")])
def test_a_paper_result_is_placed_in_its_backtests_range(result, place):
    """Four days of 0.1% ± 1% give 0.4% ± 1.96 · 2%."""
    band = PaperBand("s", range(4), np.full(4, result), np.arange(1, 5) / 1000, np.full(4, -0.2), 0.01, False)
    assert f"{place} its backtest's usual range of -3.5% to +4.3%. The drift alarm is at -20.0%." in band.sentence
