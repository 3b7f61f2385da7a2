"""Who may trade where, as the ledger has it. No table and no run's tags can add to this."""

from dataclasses import dataclass, replace
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.execution.broker import BrokerName
from rdco_assets.holdout.ledger.decisions import Adopted, Deployed, Incubated, MandateGranted, Retired
from rdco_assets.sizing.book import BookSleeve, Origin
from rdco_assets.storage.chain import History
from rdco_assets.storage.trading_tables import DEPLOYMENTS
from rdco_assets.storage.warehouse import Writer
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class MandateGrant:
    """A row of `deployments`. `frozen` is None for adopted holdings; `code_id` is None if they follow no thesis."""

    mandate: str
    broker: BrokerName
    origin: Origin
    sleeve: BookSleeve
    label: str
    since: date
    ledger_row: int
    code_id: str | None
    frozen: MandateGranted | None
    retired_on: date | None = None

    @property
    def standing(self) -> str:
        """How far it is to be trusted, in a word or two."""
        synthetic = ", synthetic" if self.frozen and self.frozen.synthetic else ""
        retired = ", retired" if self.retired_on else ""
        return f"{'incubated, unvalidated' if self.origin == 'incubated' else self.origin}{synthetic}{retired}"


def mandate_grants(history: History) -> list[MandateGrant]:
    """The newest of each mandate at each broker, retired ones included."""
    found: dict[tuple[str, str], MandateGrant] = {}
    for entry in history.entries:
        if entry.kind in (Deployed.kind, Incubated.kind):
            row, origin = entry.event(MandateGranted), _ORIGINS[entry.kind]
            label, code_id = row.candidate.label, row.candidate.code_id
            found[row.broker, row.mandate] = MandateGrant(
                row.mandate, row.broker, origin, row.sleeve, label, row.on, entry.seq, code_id, row
            )
        elif entry.kind == Adopted.kind:
            taken = entry.event(Adopted)
            known = found.get((taken.broker, taken.mandate))
            if known is None or known.retired_on:
                label = "holdings under a thesis" if taken.thesis else "holdings with no signal"
                found[taken.broker, taken.mandate] = MandateGrant(
                    taken.mandate, taken.broker, "adopted", taken.sleeve, label, taken.on, entry.seq, taken.thesis, None
                )
        elif entry.kind == Retired.kind:
            ended = entry.event(Retired)
            found[ended.broker, ended.mandate] = replace(found[ended.broker, ended.mandate], retired_on=ended.on)
    return list(found.values())


def active_grants(history: History, broker: BrokerName | None = None) -> list[MandateGrant]:
    """Those that are not retired, at one broker or at both."""
    return [grant for grant in mandate_grants(history) if not grant.retired_on and broker in (None, grant.broker)]


def authorized(state: WorkspaceState, broker: BrokerName) -> set[str]:
    """The mandates whose orders may go to a broker. At Alpaca, a strategy needs both a PASS and a deploy."""
    passed = {key for key, query in state.holdout.queries.items() if query.verdict == "PASS"}
    return {
        grant.mandate
        for grant in mandate_grants(state.history)
        if grant.broker == broker
        and (
            broker == "simulator"
            or not grant.frozen
            or (grant.origin == "deployed" and grant.frozen.candidate.id in passed)
        )
    }


def buyers(state: WorkspaceState, broker: BrokerName) -> set[str]:
    """Those of them that may buy. Adopted holdings only buy back what an overlay sold, which is never the core."""
    return authorized(state, broker) & {
        grant.mandate
        for grant in active_grants(state.history, broker)
        if grant.frozen or grant.sleeve != "conviction-core"
    }


def find_active(state: WorkspaceState, typed: str, broker: BrokerName | None) -> MandateGrant:
    """The active mandate that is meant by its own id, its strategy's name or any id of its candidate."""
    active = active_grants(state.history, broker)
    meant = [grant for grant in active if grant.mandate.lower() == typed.strip().lower()]
    meant = meant or [grant for grant in active if grant.frozen and grant.frozen.candidate.strategy == typed.strip()]
    if not meant:
        try:
            key = state.book.find(typed)[0].candidate.id
        except RefusedError:
            key = None
        meant = [grant for grant in active if grant.frozen and grant.frozen.candidate.id == key]
    if len(meant) > 1:
        raise RefusedError(
            f"{typed} could mean {listed(f'{o.mandate} at {o.broker}' for o in meant)}. Give its id, or --broker."
        )
    if not meant:
        names = listed(grant.mandate for grant in active)
        raise RefusedError(f"Nothing is trading as {typed!r}. " + (f"These are: {names}." if names else "Nothing is."))
    return meant[0]


def write_deployments(tables: Writer, history: History) -> None:
    tables.replace(DEPLOYMENTS, mandate_grants(history))


def publish(workspace: Workspace) -> None:
    with workspace.lock(), workspace.stores.ledger.transaction() as transaction:
        write_deployments(transaction.tables, transaction.history)


_ORIGINS: dict[str, Origin] = {Deployed.kind: "deployed", Incubated.kind: "incubated"}
