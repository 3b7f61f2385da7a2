"""What a fetch did with each source. It holds counts, symbols and dates, and no price or key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rdco_assets.core.words import listed
from rdco_assets.holdout.store.landing import Landing
from rdco_assets.holdout.store.lists import ListLanding
from rdco_assets.workflows.data.importing import Import


@dataclass(frozen=True)
class Outcome:
    """The counts are of symbols, or of a list's dates. `lacking` counts those whose absence is no failure.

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
            "absent or ended": self.lacking,
            "failed": len(self.failed),
        }
        return (", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "nothing asked") + "."

    @property
    def report(self) -> str:
        """Everything that someone who did not watch the fetch should know, a line each."""
        landings = [landing for batch in self.imports for landing in batch.landings]
        doubts = {
            "Disagrees with what was stored": [landing for landing in landings if landing.disagreements],
            "Has returns far from the stored ones": [row for row in landings if any(c.far_apart for c in row.checks)],
            "Has faults": [landing for landing in landings if landing.faults],
        }
        lines = [f"{what}: {listed(item.landed.symbol for item in found)}." for what, found in doubts.items() if found]
        return "\n".join([self.summary, *self.failures, *self.notes, *lines])


def imported(outcomes: Sequence[Outcome]) -> Import:
    """All the batches that landed, as one import that has each series and each list once."""
    batches = [batch for outcome in outcomes for batch in outcome.imports]
    landings: dict[str, Landing] = {}
    for landing in (landing for batch in batches for landing in batch.landings):
        first = landings.get(landing.landed.symbol)  # A second landing is a cross-check.
        landings[landing.landed.symbol] = replace(first, checks=first.checks + landing.checks) if first else landing
    lists: list[ListLanding] = [landing for batch in batches for landing in batch.lists]
    if lists:
        added, disagreements = sum(landing.added for landing in lists), sum(landing.disagreements for landing in lists)
        lists = [replace(lists[-1], added=added, disagreements=disagreements)]
    return Import(list(landings.values()), lists)
