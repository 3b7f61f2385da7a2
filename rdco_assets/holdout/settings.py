"""The `[holdout]` section, and the policy that the seal registers."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rdco_assets.core.settings import Settings, Stricter
from rdco_assets.validation.gates.rules import rule_of
from rdco_assets.validation.gates.settings import GateSettings, RuleName
from rdco_assets.validation.verdict.settings import VerdictSettings


class HoldoutSettings(Settings):
    first_block_bars: Annotated[int, Field(ge=252)] = 1260
    min_block_bars: Annotated[int, Field(ge=252), Stricter.HIGHER] = 1000
    gap_bars: Annotated[int, Field(ge=0, le=126)] = 21
    reseal_bars: Annotated[int, Field(ge=252, le=2520)] = 252
    max_queries: Annotated[int, Field(ge=1), Stricter.LOWER] = 5
    bars_per_query: Annotated[int, Field(ge=21), Stricter.HIGHER] = 252
    max_missing_members: Annotated[float, Field(ge=0, lt=1), Stricter.LOWER] = 0.05
    # "breach" is the stricter of the two, and sorts lower.
    on_view: Annotated[Literal["breach", "exception"], Stricter.LOWER] = "breach"

    @model_validator(mode="after")
    def _blocks_can_answer(self) -> Self:
        if self.bars_per_query > self.min_block_bars:
            raise ValueError("bars_per_query is above min_block_bars, so a block could have no budget")
        return self

    def budget(self, bars: int) -> int:
        """The queries that a block of this length may answer."""
        return min(self.max_queries, bars // self.bars_per_query)


class AccessSettings(Settings):
    """The `[access]` section."""

    # "symbol" logs a row for each symbol that an access reads.
    granularity: Literal["access", "symbol"] = "access"


class Policy(Settings):
    """Everything that decides a pass. Once sealed, it is read from the ledger and not from `rdco.toml`."""

    gates: GateSettings = GateSettings()
    verdict: VerdictSettings = VerdictSettings()
    holdout: HoldoutSettings = HoldoutSettings()

    @property
    def rule_text(self) -> str:
        """The holdout's rule in words, as the ledger registers it."""
        return rule_of(self.gates).text(self.verdict)

    def with_rule(self, registered: RuleName) -> "Policy":
        """The policy with the seal's rule, unless it names one itself."""
        gates = self.gates.model_copy(update={"rule": self.gates.rule or registered})
        return self.model_copy(update={"gates": gates})

    def with_block_bars(self, bars: int | None) -> "Policy":
        """The policy under `rdco seal --block-bars`, which sets the first block's length and lowers the minimum."""
        if bars is None:
            return self
        lengths = {"first_block_bars": bars, "min_block_bars": min(bars, self.holdout.min_block_bars)}
        return self.model_copy(update={"holdout": self.holdout.model_copy(update=lengths)})
