"""Which series are already returns over cash, as far as their names show it."""

import re
from collections.abc import Iterable

from rdco_assets.data.readers.columns import key

# French's and AQR's names for the returns of positions that take no capital.
_LONG_SHORT = {"smb", "hml", "hmlff", "hmldevil", "rmw", "umd", "wml", "strev", "ltrev", "bab", "qmj"}
_MARKET_OVER_CASH = {"mktrf", "rmrf", "marketrf"}
# Away from other factors these count only as French spells them, since `mom` is also a user's own strategy.
_AS_SPELLED = ("Mom", "CMA")
_EXCESS = re.compile(r"excess|(-|minus)[ _]?rf$", re.IGNORECASE)
_TOTAL = re.compile(r"(spy|voo|ivv|vti|qqq|iwm|efa|eem|agg|tlt|ief|gld|spx|gspc|sp500)(ret(urns?)?)?|.*total.*")


def has_factors(names: Iterable[str]) -> bool:
    """Whether any of the names is a library's factor beyond doubt."""
    return any(key(name) in _LONG_SHORT or key(name) in _MARKET_OVER_CASH for name in names)


def is_long_short(name: str, *, beside_factors: bool) -> bool:
    return key(name) in _LONG_SHORT or name in _AS_SPELLED or (beside_factors and key(name) in map(key, _AS_SPELLED))


def says_over_cash(name: str) -> bool:
    """Whether the name spells it out, as `Mkt-RF` and `mkt_excess` do."""
    return key(name) in _MARKET_OVER_CASH or _EXCESS.search(name) is not None


def says_total(name: str) -> bool:
    """Whether the name is a common fund's or index's, or has `total` in it."""
    return _TOTAL.fullmatch(key(name)) is not None
