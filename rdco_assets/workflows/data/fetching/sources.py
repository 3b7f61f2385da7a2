"""Which sources are asked, and for what."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import httpx

from rdco_assets.core.errors import RefusedError
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.data.vendors.settings import BarVendor, LevelVendor, Vendor
from rdco_assets.data.vendors.source import INDEX, Connection
from rdco_assets.data.vendors.timing import Clock
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.workflows.data.fetching.members import fetch_members
from rdco_assets.workflows.data.fetching.outcome import Outcome
from rdco_assets.workflows.data.fetching.plan import FetchRequest, SymbolsToFetch
from rdco_assets.workflows.data.fetching.record import editing_record
from rdco_assets.workflows.data.fetching.series import fetch_series
from rdco_assets.workflows.data.importing import swept_through
from rdco_assets.workflows.data.required_symbols import required_symbols
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

LEVELS: dict[LevelVendor, str] = {"cboe": VIX, "fred": BILL_RATE}

log = logging.getLogger("rdco")


def fetch(
    workspace: Workspace,
    source: Vendor | None = None,
    symbols: Sequence[str] = (),
    *,
    revise: bool = False,
    progress: Callable[[str], None] = log.info,
    clock: Clock | None = None,
) -> list[Outcome]:
    """Bring the configured sources up to date, or only this source or these symbols.

    A source's failure is part of its outcome. Only the workspace's own faults raise.
    """
    chosen = tuple(dict.fromkeys(map(normal_symbol, symbols)))
    is_sealed = WorkspaceState.read(workspace).holdout.epoch is not None
    with _connection(workspace, clock or Clock()) as connection:
        request = FetchRequest(workspace, connection, progress, is_sealed, revise, named=bool(source or chosen))
        outcomes = [_from_source(request, source, chosen)] if source else list(_from_configured(request, chosen))
    if not chosen:
        with editing_record(workspace) as record:
            for label in [] if source else record.sources:
                record.of(label).failures = []
            for outcome in outcomes:
                record.of(outcome.label).failures = list(outcome.failures)
    return outcomes


def fetch_symbols(
    workspace: Workspace, source: BarVendor, symbols: Sequence[str], *, clock: Clock | None = None
) -> Outcome:
    """Bring these symbols' bars up to date from this source, even if another has already given the newest bar."""
    return fetch(workspace, source, symbols, clock=clock)[0] if symbols else Outcome(source)


@contextmanager
def _connection(workspace: Workspace, clock: Clock) -> Iterator[Connection]:
    try:
        client = httpx.Client()
    except (ImportError, ValueError, OSError, httpx.InvalidURL):
        raise RefusedError(
            "The environment names a proxy or a certificate that cannot be used. Check HTTPS_PROXY, ALL_PROXY and "
            "SSL_CERT_FILE."
        ) from None
    with client:
        yield Connection(workspace.config.fetch, clock, client, workspace.warehouse.folder / "yfinance")


def _from_source(request: FetchRequest, source: Vendor, chosen: tuple[str, ...]) -> Outcome:
    if source == "cboe" or source == "fred":
        if chosen not in ((), (LEVELS[source],)):
            raise RefusedError(f"{source} gives only {LEVELS[source]}. Leave out --symbol.")
        return _level(request, source)
    if source == "wikipedia" or source == "ishares":
        if chosen:
            raise RefusedError(f"{source} gives an index's members, not bars. Leave out --symbol.")
        return fetch_members(request, source)
    if levels := [vendor for vendor, symbol in LEVELS.items() if symbol in chosen]:
        raise RefusedError(f"{LEVELS[levels[0]]} comes from {levels[0]}. Leave out --source.")
    return fetch_series(request, source, SymbolsToFetch(chosen) if chosen else _required_bars(request))


def _from_configured(request: FetchRequest, chosen: tuple[str, ...]) -> Iterator[Outcome]:
    settings = request.connection.settings
    bars = tuple(symbol for symbol in chosen if symbol not in LEVELS.values())
    if bars and settings.bars == "none":
        raise RefusedError("`fetch.bars` names no source. Give one there, or with --source.")
    if INDEX in request.workspace.config.universes and not chosen and settings.membership != "none":
        yield fetch_members(request, settings.membership)  # First, since it says whose bars are wanted.
    to_fetch = SymbolsToFetch(bars) if chosen else _required_bars(request)
    if to_fetch.symbols and settings.bars != "none":
        yield fetch_series(request, settings.bars, to_fetch)
    if to_fetch.symbols and settings.cross_check != "none":
        second = SymbolsToFetch(to_fetch.symbols, optional=set(to_fetch.symbols), is_cross_check=True)
        yield fetch_series(replace(request, revise=False), settings.cross_check, second)
    for vendor, is_on in zip(LEVELS, (settings.vix, settings.rates), strict=True):
        if LEVELS[vendor] in chosen if chosen else is_on:
            yield _level(request, vendor)


def _required_bars(request: FetchRequest) -> SymbolsToFetch:
    unwanted = {*request.workspace.config.invented_symbols, *LEVELS.values()}
    symbols, optional = required_symbols(request.workspace, request.read_history())
    return SymbolsToFetch(tuple(symbol for symbol in symbols if symbol not in unwanted), optional)


def _level(request: FetchRequest, vendor: LevelVendor) -> Outcome:
    """Every cell earns the bill rate, and any may read VIX. So neither enters a swept TRAIN unasked."""
    symbol, train_end = LEVELS[vendor], swept_through(request.read_history())
    stored = manifest(request.workspace.stores).get(symbol) if train_end else None
    if train_end and (not stored or stored.last_date < train_end) and not (request.named or request.revise):
        cells = "every cell" if vendor == "fred" else "every cell that reads it"
        note = (
            f"{symbol} was left out: it would add dates to TRAIN, which makes {cells} a new trial. To accept that, "
            f"run `rdco fetch --source {vendor}`."
        )
        return Outcome(vendor, notes=(note,))
    return fetch_series(request, vendor, SymbolsToFetch((symbol,)))
