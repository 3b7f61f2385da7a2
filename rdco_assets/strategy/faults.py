"""Turns an exception in strategy code into a `StrategyError` with its line number."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from rdco_assets.core.errors import StrategyError

# Strategy source is compiled under a file name with this prefix, which marks its frames in a traceback.
SOURCE_PREFIX = "<strategy "


@contextmanager
def strategy_code() -> Iterator[None]:
    """Run an author's code. Lack of memory and interrupts pass through: they are not the strategy's result."""
    try:
        yield
    except (StrategyError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(SOURCE_PREFIX)]
        place = f" at line {frames[-1].lineno}" if frames else ""
        text = " ".join(str(error).split())[:300].rstrip(".")
        raise StrategyError(f"It raised {type(error).__name__}{place}: {text}.") from error
