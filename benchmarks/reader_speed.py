"""Prints the timings in `docs/files.md`: `python -m benchmarks.reader_speed`."""

import io
import time
import zipfile
from datetime import date

import numpy as np
import polars as pl

from rdco_assets.data.calendar import sessions_after
from rdco_assets.data.readers import ReadOptions, read_content

BARS = 2500


def bars(symbols):
    close = (100 * np.exp(np.random.default_rng(0).normal(0, 0.01, (symbols, BARS)).cumsum(axis=1))).round(4).ravel()
    names = pl.DataFrame({"symbol": [f"S{number}" for number in range(symbols)]})
    rows = names.join(pl.DataFrame({"date": sessions_after(date(2010, 1, 1), BARS)}), how="cross")
    return rows.with_columns(open=close, high=close, low=close, close=close, adj_close=close, volume=10**6)


def write_zip(rows, buffer):
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for part in rows.partition_by("symbol"):
            archive.writestr(f"{part['symbol'][0]}.us.txt", part.write_csv())


FORMATS = {
    "csv": (40, pl.DataFrame.write_csv),
    "wide csv": (40, lambda rows, buffer: rows.pivot("symbol", index="date", values="close").write_csv(buffer)),
    "parquet": (40, pl.DataFrame.write_parquet),
    "zip": (40, write_zip),
    "json": (10, pl.DataFrame.write_json),
    "xlsx": (2, pl.DataFrame.write_excel),
}

if __name__ == "__main__":
    for name, (symbols, write) in FORMATS.items():
        for count in (symbols, symbols * 10):
            buffer = io.BytesIO()
            write(bars(count), buffer)
            start = time.process_time()
            rows = sum(series.rows.height for series in read_content(buffer.getvalue(), "file.csv", ReadOptions()))
            print(f"{name:10}{rows:>12,} rows{time.process_time() - start:8.2f} s of CPU")
