"""A run that cannot go on says why in one line, and blames no strategy for it."""

import signal

import polars as pl
import pytest

from rdco_assets_tests.support import planted_rows, write_bars


@pytest.fixture
def ctrl_c_works():
    """A test run in a shell's background inherits an ignored SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_works")
@pytest.mark.parametrize(
    ("stop", "words"),
    [
        (lambda *_: signal.raise_signal(signal.SIGINT), "interrupted"),
        (lambda *_: bytearray(2**60), "not enough memory"),
    ],
)
def test_ctrl_c_or_a_lack_of_memory_leaves_the_trials_to_be_swept(sealed, monkeypatch, stop, words):
    monkeypatch.setattr("rdco_assets.discovery.sweep.simulate", stop)
    assert words in sealed.refused("run")
    assert (sealed.status()["trials"], sealed.sql("FROM sweep_results")) == (8, [])


def test_a_bad_benchmark_stops_the_run_before_any_trial(sealed, tmp_path):
    spike = pl.when(pl.int_range(pl.len()).is_in([500, 600, 700])).then(100).otherwise(1)
    rows = planted_rows(0.0, 1).with_columns(pl.col("open", "high", "low", "close") * spike)
    sealed.run("import", "--revise", write_bars(tmp_path / "bad.parquet", IDX=rows))
    assert "IDX cannot be trusted: 3 huge price spikes reverse on the next bar (first on 19" in sealed.refused("run")
    assert sealed.status()["trials"] == 0
