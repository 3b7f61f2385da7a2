"""The register of every read past the wall, and of every attempt that was refused."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

from rdco_assets.core.words import listed
from rdco_assets.holdout.ledger.storage import now
from rdco_assets.holdout.settings import AccessSettings
from rdco_assets.storage.tables import ACCESS_LOG
from rdco_assets.storage.warehouse import Reader, Warehouse, Writer

AccessType = Literal["seal", "score", "metric read", "raw view", "live feed", "launch"]

# The principal of what the calendar does by itself.
JOB = "holdout_job"


@dataclass(frozen=True)
class Access:
    """Who wants what. `symbols` are those whose bars are read."""

    block: str | None
    principal: str
    type: AccessType
    scope: str
    symbols: Sequence[str] = ()


@dataclass(frozen=True)
class Logged:
    """A row of `access_log`."""

    seq: int
    at: str
    block: str | None
    principal: str
    type: AccessType
    scope: str
    granted: bool
    authorized_by: str


@dataclass(frozen=True)
class Tally:
    """The accesses of one type that one principal made to one block."""

    block: str | None
    principal: str
    type: AccessType
    granted: int
    refused: int


def log_granted(tables: Writer, access: Access, ledger_row: int, settings: AccessSettings) -> None:
    log_all_granted(tables, [access], ledger_row, settings)


def log_all_granted(tables: Writer, accesses: Sequence[Access], ledger_row: int, settings: AccessSettings) -> None:
    _log(tables, [(access, _scopes(access, settings)) for access in accesses], True, f"ledger row {ledger_row}")


def log_refused(warehouse: Warehouse, access: Access, reason: str) -> None:
    with warehouse.write() as tables:
        _log(tables, [(access, [access.scope])], False, reason)


def tallies(tables: Reader) -> list[Tally]:
    """Rows written together are one access, however finely it was logged."""
    query = f"""
        SELECT block, principal, type,
               count(DISTINCT ("at", authorized_by)) FILTER (granted), count(*) FILTER (NOT granted)
        FROM {ACCESS_LOG} GROUP BY ALL ORDER BY min(seq)
    """
    return [Tally(*row) for row in tables.tuples(query)]


def _scopes(access: Access, settings: AccessSettings) -> list[str]:
    if settings.granularity == "symbol" and access.symbols:
        return [f"{access.scope}: {symbol}" for symbol in access.symbols]
    return [f"{access.scope}: {listed(access.symbols)}" if access.symbols else access.scope]


def _log(tables: Writer, accesses: Sequence[tuple[Access, list[str]]], granted: bool, authorized_by: str) -> None:
    numbers, rows = count(tables.count(ACCESS_LOG) + 1), list[Logged]()
    for access, scopes in accesses:
        who = now(), access.block, access.principal, access.type
        rows += [Logged(next(numbers), *who, scope, granted, authorized_by) for scope in scopes]
    tables.insert(ACCESS_LOG, rows)
