"""What tax takes from an account's annual growth. `docs/tax.md` gives the rules."""

import math

import numpy as np

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.engine.schedule import check_start
from rdco_assets.engine.settings import EngineSettings, TaxSettings
from rdco_assets.engine.tax_calendar import tax_calendar_of

# A large gain in a window of a few bars would overflow when it is compounded to a year.
MAX_LOG_GROWTH = 100.0


def tax_drag(
    tape: Tape, settings: TaxSettings, start: int, cash: float, returns: Floats, income: Floats, journal: Floats
) -> float:
    """Compound annual growth before tax less that after tax, with everything sold at the last close.

    `returns`, `income` and `journal` are what the kernel wrote for an untaxed account that began with `cash`. An
    account that lost everything has no drag.
    """
    if settings.account == "tax-free":
        return 0.0
    from rdco_assets.engine.settlement import settle
    from rdco_assets.engine.wash_sales import yearly_gains

    calendar = tax_calendar_of(tape)
    before, after = settle(
        returns,
        income,
        yearly_gains(journal, calendar),
        calendar.year_ends,
        start,
        cash,
        settings.account_value,
        settings.short_term_rate,
        settings.long_term_rate,
        settings.loss_offset,
        settings.qualified_dividend_share,
    )
    return _annual_growth(before, len(returns)) - _annual_growth(after, len(returns)) if before > 0.0 else 0.0


def cash_drag(tape: Tape, settings: EngineSettings, start: int) -> float:
    """The tax drag on an account that holds only cash over the bars from `start` on."""
    check_start(tape, start)
    rates = np.ascontiguousarray(tape.cash_rate[start:], dtype=np.float64)
    if len(rates) != len(tape.dates) - start:
        raise ValueError(f"The tape's cash rate does not match its {len(tape.dates)} dates.")
    interest = np.diff(np.cumprod(1.0 + rates), prepend=1.0)
    return tax_drag(tape, settings.tax, start, 1.0, rates, interest, np.empty((0, 5)))


def _annual_growth(multiple: float, bars: int) -> float:
    if multiple <= 0.0:
        return -1.0
    return math.expm1(min(math.log(multiple) * BARS_PER_YEAR / bars, MAX_LOG_GROWTH))
