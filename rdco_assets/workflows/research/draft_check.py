"""`rdco check`: finds on synthetic bars what would make a strategy's trials fail. It costs none."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from rdco_assets.core.errors import ConfigError, StrategyError
from rdco_assets.core.market import Market
from rdco_assets.core.trial import Params, spell_params
from rdco_assets.core.words import listed
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.strategy.limits import DEFAULT_LIMITS
from rdco_assets.strategy.lookahead import sample_cells
from rdco_assets.strategy.plugin import Plugin
from rdco_assets.workflows.research.draft_markets import FIRST_DECISION, plain_market
from rdco_assets.workflows.research.draft_null_test import check_statistic, no_null_test
from rdco_assets.workflows.research.drafting import listing_surfaces, load_draft, named, trials_on, workspace_of

# Real tickers, so that a strategy that names the usual ones finds them. The prices are invented.
SYMBOLS = ("SPY", "QQQ", "IWM", "EFA", "TLT", "IEF", "GLD", "BIL", "AGG")
MOST_CELLS_LISTED = 100_000
MOST_CELLS_RUN = 200
# Outside the sample, a rule that is called or fitted again and again is run on the last month only.
LAST_BARS = 21
LATE_BARS = 600
EPISODE = range(400, 500)
IDLE = "It never held anything on the synthetic bars, so the lookahead check had little to go on."


@dataclass(frozen=True)
class Checked:
    """`trials` is the grid's cost on each surface whose symbols were used. `skipped` surfaces have too few."""

    name: str
    cells: int
    cells_checked: int
    warnings: list[str]
    is_thesis: bool = False
    own_horizons: tuple[str, ...] = ()
    trials: Mapping[str, int] = field(default_factory=dict)
    skipped: tuple[str, ...] = ()


def check_draft(origin: type | Path, symbols: Sequence[str] = ()) -> Checked:
    """Raise `StrategyError`, naming the class or the file, if the strategy would be refused or culled.

    The synthetic bars take the names in `symbols`, else those of each surface that lists the strategy, else `SYMBOLS`.
    """
    names = symbols.replace(",", " ").split() if isinstance(symbols, str) else symbols
    symbols, warnings = tuple(dict.fromkeys(map(normal_symbol, names))), []
    try:
        workspace = workspace_of(origin)
    except ConfigError as error:
        workspace, warnings = None, [] if symbols else [f"No surface's symbols were used. {error}"]
    plugin = load_draft(origin, workspace.config.sweep if workspace else DEFAULT_LIMITS)
    if plugin.thesis:  # It is given no prices, so loading it has checked all there is.
        return Checked(plugin.name, plugin.size, 0, [], is_thesis=True)
    listing = listing_surfaces(workspace, origin, plugin) if workspace and not symbols else {}
    members = {name: _members(plugin, surface) for name, surface in listing.items()}
    swept = {name: own for name, own in members.items() if len(own) >= plugin.min_symbols}
    cells = list(islice(plugin.cells(), MOST_CELLS_LISTED))
    sample = sample_cells(cells)
    others = [params for params in cells[:: -(-len(cells) // MOST_CELLS_RUN)] if params not in sample]
    with named(origin):
        for name, own in swept.items():
            with _explained(f"This was on the surface {name}, of {listed(own)}."):
                warnings += _check_on(own, plugin, sample, others)
        if not swept:
            warnings += _check_on(symbols or _usual_symbols(plugin), plugin, sample, others)
    return Checked(
        plugin.name,
        plugin.size,
        len(sample),
        list(dict.fromkeys(warnings)),
        own_horizons=tuple(plugin.horizons_on(())),
        trials={name: trials_on(plugin, listing[name]) for name in swept},
        skipped=tuple(name for name in listing if name not in swept),
    )


def _usual_symbols(plugin: Plugin) -> tuple[str, ...]:
    return SYMBOLS + tuple(f"S{number}" for number in range(len(SYMBOLS), plugin.min_symbols))


def _members(plugin: Plugin, surface: SurfaceSettings) -> tuple[str, ...]:
    """The usual symbols stand in for an index's members."""
    return tuple(dict.fromkeys((*(_usual_symbols(plugin) if surface.universe else ()), *surface.symbols)))


def _check_on(symbols: Sequence[str], plugin: Plugin, sample: Sequence[Params], others: Sequence[Params]) -> list[str]:
    """Run the sampled cells as the sweep and the gates would, and the other cells once. Return the warnings."""
    market = plain_market(symbols, plugin.features)
    for params in sample:
        plugin.check_lookahead(params, market, FIRST_DECISION)
        plugin.regimes(params, market)
    held = [_holds(plugin, params, market, FIRST_DECISION) for params in sample]
    last_month = len(market.dates) - LAST_BARS
    first_bar = FIRST_DECISION if plugin.mode == "A" and "weights" in plugin.methods else last_month
    for params in others:
        with _explained(f"This was in the cell {spell_params(params)}."):
            held.append(_holds(plugin, params, market, first_bar))
    warnings = [] if any(held) else [IDLE]
    if not plugin.has_null_test:
        warnings.append(no_null_test(plugin))
    elif unmeasured := [p for p in (*sample, *others) if plugin.null_result(p, market).statistic is None]:
        warnings += check_statistic(plugin, unmeasured, symbols)
    for params in sample:
        if plugin.mode == "B":
            with _explained("This was with some bars cut out of the past that `fit` is given, as Rehearsal 3 does."):
                plugin.weights(params, market, last_month, EPISODE)
        if optional := sorted(set(plugin.features) - set(plugin.required_features)):
            with _explained(f"This was without {listed(optional)}, of its `optional_features`."):
                _run(plugin, params, market.with_features(plugin.required_features), first_bar)
    return warnings + (_late_symbol_warnings(symbols, plugin, sample[0]) if len(symbols) > 1 else [])


def _late_symbol_warnings(symbols: Sequence[str], plugin: Plugin, params: Params) -> list[str]:
    """Not a refusal, since the real symbols may all start together."""
    try:
        _run(plugin, params, plain_market(symbols, plugin.features, LATE_BARS), FIRST_DECISION)
    except StrategyError as error:
        return [f"It fails if one symbol's bars start after the others', as they often do. {error}"]
    return []


def _holds(plugin: Plugin, params: Params, market: Market, first_bar: int) -> bool:
    return bool(plugin.weights(params, market, first_bar).any())


def _run(plugin: Plugin, params: Params, market: Market, first_bar: int) -> None:
    """Call all of a cell's code that a sweep calls."""
    plugin.weights(params, market, first_bar)
    plugin.null_result(params, market)


@contextmanager
def _explained(circumstance: str) -> Iterator[None]:
    """Puts a sentence after a strategy's fault."""
    try:
        yield
    except StrategyError as error:
        raise type(error)(f"{error} {circumstance}") from error
