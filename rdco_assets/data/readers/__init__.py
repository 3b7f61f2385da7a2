"""Reading files of daily bars, VIX values, bill rates, custom series and lists of tickers.

`entries` opens folders and archives, and `formats` hands each file to its format's module, which uses `header` to turn
it into `Table`s. `long_format`, `returns`, `custom`, `membership`, `renames` and `lots` each turn one kind of `Table`
into what is stored. `backtests` reads other tools' backtests, from the same formats.

No message here quotes a cell of data: it may be a price in the holdout.
"""

from rdco_assets.data.readers.files import read_content, read_files, read_lots, read_paths, read_table
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.printable import printable, printable_bars

__all__ = [
    "ReadOptions",
    "printable",
    "printable_bars",
    "read_content",
    "read_files",
    "read_lots",
    "read_paths",
    "read_table",
]
