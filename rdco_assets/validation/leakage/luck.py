"""What picking the best of several variants is worth when none has skill."""

import numpy as np
from numpy.typing import NDArray


def best_of_k_luck(predictions: NDArray[np.bool_], outcomes: NDArray[np.bool_]) -> float:
    """The accuracy, as a share, by which the best of K variants beats their mean by chance. Zero if K is 1.

    `predictions` is variants by rows. They are scored against every rotation of `outcomes`, which removes any skill
    but keeps the overlap between labels and the likeness of the variants. A binomial formula would ignore both.
    """
    calls, truth = (np.fft.rfft(np.where(values, 1.0, -1.0)) for values in (predictions, outcomes))
    hits_less_misses = np.fft.irfft(calls * truth.conj(), len(outcomes))
    excess = (hits_less_misses - hits_less_misses.mean(axis=1, keepdims=True)) / (2 * len(outcomes))
    return float(excess.max(axis=0).mean()) if len(predictions) > 1 else 0.0
