"""Tells a result that is too good to be true. It warns, and is no gate."""

from rdco_assets.validation.gates.results import GateResult

# An annual IR that a long-only rule on daily bars does not keep up for years.
MAX_PLAUSIBLE_IR = 3.0
# The DSR from which the luck of the search is no explanation.
BEYOND_LUCK = 0.95


def is_implausible(result: GateResult) -> bool:
    return is_beyond_belief(result.ir, result.gated_dsr, survived=result.passed)


def is_beyond_belief(ir: float | None, dsr: float | None, *, survived: bool) -> bool:
    """On a short history, luck gives the best of N such an IR. Gate 1 says that already, so it is not flagged here."""
    return (ir or 0.0) > MAX_PLAUSIBLE_IR and (survived or (dsr or 0.0) >= BEYOND_LUCK)


def implausible_text(label: str, surface: str, ir: float) -> str:
    return (
        f"{label} on {surface} is too good to be true. Its edge over the market (IR) is {ir:.1f}, and on real daily "
        f"bars over {MAX_PLAUSIBLE_IR:g} is implausible. Look for dates, trades or a model that were taken from the "
        "whole history, stale or smoothed prices, and a series that was not known on its dates."
    )
