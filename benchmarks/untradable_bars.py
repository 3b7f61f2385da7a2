"""Prints the counts of "Bars that give no fill" in `docs/data.md`: `python -m benchmarks.untradable_bars [--list]`.

It needs `RDCO_REAL_DATA`. Quarantined symbols are never traded, so they are counted apart. `--list` names each bar.
"""

import sys
from dataclasses import fields

import numpy as np
import polars as pl

from benchmarks.prices import FOLDER
from rdco_assets.data.quality import inspect
from rdco_assets.data.readers import ReadOptions, read_paths
from rdco_assets.data.tradable import Screen, screen

CRASH = -0.2
KINDS = [field.name for field in fields(Screen)]


def screened(series):
    """A symbol's rows with the findings, its total returns, and whether the source says that shares were traded."""
    found = screen(series.rows)
    return series.rows.with_columns(
        **{kind: getattr(found, kind) for kind in KINDS},
        symbol=pl.lit(series.symbol),
        no_fill=found.untradable,
        move=(pl.col("close") + pl.col("dividend")) / pl.col("close").shift() - 1,
        has_volume=(pl.col("volume") > 0).fill_null(False),
        never_volume=~(pl.col("volume") > 0).any(),
    )


def counts(name, bars):
    no_fill, crash = pl.col("no_fill"), pl.col("move") <= CRASH
    return bars.select(
        file=pl.lit(name),
        bars=pl.len(),
        no_volume=(pl.col("halted") & ~pl.col("has_volume")).sum(),
        token_volume=(pl.col("halted") & pl.col("has_volume")).sum(),
        **{kind: pl.col(kind).sum() for kind in ("bad_open", "bad_close")},
        bad_range=((pl.col("bad_high") | pl.col("bad_low")) & ~no_fill).sum(),
        crashes=crash.sum(),
        crashes_unfilled=(crash & no_fill).sum(),
        never_volume_unfilled=(pl.col("never_volume") & no_fill).sum(),
    )


if __name__ == "__main__":
    if FOLDER is None:
        sys.exit("Set RDCO_REAL_DATA to a folder that holds prices/*.parquet.")
    sound, quarantined = {}, []
    for path in sorted((FOLDER / "prices").glob("*.parquet")):
        for series in read_paths([path], ReadOptions()):
            faulty = inspect(series.symbol, series.rows).faults
            (quarantined if faulty else sound.setdefault(path.stem, [])).append(screened(series))
    files = {name: pl.concat(parts) for name, parts in sound.items()}
    every = pl.concat(files.values())
    groups = files | {"all sound": every, f"{len(quarantined)} quarantined": pl.concat(quarantined)}
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, tbl_formatting="MARKDOWN", float_precision=3):
        print(pl.concat(counts(name, bars) for name, bars in groups.items()))
        misprinted = every.filter(pl.col("bad_open") | pl.col("bad_close"))["move"].drop_nulls().to_numpy()
        print(f"Days denied for a bad print rose {np.sum(misprinted > 0)} times and fell {np.sum(misprinted < 0)}.")
        if "--list" in sys.argv:
            found = every.filter(pl.any_horizontal(KINDS), "has_volume")
            print(found.select("symbol", "date", "open", "high", "low", "close", "volume", "move", *KINDS))
