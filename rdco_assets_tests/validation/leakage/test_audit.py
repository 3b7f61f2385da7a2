from dataclasses import asdict
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pydantic import ValidationError

from rdco_assets.core.errors import DataError
from rdco_assets.data.feed import Feed
from rdco_assets.data.readers import ReadOptions, read_paths
from rdco_assets.data.series import SERIES_SCHEMA
from rdco_assets.validation.leakage.audit import audit
from rdco_assets.validation.leakage.features import features
from rdco_assets.validation.leakage.luck import best_of_k_luck
from rdco_assets.validation.leakage.settings import AuditSettings
from rdco_assets.validation.leakage.split import MIN_SEGMENT_BARS, Split, bars_needed, split_window

WARMUP = 28
BARS = WARMUP + 3000


def market_of(close):
    """Close-only bars of X, missing where `close` is NaN, beside an index that has every bar."""
    dates = np.busday_offset("1995-01-02", np.arange(len(close)))

    def rows(values):
        frame = pl.DataFrame({"date": dates, "close": values}).filter(pl.col("close").is_not_nan())
        blank = frame.with_columns(open=None, high=None, low=None, volume=None, dividend=0.0)
        return blank.select(SERIES_SCHEMA.names()).cast(SERIES_SCHEMA)

    feed = Feed.of({"X": rows(close), "IDX": rows(np.ones(len(close)))}, dates[-1].item(), "IDX", 2.0)
    return feed.surface(["X", "IDX"], 0).market


def audited(close, reveal=False, **settings):
    return audit(market_of(close), "X", AuditSettings(**settings), reveal=reveal)


def walk(seed, bars=BARS):
    return np.exp(np.random.default_rng(seed).normal(0, 0.01, bars).cumsum())


def cycle(seed, period=40):
    """Log prices that swing every `period` bars, which the classifier can learn."""
    return 0.01 * np.sin(2 * np.pi * np.arange(BARS) / period) + np.random.default_rng(seed).normal(0, 0.0005, BARS)


def swings_that_grow(seed):
    """Twenty times wider from validation on, which only a scaler that has seen validation knows.

    Under the training scaler the rate of change then drowns the other features. Its midpoint is 12 bars before the
    label's, a quarter of this cycle, so at the base length it says nothing.
    """
    return np.exp(cycle(seed, 48) * np.where(np.arange(BARS) >= WARMUP + 1810, 20, 1))


def climb_from_the_gap(seed):
    """Every rally in training is reversed. One that lasts starts in the purge gap, where only the twin learns of it."""
    return np.exp(cycle(seed) + 0.003 * np.maximum(0, np.arange(BARS) - WARMUP - 1800))


def fired(result, words):
    return any(words in alert for alert in result.alerts)


@pytest.fixture(scope="module")
def on_noise():
    return [audited(walk(seed)) for seed in range(40)]


def test_both_alerts_are_rare_on_random_walks(on_noise):
    assert np.mean([fired(result, "Leakage inflation") for result in on_noise]) <= 0.05
    assert np.mean([fired(result, "generalization gap") for result in on_noise]) <= 0.15


def test_luck_is_what_tuning_gains_on_random_walks(on_noise):
    gains = np.array(
        [100 * (result.validation_accuracy - np.mean(list(result.variants.values()))) for result in on_noise]
    )
    errors = gains - [result.best_of_k_luck for result in on_noise]
    assert abs(errors.mean()) < 3 * errors.std() / np.sqrt(len(errors)) < gains.mean() / 2


@pytest.mark.parametrize("seed", range(5))
def test_a_leak_through_the_scaler_raises_the_alert(seed):
    result = audited(swings_that_grow(seed))
    assert result.leakage_inflation == pytest.approx(100 * (result.twin_accuracy - result.validation_accuracy))
    assert fired(result, "Leakage inflation on X")


@pytest.mark.parametrize("seed", range(5))
def test_a_leak_through_the_gap_raises_the_alert(seed):
    assert fired(audited(climb_from_the_gap(seed), label_horizon=20, embargo_bars=20), "Leakage inflation on X")


@pytest.mark.parametrize("seed", range(5))
def test_a_model_that_memorizes_raises_the_gap_alert(seed):
    result = audited(walk(seed), neighbours=1)
    assert result.training_accuracy == 1
    assert result.generalization_gap == pytest.approx(100 * (1 - result.validation_accuracy))
    assert fired(result, "generalization gap on X")


def test_a_pattern_that_lasts_is_learnt_and_raises_nothing():
    result = audited(np.exp(cycle(0)), reveal=True)
    assert min(result.validation_accuracy, result.test_accuracy) > 0.9
    assert (result.alerts, result.verdict) == ((), "No alert")


def test_drift_is_not_read_as_an_edge():
    result = audited(walk(0) * np.exp(0.003 * np.arange(BARS)))
    edge = 100 * (result.validation_accuracy - result.majority_accuracy) - result.best_of_k_luck
    assert result.validation_accuracy > 0.7
    assert dict(result.readouts())["Edge after luck"] == f"{edge:+.1f} pp"


def test_the_gap_alert_fires_when_the_pattern_ends_with_training():
    log_close = np.where(np.arange(BARS) < WARMUP + 1810, cycle(0), np.log(walk(0)) / 10)
    assert fired(audited(np.exp(log_close)), "generalization gap")


@pytest.mark.parametrize(
    ("setting", "figure", "words"),
    [("leakage_alert_pp", "leakage_inflation", "Leakage"), ("generalization_alert_pp", "generalization_gap", "gap")],
)
def test_each_alert_follows_its_limit(setting, figure, words):
    close = swings_that_grow(0)
    points = getattr(audited(close), figure)
    assert fired(audited(close, **{setting: points - 0.01}), words)
    assert not fired(audited(close, **{setting: points + 0.01}), words)


def test_nothing_depends_on_the_locked_segment():
    close = walk(0)
    altered = np.concatenate([close[:-430], walk(1, 430)])
    assert len(audited(close).split.test) == 430
    np.testing.assert_equal(asdict(audited(altered)), asdict(audited(close)))
    assert dict(audited(close).readouts())["Test accuracy"] == "LOCKED"
    assert audited(altered, reveal=True).test_accuracy != audited(close, reveal=True).test_accuracy


def test_a_reveal_changes_no_other_readout():
    locked, revealed = audited(walk(0)), audited(walk(0), reveal=True)
    assert locked.test_accuracy is None
    assert set(revealed.readouts()) - set(locked.readouts()) == {("Test accuracy", f"{revealed.test_accuracy:.1%}")}


def test_the_scores_agree_with_a_vote_counted_by_hand():
    close = walk(0, WARMUP + 600)
    result = audited(close, reveal=True, tune_on_validation=False)
    inputs, rose = features(close, 14)[WARMUP:], (close[10:] > close[:-10])[WARMUP:]

    def score(taught, scaled, rows):
        points = inputs / inputs[:scaled].std(axis=0)
        nearest = [np.argsort(((points[:taught] - points[row]) ** 2).sum(axis=1))[:31] for row in rows]
        return np.mean((rose[nearest].mean(axis=1) > 0.5) == rose[rows])

    assert result.training_accuracy == score(360, 360, range(360))
    assert result.validation_accuracy == score(360, 360, range(370, 520))
    assert result.twin_accuracy == score(370, 530, range(370, 520))
    assert result.test_accuracy == score(360, 360, range(530, 590))
    assert result.majority_accuracy == np.mean(rose[370:520] == (rose[:360].sum() > 180))


@pytest.mark.parametrize(
    ("settings", "edges"),
    [
        ({}, (1800, 1810, 2560, 2570, 3000)),
        ({"label_horizon": 20}, (1800, 1820, 2570, 2590, 3000)),
        ({"embargo_bars": 5}, (1800, 1815, 2565, 2580, 3000)),
        ({"window_bars": 1000}, (600, 610, 860, 870, 1000)),
        ({"training_percent": 50}, (1500, 1510, 2260, 2270, 3000)),
        ({"validation_percent": 10}, (1800, 1810, 2110, 2120, 3000)),
    ],
)
def test_the_settings_place_the_segments(settings, edges):
    close = walk(0, 7000)
    result = audited(close, **settings)
    assert result.split == Split(range(edges[0]), range(*edges[1:3]), range(*edges[3:]))
    assert (len(result.dates), result.dates[-1]) == (edges[-1], market_of(close).dates[-1])


@pytest.mark.parametrize("settings", [{}, {"label_horizon": 60}, {"training_percent": 7.3}, {"validation_percent": 5}])
def test_the_shortest_window_leaves_every_segment_enough_labels(settings):
    settings = AuditSettings(**settings)
    split = split_window(bars_needed(settings), settings)
    assert min(len(split.training), len(split.validation), len(split.test) - settings.label_horizon) >= MIN_SEGMENT_BARS


def test_the_horizon_is_how_far_a_label_looks():
    sawtooth = np.exp(0.01 * (np.arange(BARS) % 10)) * walk(0) ** 0.01
    assert audited(sawtooth, label_horizon=5).validation_accuracy > 0.99
    assert audited(sawtooth, label_horizon=10).validation_accuracy < 0.7


def test_tuning_keeps_the_best_of_four_lengths():
    tuned = audited(walk(0, 3100), feature_length=20)
    assert (sorted(tuned.variants), tuned.trials) == ([10, 20, 30, 40], 4)
    assert tuned.validation_accuracy == tuned.variants[tuned.feature_length] == max(tuned.variants.values())
    assert tuned.best_of_k_luck > 0


def test_without_tuning_one_trial_is_spent_and_none_of_the_score_is_luck():
    plain = audited(walk(0), tune_on_validation=False)
    assert (plain.variants, plain.best_of_k_luck) == ({14: audited(walk(0)).variants[14]}, 0)


def test_without_the_twin_leakage_is_not_measured():
    result = audited(swings_that_grow(0), score_leaky_twin=False, generalization_alert_pp=100)
    assert (result.leakage_inflation, result.twin_accuracy, result.alerts) == (None, None, ())
    assert (dict(result.readouts())["Leakage inflation"], result.verdict) == ("off", "No alert; leakage not measured")


def test_features_match_their_definitions():
    np.testing.assert_allclose(features(np.array([10.0, 12, 11, 14]), 2)[2:, 0], [100 / 1.5, 100 * 2 / 2.25])
    close = pd.Series(walk(0, 100))
    z_score = (close - close.rolling(14).mean()) / close.rolling(14).std(ddof=0)
    np.testing.assert_allclose(features(close.to_numpy(), 14)[14:, 1:], np.c_[z_score, close.pct_change(14)][14:])
    assert features(np.full(20, 0.1), 14)[-1].tolist() == [50, 0, 0]


def test_luck_agrees_with_rotating_the_labels_one_by_one():
    outcomes, *predictions = np.random.default_rng(0).random((5, 101)) < 0.6
    scores = np.array([(predictions == np.roll(outcomes, shift)).mean(axis=1) for shift in range(101)])
    assert best_of_k_luck(np.array(predictions), outcomes) == pytest.approx((scores - scores.mean(0)).max(1).mean())
    assert best_of_k_luck(np.array([predictions[0]] * 4), outcomes) == pytest.approx(0)


def test_a_symbol_that_lists_late_is_audited_on_its_own_bars():
    close = walk(0, 1028)
    late = audited(np.concatenate([np.full(2000, np.nan), close]), reveal=True)
    assert late.readouts()[1:] == audited(close, reveal=True).readouts()[1:]
    assert len(late.dates) == 1000


def test_a_halt_and_a_stale_run_leave_the_figures_finite():
    close = walk(0)
    close[500:560], close[2000:2060] = np.nan, close[1999]
    result = audited(close)
    assert np.isfinite([result.leakage_inflation, result.generalization_gap, result.best_of_k_luck]).all()


@pytest.mark.parametrize(
    ("close", "settings", "cause"),
    [
        (walk(0, 427), {}, "X has 427 bars of history, and the audit needs 428"),
        (np.full(500, np.nan), {}, "X has 0 bars"),
        (walk(0), {"window_bars": 200}, "audit.window_bars to 400 or more"),
        (np.ones(BARS), {}, "never moves in the audit's training"),
        (np.concatenate([walk(0, 1500), np.ones(1500)]), {}, "never moves in the audit's validation"),
        (np.linspace(1, 2, BARS), {}, "only one way"),
        (np.linspace(2, 1, BARS), {}, "only one way"),
    ],
)
def test_short_or_degenerate_history_is_refused_with_its_cause(close, settings, cause):
    with pytest.raises(DataError, match=cause):
        audited(close, **settings)


def test_an_unknown_symbol_is_refused():
    with pytest.raises(DataError, match=r"no bars of IDZ to audit\. Did you mean IDX"):
        audit(market_of(walk(0)), "IDZ", AuditSettings(), reveal=False)


@pytest.mark.parametrize(
    "settings", [{"training_percent": 75}, {"neighbours": 30}, {"label_horizon": 0}, {"reveal": True}]
)
def test_unworkable_settings_are_refused_by_name(settings):
    with pytest.raises(ValidationError, match=next(iter(settings))):
        AuditSettings(**settings)


def test_real_spy_gives_three_finite_figures(real_data):
    series = {series.symbol: series.rows for series in read_paths([real_data / "prices/etfs.parquet"], ReadOptions())}
    market = Feed.of(series, date(2021, 3, 25), "SPY", 2.0).surface(["SPY"], 0).market
    result = audit(market, "SPY", AuditSettings(), reveal=False)
    assert np.isfinite([result.leakage_inflation, result.generalization_gap, result.best_of_k_luck]).all()
    assert result.test_accuracy is None
