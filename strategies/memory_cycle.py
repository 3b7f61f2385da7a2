"""An example thesis. Its cycle dates, and the anchor history beside it, are illustrative and were not researched."""

from dataclasses import dataclass

from rdco_assets import Anchor, Metadata, Strategy


@dataclass(frozen=True)
class MemoryCycle(Strategy):
    metadata = Metadata(
        family="capital-cycle",
        name="memory_cycle",
        sleeve="conviction-core",
        economic_prior=(
            "Memory is a commodity whose factories take two years to build. Makers cut spending together in a glut, "
            "so the shortage that follows outlasts what the share price assumed, until they all build again."
        ),
        prior_strength="med",
    )
    exit_class = "anchor-break"
    symbols = {"MU": 1.0}
    anchors = (
        Anchor("pricing", "high", "DRAM contract prices are flat or rising. Broken by two quarters of falls."),
        Anchor("supply", "high", "Makers' capital spending grows no faster than demand. Broken by a race to build."),
        Anchor("inventory", "high", "Customers hold under eight weeks of stock. Broken above twelve."),
        Anchor("demand", "med", "Memory in each server and phone keeps growing."),
    )
    # From one trough to the next.
    cycle_starts = ("1998-07-01", "2003-03-03", "2009-01-02", "2013-01-02", "2016-06-01", "2019-07-01", "2023-01-03")
    first_stake = 0.5
    add_stake = 0.25
