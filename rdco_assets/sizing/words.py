"""Money, shares and limits as they are printed."""

from rdco_assets.sizing.limits import Limit

_TITLES = {
    "drawdown": "Fall from the peak",
    "heat": "Heat (the loss at every stop)",
    "cash": "Invested",
    "volatility": "Volatility of the followed mandates, a year",
}
_SYMBOL_TITLES = {"name": "Name", "cluster": "Correlation cluster"}


def dollars(amount: float | None) -> str:
    return "" if amount is None else f"{'-' * (round(amount, 2) < 0)}${abs(amount):,.2f}"


def signed_dollars(amount: float) -> str:
    return "+" * (round(amount, 2) > 0) + dollars(amount)


def signed_percent(share: float | None) -> str:
    """To a basis point, since a day's return is small."""
    return "" if share is None else f"{share:+z.2%}"


def whole_dollars(amount: float) -> str:
    return f"{'-' * (round(amount) < 0)}${abs(amount):,.0f}"


def share_count(quantity: float) -> str:
    return f"{quantity:,.4f}".rstrip("0").rstrip(".")


def limit_title(limit: Limit) -> str:
    return _TITLES.get(limit.kind) or f"{_SYMBOL_TITLES[limit.kind]} {', '.join(limit.symbols)}"
