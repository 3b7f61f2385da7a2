"""`rdco fetch`: downloads in, encrypted. The workspace is locked only while a batch lands.

`sources` does the downloading. Its vendors' libraries are slow to import, so it is imported only where it is called.
"""

from rdco_assets.workflows.data.fetching.outcome import Outcome, imported
from rdco_assets.workflows.data.fetching.record import last_failures, reason_to_skip, start_schedule

__all__ = ["Outcome", "imported", "last_failures", "reason_to_skip", "start_schedule"]
