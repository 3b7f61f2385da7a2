"""A trial is a survivor only while its surface lists its strategy."""

from collections.abc import Collection

from rdco_assets.validation.gates.stage_result import StageResult


def check(code_id: str, unlisted: Collection[str]) -> StageResult | None:
    return StageResult(False, "Its surface no longer lists it in rdco.toml.") if code_id in unlisted else None
