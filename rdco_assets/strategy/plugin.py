"""A strategy as rdco's own process knows it: what it declares, and calls to its code, which runs in the worker."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from pydantic import TypeAdapter

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.market import Market
from rdco_assets.core.trial import Param, Params
from rdco_assets.core.units import Floats, Horizon, Mask
from rdco_assets.strategy.limits import DEFAULT_LIMITS, Limits
from rdco_assets.strategy.lookahead import ALL, DATES_OF_EACH_KIND, Share
from rdco_assets.strategy.metadata import ExitClass, Metadata, Mode
from rdco_assets.strategy.null_tests import FAMILY_TESTS, NullResult
from rdco_assets.strategy.thesis import Thesis
from rdco_assets.strategy.worker.process import train_worker
from rdco_assets.strategy.worker.session import Session


@dataclass(frozen=True)
class Plugin:
    """Its methods are for TRAIN and invented bars, as the code's output reaches the user. See `past_wall`.

    `methods` are those of `Strategy` that it writes itself. `horizons_fault` is what is wrong with its `horizons`.
    """

    source: str
    limits: Limits
    code_id: str
    metadata: Metadata
    grid: dict[str, tuple[Param, ...]]
    mode: Mode
    exit_class: ExitClass
    min_symbols: int
    required_features: tuple[str, ...]
    features: tuple[str, ...]
    methods: tuple[str, ...]
    thesis: Thesis | None
    horizons: tuple[Horizon, ...] = ()
    horizons_fault: str | None = None

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def size(self) -> int:
        return math.prod(len(values) for values in self.grid.values())

    @property
    def has_null_test(self) -> bool:
        """Its own, or its family's."""
        return "null_test" in self.methods or self.metadata.family in FAMILY_TESTS

    def horizons_on(self, surface_horizons: Sequence[Horizon]) -> tuple[Horizon, ...]:
        """Those that it declares, else the surface's."""
        if self.horizons_fault:
            raise StrategyError(self.horizons_fault)
        return self.horizons or tuple(dict.fromkeys(surface_horizons))

    def require_thesis(self) -> Thesis:
        if self.thesis is None:
            raise StrategyError('It is not a thesis, which has `sleeve="conviction-core"`, `symbols` and `anchors`.')
        return self.thesis

    def cells(self) -> Iterator[Params]:
        """The parameters of every cell of the grid."""
        return (dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values()))

    def weights(self, params: Params, market: Market, first_bar: int = 0, unseen: range = range(0)) -> Floats:
        """As `target_weights` gives them. Here and below, the cell sees only the features that it names."""
        return train_worker.get().call(self.limits, market, Session.weights, self.source, params, first_bar, unseen)

    def weights_afresh(self, params: Params, market: Market, first_bar: int) -> Floats:
        """The same from a new process, which imports its libraries as they are now."""
        train_worker.get().renew()
        return self.weights(params, market, first_bar)

    def null_result(self, params: Params, market: Market, *, as_stated: bool = False) -> NullResult:
        """A family's built-in test reads no parameter, so the worker is asked for it once."""

        def ask() -> NullResult:
            return train_worker.get().call(self.limits, market, Session.null_result, self.source, params, as_stated)

        return ask() if "null_test" in self.methods else market.cached((NullResult, self.source, as_stated), ask)

    def regimes(self, params: Params, market: Market) -> dict[str, Mask]:
        return train_worker.get().call(self.limits, market, Session.regimes, self.source, params)

    def check_lookahead(
        self, params: Params, market: Market, first_bar: int, dates: int = DATES_OF_EACH_KIND, share: Share = ALL
    ) -> None:
        train_worker.get().call(
            self.limits, market, Session.check_lookahead, self.source, params, first_bar, dates, share
        )


_PLUGIN = TypeAdapter(Plugin)


def load(source: str, limits: Limits = DEFAULT_LIMITS) -> Plugin:
    """Have the worker run a source and validate the one strategy that it defines."""
    declared = train_worker.get().call(limits, None, Session.declarations, source)
    return _PLUGIN.validate_python({**declared, "source": source, "limits": limits})
