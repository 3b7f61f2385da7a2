"""The base of everything that the ledger records."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict


class Event(BaseModel):
    """The body of a ledger row. Each subclass names its `kind`, and is listed in `holdout/ledger/kinds.py`."""

    model_config = ConfigDict(frozen=True)
    kind: ClassVar[str]
