"""What an import or a fetch did, as text."""

from collections.abc import Sequence

from rdco_assets.cli.terminal import say, table
from rdco_assets.core.words import counted, listed
from rdco_assets.holdout.store.landing import Landing
from rdco_assets.holdout.store.lists import ListLanding
from rdco_assets.workflows.data.importing import Import

MOST_SERIES_SHOWN = 12
MOST_FAULTS_SHOWN = 40


def show_import(result: Import, revise: bool) -> None:
    outcome = "They were revised." if revise else "What was stored stands; --revise takes the new values."
    if result.landings:
        _show_series(result.landings)
        _show_doubts(result.landings, outcome, revise)
    for landing in result.lists:
        _show_list(landing, outcome)
    for note in result.notes:
        say(note)
    if result.inside:
        paths = listed(map(str, result.inside))
        say(f"Warning: {paths} lies in the workspace, where it shows the holdout. Move it out.")


def _show_series(landings: Sequence[Landing]) -> None:
    added = sum(landing.added for landing in landings)
    say(f"Imported {counted(added, 'new row')} into {counted(len(landings), 'series', 'series')}, encrypted.")
    shown = sorted(landings, key=lambda landing: landing.landed.kind == "bars")[:MOST_SERIES_SHOWN]
    table(
        ("symbol", "kind", "first", "last", "rows", "new"),
        (
            (row.symbol, row.kind, row.first_date, row.last_date, f"{row.row_count:,}", f"{landing.added:,}")
            for landing in shown
            for row in [landing.landed]
        ),
    )
    if len(landings) > len(shown):
        say(f'and {len(landings) - len(shown)} more: `rdco sql "FROM landed_bars"`', indent=2)


def _show_doubts(landings: Sequence[Landing], outcome: str, revise: bool) -> None:
    if disputed := [f"{x.landed.symbol} ({counted(x.disagreements, 'date')})" for x in landings if x.disagreements]:
        say(f"The new rows disagree with what was stored for {listed(disputed)}. {outcome}")
    checks = [check for landing in landings for check in landing.checks if check.source != check.against]
    # A revision settles its disputes, so its checks list none, however far apart the returns were.
    if not revise and (compared := sum(len(check.compared) for check in checks)):
        far = [f"{check.symbol} ({len(check.far_apart):,})" for check in checks if check.far_apart]
        found = f"Some are over one percentage point apart: {listed(far)}" if far else "All are within a point"
        say(f"Cross-checked {counted(compared, 'daily return')} against the stored ones. {found}.")
    for check in (check for landing in landings for check in landing.checks if check.source in landing.unjoined):
        quarantines = check.binding and check.comparison.contradicts()
        say(
            f"Warning: {check.symbol} in {check.source} does not look like the stored {check.symbol}, so none of its "
            "bars were added. Check the symbol; if the stored bars are the wrong ones, import this with --revise"
            + (", or name it in `data.trusted`; until then it is quarantined." if quarantines else ".")
        )
    if unknown := [landing.landed.symbol for landing in landings if landing.landed.basis == "unknown"]:
        say(
            f"{listed(unknown)} came with no adjusted close or dividends. Any not in the prices are left out. "
            "If you know, import the whole history again with --basis total (they are in) or --basis split."
        )
    if odd := [f"{landing.landed.symbol} ({landing.off_calendar:,})" for landing in landings if landing.off_calendar]:
        say(
            f"Some bars fall on days when New York was closed: {listed(odd)}. Research follows the benchmark's dates, "
            "so the benchmark should have none."
        )
    if halted := [f"{x.landed.symbol} ({x.halted_bars:,})" for x in landings if x.halted_bars and not x.faults]:
        say(f"Some bars are halted or carried forward, and no order fills on them: {listed(halted)}.")
    if bad := [f"{x.landed.symbol} ({x.misprinted_bars:,})" for x in landings if x.misprinted_bars and not x.faults]:
        say(f"Some bars have an absurd open, high, low or close, and no order fills at that price: {listed(bad)}.")
    faulty = [landing for landing in landings if landing.faults]
    if faulty:
        say("Warning: these have faults. A symbol with faults within TRAIN is quarantined, and the others go on.")
    for landing in faulty[:MOST_FAULTS_SHOWN]:
        say(f"{landing.landed.symbol}: {'; '.join(landing.faults)}.", indent=2)
    if len(faulty) > MOST_FAULTS_SHOWN:
        say(f"and {len(faulty) - MOST_FAULTS_SHOWN} more, which `rdco run` names if a surface uses them.", indent=2)
    if faulty:
        say("Import sound bars with --revise, or if these are right, name the symbol in `data.trusted`.", indent=2)


def _show_list(landing: ListLanding, outcome: str) -> None:
    version = landing.version
    if version.holds == "renames":
        say(f"Imported {landing.added:,} new renames and delistings, making {version.row_count:,}.")
        return
    say(
        f"Imported {counted(landing.added, 'new date')} of the membership of {version.name}, which now runs from "
        f'{version.first_date} to {version.last_date}. A surface follows it with `universe = "{version.name}"`.'
    )
    if landing.disagreements:
        say(
            f"The lists of {version.name} disagree on {counted(landing.disagreements, 'date')}. {outcome} "
            "A company under two tickers counts as a difference until its rename is imported."
        )
    if landing.gap:
        start, end = landing.gap
        say(
            f"Warning: {version.name} has no list between {start} and {end}, so the old members stand throughout. "
            "Import that stretch with --revise."
        )
