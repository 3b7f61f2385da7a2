"""The public name of `rdco_assets.strategy.indicators`. Both names give the same module object."""

import sys

from rdco_assets.strategy.indicators import *  # noqa: F403  For type checkers, which do not follow the next line.

sys.modules[__name__] = sys.modules["rdco_assets.strategy.indicators"]
