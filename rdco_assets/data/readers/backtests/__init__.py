"""Reading backtests that another tool made, with their benchmarks and the cash rate.

`sources` opens a file or a frame as a `Grid` of cells, through `text` or `frames`. `wide` and `long_rows` turn that
into `Columns` of numbers by date. `periods` finds the frequency and `units` what the numbers mean, and `variants`
makes returns of them. `benchmarks` and `cash` put other series on the same periods, through `alignment`.
"""

from rdco_assets.data.readers.backtests.options import CashUnits, Stamps, Units, Values
from rdco_assets.data.readers.backtests.periods import Frequency
from rdco_assets.data.readers.backtests.read import Backtests, read_backtests

__all__ = ["Backtests", "CashUnits", "Frequency", "Stamps", "Units", "Values", "read_backtests"]
