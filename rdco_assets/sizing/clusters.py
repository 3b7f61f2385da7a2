"""Groups symbols whose returns move together into correlation clusters, which share a cap."""

from collections.abc import Iterable

import numpy as np

from rdco_assets.core.units import Floats
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.view import View

CorrelationCluster = tuple[str, ...]

# Two symbols with fewer returns than this in common count as uncorrelated.
LEAST_OVERLAP = 10


def find_clusters(symbols: Iterable[str], view: View, settings: SizingSettings) -> list[CorrelationCluster]:
    """Put each symbol but the benchmark in one correlation cluster, by average linkage on daily returns.

    A symbol that this leaves alone joins its closest neighbour, if that is close enough. Linking every close pair would
    chain a whole index into one cluster through its most typical members.
    """
    names = sorted(set(symbols) - {view.gauges.benchmark})
    if len(names) < 2:
        return [(name,) for name in names]
    from scipy.cluster.hierarchy import linkage  # Slow to import, and every command loads this module.

    distances, reach = (
        1 - _correlations(view.returns(names, settings.correlation_bars)),
        1 - settings.cluster_correlation,
    )
    labels = np.arange(len(names))
    # Each merge makes a new label. scipy's `fcluster` does the same, but its checks take most of a backtest's time.
    merges = linkage(distances[labels[:, None] < labels], "average")
    for label, (left, right, distance, _) in enumerate(merges, len(names)):
        if distance <= reach:
            labels[(labels == left) | (labels == right)] = label
    np.fill_diagonal(distances, np.inf)
    for alone in np.flatnonzero((np.bincount(labels)[labels] == 1) & (distances.min(axis=1) <= reach)):
        labels[labels == labels[alone]] = labels[distances[alone].argmin()]
    groups: dict[int, list[str]] = {}
    for name, label in zip(names, labels.tolist(), strict=True):
        groups.setdefault(label, []).append(name)
    return [tuple(group) for group in groups.values()]


def _correlations(returns: Floats) -> Floats:
    """Each pair's correlation over the bars that both have, about each one's own mean."""
    present = np.isfinite(returns).astype(np.float64)
    filled = np.where(present > 0, returns, 0.0)
    centred = (filled - filled.sum(axis=0) / np.maximum(present.sum(axis=0), 1)) * present
    squares = (centred * centred).T @ present
    scale = np.sqrt(squares * squares.T)
    known = (present.T @ present >= LEAST_OVERLAP) & (scale > 0)
    correlations: Floats = np.divide(centred.T @ centred, scale, out=np.zeros_like(scale), where=known).clip(-1, 1)
    return correlations
