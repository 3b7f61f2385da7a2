"""A hash of TRAIN's values. It takes a decryption, so it is kept until something that it was read from changes."""

import hashlib
from collections.abc import Collection, Iterable

from rdco_assets.core.errors import HoldoutAccessError
from rdco_assets.core.ids import array_id
from rdco_assets.data.feed import Feed
from rdco_assets.holdout.store.cross_checks import disputes
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.workflows.data.train import read_feed
from rdco_assets.workflows.lineage.hashes import code_version, value_id
from rdco_assets.workflows.lineage.record import editing_record, read_record
from rdco_assets.workflows.state import WorkspaceState


def surfaces_version(state: WorkspaceState, feed: Feed | None = None) -> str:
    """Of the feed that `load_train` reads. Given that `feed`, nothing is decrypted again."""
    config = state.workspace.config
    return train_version(state, "surfaces", config.listed_symbols, config.universes, feed)


def train_version(
    state: WorkspaceState,
    reader: str,
    symbols: Collection[str],
    universes: Collection[str] = (),
    feed: Feed | None = None,
) -> str:
    """Of what one `reader` gets: these symbols, these indexes' members, and the series that all share."""
    workspace, holdout, end = state.workspace, state.holdout, state.require_train_end()
    with workspace.warehouse.read():
        objects, checks = [own.object for own in manifest(workspace.stores).values()], disputes(workspace.stores)
    contradicted = {own.symbol for own in checks if own.binding and own.comparison.contradicts(end)}
    blocks = [(block.symbols, block.state == "TRAIN") for block in holdout.symbol_blocks.values()]
    source = value_id(
        (objects, sorted(contradicted), [version.object for version in holdout.newest_lists.values()]),
        (end, sorted(symbols), sorted(universes), workspace.config.data.cash_rate_percent, code_version()),
        blocks and (blocks, sorted(holdout.served_symbols)),
    )
    known_source, version = read_record(workspace).train.get(reader, ("", ""))
    if known_source != source:
        try:
            feed = feed or read_feed(workspace, holdout, end, symbols, universes)
        except HoldoutAccessError as refusal:
            return str(refusal)
        version = value_id(_feed_version(feed, universes), sorted(contradicted & feed.bars.keys()))
        with editing_record(workspace) as record:
            record.train[reader] = source, version
    return version


def _feed_version(feed: Feed, universes: Iterable[str]) -> str:
    frames = {"": feed.features, **feed.bars, **feed.custom}
    rosters = [feed.roster(name) for name in sorted(universes)]
    return value_id(
        feed.end,
        {name: array_id(*(column.to_numpy() for column in rows)) for name, rows in frames.items() if len(rows)},
        [(own.tickers, hashlib.sha256(own.listed.tobytes() + own.columns.tobytes()).hexdigest()) for own in rosters],
    )
