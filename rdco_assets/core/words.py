"""Small pieces of the sentences that rdco prints."""

from collections.abc import Iterable
from difflib import get_close_matches


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 trial`, `1,200 trials`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 8) -> str:
    """The first few names, and how many are left out."""
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def marked(name: str, is_synthetic: bool) -> str:
    """A name, which says so if the prices behind it are invented."""
    return f"{name} (synthetic)" if is_synthetic else name


def with_remedy(fault: str, remedy: str) -> str:
    """The fault, and then the remedy unless the fault names a command of its own."""
    return fault if "`rdco " in fault else f"{fault} {remedy}"


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A question to append to a message, or nothing if no known word is close."""
    close = get_close_matches(typed, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""
