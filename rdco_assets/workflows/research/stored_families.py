"""Lets pages reuse the last run's PBO, walk-forward and CPCV of a family, which take seconds for thousands of cells.

A run stores each walk-forward's residual returns in `replays`, under a hash of the family's two rows and of all that
they were computed from. If today's inputs give a stored hash, the rows still stand. N is not among those inputs.
"""

from dataclasses import fields, replace
from datetime import date

from rdco_assets.core.ids import content_id
from rdco_assets.storage.tables import FAMILY_CONFIRMATIONS, PBO_GATE
from rdco_assets.storage.warehouse import Warehouse
from rdco_assets.validation.gates.family_search import FamilyConfirmation
from rdco_assets.validation.gates.pbo import PboResult
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.benchmarks import Track

# Change it when the way in which these rows are computed changes.
METHOD = "family 2"
_COLUMNS = [column.name for column in FAMILY_CONFIRMATIONS.columns]


def proofs(gates: SurfaceGates) -> dict[str, Track]:
    """The new rows of `replays`, for gates that have judged. A fault may pass, so it is never reused."""
    found = {
        _key(gates, gates.pbo[family], search): Track(search.residuals, 0.0)
        for family, search in gates.confirmations.items()
        if not search.fault
    }
    return {key: track for key, track in found.items() if key not in gates.replays.known}


def recall(warehouse: Warehouse, gates: SurfaceGates) -> None:
    """Gives the gates each stored family that still stands."""
    with warehouse.read() as tables:
        overfitting = {row.family: row for row in tables.rows(PBO_GATE, PboResult, "surface = ?", gates.surface)}
        rows = tables.tuples(f"FROM {FAMILY_CONFIRMATIONS} WHERE surface = ?", gates.surface)
    for search in (FamilyConfirmation(**dict(zip(_COLUMNS, row, strict=True))) for row in rows):
        if (pbo := overfitting.get(search.family)) and (proof := gates.replays.known.get(_key(gates, pbo, search))):
            gates.pbo[search.family] = pbo
            gates.confirmations[search.family] = replace(search, residuals=proof.returns)


def _key(gates: SurfaceGates, pbo: PboResult, search: FamilyConfirmation) -> str:
    figures = [*(getattr(pbo, field.name) for field in fields(pbo)), *(getattr(search, name) for name in _COLUMNS)]
    figures = [str(figure) if isinstance(figure, date) else figure for figure in figures]
    return content_id(METHOD, [scored.trial.id for scored in gates.varying], gates.settings.model_dump(), figures)
