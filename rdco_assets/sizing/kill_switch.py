"""The kill switch. A halted account closes its satellites and followed mandates, and buys nothing until resumed."""

from rdco_assets.core.errors import RefusedError
from rdco_assets.sizing.book import Book
from rdco_assets.sizing.settings import SizingSettings

# A fall of exactly the kill switch's drawdown fires it, whatever the last bits say.
DRAWDOWN_TOLERANCE = 1e-12


def fires(book: Book, equity: float, settings: SizingSettings) -> bool:
    """Whether `equity` is `kill_drawdown` or more under the peak of a book that is not halted yet."""
    return not book.halted and equity <= book.peak * (1 - settings.kill_drawdown + DRAWDOWN_TOLERANCE)


def reason(equity: float, peak: float) -> str:
    return f"The kill switch fired: equity is {1 - equity / peak if peak > 0 else 1.0:.1%} under its peak."


def halt(book: Book) -> Book:
    """Pulls the kill switch by hand. The next plan acts on it."""
    return book.but(halted=True)


def resume(book: Book) -> Book:
    """Ends a halt. Today's equity is the new peak, and every strategy decides afresh at the next plan."""
    if not book.halted:
        raise RefusedError("Trading is not halted, so there is nothing to resume.")
    return book.but(
        halted=False,
        peak=book.equity,
        mandates=tuple(mandate.but(decided_on=None) for mandate in book.mandates),
        holdings=tuple(h.but(goal=None, cause=None) if h.cause == "halt" and h.lots else h for h in book.holdings),
    )
