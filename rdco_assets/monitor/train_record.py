"""One candidate's weights on TRAIN, from which its judged, followed and managed backtests are run."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.ids import array_id
from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import Floats, Mask
from rdco_assets.data.surface import Surface
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import Backtest
from rdco_assets.execution.as_traded import AsTraded, backtest_as_traded
from rdco_assets.execution.mandates import judged_rules
from rdco_assets.monitor.capital_limits import capital_limits
from rdco_assets.monitor.traded_record import TradedRecord
from rdco_assets.sizing.book import BookSleeve, Bound, Following, SizingMethod
from rdco_assets.sizing.capital import LEAST_CAPITAL
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.strategy.worker.meanwhile import meanwhile
from rdco_assets.strategy.worker.process import SECOND_WORKER
from rdco_assets.validation.measure.benchmarks import index_returns
from rdco_assets.validation.stats.residuals import Factors

# A default capital is this share of what a limit allows, rounded down, since fills differ from the engine's by ticks.
MARGIN = 0.995
MOST_HOLDING_DAYS = 100_000
# With no more, starting another process for an as-traded backtest saves little.
FEW_HOLDING_DAYS = 6_000
KEPT_RESULTS = 8

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class TrainRecord:
    """`equity` is that of the account that would trade it. `engine` gives today's costs."""

    surface: Surface
    weights: Floats
    candidate: Candidate
    sleeve: BookSleeve
    judged: Backtest
    sizing: SizingSettings
    engine: EngineSettings
    benchmark: str | None
    equity: float
    confirmations: Mask | None = None

    @property
    def can_be_followed(self) -> bool:
        """A thesis cannot: a limit would then sell the core."""
        return self.sleeve != "conviction-core"

    @cached_property
    def factors(self) -> Factors:
        return factors_on(self.surface, self.sleeve, np.arange(self.surface.start, len(self.surface.tape.dates)))

    @cached_property
    def capital_limits(self) -> dict[Bound, float]:
        """The default capital that each limit alone would give, tightest first. One that allows it all is left out."""
        arguments = self.surface, self.weights, self.candidate.horizon, self.judged.returns
        key = self._inputs, array_id(self.judged.returns)
        most = _recalled(key, lambda: capital_limits(*arguments, self.sizing, self.benchmark, self.equity))
        return {
            bound: max(LEAST_CAPITAL * math.floor(MARGIN * most[bound] / LEAST_CAPITAL), LEAST_CAPITAL)
            for bound in most
        }

    @property
    def default_capital(self) -> float:
        return min([self.equity, *self.capital_limits.values()])

    def traded(self, method: SizingMethod, capital: float | None = None) -> TradedRecord:
        """Without `capital`, it is followed with the default, or managed with the whole account."""
        following, capital = self._terms(method, capital)
        traded = _recalled((self._inputs, following, capital), self._as_traded(following, capital))
        return TradedRecord(traded, self.factors, self.judged, "follow" if following else "managed", capital)

    @contextmanager
    def trading_meanwhile(self, *methods: SizingMethod, capital: float | None = None) -> Iterator[None]:
        """During the block another process runs these methods' backtests, which `traded` then has at hand."""
        every = (self._terms(method, capital) for method in methods)
        missing = [terms for terms in every if not _slot((self._inputs, *terms))]
        if not (missing and (SECOND_WORKER.is_started or np.count_nonzero(self.weights) > FEW_HOLDING_DAYS)):
            yield
            return
        with meanwhile(*(self._as_traded(*terms) for terms in missing)) as results:
            yield
            for terms, result in zip(missing, results, strict=True):
                _recalled((self._inputs, *terms), result)

    def _terms(self, method: SizingMethod, capital: float | None) -> tuple[Following | None, float | None]:
        following = judged_rules(self.candidate) if method == "follow" and self.can_be_followed else None
        return following, capital or (self.default_capital if following else None)

    def _as_traded(self, following: Following | None, capital: float | None) -> Callable[[], AsTraded]:
        return partial(
            backtest_as_traded,
            self.surface,
            self.weights,
            self.candidate.horizon,
            self.sleeve,
            self.sizing,
            self.engine,
            benchmark=self.benchmark,
            cash=self.equity,
            capital=capital,
            following=following,
            confirmations=self.confirmations,
        )

    @cached_property
    def _inputs(self) -> Hashable:
        confirmations = [] if self.confirmations is None else [self.confirmations.astype(np.float64)]
        arrays = array_id(self.weights, *confirmations)
        rules = self.candidate.horizon, self.sleeve, self.sizing.model_dump_json(), self.engine.model_dump_json()
        return self.surface.screened_version, arrays, rules, self.benchmark, self.equity


def _recalled(key: Hashable, compute: Callable[[], T]) -> T:
    """A submission, a deploy and a tear sheet in one process all ask for the same backtests, which take seconds."""
    if not (slot := _slot(key)):
        slot.append(compute())
    return cast(T, slot[0])


@lru_cache(maxsize=KEPT_RESULTS)
def _slot(key: Hashable) -> list[object]:
    return []


def takes_minutes(weights: Floats) -> bool:
    """Whether the as-traded backtest would, since it plans every holding on every day."""
    return int(np.count_nonzero(weights)) > MOST_HOLDING_DAYS


def factors_on(surface: Surface, sleeve: BookSleeve, bars: NDArray[np.intp]) -> Factors:
    """A thesis is measured against the index alone, as in its query."""
    index = index_returns(surface)
    own = index if sleeve == "conviction-core" else surface.equal_weight_returns()
    return Factors(surface.tape.cash_rate[bars], index[bars], own[bars])
