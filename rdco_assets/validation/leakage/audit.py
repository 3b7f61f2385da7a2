"""Fits the classifier by the rules and again against them, and compares the two."""

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.errors import DataError
from rdco_assets.core.market import Market
from rdco_assets.core.units import Dates, Floats
from rdco_assets.core.words import counted, suggestion
from rdco_assets.validation.leakage.classifier import Predictor, fit
from rdco_assets.validation.leakage.features import features, labels, variant_lengths
from rdco_assets.validation.leakage.luck import best_of_k_luck
from rdco_assets.validation.leakage.result import Audit
from rdco_assets.validation.leakage.settings import AuditSettings
from rdco_assets.validation.leakage.split import Split, bars_needed, split_window

__all__ = ["Audit", "audit"]


def audit(market: Market, symbol: str, settings: AuditSettings, *, reveal: bool) -> Audit:
    """Audit the symbol's latest bars. `reveal` adds the test segment's prices and score, and changes nothing else."""
    lengths = variant_lengths(settings.feature_length)
    warmup = max(lengths)
    dates, history = _history(market, symbol, warmup, settings)
    split = split_window(len(dates), settings)
    if not reveal:
        history = history[: warmup + split.test.start]
    close = history[warmup:]
    rose = labels(close, settings.label_horizon)
    _refuse_degenerate(symbol, close, rose, split)

    tried = lengths if settings.tune_on_validation else lengths[:1]
    inputs = {length: features(history, length)[warmup:] for length in tried}
    models = {
        length: fit(inputs[length], rose, settings.neighbours, taught=split.training, scaled=split.training)
        for length in tried
    }
    calls = {length: model(split.validation) for length, model in models.items()}
    outcomes = rose[split.validation]
    variants = {length: float(np.mean(calls[length] == outcomes)) for length in tried}
    kept = max(variants, key=variants.__getitem__)

    def accuracy(model: Predictor, rows: range) -> float:
        return float(np.mean(model(rows) == rose[rows]))

    twin_accuracy = inflation = None
    if settings.score_leaky_twin:
        # The twin's "full sample" stops at the test segment, or its scaler would read what is locked.
        unpurged, full_sample = range(split.validation.start), range(split.test.start)
        twin = fit(inputs[kept], rose, settings.neighbours, taught=unpurged, scaled=full_sample)
        twin_accuracy = accuracy(twin, split.validation)
        inflation = 100 * (twin_accuracy - variants[kept])
    training_accuracy = accuracy(models[kept], split.training)
    gap = 100 * (training_accuracy - variants[kept])
    return Audit(
        symbol=symbol,
        dates=dates,
        close=close.copy(),
        split=split,
        variants=variants,
        feature_length=kept,
        training_accuracy=training_accuracy,
        validation_accuracy=variants[kept],
        majority_accuracy=float(np.mean(outcomes == (rose[split.training].mean() > 0.5))),
        twin_accuracy=twin_accuracy,
        test_accuracy=accuracy(models[kept], range(split.test.start, len(rose))) if reveal else None,
        leakage_inflation=inflation,
        generalization_gap=gap,
        best_of_k_luck=100 * best_of_k_luck(np.array(list(calls.values())), outcomes),
        alerts=_alerts(symbol, inflation, gap, settings),
    )


def _history(market: Market, symbol: str, warmup: int, settings: AuditSettings) -> tuple[Dates, Floats]:
    """The window's dates, and its closes with `warmup` more before them. Dates without a close are passed over."""
    if symbol not in market.symbols:
        raise DataError(f"There are no bars of {symbol} to audit.{suggestion(symbol, market.symbols)}")
    needed = bars_needed(settings)
    if settings.window_bars < needed:
        raise DataError(
            f"An audit window of {settings.window_bars:,} bars is too short for three segments and two gaps. "
            f"Set audit.window_bars to {needed:,} or more."
        )
    close = market.close[symbol].dropna().tail(warmup + settings.window_bars)
    if len(close) < warmup + needed:
        raise DataError(
            f"{symbol} has {counted(len(close), 'bar')} of history, and the audit needs {warmup + needed:,}. "
            "Import earlier bars, or shorten audit.label_horizon."
        )
    return close.index.to_numpy()[warmup:].astype("datetime64[D]"), close.to_numpy()


def _refuse_degenerate(symbol: str, close: Floats, rose: NDArray[np.bool_], split: Split) -> None:
    for name, rows in (("training", split.training), ("validation", split.validation)):
        if np.ptp(close[rows]) == 0:
            raise DataError(f"{symbol}'s price never moves in the audit's {name} segment. Check it for stale bars.")
    if rose[split.training].all() or not rose[split.training].any():
        raise DataError(
            f"{symbol} moves only one way in the audit's training segment, so there is nothing to classify. "
            "Audit another symbol, or shorten audit.label_horizon."
        )


def _alerts(symbol: str, inflation: float | None, gap: float, settings: AuditSettings) -> tuple[str, ...]:
    alerts = []
    if inflation is not None and _over(inflation, settings.leakage_alert_pp):
        alerts.append(
            f"Leakage inflation on {symbol} is {inflation:.1f} pp, over the limit of {settings.leakage_alert_pp:g} pp: "
            "a full-sample scaler and unpurged labels flatter the score."
        )
    if _over(gap, settings.generalization_alert_pp):
        alerts.append(
            f"The generalization gap on {symbol} is {gap:.1f} pp, over the limit of "
            f"{settings.generalization_alert_pp:g} pp: the model has memorized its training bars."
        )
    return tuple(alerts)


def _over(points: float, limit: float) -> bool:
    """Accuracies are ratios of counts, so they can meet a limit exactly. Rounding error must not tip them over."""
    return round(points, 9) > limit
