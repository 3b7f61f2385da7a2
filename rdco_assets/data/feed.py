"""Series up to one date, and the surfaces that can be built from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

import polars as pl

from rdco_assets.data.features import build_features
from rdco_assets.data.series import BILL_RATE, SERIES_SCHEMA, VIX
from rdco_assets.data.surface import Surface, build_surface


@dataclass(frozen=True, eq=False)
class Feed:
    """Each symbol's rows through `end`. Later dates are not hidden in it: they are absent."""

    end: date
    benchmark: str
    bars: Mapping[str, pl.DataFrame]
    features: pl.DataFrame

    @classmethod
    def of(cls, series: Mapping[str, pl.DataFrame], end: date, benchmark: str, cash_rate_percent: float) -> "Feed":
        """`series` holds rows by symbol, with the bill rate and VIX among them if they exist."""
        bars = {symbol: rows.filter(pl.col("date") <= end) for symbol, rows in series.items()}
        rates, vix = (bars.pop(symbol, pl.DataFrame(schema=SERIES_SCHEMA)) for symbol in (BILL_RATE, VIX))
        return cls(end, benchmark, bars, build_features(bars[benchmark], rates, vix, cash_rate_percent))

    def history_bars(self, symbols: Iterable[str]) -> int:
        """The benchmark's bars from the first bar of any of these symbols to the last."""
        spans = [(rows["date"][0], rows["date"][-1]) for symbol in symbols if len(rows := self.bars[symbol])]
        if not spans:
            return 0
        return int(self.features["date"].is_between(min(spans)[0], max(last for _, last in spans)).sum())

    def surface(self, symbols: Iterable[str], warmup: int) -> Surface:
        members = {symbol: self.bars[symbol] for symbol in symbols}
        return build_surface(members, self.bars[self.benchmark], self.features, warmup)
