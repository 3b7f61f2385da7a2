"""Putting one symbol's bars on a known price basis."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rdco_assets.core.units import Floats
from rdco_assets.data.readers.actions import Actions
from rdco_assets.data.readers.evidence import DECISIVE, LIKELY
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import Table
from rdco_assets.data.series import Basis


def resolve_basis(rows: pl.DataFrame, table: Table, options: ReadOptions) -> tuple[Basis, pl.DataFrame]:
    """The basis of `rows`, and the rows adjusted for splits, with a `dividend` on that basis and each `split`'s ratio.

    An adjusted close that differs from the close outranks `--basis`.
    """
    has_adjusted = bool((rows["adj_close"] != 0).any())
    differs = has_adjusted and not (rows["adj_close"] == rows["close"]).all()
    actions = Actions.of(rows, table, adjusted=differs)
    said: Basis | None = "split" if differs else options.basis
    only_adjusted = has_adjusted and not differs and not (actions.least_cash.any() and "close" in table.cells)
    if only_adjusted or (said is None and _is_auto_adjusted(rows)):
        said = "total"
    raw_split = actions.raw_splits(said_adjusted=has_adjusted or said is not None)
    basis = said or _shown_basis(actions, raw_split, has_adjusted)

    dividend, split, rescaling = np.zeros(rows.height), np.ones(rows.height), np.ones(rows.height)
    after, unstated = actions.bars[1:], np.zeros(len(raw_split), np.bool_)
    if basis == "split":
        dividend[actions.bars[:1]] = actions.first_cash
        dividend[after], unstated = actions.payouts(raw_split)
    elif actions.least_cash.any():
        actions.require_reinvested(raw_split)
    rescaling[after - 1] = np.where(unstated, actions.adjustment.step, 1 / raw_split)
    split[after] = np.where(unstated, 1 / actions.adjustment.step, actions.split)
    scale = pl.Series(rescaling[::-1].cumprod()[::-1])
    return basis, rows.with_columns(
        pl.col("open", "high", "low", "close") * scale,
        pl.col("volume") / scale,
        dividend=pl.Series(dividend) * scale,
        split=split,
    )


def _shown_basis(actions: Actions, raw_split: Floats, has_adjusted: bool) -> Basis:
    """Whether the closes fall by the stated dividends. An adjusted close that equals them suggests that they do not."""
    paying = np.append(actions.first_cash, actions.least_cash) > 0
    if not paying.any():
        return "unknown"
    falls = actions.falls(raw_split, actions.least_cash).sum()
    if has_adjusted and falls < -LIKELY:
        return "total"
    if falls <= DECISIVE:
        actions.refuse(
            paying,
            "dividend",
            "is in no adjusted close, so the prices may or may not include dividends. "
            "Pass --basis total if they do, or --basis split if they are adjusted for splits only.",
        )
    return "split"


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
