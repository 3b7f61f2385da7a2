"""Prices as they traded, beside each day's return and a cumulative split factor, as CRSP gives them."""

from dataclasses import replace

import numpy as np
import polars as pl

from rdco_assets.core.exchange import calendars
from rdco_assets.core.words import counted, listed
from rdco_assets.data.readers.dates import parse_dates
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import Table

NUMBERS = ("return", "price_return", "factor")

# A return that is missing is a letter, or one of these numbers. So is a volume.
_MISSING_CODE = r"^[A-Z]$|^-(44|55|66|77|88|99)(\.0*)?$"
# Returns and factors have six decimals, and prices five.
_RETURN_ROUNDING, _FACTOR_ROUNDING, _PRICE_ROUNDING = 5e-6, 1e-6, 1e-5
# A return falls short of its prices only at a rare event that the factor leaves out.
_MOST_SHORTFALLS = 0.05
# With no factor or price return to say which it is, a larger payout may be a split.
_LARGEST_PLAIN_DIVIDEND = 0.15


def with_plain_cells(table: Table, options: ReadOptions) -> Table:
    """The table with blanks for the codes of missing values, and one symbol for each security."""
    coded = [name for name in ("return", "price_return", "volume", "delisting") if name in table.cells.columns]
    cells = table.cells.with_columns(
        pl.when(~pl.col(name).cast(pl.String).str.contains(_MISSING_CODE)).then(name) for name in coded
    )
    table = replace(table, cells=cells)
    if "security" in cells.columns:
        table = replace(table, cells=cells.with_columns(symbol=_last_tickers(table, options)))
    if "delisting" in cells.columns:
        ended = table.cells.filter(pl.col("delisting").cast(pl.String).str.contains("[1-9]"))
        if ended.height:
            whose = f" of {listed(ended['symbol'].unique().sort())}" if "symbol" in ended.columns else ""
            options.note(f"{table.source}: the delisting return{whose} is left out. Bars end at the last price.")
    return table


def traded_prices(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with positive closes, and with the payouts of one day added up, since each has a row of its own.

    A negative close is the midpoint of a day with no trade, whose high and low are quotes. A close of zero is missing.
    """
    traded, paid = pl.col("close") > 0, pl.col("dividend") != 0
    day = ["symbol", "date"]
    payouts = rows.filter(paid).unique(pl.exclude("line")).group_by(day).agg(pl.col("dividend").sum())
    return rows.with_columns(
        pl.when(traded).then(pl.col("open", "high", "low").abs()), pl.col("close").abs().replace(0, None)
    ).update(payouts, on=day)


def with_stated_events(rows: pl.DataFrame, table: Table, options: ReadOptions) -> pl.DataFrame:
    """One symbol's rows, oldest first, with the `split`, `dividend` and `adj_close` that its returns and factors state.

    A return covers one session, so it says nothing about a row that follows a gap.
    """
    if rows.height < 2 or not any(rows[name].count() for name in (*NUMBERS, "dividend", "split")):
        return rows
    days = rows["date"].to_numpy()
    follows = np.append(False, np.busday_count(days[:-1] + 1, days[1:], busdaycal=calendars().actual) == 0)
    events = _with_payouts(_with_splits(rows.with_columns(follows=follows, before=pl.col("close").shift())))
    payout, split = pl.col("payout"), pl.col("split").fill_null(1)

    if (shortfalls := events.filter(payout < 0)).height > max(2, _MOST_SHORTFALLS * rows.height):
        raise table.error(
            shortfalls["line"][0],
            "the return does not match the prices, here and on many other days. Export it as a fraction with six "
            "decimals, or delete its column.",
        )
    unexplained = (1 + pl.col("return") - pl.col("growth") - payout).abs() > pl.col("noise")
    if gaps := events.filter(~pl.col("follows") & unexplained & pl.col("price_return").is_null()).height:
        options.note(
            f"{table.source}: {rows['symbol'][0]} has {counted(gaps, 'gap')} across which its return does not match "
            "its prices, so a dividend there may be missed. Export every day's row, or add DIVAMT and RETX."
        )
    is_cash = pl.col("split").is_not_null() | (payout < _LARGEST_PLAIN_DIVIDEND) | (payout == pl.col("declared"))
    # The amount that is listed for a spin-off is in the factor already.
    unpaid = pl.when(split == 1).then(pl.col("dividend"))
    return events.with_columns(
        dividend=pl.when(is_cash & (payout > 0)).then(payout * pl.col("before") / split).otherwise(unpaid),
        adj_close=(pl.col("growth") + payout).fill_null(1).cum_prod(),
    ).select(rows.columns)


def _with_splits(rows: pl.DataFrame) -> pl.DataFrame:
    """Sets `split`, null where nothing states it, and adds the price's `growth` and the `noise` of rounding in that."""
    close, before, factor = pl.col("close"), pl.col("before"), pl.col("factor").replace(0, None).forward_fill()
    noise = _RETURN_ROUNDING + _PRICE_ROUNDING / pl.min_horizontal(close, before) * pl.max_horizontal(1, close / before)
    surplus = pl.when("follows").then(1 + pl.col("price_return") - close / before)
    implied = pl.when(surplus.abs() <= noise).then(1.0).otherwise(1 + surplus * before / close)
    rows = rows.with_columns(split=pl.coalesce(factor.shift() / factor, pl.col("split").replace(0, None), implied))
    split = pl.col("split").fill_null(1)
    from_factor = pl.when(split != 1).then(_FACTOR_ROUNDING / pl.min_horizontal(factor, factor.shift()))
    return rows.with_columns(growth=close * split / before, noise=noise + from_factor.fill_null(0))


def _with_payouts(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the dividend that is `declared` and the `payout` that the return holds, as shares of the previous close."""
    declared = pl.col("dividend").fill_null(0) * pl.col("split").fill_null(1) / pl.col("before")
    total, noise = pl.col("return"), pl.col("noise")
    held = pl.coalesce(pl.when("follows").then(1 + total - pl.col("growth")), total - pl.col("price_return"), declared)
    payout = pl.when((held - declared).abs() <= noise).then(declared).when(held.abs() > noise).then(held).otherwise(0.0)
    return rows.with_columns(declared=declared, payout=payout)


def _last_tickers(table: Table, options: ReadOptions) -> pl.Series:
    """The ticker under which each row's security last traded, which tells it from any other that had that ticker."""
    cells = table.cells.select(
        pl.col("^(security|symbol|share_class)$").cast(pl.String), date=parse_dates(table, "date", options)
    )
    cells = cells.with_columns(
        pl.lit(None, pl.String).alias(name) for name in ("symbol", "share_class") if name not in cells.columns
    )
    securities = (
        cells.drop_nulls(["security", "date"])
        .group_by("security")
        .agg(pl.col("symbol", "share_class").sort_by("date").drop_nulls().last(), pl.col("date").max())
        .with_columns(symbol=pl.coalesce("symbol", "security"))
    )
    symbol, shares = pl.col("symbol"), pl.col("symbol").is_duplicated()
    is_last = pl.col("date") == pl.col("date").max().over("symbol")
    is_heir = is_last & (is_last.sum().over("symbol") == 1)
    classed = pl.when(shares & ~is_heir).then(pl.format("{}.{}", "symbol", "share_class"))
    securities = securities.with_columns(symbol=pl.coalesce(classed, symbol))
    names = pl.when(is_heir).then(symbol).otherwise(pl.format("{}-{}", "symbol", "security"))
    named = dict(securities.select("security", names).iter_rows())
    return cells["security"].replace_strict(named, default=None, return_dtype=pl.String)
