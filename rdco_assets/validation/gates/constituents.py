"""An ensemble is a survivor only while all of its constituents are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rdco_assets.validation.gates.stage_result import StageResult

if TYPE_CHECKING:
    from rdco_assets.validation.gates.report import GateReport


def check(reports: Sequence["GateReport"]) -> StageResult | None:
    """`reports` are its constituents', so a trial that is no ensemble has none."""
    fallen = [
        f"Its constituent {report.scored.candidate.label} is no longer a survivor: it fails "
        f'"{report.stop.spec.title}". {report.reason}'
        for report in reports
        if report.stop
    ]
    detail = fallen[0] if fallen else f"All {len(reports)} of its constituents are survivors at today's N."
    return StageResult(not fallen, detail, len(reports) - len(fallen), len(reports)) if reports else None
