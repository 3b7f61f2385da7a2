"""`rdco import`: files in, encrypted."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from rdco_assets.core.words import listed
from rdco_assets.data.listing import Listing
from rdco_assets.data.series import Series
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.store.landing import Landing, land, landed_dates
from rdco_assets.holdout.store.lists import ListLanding
from rdco_assets.workflows.data.required_symbols import required_symbols
from rdco_assets.workflows.state import locked_state
from rdco_assets.workspace import Workspace

if TYPE_CHECKING:
    from rdco_assets.data.readers import ReadOptions

NEW_TRIALS = "The next `rdco run` counts each cell whose data has changed as a new trial."


@dataclass(frozen=True)
class Import:
    """`grown` and `revised` are the series that changed within a TRAIN that has been swept.

    `inside` are the imported paths that lie in the workspace, where they leave the holdout readable.
    """

    landings: list[Landing]
    lists: list[ListLanding]
    grown: list[str] = field(default_factory=list)
    revised: list[str] = field(default_factory=list)
    inside: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def import_files(
    workspace: Workspace,
    paths: Sequence[Path],
    options: "ReadOptions",
    *,
    revise: bool = False,
    same_download: bool = False,
) -> Import:
    """Read every file, then store all of them or none."""
    from rdco_assets.data.readers import read_files  # Slow to import, and every run loads this module.

    found, notes = read_files(paths, options)
    done = import_series(workspace, found, revise=revise, same_download=same_download)
    inside = [path for path in paths if path.resolve().is_relative_to(workspace.root)]
    return replace(done, inside=inside, notes=notes + done.notes)


def import_series(
    workspace: Workspace, incoming: Sequence[Series | Listing], *, revise: bool = False, same_download: bool = False
) -> Import:
    with locked_state(workspace) as state:
        workspace.stores.create(state.ledger)
        end = swept_through(state.history) or date.min
        reaching = {item.symbol for item in incoming if isinstance(item, Series) and item.rows["date"][0] <= end}
        before = train_rows(workspace, reaching, end)
        landings, lists = land(workspace.stores, state.ledger, incoming, revise=revise, same_download=same_download)
        after = train_rows(workspace, reaching, end)
        workspace.warehouse.publish_snapshot()
    grown = sorted(symbol for symbol, count in after.items() if count != before.get(symbol, 0))
    disputed = (landing.landed.symbol for landing in landings if revise and landing.disagreements)
    revised = [symbol for symbol in disputed if symbol in reaching]
    used = {landing.landed.symbol for landing in landings if landing.landed.kind != "bars"}
    used.update(required_symbols(workspace, state.history)[0] if grown or revised else ())
    notes = change_notes(filter(used.__contains__, grown), filter(used.__contains__, revised))
    return Import(landings, lists, grown, revised, notes=notes)


def swept_through(history: History) -> date | None:
    """The TRAIN end, if there are trials."""
    return history.holdout.train_end if history.book.trials else None


def change_notes(grown: Iterable[str], revised: Iterable[str]) -> list[str]:
    changes = {"gained dates inside TRAIN": list(grown), "had revisions, maybe inside TRAIN": list(revised)}
    return [f"{listed(symbols)} {change}. {NEW_TRIALS}" for change, symbols in changes.items() if symbols]


def train_rows(workspace: Workspace, symbols: Collection[str], end: date) -> dict[str, int]:
    dates = landed_dates(workspace.stores, symbols) if symbols else {}
    return {symbol: bisect_right(days, end) for symbol, days in dates.items()}
