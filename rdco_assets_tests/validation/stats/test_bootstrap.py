import numpy as np
import pytest
from arch.bootstrap import SPA, StationaryBootstrap

from rdco_assets.validation.stats import bootstrap


def test_resampled_sharpe_ratios_are_those_of_archs_resamples():
    returns = np.random.default_rng(1).normal(4e-4, 0.01, (500, 2))
    samples = [data[0] for data, _ in StationaryBootstrap(21, returns, seed=0).bootstrap(bootstrap.RESAMPLES)]
    expected = np.mean(samples, axis=1) / np.std(samples, axis=1, ddof=1) * 252**0.5
    np.testing.assert_allclose(bootstrap.resampled_sharpes(returns, 21), expected, atol=1e-9)
    assert not bootstrap.resampled_sharpes(np.full((50, 1), 0.01), 21).any()


@pytest.mark.parametrize("seed", range(3))
def test_spa_is_archs_on_series_scaled_by_their_standard_errors(seed, monkeypatch):
    monkeypatch.setattr(bootstrap, "SERIES_AT_ONCE", 7)
    random = np.random.default_rng(seed)
    gains = random.normal(np.tile([0.05, -0.5], 10), 1, (240, 20)) * random.uniform(0.1, 10, 20)
    resamples = StationaryBootstrap(3, gains, seed=0).bootstrap(bootstrap.RESAMPLES)
    errors = np.std([data[0].mean(axis=0) for data, _ in resamples], axis=0)
    twin = SPA(np.zeros(240), -gains / errors, block_size=3, studentize=False, seed=0)
    twin.compute()
    assert bootstrap.superior_ability(gains, 3) == pytest.approx(twin.pvalues["consistent"], abs=1e-9)
    assert twin.pvalues["consistent"] < twin.pvalues["upper"]
