"""The two stages at which an ensemble stands or falls with its constituents."""

from collections.abc import Mapping, Sequence

from rdco_assets.validation.gates.pbo import PboResult
from rdco_assets.validation.gates.stages import STAGE_TITLES, StageResult


def joint_pbo(surface: str, family: str, searches: Sequence[PboResult]) -> PboResult:
    """The worst of its constituents' families. CSCV among ensembles would flatter them: all were picked on TRAIN."""
    families = {search.family: search for search in searches}.values()
    return PboResult(
        surface=surface,
        family=family,
        cells=sum(search.cells for search in families),
        pbo=max((search.pbo for search in families if search.pbo is not None), default=None),
        loss_share=max((search.loss_share for search in families if search.loss_share is not None), default=None),
        passed=all(search.passed for search in families),
        detail=" ".join(["Its constituents' families must pass.", *(search.detail for search in families)]),
    )


def constituents_finding(trial_id: str, stops: Mapping[str, StageResult | None]) -> StageResult:
    """`stops` has the stage that each constituent failed, by its label. An ensemble is never a rescue."""
    fallen = [
        f'Its constituent {label} is no longer a survivor: it fails "{STAGE_TITLES[stop.stage]}". {stop.detail}'
        for label, stop in stops.items()
        if stop
    ]
    detail = fallen[0] if fallen else f"All {len(stops)} of its constituents are survivors at today's N."
    return StageResult(trial_id, "constituents", not fallen, len(stops) - len(fallen), len(stops), detail)
