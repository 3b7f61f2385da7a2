"""Fetching an index's membership, oldest first, from where the stored list ends."""

from datetime import date

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.core.words import counted
from rdco_assets.data.listing import Listing
from rdco_assets.data.vendors.catalogue import membership_source
from rdco_assets.data.vendors.errors import MissingError
from rdco_assets.data.vendors.settings import MembershipVendor
from rdco_assets.data.vendors.source import EARLIEST, INDEX
from rdco_assets.workflows.data.fetching.outcome import Outcome
from rdco_assets.workflows.data.fetching.plan import FetchRequest
from rdco_assets.workflows.data.importing import NEW_TRIALS, Import, import_series, swept_through

BATCH_DATES = 24


def fetch_members(request: FetchRequest, vendor: MembershipVendor) -> Outcome:
    """A failure ends the fetch, so that the next one leaves no hole. A date with no list is passed over.

    The stored list may be a finer one from a file, so only a source that the user names can revise it.
    """
    workspace, revise = request.workspace, request.revise and request.named
    stored = request.read_history().holdout.newest_lists.get(INDEX)
    after = stored.last_date if stored and stored.last_date and not revise else EARLIEST
    found: list[date] = []
    imports: list[Import] = []
    gaps, failure = 0, None
    try:
        source = membership_source(vendor, request.connection)
        days = source.dates(after)
        for done in range(0, len(days), BATCH_DATES):
            request.progress(f"{vendor}: {INDEX} from {days[done]} ({done:,} of {counted(len(days), 'date')} done)")
            batch: list[Listing] = []
            try:
                for day in days[done : done + BATCH_DATES]:
                    try:
                        batch.append(source.members(day))
                    except MissingError:
                        gaps += 1
            finally:
                if batch:
                    rows = pl.concat(listing.rows for listing in batch).unique("date", keep="last").sort("date")
                    imports.append(
                        import_series(workspace, [Listing(INDEX, "membership", vendor, rows)], revise=revise)
                    )
                    found += rows["date"].to_list()
    except DataError as error:
        failure = str(error)
    if not failure and gaps > max(1, len(found)):
        failure = f"It has no list for most dates. Try `rdco fetch --source {vendor} --revise` later, or import a file."

    notes = [f"It has no sound list for {counted(gaps, 'date')}, on which the one before stands."] if gaps else []
    if found and found[0] <= (swept_through(request.read_history()) or date.min):
        notes.append(f"{INDEX} was given dates inside TRAIN. {NEW_TRIALS}")
    return Outcome(
        vendor,
        downloaded=len(found),
        current=int(not (found or gaps or failure)),
        lacking=gaps,
        failed=(INDEX,) if failure else (),
        failures=(f"{vendor}: {failure}",) if failure else (),
        notes=tuple(notes),
        imports=tuple(imports),
    )
