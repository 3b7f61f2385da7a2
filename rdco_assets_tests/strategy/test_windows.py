import numpy as np
import pandas as pd
import pytest

from rdco_assets.strategy import windows


@pytest.fixture
def values(monkeypatch):
    """Several tiles down and across, the last of each in part."""
    monkeypatch.setattr(windows, "TILE_COLUMNS", 3)
    monkeypatch.setattr(windows, "BLOCK_VALUES", 60)
    random = np.random.default_rng(0)
    return np.where(random.random((130, 7)) < 0.01, np.nan, random.normal(size=(130, 7)))


@pytest.mark.parametrize("window", [1, 2, 3, 7, 16, 21, 45, 129, 130, 131])
def test_each_is_that_of_pandas(values, window):
    rolling = pd.DataFrame(values).rolling(window)
    np.testing.assert_array_equal(windows.prior_extremes(values, window, np.maximum), rolling.max().shift())
    np.testing.assert_array_equal(windows.prior_extremes(values, window, np.minimum), rolling.min().shift())
    np.testing.assert_allclose(windows.means(values, window), rolling.mean(), atol=1e-12)
    np.testing.assert_allclose(windows.deviations(values, window), rolling.std(), atol=1e-10)


@pytest.mark.parametrize("window", [16.0, np.uint8(16)])
def test_any_whole_number_is_a_window(values, window):
    np.testing.assert_array_equal(*(windows.prior_extremes(values, own, np.maximum) for own in (window, 16)))
