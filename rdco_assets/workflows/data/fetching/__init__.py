"""`rdco fetch`: downloads in, encrypted. The workspace is locked only while a batch lands."""

from rdco_assets.workflows.data.fetching.outcome import Outcome, imported
from rdco_assets.workflows.data.fetching.record import last_failures, reason_to_skip, start_schedule
from rdco_assets.workflows.data.fetching.sources import fetch, fetch_symbols

__all__ = ["Outcome", "fetch", "fetch_symbols", "imported", "last_failures", "reason_to_skip", "start_schedule"]
