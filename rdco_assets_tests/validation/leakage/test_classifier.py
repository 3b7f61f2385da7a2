import numpy as np
import pytest

from rdco_assets.validation.leakage.classifier import fit, reference_fit

RANDOM = np.random.default_rng(0)
FEATURES, ROSE = RANDOM.normal(size=(400, 3)) * [50, 1, 0.1], RANDOM.random(400) < 0.5


@pytest.mark.parametrize("neighbours", [1, 4, 15, 200])
@pytest.mark.parametrize("features", [FEATURES, FEATURES.round(-1), FEATURES * [1, 0, 1], np.sign(FEATURES)])
def test_its_calls_are_scikit_learns(features, neighbours):
    ours, theirs = (f(features, ROSE, neighbours, taught=range(200), scaled=range(300)) for f in (fit, reference_fit))
    assert ours(range(400)).tolist() == theirs(range(400)).tolist()
