"""What an import or a fetch did, as text."""

from rdco_assets.cli.terminal import say, table
from rdco_assets.core.words import counted, listed
from rdco_assets.workflows.ingest import Import

MOST_SERIES_SHOWN = 12


def show_import(result: Import, revise: bool) -> None:
    landings = result.landings
    added = sum(landing.added for landing in landings)
    say(f"Imported {counted(added, 'new row')} into {counted(len(landings), 'series', 'series')}, encrypted.")
    shown = sorted(landings, key=lambda landing: landing.landed.kind == "bars")[:MOST_SERIES_SHOWN]
    table(
        ("symbol", "kind", "first", "last", "rows", "new"),
        (
            (one.symbol, one.kind, one.first_date, one.last_date, f"{one.row_count:,}", f"{landing.added:,}")
            for landing in shown
            for one in [landing.landed]
        ),
    )
    if len(landings) > len(shown):
        say(f'and {len(landings) - len(shown)} more: `rdco sql "FROM landed_bars"`', indent=2)
    if disputed := [
        f"{one.landed.symbol} ({counted(one.disagreements, 'date')})" for one in landings if one.disagreements
    ]:
        outcome = "They were revised." if revise else "What was stored stands; --revise takes the new values."
        say(f"The files disagree with what was stored for {listed(disputed)}. {outcome}")
    if unknown := [one.landed.symbol for one in landings if one.landed.basis == "unknown"]:
        say(
            f"{listed(unknown)} came with no adjusted close or dividends. Any dividends not in the prices are left out."
        )
    for landing in (one for one in landings if one.faults):
        say(
            f"Warning: {landing.landed.symbol}: {'; '.join(landing.faults)}. If that is within TRAIN, it is "
            "quarantined."
        )
    if result.inside:
        say(
            f"Warning: {listed(map(str, result.inside))} lies in the workspace, where it shows the holdout. Move "
            "it out."
        )
