"""Builds the report's warnings: failed checks, data coverage, survivorship and tax."""

from collections.abc import Sequence
from datetime import date

from rdco_assets.core.words import counted, listed
from rdco_assets.engine.settings import TaxSettings
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.report.content import SurfaceContent
from rdco_assets.storage import tables
from rdco_assets.workflows.data.asset_checks import data_quality, vendors_agree
from rdco_assets.workflows.holdout.asset_checks import access_log_complete, exceptions_signed_off
from rdco_assets.workflows.research.asset_checks import few_survivors, leakage, strategies_swept, strategy_contract
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

# A rate is carried forward, which is harmless over holidays and not over months.
STALE_RATE_DAYS = 31
STALE_LIST_DAYS = 366


def gather_caveats(state: WorkspaceState, notes: Sequence[str], surfaces: Sequence[SurfaceContent]) -> list[str]:
    workspace, train_end = state.workspace, state.require_train_end()
    caveats = strategy_contract(workspace) + strategies_swept(workspace)
    caveats += data_quality(workspace) + vendors_agree(workspace)
    caveats += exceptions_signed_off(state) + access_log_complete(state)
    caveats += [*few_survivors(workspace), *leakage(workspace), *notes]
    caveats += [
        f"{surface.name} is a hand-picked list, chosen knowing which symbols lasted. That flatters its raw Sharpe "
        "ratios and its buy-and-hold; the IR takes out its equal-weight return for this reason."
        for surface in surfaces
        if set(surface.settings.symbols) - {state.benchmark} and not (surface.synthetic or surface.settings.universe)
    ]
    for surface in surfaces:
        if surface.coverage:
            index = state.holdout.newest_lists[surface.settings.universe or ""]
            caveats.append(
                f"{surface.name} follows {index.name} as it stood on each date. {surface.coverage.statement}"
            )
            if (last := index.last_date) and (train_end - last).days > STALE_LIST_DAYS:
                caveats.append(f"The membership of {index.name} last changes on {last}, and is held from then.")
    caveats += [*_data_caveats(workspace, train_end), _tax_caveat(workspace.config.engine.tax)]
    return [*caveats, "Strategies are long-only, and see prices and volumes but no fundamentals."]


def _data_caveats(workspace: Workspace, train_end: date) -> list[str]:
    with workspace.warehouse.read() as reader:
        opens = reader.tuples(f"SELECT symbol, count(open) FROM {tables.BARS} GROUP BY symbol ORDER BY symbol")
        [(unrated,)] = reader.tuples(f"SELECT count(*) FROM {tables.FEATURES} WHERE bill_rate IS NULL")
        gaps = reader.tuples(
            f"SELECT symbol, missing_sessions FROM {tables.DATA_QUALITY} "
            "WHERE missing_sessions > 0 AND fault IS NULL ORDER BY missing_sessions DESC, symbol"
        )
        screened = reader.tuples(
            f"SELECT symbol, halted_bars + misprinted_bars AS found FROM {tables.DATA_QUALITY} "
            "WHERE found > 0 AND fault IS NULL ORDER BY found DESC, symbol"
        )
    landed, caveats = manifest(workspace.stores), []
    if close_only := [symbol for symbol, count in opens if not count]:
        caveats.append(f"There are only closes for {listed(close_only)}, so their orders fill at the next close.")
    if gaps:
        caveats.append(
            f"Exchange sessions are missing from {listed(f'{symbol} ({count:,})' for symbol, count in gaps)}. "
            "Nothing trades on them, and the next bar carries their return."
        )
    if screened:
        counts = listed(f"{symbol} ({count:,})" for symbol, count in screened)
        caveats.append(f"No order fills on a halted bar or at an absurd price, and there are some in {counts}.")
    if unknown := [symbol for symbol, _ in opens if symbol in landed and landed[symbol].basis == "unknown"]:
        caveats.append(
            f"{listed(unknown)} came with no adjusted close or dividends, so their returns may lack dividends."
        )
    if unrated:
        rate = workspace.config.data.cash_rate_percent
        caveats.append(f"Cash earns a constant {rate:g}% a year on {counted(unrated, 'date')} with no bill rate.")
    for rates in (series for series in landed.values() if series.kind == "rates"):
        if (train_end - rates.last_date).days > STALE_RATE_DAYS:
            caveats.append(f"Bill rates end on {rates.last_date}, and the last one is used from then on.")
    return caveats


def _tax_caveat(tax: TaxSettings) -> str:
    if tax.account == "tax-free":
        return "The account is tax-free, so figures after tax are the same as before."
    return (
        f"Tax is US federal tax at {tax.short_term_rate:.0%} short-term and {tax.long_term_rate:.0%} long-term, with "
        "everything sold at the end, for strategies and benchmarks alike. Equity curves, IR and DSR are before tax."
    )
