"""A strategy that is made of other strategies' cells."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rdco_assets.core.market import Market
from rdco_assets.core.trial import Params
from rdco_assets.core.units import Floats, Horizon
from rdco_assets.strategy.contract import Strategy
from rdco_assets.strategy.loader import Plugin, load


@dataclass(frozen=True)
class Constituent:
    """One cell at one horizon."""

    horizon: Horizon
    params: Params
    plugin: Plugin

    @classmethod
    def of(cls, horizon: Horizon, params: Params, source: str) -> "Constituent":
        return cls(horizon, params, load(source))

    @property
    def cell(self) -> Strategy:
        return self.plugin.cell(self.params)

    def served(self, market: Market) -> Market:
        """The market without the features that only other constituents asked for."""
        return market.with_features(self.plugin.features)


class Composite(Strategy):
    """Only its constituents read prices, so each is fitted, and checked for lookahead, as it would be alone."""

    constituents: ClassVar[Sequence[Constituent]] = ()

    @abstractmethod
    def combined(self, market: Market, first_bar: int, unseen: range) -> Floats:
        """What `target_weights` returns for it."""
