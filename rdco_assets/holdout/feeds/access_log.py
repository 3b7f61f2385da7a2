"""The register of every read past the wall, and of every attempt that was refused."""

from collections.abc import Sequence
from dataclasses import dataclass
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
    if settings.granularity == "symbol" and access.symbols:
        scopes = [f"{access.scope}: {symbol}" for symbol in access.symbols]
    else:
        scopes = [f"{access.scope}: {listed(access.symbols)}" if access.symbols else access.scope]
    _log(tables, access, scopes, True, f"ledger row {ledger_row}")


def log_refused(warehouse: Warehouse, access: Access, reason: str) -> None:
    with warehouse.write() as tables:
        _log(tables, access, [access.scope], False, reason)


def tallies(tables: Reader) -> list[Tally]:
    """Rows written together are one access, however finely it was logged."""
    query = f"""
        SELECT block, principal, type,
               count(DISTINCT ("at", authorized_by)) FILTER (granted), count(*) FILTER (NOT granted)
        FROM {ACCESS_LOG} GROUP BY ALL ORDER BY min(seq)
    """
    return [Tally(*row) for row in tables.tuples(query)]


def _log(tables: Writer, access: Access, scopes: Sequence[str], granted: bool, authorized_by: str) -> None:
    first, at = tables.count(ACCESS_LOG) + 1, now()
    tables.insert(
        ACCESS_LOG,
        [
            Logged(seq, at, access.block, access.principal, access.type, scope, granted, authorized_by)
            for seq, scope in enumerate(scopes, start=first)
        ],
    )
