"""Interprets `--symbol`: it selects among a file's symbols, or names the bars of a file with one."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from rdco_assets.data.readers.file_names import plain_ticker
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.data.symbols import normal_symbol

_ALIASES = {"VIX": VIX, "VIXCLS": VIX, "$VIX": VIX, "DTB3": BILL_RATE, "DGS3MO": BILL_RATE, "UST_3M": BILL_RATE}


@dataclass(frozen=True)
class Choice:
    """The symbols `wanted`, or empty for all. `names` lets a single one label unnamed bars, `renames` named ones."""

    wanted: tuple[str, ...]
    names: bool
    renames: bool

    @classmethod
    def of(cls, options: ReadOptions) -> Self:
        typed = [] if options.symbol is None else options.symbol.split(",")
        wanted = tuple(dict.fromkeys(stored_symbol(text, options) for text in typed))
        return cls(wanted, names=len(wanted) == 1, renames=len(wanted) == 1)

    def among(self, named: Sequence[str | None]) -> Self:
        """The choice within one of several files or sheets, so that `--symbol SPY` does not relabel QQQ.csv."""
        return self if len(named) == 1 else replace(self, names=self.names and not any(named), renames=False)

    def takes(self, symbol: str) -> bool:
        return not self.wanted or symbol in self.wanted


def stored_symbol(text: str, options: ReadOptions) -> str:
    """The symbol under which `text` is stored: the names of VIX and of the bill rate each become one."""
    symbol = normal_symbol(plain_ticker(unicodedata.normalize("NFKC", text)))
    return symbol if options.kind == "bars" else _ALIASES.get(symbol, symbol)
