"""Putting one symbol's bars on a known price basis."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rdco_assets.core.units import Floats
from rdco_assets.data.readers.adjustment import with_dividends
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import Table
from rdco_assets.data.series import Basis


def resolve_basis(rows: pl.DataFrame, table: Table, options: ReadOptions) -> tuple[Basis, pl.DataFrame]:
    """The basis of `rows`, and the rows with a `dividend` on that basis. An adjusted close outranks `--basis`."""
    if (rows["adj_close"] != 0).any():
        if (rows["adj_close"] == rows["close"]).all():
            return "total", rows.with_columns(dividend=0.0)
        return "split", with_dividends(rows)

    _refuse_raw_splits(rows, table)
    if options.basis is None and _is_auto_adjusted(rows):
        return "total", rows.with_columns(dividend=0.0)
    paying = rows.filter(pl.col("dividend") != 0)
    if options.basis == "total" or paying.is_empty():
        return options.basis or "unknown", rows.with_columns(dividend=0.0)
    if options.basis is None:
        raise table.error(
            paying["line"][0],
            "there is a dividend but no adjusted close, so the prices may or may not include dividends. "
            "Pass --basis total if they do, or --basis split if they are adjusted for splits only.",
        )
    if (negative := paying.filter(pl.col("dividend") < 0)).height:
        raise table.error(negative["line"][0], "the dividend is negative. Correct it or leave it blank.")
    return "split", rows.with_columns(pl.col("dividend").fill_null(0))


def _is_auto_adjusted(rows: pl.DataFrame) -> bool:
    """Whether the digits show that yfinance has put dividends into the prices.

    Yahoo serves every price as a float32. Adjusting keeps that close and multiplies the other prices by a ratio,
    which leaves them neither float32 nor short decimals.
    """
    close, others = rows["close"].to_numpy(), rows.select("open", "high", "low").to_numpy()

    def is_float32(prices: Floats) -> NDArray[np.bool_]:
        return np.isclose(prices, prices.astype(np.float32), rtol=1e-14, atol=0)

    def is_long(prices: Floats) -> NDArray[np.bool_]:
        return np.abs(prices - prices.round(9)) > np.abs(prices) * 1e-14

    scaled = (is_long(others) & ~is_float32(others)).any(axis=1) & is_long(close)
    return bool(is_float32(close).all() and scaled.any())


def _refuse_raw_splits(rows: pl.DataFrame, table: Table) -> None:
    """Raises where the file reports a split and the close jumps with it."""
    split, move = pl.col("split").log(), (pl.col("close") / pl.col("close").shift()).log()
    raw = rows.filter(pl.col("split") > 0, split.abs() > 0.2, (move + split).abs() < move.abs())
    if raw.height:
        raise table.error(
            raw["line"][0], "the prices are not adjusted for this split. Export the file with an adjusted close."
        )
