"""The demonstration classifier: a vote among the nearest training rows.

A linear model would hardly notice its scaler or a few extra rows, so it could show neither a leak nor memorizing.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import Floats

# Distances nearer than this are a tie, which rounding could tip.
MARGIN = 1e-9

Predictor = Callable[[range], NDArray[np.bool_]]


def fit(features: Floats, rose: NDArray[np.bool_], neighbours: int, *, taught: range, scaled: range) -> Predictor:
    """Learn the labels of the rows `taught`, with features standardized over the rows `scaled`. Nothing is random."""
    from scipy.spatial import KDTree

    mean, deviation = features[scaled].mean(axis=0), features[scaled].std(axis=0)
    if len(taught) <= neighbours or not (deviation > MARGIN * np.abs(mean)).all() or not np.isfinite(features).all():
        return reference_fit(features, rose, neighbours, taught=taught, scaled=scaled)
    standard = (features - mean) / deviation
    tree = KDTree(standard[taught])

    def predict(rows: range) -> NDArray[np.bool_]:
        distances, nearest = map(np.asarray, tree.query(standard[rows], neighbours + 1))
        if (distances[:, -1] - distances[:, -2] < MARGIN).any():
            return reference_fit(features, rose, neighbours, taught=taught, scaled=scaled)(rows)
        return np.asarray(2 * rose[taught][nearest[:, :-1]].sum(axis=1) > neighbours)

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
