"""A strategy that is made of other strategies' cells."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rdco_assets.core.market import Market
from rdco_assets.core.trial import Params
from rdco_assets.core.units import Floats, Horizon
from rdco_assets.strategy.contract import Strategy
from rdco_assets.strategy.loader import LoadedStrategy, execute


@dataclass(frozen=True)
class Constituent:
    """One part of an ensemble: a strategy with fixed parameters, at one horizon. Make one with `Constituent.of`.

    Attributes
    ----------
    horizon : {"daily", "weekly", "monthly", "month-end"}
        How often the ensemble reads its weights.
    params : dict
        Values for the strategy's fields.
    plugin : LoadedStrategy
        The loaded strategy class, with its source.

    Examples
    --------
    >>> source = '''
    ... from dataclasses import dataclass
    ... from rdco_assets import Metadata, Strategy
    ... @dataclass(frozen=True)
    ... class Fixed(Strategy):
    ...     weight: float = 0.1
    ...     metadata = Metadata(family="trend", name="fixed", economic_prior="Risk is paid.", prior_strength="low")
    ...     def weights(self, market):
    ...         return market.members * self.weight
    ... '''
    >>> Constituent.of("weekly", {"weight": 0.25}, source).cell
    Fixed(weight=0.25)
    """

    horizon: Horizon
    params: Params
    plugin: LoadedStrategy

    @classmethod
    def of(cls, horizon: Horizon, params: Params, source: str) -> "Constituent":
        """Load a constituent from its strategy's source.

        Parameters
        ----------
        horizon : {"daily", "weekly", "monthly", "month-end"}
        params : dict
            Values for the strategy's fields.
        source : str
            The text of a strategy file. It is run.

        Raises
        ------
        StrategyError
            If the source does not load, or breaks the contract of `Strategy`.
        """
        return cls(horizon, params, execute(source))

    @property
    def cell(self) -> Strategy:
        """A new instance of the strategy, made with `params`."""
        return self.plugin.cell(self.params)

    def served(self, market: Market) -> Market:
        """Return the market with only the features that this constituent's strategy names.

        Parameters
        ----------
        market : Market
            The ensemble's market, which has every constituent's features.
        """
        return market.with_features(self.plugin.features)


class Composite(Strategy):
    """A strategy that combines constituents. Each is fitted, and checked for lookahead, as it would be alone."""

    constituents: ClassVar[Sequence[Constituent]] = ()

    @abstractmethod
    def combined(self, market: Market, first_bar: int, unseen: range) -> Floats:
        """Return the combined weights. `target_weights` calls this in place of `weights`, with the same arguments."""
