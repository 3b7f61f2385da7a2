"""Turns an exception in strategy code into a `StrategyError` with its line."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from rdco_assets.core.errors import CannotRunError, StrategyError

# Strategy source is compiled under a file name with this prefix, which marks its frames in a traceback.
SOURCE_PREFIX = "<strategy "

_IMPORTS = "A strategy can import installed libraries and what is on PYTHONPATH. Copy any other code into its file."
_DATA = (
    "A strategy can use no file and no network: import other data as a custom series, and name it in "
    "`required_features`."
)
# Native libraries raise errors of their own for it: DuckDB's, PyTorch's, C++'s, and Python's for a thread's stack.
_OUT_OF_MEMORY = re.compile(r"out of memory|allocate memory|bad_alloc|can't start new thread", re.IGNORECASE)


@contextmanager
def strategy_code() -> Iterator[None]:
    """Run an author's code. Lack of memory and interrupts pass through: they are not the strategy's result."""
    try:
        yield
    except (StrategyError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:
        if _OUT_OF_MEMORY.search(str(error)):
            raise MemoryError from error
        stack = traceback.extract_tb(error.__traceback__)
        own = [place for place, frame in enumerate(stack) if frame.filename.startswith(SOURCE_PREFIX)]
        place, line = (f" at line {stack[own[-1]].lineno}", stack[own[-1]].line) if own else ("", "")
        message = f"It raised {type(error).__name__}{place}: {' '.join(str(error).split())[:300].rstrip('.')}."
        message += f" The line is `{line[:120]}`." if line else ""
        if isinstance(error, ImportError | OSError):
            fault: StrategyError = CannotRunError(f"{message} {_DATA if isinstance(error, OSError) else _IMPORTS}")
        else:
            fault = StrategyError(message)
        if own:  # A notebook shows it. The command line shows the message alone.
            fault.add_note("".join(traceback.format_list(stack[own[0] :][-20:])))
        raise fault from error
