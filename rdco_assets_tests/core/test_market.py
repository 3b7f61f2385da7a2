import numpy as np
import pytest

from rdco_assets import HoldoutAccessError
from rdco_assets.core import market as market_module
from rdco_assets.core.errors import DataError
from rdco_assets_tests.support import synthetic_surface

MARKET = synthetic_surface(bars=300).market


def test_until_cuts_at_a_date_and_raises_past_the_last():
    assert MARKET.until("1992-01-05").dates.strftime("%d").tolist() == ["02", "03"]
    with pytest.raises(HoldoutAccessError, match="past the wall"):
        MARKET.until(MARKET.dates[-1] + np.timedelta64(1, "D"))


def test_cutting_bars_out_keeps_every_other_return():
    kept = np.r_[1:100, 150:300]
    np.testing.assert_allclose(MARKET.without(range(100, 150)).returns.iloc[1:], MARKET.returns.iloc[kept], atol=1e-14)


def test_the_cache_drops_what_was_used_least_recently(monkeypatch):
    market, computed = MARKET.head(10), []
    monkeypatch.setattr(market_module, "CACHE_BYTES", 2 * market.inputs.close.nbytes)
    for key in "abacab":
        market.cached(key, lambda key=key: computed.append(key))
    assert computed == list("abcb")


def test_until_a_day_before_the_first_is_named():
    with pytest.raises(DataError, match="before this market's first bar"):
        MARKET.until("1980-01-01")
