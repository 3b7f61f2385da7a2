"""The `[data]` section and the `[surfaces.NAME]` sections."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from rdco_assets.core.errors import DataError
from rdco_assets.core.settings import Settings
from rdco_assets.core.units import DEFAULT_HORIZONS, Horizon
from rdco_assets.data.symbols import normal_symbol

# No symbol starts like this, as symbols are in upper case.
INDEX_PREFIX = "universe "


def _symbol(text: str) -> str:
    try:
        return normal_symbol(text)
    except DataError as error:
        raise ValueError(str(error)) from error


Symbol = Annotated[str, AfterValidator(_symbol)]
Symbols = Annotated[tuple[Symbol, ...], AfterValidator(lambda symbols: tuple(sorted(set(symbols))))]
Start = date | Literal["all-listed"] | None


class DataSettings(Settings):
    benchmark: Symbol = "SPY"
    # What cash earns, in percent a year, on dates before any imported bill rate.
    cash_rate_percent: float = Field(default=2.0, ge=-5, le=50)
    # Symbols whose bars end because they stopped trading, and not because a download is stale.
    delisted: Symbols = ()
    # Symbols that are never quarantined, because the owner has looked and the bars are right.
    trusted: Symbols = ()


class SurfaceSettings(Settings):
    symbols: Symbols = ()
    # The name of an imported index, whose members at the time are added to `symbols`.
    universe: Annotated[str, AfterValidator(str.lower)] | None = Field(default=None, min_length=1)
    # The first scored date, or once the youngest member has had its warm-up. By default, once the oldest has.
    start: Start = None
    strategies: tuple[str, ...] = ()
    horizons: tuple[Horizon, ...] = Field(default=DEFAULT_HORIZONS, min_length=1)
    # Fixed weights to show beside the buy-and-holds, such as 60/40.
    comparison: dict[Symbol, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    # If there are any, the walk-forward steps at these dates and not at each new year.
    cycle_starts: tuple[date, ...] = ()
    rare_state: bool = False
    synthetic: bool = False
    note: str = ""

    @classmethod
    def of_members(cls, members: tuple[str, ...]) -> Self:
        """The plain surface whose `members` are these."""
        universe = members[0].removeprefix(INDEX_PREFIX) if members[0].startswith(INDEX_PREFIX) else None
        return cls(symbols=members[1:] if universe else members, universe=universe)

    @property
    def members(self) -> tuple[str, ...]:
        """The members as hashed into a candidate's id. An index is its name, so a reseal does not change the id."""
        return (INDEX_PREFIX + self.universe, *self.symbols) if self.universe else self.symbols

    @property
    def listed_symbols(self) -> tuple[str, ...]:
        """Every symbol that it names, to trade or to compare with."""
        return (*self.symbols, *self.comparison)

    @field_validator("start", mode="before")
    @classmethod
    def _is_a_start(cls, given: object) -> object:
        if given is None or given == "all-listed" or isinstance(given, date):
            return given
        try:
            return date.fromisoformat(given if isinstance(given, str) else "")
        except ValueError:
            raise ValueError(f'give a date such as 2008-01-02, or "all-listed", not {given}') from None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.symbols or self.universe):
            raise ValueError("give `symbols`, a list of at least one, or `universe`, the name of an index")
        if sum(self.comparison.values()) > 1 + 1e-9:
            raise ValueError("the weights of `comparison` are fractions, and may sum to at most 1")
        if self.universe and self.start == "all-listed":
            raise ValueError("an index never has all its members listed at once, so `start` must be a date")
        return self
