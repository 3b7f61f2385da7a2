import numpy as np

from rdco_assets.strategy.altered_future import AlteredFuture
from rdco_assets_tests.support import synthetic_surface

MARKET = synthetic_surface(bars=300).market


def test_the_past_is_true_and_a_date_is_altered_alike_whichever_others_are_tested():
    every, some = (AlteredFuture(MARKET, np.random.default_rng(0)) for _ in range(2))
    every.after(50)
    some.skip(50)
    one, other = every.after(200).inputs, some.after(200).inputs
    for true, altered, alike in zip(MARKET.inputs.arrays(), one.arrays(), other.arrays(), strict=True):
        np.testing.assert_array_equal(altered, alike)
        np.testing.assert_array_equal(altered[:200], true[:200])
    assert (one.close[200:] != MARKET.inputs.close[200:]).all()
