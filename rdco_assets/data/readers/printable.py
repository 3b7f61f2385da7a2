"""Stored series in the layout that most tools exchange."""

from collections.abc import Sequence

import polars as pl

from rdco_assets.data.series import SERIES_SCHEMA, Series


def printable_bars(series: Sequence[Series]) -> pl.DataFrame:
    """`symbol, date, open, high, low, close, adj_close, volume`, by symbol and then oldest first.

    `adj_close` is rebuilt the way Yahoo adjusts and ends at the last close, so reading it back gives the dividends.
    """
    previous = pl.when(pl.col("close") > 0).then("close").forward_fill().shift()
    step = pl.when(pl.col("dividend") < previous).then(1 - pl.col("dividend") / previous).otherwise(1.0)
    adj_close = (pl.col("close") * step.shift(-1, fill_value=1.0).cum_prod(reverse=True)).alias("adj_close")
    parts = [(each.symbol, each.rows) for each in series] or [("", SERIES_SCHEMA.to_frame())]
    return pl.concat(
        rows.select(pl.lit(symbol).alias("symbol"), "date", "open", "high", "low", "close", adj_close, "volume")
        for symbol, rows in parts
    ).sort("symbol", "date", maintain_order=True)
