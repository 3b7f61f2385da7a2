"""What a fetch did with each source. It holds counts, symbols and dates, and no price or key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rdco_assets.holdout.landing import Landing
from rdco_assets.holdout.lists import ListLanding
from rdco_assets.workflows.ingest import Import


@dataclass(frozen=True)
class Outcome:
    """The counts are of symbols, or of a list's dates. `lacking` are those that are no fault of the source to lack.

    `failed` are the symbols that were wanted and did not land, and `failures` gives the causes and the fixes.
    `behind` did land, but without the newest session.
    """

    label: str
    downloaded: int = 0
    current: int = 0
    lacking: int = 0
    failed: tuple[str, ...] = ()
    behind: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    imports: tuple[Import, ...] = ()

    @property
    def summary(self) -> str:
        counts = {
            "downloaded": self.downloaded,
            "already up to date": self.current,
            "not carried": self.lacking,
            "failed": len(self.failed),
        }
        return (", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "nothing asked") + "."


def imported(outcomes: Sequence[Outcome]) -> Import:
    """All the batches that landed, as one import that has each series and each list once."""
    batches = [batch for outcome in outcomes for batch in outcome.imports]
    landings: dict[str, Landing] = {}
    for landing in (landing for batch in batches for landing in batch.landings):
        # A symbol's second landing is its cross-check, whose small differences are no revision.
        first = landings.get(landing.landed.symbol)
        landings[landing.landed.symbol] = replace(first, checks=first.checks + landing.checks) if first else landing
    lists: list[ListLanding] = [landing for batch in batches for landing in batch.lists]
    if lists:
        added, disagreements = sum(one.added for one in lists), sum(one.disagreements for one in lists)
        lists = [replace(lists[-1], added=added, disagreements=disagreements)]
    return Import(list(landings.values()), lists)
