"""The demonstration classifier: a vote among the nearest training rows.

A linear model would hardly notice its scaler or a few extra rows, so it could show neither a leak nor memorizing.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.blas import one_blas_thread
from rdco_assets.core.units import Floats

# Distances nearer than this are a tie, which rounding could tip.
MARGIN = 1e-9
ROWS_AT_ONCE = 32

Predictor = Callable[[range], NDArray[np.bool_]]


def fit(features: Floats, rose: NDArray[np.bool_], neighbours: int, *, taught: range, scaled: range) -> Predictor:
    """Learn the labels of the rows `taught`, with features standardized over the rows `scaled`. Nothing is random."""
    mean, deviation = features[scaled].mean(axis=0), features[scaled].std(axis=0)
    if len(taught) <= neighbours or not (deviation > MARGIN * np.abs(mean)).all() or not np.isfinite(features).all():
        return reference_fit(features, rose, neighbours, taught=taught, scaled=scaled)
    standard = (features - mean) / deviation
    known = np.vstack([-2 * standard[taught].T, (standard[taught] ** 2).sum(axis=1)])

    @one_blas_thread()
    def predict(rows: range) -> NDArray[np.bool_]:
        asked, votes = np.column_stack([standard[rows], np.ones(len(rows))]), np.empty(len(rows))
        for first in range(0, len(rows), ROWS_AT_ONCE):
            distances = asked[first : first + ROWS_AT_ONCE] @ known  # Squared, less a constant for each row.
            nearest = np.partition(distances, neighbours, axis=1)
            last = nearest[:, :neighbours].max(axis=1)
            if (nearest[:, neighbours] - last < MARGIN * (1 + np.abs(last))).any():
                return reference_fit(features, rose, neighbours, taught=taught, scaled=scaled)(rows)
            votes[first : first + ROWS_AT_ONCE] = ((distances <= last[:, None]) & rose[taught]).sum(axis=1)
        return 2 * votes > neighbours

    return predict


def reference_fit(
    features: Floats, rose: NDArray[np.bool_], neighbours: int, *, taught: range, scaled: range
) -> Predictor:
    """The same by scikit-learn, which takes a second to import. It settles ties and features that never vary."""
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(features[scaled])
    model = KNeighborsClassifier(neighbours, algorithm="kd_tree").fit(scaler.transform(features[taught]), rose[taught])
    return lambda rows: np.asarray(model.predict(scaler.transform(features[rows])), dtype=np.bool_)
