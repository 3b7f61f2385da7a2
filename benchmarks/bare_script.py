"""The peer of whole commands: vectorbt sweeps 234 rules on a file of bars, and deflates their Sharpe ratios."""

import sys

import numpy as np
import pandas as pd
import vectorbt as vbt

close = pd.read_parquet(sys.argv[1]).set_index("date")["close"]
windows = np.meshgrid(np.arange(5, 70, 5), np.arange(80, 260, 10))
fast, slow = (vbt.MA.run(close, own.ravel(), short_name=f"mean{n}") for n, own in enumerate(windows))
held = fast.ma_above(slow).astype(float)
# `from_signals` would compile for 4 s in every process.
portfolio = vbt.Portfolio.from_orders(close, held.where(held.diff() != 0), "targetpercent", fees=0.0005, freq="1D")
deflated = portfolio.deflated_sharpe_ratio()
print(len(deflated), deflated.idxmax(), deflated.max())
