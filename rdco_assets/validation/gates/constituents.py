"""The two stages at which an ensemble stands or falls with its constituents."""

from collections.abc import Mapping, Sequence

from rdco_assets.validation.gates.pbo import PboResult
from rdco_assets.validation.gates.stages import STAGE_TITLES, Finding


def joint_pbo(surface: str, family: str, searches: Sequence[PboResult]) -> PboResult:
    """The worst of its constituents' families. CSCV among ensembles would flatter them: all were picked on TRAIN."""
    families = {one.family: one for one in searches}.values()
    return PboResult(
        surface=surface,
        family=family,
        cells=sum(one.cells for one in families),
        pbo=max((one.pbo for one in families if one.pbo is not None), default=None),
        loss_share=max((one.loss_share for one in families if one.loss_share is not None), default=None),
        passed=all(one.passed for one in families),
        detail=" ".join(["Its constituents' families must pass.", *(one.detail for one in families)]),
    )


def constituents_finding(trial_id: str, stops: Mapping[str, Finding | None]) -> Finding:
    """`stops` has the stage that each constituent failed, by its label. An ensemble is never a rescue."""
    fallen = [
        f'Its constituent {label} is no longer a survivor: it fails "{STAGE_TITLES[stop.stage]}". {stop.detail}'
        for label, stop in stops.items()
        if stop
    ]
    detail = fallen[0] if fallen else f"All {len(stops)} of its constituents are survivors at today's N."
    return Finding(trial_id, "constituents", not fallen, len(stops) - len(fallen), len(stops), detail)
