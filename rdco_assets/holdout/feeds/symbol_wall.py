"""Keeps the symbols of a symbol block from research and trading, under any of a company's tickers."""

from collections.abc import Collection, Iterable

from rdco_assets.core.errors import HoldoutAccessError
from rdco_assets.core.words import listed
from rdco_assets.data.renames import Renames
from rdco_assets.data.symbols import undotted
from rdco_assets.holdout.ledger.state import HoldoutState


def same_companies(symbols: Iterable[str], others: Iterable[str], renames: Renames) -> dict[str, str]:
    """Each of the symbols that is one of the others, or the same company as one, and which."""
    owners = {name: other for other in sorted(others) for name in _names(other, renames)}
    found = {symbol: sorted(_names(symbol, renames) & owners.keys()) for symbol in symbols} if owners else {}
    return {symbol: owners[names[0]] for symbol, names in found.items() if names}


def withheld(state: HoldoutState, renames: Renames, symbols: Collection[str]) -> dict[str, str]:
    """Those of the symbols that a block holds back, each with the block's id. What research has had, it keeps."""
    blocks = {s: block.id for block in state.symbol_blocks.values() if block.state != "TRAIN" for s in block.symbols}
    unserved = set(symbols) - state.served_symbols - {state.benchmark}
    return {symbol: blocks[held] for symbol, held in same_companies(sorted(unserved), blocks, renames).items()}


def admitted(state: HoldoutState, renames: Renames, named: Collection[str], members: Collection[str] = ()) -> set[str]:
    """The symbols that may be served. One that is asked for by name is refused; an index's member is left out."""
    if refused := withheld(state, renames, named):
        raise HoldoutAccessError(
            f"The symbol block {listed(sorted(set(refused.values())))} holds {listed(refused)} back until it has "
            "retired and joined TRAIN. Use other symbols: `rdco status` lists what each block holds."
        )
    return {*named, *members} - withheld(state, renames, members).keys()


def _names(symbol: str, renames: Renames) -> set[str]:
    """Its tickers over time."""
    links = [*renames.successors(symbol), *renames.predecessors(symbol)]
    return {undotted(name) for name in (symbol, *(ticker for ticker, _ in links))}
