"""Tells a fund's stocks from its cash, futures and other holdings."""

from dataclasses import replace

import polars as pl

from rdco_assets.data.readers.table import Table

_EQUITY = r"(?i)^((us_)?equit(y|ies)|(common )?stocks?)$"
_SP500_FUNDS = ["IVV", "SPY", "VOO"]
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What marks a holding as no stock, by the column that it is in. CASH and USD are tickers, so those need a name.
_NO_STOCK = {
    "security_type": r"(?i)currenc|cash|future|forward|swap|option|money market|bond|bill|warrant|rights?\b|synthetic",
    "description": (
        r"(?i)^(u\.?s\.? dollars?|(usd )?cash(\s*(&|and|/).*| collateral| component| usd)?|contra .*)$"
        rf"|money m(ar)?ke?t|\be-?mini\b|\b({_MONTHS}) ?\d\d$"
    ),
    # The last is Bloomberg's stand-in for something that is not listed.
    "symbol": r"(?i)^(-cash-|cash[_ ]usd|\d{7}[A-Z])$",
}


def stock_holdings(table: Table) -> Table:
    """A list of a fund's holdings without those that are not stocks. Any other list is unchanged."""
    cells = table.cells
    if "asset_class" in cells.columns:
        cells = cells.filter(pl.col("asset_class").cast(pl.String).str.contains(_EQUITY))
    if "weight" in cells.columns:
        cells = cells.drop_nulls("symbol")
        for field in _NO_STOCK.keys() & set(cells.columns):
            cells = cells.filter(~pl.col(field).cast(pl.String).str.contains(_NO_STOCK[field]).fill_null(False))
        if "group" in cells.columns:
            cells = cells.with_columns(pl.col("group").cast(pl.String).replace(_SP500_FUNDS, "sp500"))
        # Some funds write `DKNG UW`, with Bloomberg's code for the exchange.
        cells = cells.with_columns(pl.col("symbol").cast(pl.String).str.replace(r"^(\S+ [A-Z]{2})$", "$1 Equity"))
    return replace(table, cells=cells)
