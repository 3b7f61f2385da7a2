"""What an asset's page in the UI shows. It holds nothing from the vault."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class TextTable:
    """Its cells are spelt as a person reads them."""

    columns: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class AssetPage:
    """`summary` and `facts` are plain text, and quick to work out: the page is sent again whenever they change.

    `details` gives tables and PNG charts by title, and is called only when the page is sent.
    """

    summary: str
    facts: Mapping[str, str | int] = field(default_factory=dict)
    details: Callable[[], Mapping[str, TextTable | bytes]] = dict
