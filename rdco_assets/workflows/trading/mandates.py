"""Who may trade where, as the ledger has it. No table and no run's tags can add to this."""

from dataclasses import dataclass, replace
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.execution.broker import BrokerName
from rdco_assets.holdout.ledger.decisions import Adopted, Appointed, Deployed, Incubated, Retired
from rdco_assets.sizing.book import BookSleeve, Origin
from rdco_assets.storage.chain import History
from rdco_assets.storage.trading_tables import DEPLOYMENTS
from rdco_assets.storage.warehouse import Writer
from rdco_assets.workflows.state import Situation
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Appointment:
    """A row of `deployments`. `frozen` is None for adopted holdings; `code_id` is None if they follow no thesis."""

    mandate: str
    broker: BrokerName
    origin: Origin
    sleeve: BookSleeve
    label: str
    since: date
    ledger_row: int
    code_id: str | None
    frozen: Appointed | None
    retired_on: date | None = None

    @property
    def standing(self) -> str:
        """How far it is to be trusted, in a word or two."""
        synthetic = ", synthetic" if self.frozen and self.frozen.synthetic else ""
        retired = ", retired" if self.retired_on else ""
        return f"{'incubated, unvalidated' if self.origin == 'incubated' else self.origin}{synthetic}{retired}"


def appointments(history: History) -> list[Appointment]:
    """The newest of each mandate at each broker, retired ones included."""
    found: dict[tuple[str, str], Appointment] = {}
    for entry in history.entries:
        if entry.kind in (Deployed.kind, Incubated.kind):
            row, origin = entry.event(Appointed), _ORIGINS[entry.kind]
            label, code_id = row.candidate.label, row.candidate.code_id
            found[row.broker, row.mandate] = Appointment(
                row.mandate, row.broker, origin, row.sleeve, label, row.on, entry.seq, code_id, row
            )
        elif entry.kind == Adopted.kind:
            taken = entry.event(Adopted)
            known = found.get((taken.broker, taken.mandate))
            if known is None or known.retired_on:
                label = "holdings under a thesis" if taken.thesis else "holdings with no signal"
                found[taken.broker, taken.mandate] = Appointment(
                    taken.mandate, taken.broker, "adopted", taken.sleeve, label, taken.on, entry.seq, taken.thesis, None
                )
        elif entry.kind == Retired.kind:
            ended = entry.event(Retired)
            found[ended.broker, ended.mandate] = replace(found[ended.broker, ended.mandate], retired_on=ended.on)
    return list(found.values())


def active_appointments(history: History, broker: BrokerName | None = None) -> list[Appointment]:
    """Those that are not retired, at one broker or at both."""
    return [one for one in appointments(history) if not one.retired_on and broker in (None, one.broker)]


def authorized(situation: Situation, broker: BrokerName) -> set[str]:
    """The mandates whose orders may go to a broker. At Alpaca, a strategy needs both a PASS and a deploy."""
    passed = {key for key, query in situation.holdout.queries.items() if query.verdict == "PASS"}
    return {
        one.mandate
        for one in appointments(situation.history)
        if one.broker == broker
        and (
            broker == "simulator" or not one.frozen or (one.origin == "deployed" and one.frozen.candidate.id in passed)
        )
    }


def buyers(situation: Situation, broker: BrokerName) -> set[str]:
    """Those of them that may buy. Adopted holdings only buy back what an overlay sold, which is never the core."""
    return authorized(situation, broker) & {
        one.mandate
        for one in active_appointments(situation.history, broker)
        if one.frozen or one.sleeve != "conviction-core"
    }


def find_active(situation: Situation, typed: str, broker: BrokerName | None) -> Appointment:
    """The active mandate that is meant by its own id, its strategy's name or any id of its candidate."""
    active = active_appointments(situation.history, broker)
    meant = [one for one in active if one.mandate.lower() == typed.strip().lower()]
    meant = meant or [one for one in active if one.frozen and one.frozen.candidate.strategy == typed.strip()]
    if not meant:
        try:
            key = situation.book.find(typed)[0].candidate.id
        except RefusedError:
            key = None
        meant = [one for one in active if one.frozen and one.frozen.candidate.id == key]
    if len(meant) > 1:
        raise RefusedError(
            f"{typed} could mean {listed(f'{o.mandate} at {o.broker}' for o in meant)}. Give its id, or --broker."
        )
    if not meant:
        names = listed(one.mandate for one in active)
        raise RefusedError(f"Nothing is trading as {typed!r}. " + (f"These are: {names}." if names else "Nothing is."))
    return meant[0]


def write_deployments(tables: Writer, history: History) -> None:
    tables.replace(DEPLOYMENTS, appointments(history))


def publish(workspace: Workspace) -> None:
    with workspace.lock(), workspace.stores.ledger.transaction() as transaction:
        write_deployments(transaction.tables, transaction.history)


_ORIGINS: dict[str, Origin] = {Deployed.kind: "deployed", Incubated.kind: "incubated"}
