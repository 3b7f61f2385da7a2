"""Reading files of daily bars, VIX values and bill rates.

`files` picks a format, the format's module (`delimited`, `typed`) turns the file into a `Table`, and `long_format`
turns any `Table` into series. Another format or vendor layout needs only to produce a `Table`.

No message here quotes a cell of data: it may be a price in the holdout.
"""

from rdco_assets.data.readers.files import read_content, read_paths, read_table
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.printable import printable_bars

__all__ = ["ReadOptions", "printable_bars", "read_content", "read_paths", "read_table"]
