"""Stops a trial that is too like a holdout FAIL. `verdict/blacklist.py` decides what is."""

from rdco_assets.validation.gates.stage_result import StageResult


def check(reason: str | None) -> StageResult:
    return StageResult(not reason, reason or "Nothing like it has failed the holdout.")
