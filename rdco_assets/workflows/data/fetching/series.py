"""Fetching bars, VIX or rates from one source, and landing them in batches."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import get_args

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.core.words import listed
from rdco_assets.data.series import BILL_RATE, VIX, Series
from rdco_assets.data.vendors.catalogue import series_source
from rdco_assets.data.vendors.errors import BadReplyError, MissingError, UnavailableError
from rdco_assets.data.vendors.settings import BarVendor, LevelVendor, Vendor
from rdco_assets.data.vendors.source import EARLIEST, SeriesSource
from rdco_assets.holdout.store.landing import landed_dates, manifest
from rdco_assets.workflows.data.fetching.outcome import Outcome
from rdco_assets.workflows.data.fetching.plan import OVERLAP, FetchRequest, SymbolsToFetch, plan
from rdco_assets.workflows.data.fetching.record import editing_record, read_record
from rdco_assets.workflows.data.importing import Import, change_notes, import_series

BATCH_SYMBOLS = 50
MAX_BAD_REPLIES_IN_A_ROW = 3
# Rows that end this long before the newest session have stopped, and are not merely late.
STOPPED_AFTER = timedelta(days=14)
# An outage can look like a run of unknown or faulty symbols. Every source of bars has this one, so it tells them apart.
PROBE_SYMBOL = "SPY"


def fetch_series(request: FetchRequest, vendor: BarVendor | LevelVendor, to_fetch: SymbolsToFetch) -> Outcome:
    label = f"{vendor} (cross-check)" if to_fetch.is_cross_check else vendor
    try:
        source = series_source(vendor, request.connection)
    except UnavailableError as error:
        return Outcome(label, failed=to_fetch.symbols, failures=(f"{label}: {error}",))
    return _Download(request, label, source, to_fetch).run()


class _Download:
    def __init__(self, request: FetchRequest, label: str, source: SeriesSource, to_fetch: SymbolsToFetch) -> None:
        self.request, self.label, self.source, self.to_fetch = request, label, source, to_fetch
        self.workspace, self.newest = request.workspace, source.newest()
        self.stored = manifest(self.workspace.stores)
        self.imports: list[Import] = []
        self.delivered: dict[str, date] = {}
        self.lacking: list[str] = []
        self.causes: dict[str, str] = {}
        self.bad_replies = 0

    def run(self) -> Outcome:
        known = read_record(self.workspace).of(self.label)
        todo = plan(self.request, self.to_fetch, self.stored, known, self.newest)
        asks = list(todo.starts.items())
        try:
            for done in range(0, len(asks), BATCH_SYMBOLS):
                batch = asks[done : done + BATCH_SYMBOLS]
                self.request.progress(f"{self.label}: {listed(dict(batch), 3)} ({done:,} of {len(asks):,} done)")
                self._fetch_batch(batch)
        except UnavailableError as error:
            settled = {*self.delivered, *self.lacking, *self.causes}
            self.causes |= {symbol: str(error) for symbol in todo.starts if symbol not in settled}

        by_cause = defaultdict(list)
        for symbol, cause in self.causes.items():
            by_cause[cause].append(symbol)
        arrived = {s: last for s, last in self.delivered.items() if s not in self.causes and s not in self.lacking}
        behind = () if self.to_fetch.is_cross_check else tuple(s for s, last in arrived.items() if last < self.newest)
        joined = (s for s in arrived if todo.starts[s] > EARLIEST and s not in known.through)
        unread = [s for s in joined if self.stored[s].source not in get_args(Vendor)]
        grown = (symbol for done in self.imports for symbol in done.grown)
        revised = (symbol for done in self.imports for symbol in done.revised)
        return Outcome(
            self.label,
            downloaded=len(arrived),
            current=todo.current,
            lacking=todo.lacking + len(self.lacking),
            failed=tuple(self.causes),
            behind=behind,
            failures=tuple(f"{self.label}, for {listed(symbols)}: {cause}" for cause, symbols in by_cause.items()),
            notes=(*self._notes(behind, unread), *change_notes(grown, revised)),
            imports=tuple(self.imports),
        )

    def _notes(self, behind: Sequence[str], unread: Sequence[str]) -> list[str]:
        notes = [f"It does not have {self.newest} yet for {listed(behind)}."] if behind else []
        if unread:
            notes.append(
                f"No earlier history was asked for {listed(unread)}, since it would change the sealed TRAIN. "
                "`rdco fetch --revise --symbol S` takes it."
            )
        return notes

    def _fetch_batch(self, asks: Sequence[tuple[str, date]]) -> None:
        """What has arrived lands even if the source gives out, or the user interrupts."""
        batch: list[Series] = []
        unconfirmed: dict[str, str] = {}
        try:
            for symbol, start in asks:
                try:
                    batch.append(self.source.series(symbol, start, self.newest))
                except MissingError as error:
                    unconfirmed[symbol] = str(error)
                except BadReplyError as error:
                    self.causes[symbol], self.bad_replies = str(error), self.bad_replies + 1
                    if self.bad_replies % MAX_BAD_REPLIES_IN_A_ROW == 0 and self._is_out():
                        raise UnavailableError(str(error)) from None
                else:
                    self.bad_replies = 0
                    self._confirm_missing(unconfirmed)
            if unconfirmed and not self._is_out():
                self._confirm_missing(unconfirmed)
            elif unconfirmed:
                raise UnavailableError(f"It has no data even for {PROBE_SYMBOL}, so it seems to be down. Try later.")
        finally:
            self._land(batch)
            with editing_record(self.workspace) as record:
                known = record.of(self.label)
                known.through |= self.delivered
                known.lacking = {s: day for s, day in known.lacking.items() if s not in self.delivered}
                known.lacking |= dict.fromkeys(self.lacking, self.request.today)

    def _is_out(self) -> bool:
        if {VIX, BILL_RATE} & set(self.to_fetch.symbols):
            return False
        try:
            self.source.series(PROBE_SYMBOL, self.newest - OVERLAP, self.newest)
        except (MissingError, BadReplyError):
            return True
        return False

    def _confirm_missing(self, causes: dict[str, str]) -> None:
        """The source has answered since, so it does lack these."""
        for symbol, cause in causes.items():
            self._lacks(symbol, cause)
        causes.clear()

    def _lacks(self, symbol: str, cause: str) -> None:
        if symbol in self.to_fetch.optional:
            self.lacking.append(symbol)
        else:
            self.causes[symbol] = cause

    def _land(self, batch: Sequence[Series]) -> None:
        if self.to_fetch.is_cross_check:
            dates = landed_dates(self.workspace.stores, [series.symbol for series in batch])
            batch = [replace(new, rows=new.rows.filter(pl.col("date").is_in(dates[new.symbol]))) for new in batch]
        self._import([series for series in batch if self._overlaps(series)])

    def _overlaps(self, series: Series) -> bool:
        stored, days = self.stored.get(series.symbol), series.rows["date"]
        if series.kind != "bars" or not stored:
            return True
        if days.is_empty() or days[0] > stored.last_date or days[-1] < stored.first_date:
            self._lacks(
                series.symbol,
                "Its bars share no date with the stored ones, so the two cannot be joined. Use a source with a longer "
                "history, or import a file that spans the gap.",
            )
            return False
        return True

    def _import(self, batch: Sequence[Series]) -> None:
        """An import is all or nothing, so a batch that is refused is halved until the culprit stands alone."""
        if not batch:
            return
        try:
            landed = import_series(self.workspace, batch, revise=self.request.revise)
        except DataError as error:
            if len(batch) == 1:
                self.causes[batch[0].symbol] = str(error)
                return
            self._import(batch[: len(batch) // 2])
            self._import(batch[len(batch) // 2 :])
            return
        self._settle(batch, landed)

    def _settle(self, batch: Collection[Series], result: Import) -> None:
        landings = {landing.landed.symbol: landing for landing in result.landings}
        if self.to_fetch.is_cross_check:  # Its comparisons say how two vendors differ, which is not a revision.
            result = replace(result, landings=[replace(landing, disagreements=0) for landing in result.landings])
        self.imports.append(result)
        for series in batch:
            symbol, last = series.symbol, series.rows["date"][-1]
            if landings[symbol].landed.last_date < last:
                self._lacks(symbol, "Its bars contradict the stored ones. If it is right, add --revise.")
                continue
            self.delivered[symbol] = last
            if self.newest - last > STOPPED_AFTER and not self.to_fetch.is_cross_check:
                self._lacks(
                    symbol,
                    "Its rows have stopped. If the symbol no longer trades, add it to `data.delisted`; "
                    "if it was renamed, import the rename.",
                )
