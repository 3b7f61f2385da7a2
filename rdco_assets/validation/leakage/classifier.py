"""The demonstration classifier: a vote among the nearest training rows.

A linear model would hardly notice its scaler or a few extra rows, so it could show neither a leak nor memorizing.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import Floats

Predictor = Callable[[range], NDArray[np.bool_]]


def fit(features: Floats, rose: NDArray[np.bool_], neighbours: int, *, taught: range, scaled: range) -> Predictor:
    """Learn the labels of the rows `taught`, with features standardized over the rows `scaled`. Nothing is random."""
    # scikit-learn takes a second to import, which every command would otherwise pay.
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(features[scaled])
    model = KNeighborsClassifier(neighbours, algorithm="kd_tree").fit(scaler.transform(features[taught]), rose[taught])
    return lambda rows: np.asarray(model.predict(scaler.transform(features[rows])), dtype=np.bool_)
