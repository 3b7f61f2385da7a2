"""Runs a strategy's source in this process, and validates its class. rdco does that only in the strategy worker."""

import linecache
import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import MISSING, dataclass, fields
from types import ModuleType
from typing import get_args

import numpy as np

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.trial import Param, Params
from rdco_assets.core.units import HORIZONS, Horizon
from rdco_assets.core.words import listed, suggestion
from rdco_assets.data.symbols import is_custom
from rdco_assets.strategy.code_id import names_read
from rdco_assets.strategy.contract import Strategy
from rdco_assets.strategy.faults import strategy_code
from rdco_assets.strategy.metadata import ExitClass, Metadata, Mode, PriorStrength, Sleeve
from rdco_assets.strategy.source import parse
from rdco_assets.strategy.thesis import Thesis

MAX_VALUES = 10_000

Grid = Mapping[str, tuple[Param, ...]]


@dataclass(frozen=True)
class LoadedStrategy:
    """A validated strategy class, with its source, code id and parameter grid."""

    source: str
    code_id: str
    strategy: type[Strategy]
    grid: Grid

    @property
    def name(self) -> str:
        return self.strategy.metadata.name

    @property
    def features(self) -> tuple[str, ...]:
        """The names of its required and optional features, sorted."""
        return tuple(sorted({*self.strategy.required_features, *self.strategy.optional_features}))

    def horizons(self) -> tuple[Horizon, ...]:
        """Those that it declares. They are checked only here, so that a stored source always loads."""
        declared = getattr(self.strategy, "horizons", None)
        if declared is None or "horizons" in names_read(parse(self.source).tree):
            return ()
        if not (isinstance(declared, list | tuple) and declared):
            raise StrategyError('`horizons` must be a list of at least one name, such as ["month-end"].')
        for horizon in declared:
            _check_choice("horizons", horizon, HORIZONS)
        return tuple(dict.fromkeys(declared))

    def cell(self, params: Params) -> Strategy:
        with strategy_code():
            return self.strategy(**params)


def execute(source: str) -> LoadedStrategy:
    """Run the source as a new module, and return the one strategy that it defines."""
    _, identity, code = parse(source)
    module = ModuleType(f"rdco_strategy_{identity}")
    sys.modules[module.__name__] = module  # dataclasses look a class's module up by name
    linecache.cache[code.co_filename] = len(source), None, source.split("\n"), code.co_filename
    with strategy_code():
        exec(code, module.__dict__)
        strategy = _only_strategy(module)
        _check_metadata(strategy)
        if strategy.is_thesis():
            Thesis.of(strategy)
        else:
            _check_methods(strategy)
        return LoadedStrategy(source, identity, strategy, _grid(strategy))


def _only_strategy(module: ModuleType) -> type[Strategy]:
    defined = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Strategy) and value.__module__ == module.__name__
    }
    leaves = [rule for rule in defined if not any(other is not rule and issubclass(other, rule) for other in defined)]
    if len(leaves) != 1:
        raise StrategyError(f"A file must define one subclass of `rdco_assets.Strategy`, and this has {len(leaves)}.")
    return leaves[0]


def _check_metadata(strategy: type[Strategy]) -> None:
    metadata = getattr(strategy, "metadata", None)
    if not isinstance(metadata, Metadata):
        raise StrategyError("The class needs `metadata = Metadata(family=..., name=..., economic_prior=..., ...)`.")
    for name, text in (("name", metadata.name), ("family", metadata.family)):
        if not (isinstance(text, str) and text.strip() and text.isprintable() and len(text) <= 80):
            raise StrategyError(f"`metadata.{name}` must be a line of text, of at most 80 characters.")
    if not (isinstance(metadata.economic_prior, str) and metadata.economic_prior.strip()):
        raise StrategyError("`economic_prior` is empty. Write why this edge should exist.")
    _check_choice("prior_strength", metadata.prior_strength, get_args(PriorStrength))
    _check_choice("sleeve", metadata.sleeve, get_args(Sleeve))
    _check_choice("exit_class", strategy.exit_class, get_args(ExitClass))
    _check_choice("mode", strategy.mode, get_args(Mode))
    for name in ("required_features", "optional_features"):
        if isinstance(getattr(strategy, name), str):
            raise StrategyError(f'`{name}` must be a list of names, such as ["vix"].')
        for feature in getattr(strategy, name):
            if not (isinstance(feature, str) and (feature == "vix" or is_custom(feature))):
                raise StrategyError(f"`{name}` has {feature!r}. Name vix or a custom series, in lower case.")
    if not isinstance(strategy.min_symbols, int):
        raise StrategyError("`min_symbols` must be a whole number.")
    if metadata.sleeve == "conviction-core" and strategy.exit_class == "mechanical":
        raise StrategyError("The conviction core allows no mechanical exit. Change `exit_class` or the sleeve.")


def _check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise StrategyError(f"`{name}` has {value!r}, which is not one of {listed(choices)}.")


def _check_methods(strategy: type[Strategy]) -> None:
    if not (strategy.defines("weights") or strategy.defines("signal")):
        raise StrategyError(
            "Write either `weights(self, market)` or `signal(self, market)`; "
            'for a thesis, `sleeve="conviction-core"`, `symbols` and `anchors`.'
        )
    if (strategy.mode == "B") != strategy.defines("fit"):
        raise StrategyError('`mode = "B"` and `fit(self, past)` go together: write both or neither.')


def _grid(strategy: type[Strategy]) -> Grid:
    space = strategy.param_space
    if not isinstance(space, Mapping):
        raise StrategyError('`param_space` must be a dict of lists, such as {"lookback": [63, 126]}.')
    declared = {field.name: field for field in fields(strategy) if field.init}
    if "param_space" in declared or "metadata" in declared:
        raise StrategyError("Leave `metadata` and `param_space` without a type annotation: they are not parameters.")
    for name in space:
        if name not in declared:
            raise StrategyError(
                f"`param_space` has {name!r}, which is not a field of the class."
                + (suggestion(str(name), declared) or " Declare it, under `@dataclass(frozen=True)`.")
            )
    for name, field in declared.items():
        if name not in space and field.default is MISSING and field.default_factory is MISSING:
            raise StrategyError(f"The field {name!r} needs a default, or values in `param_space`.")
    return {name: _values(name, values) for name, values in space.items()}


def _values(name: str, values: object) -> tuple[Param, ...]:
    advice = f"`param_space[{name!r}]` must list 1 to {MAX_VALUES:,} finite numbers, strings, booleans or None."
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise StrategyError(advice)
    plain: dict[Param, None] = {}
    for count, listed_value in enumerate(values):
        value = listed_value.item() if isinstance(listed_value, np.generic) else listed_value
        if count >= MAX_VALUES or not isinstance(value, Param) or (isinstance(value, float) and not np.isfinite(value)):
            raise StrategyError(advice)
        plain[value] = None
    if not plain:
        raise StrategyError(advice)
    return tuple(plain)
