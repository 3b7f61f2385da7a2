"""Keeps the cost of the next sweep at hand. Working it out runs the listed strategies' code; reading it does not."""

from collections.abc import Callable

from rdco_assets.core.errors import ConfigError, DataError, HoldoutAccessError, RefusedError
from rdco_assets.core.ids import content_id
from rdco_assets.holdout.seal.reseal_calendar import due_reseal
from rdco_assets.workflows.data.train import Train, load_train
from rdco_assets.workflows.lineage.hashes import code_version, libraries_version
from rdco_assets.workflows.lineage.record import Price, Record, editing_record, read_record
from rdco_assets.workflows.lineage.versions import Versions
from rdco_assets.workflows.research import planning
from rdco_assets.workflows.state import WorkspaceState


def known_price(state: WorkspaceState, versions: Versions, record: Record) -> Price | None:
    """None if it has to be worked out."""
    key, counted = _key(state, versions), record.stamps.get("trials")
    if record.price and record.price.key == key:
        return record.price
    present = code_version(), libraries_version(), versions["sweep_plan"]
    if counted and (counted.provenance.code, counted.libraries, counted.provenance.parents["sweep_plan"]) == present:
        return Price(key=key)
    return Price(key=key, refusal=versions.train_refusal) if versions.train_refusal else None


def price(state: WorkspaceState, read_train: Callable[[WorkspaceState], Train] = load_train) -> Price:
    """It spends nothing. What a run would refuse is part of the answer."""
    versions = Versions(state)
    if known := known_price(state, versions, read_record(state.workspace)):
        return known
    found = Price(key=_key(state, versions))
    try:
        plan = planning.preview(state, read_train(state))
        found.costs, found.notes = plan.costs, [*plan.cautions, *(f"{n.subject}: {n.detail}" for n in plan.notes)]
    except (ConfigError, DataError, HoldoutAccessError, RefusedError) as refusal:
        found.refusal = str(refusal)
    with editing_record(state.workspace) as record:
        record.price = found
    return found


def _key(state: WorkspaceState, versions: Versions) -> str:
    is_due = due_reseal(state.holdout, state.sessions) is not None
    return content_id(code_version(), libraries_version(), versions["sweep_plan"], versions["gate_policy"], is_due)
