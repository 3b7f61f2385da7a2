"""Distribution functions from SciPy, which is imported on first use, as many commands need none."""

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import Floats


def normal_cdf(z_score: float) -> float:
    from scipy.special import ndtr

    return float(ndtr(z_score))


def normal_quantile(probability: float) -> float:
    from scipy.special import ndtri

    return float(ndtri(probability))


def student_cdf(statistic: float, freedom: int) -> float:
    from scipy.special import stdtr

    return float(stdtr(freedom, statistic))


def binomial_cdf(successes: NDArray[np.intp], draws: int, chance: float) -> Floats:
    from scipy.special import bdtr

    return np.asarray(bdtr(successes, draws, chance))
