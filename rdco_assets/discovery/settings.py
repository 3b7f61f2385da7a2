"""The `[sweep]` and `[cluster]` sections."""

import re

from pydantic import Field, field_validator

from rdco_assets.core.settings import Settings
from rdco_assets.data.settings import Symbols
from rdco_assets.strategy.limits import Limits


class SweepSettings(Limits):
    max_new_trials: int = Field(default=2000, ge=1)
    warmup_bars: int = Field(default=252, ge=21)
    min_scored_bars: int = Field(default=756, ge=252)
    # Holdings of the conviction core, on which no mechanical exit may be registered.
    core_symbols: Symbols = ()


class DaskSettings(Settings):
    """With no `scheduler`, all work is done on this machine."""

    scheduler: str = ""
    # How long to wait for the scheduler to answer, or for a worker when it has none.
    timeout_seconds: float = Field(default=30.0, gt=0, le=86_400)

    @field_validator("scheduler")
    @classmethod
    def _is_an_address(cls, address: str) -> str:
        if address and not re.fullmatch(r"((tcp|tls)://)?[^\s/]+:\d{1,5}", address):
            raise ValueError("give a host and a port, such as tcp://scheduler-host:8786")
        return address
