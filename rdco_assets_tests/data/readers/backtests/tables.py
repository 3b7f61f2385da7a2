"""Invented backtests, and ways to save them."""

import numpy as np
import pandas as pd
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.backtests import read_backtests

DAYS = pd.bdate_range("2021-01-04", periods=120, name="date")
MONTHS = pd.date_range("2015-01-31", periods=60, freq="ME", name="date")


def noise(index=DAYS, size=0.01, names="abc", seed=0):
    values = np.random.default_rng(seed).normal(0, size, (len(index), len(names)))
    return pd.DataFrame(values, index, list(names))


def equity(returns, start=100.0):
    return start * (1 + returns).cumprod()


def saved(folder, content, name="sweep.csv"):
    content = content if isinstance(content, str | bytes) else content.to_csv()
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_holds(backtests, frame):
    """The backtests have the frame's dates, names and returns."""
    assert backtests.dates.tolist() == list(frame.index.date)
    assert backtests.names == tuple(frame.columns)
    assert (backtests.returns.flags.c_contiguous, backtests.returns.dtype) == (True, np.float64)
    assert_close(backtests.returns, frame.to_numpy().T)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-13)


def assert_refused(message, *arguments, **flags):
    with pytest.raises(DataError, match=message):
        read_backtests(*arguments, **flags)
