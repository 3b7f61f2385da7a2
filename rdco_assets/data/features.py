"""The parameter-free inputs that every surface shares."""

import polars as pl

from rdco_assets.core.units import BARS_PER_YEAR

# VIX misses the odd trading day. Past this, a stale value is worse than none.
VIX_CARRY = "7d"


def build_features(
    benchmark: pl.DataFrame, rates: pl.DataFrame, vix: pl.DataFrame, cash_rate_percent: float
) -> pl.DataFrame:
    """One row for each of the benchmark's bars: `date`, `benchmark_return`, `bill_rate`, `cash_rate` and `vix`.

    The inputs are series' rows. A bar earns the last bill rate dated before it, as a rate is published a day late.
    """
    total_return = (pl.col("close") + pl.col("dividend")) / pl.col("close").shift(1) - 1
    annual_percent = pl.col("bill_rate").fill_null(cash_rate_percent)
    return (
        benchmark.select("date", benchmark_return=total_return.fill_null(0.0))
        .join_asof(rates.select("date", bill_rate="close"), on="date", allow_exact_matches=False)
        .with_columns(cash_rate=annual_percent / 100 / BARS_PER_YEAR)
        .join_asof(vix.select("date", vix="close"), on="date", tolerance=VIX_CARRY)
    )
