"""What a notebook may have: TRAIN, and the backtests that are already counted."""

from datetime import date
from typing import TYPE_CHECKING

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.market import Market
from rdco_assets.core.words import listed
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.engine.portfolio import as_portfolio
from rdco_assets.strategy.loader import load
from rdco_assets.workflows.situation import Situation
from rdco_assets.workflows.train import current_trials, load_train, serve
from rdco_assets.workspace import Workspace

if TYPE_CHECKING:
    from vectorbt import Portfolio


def train_market(workspace: Workspace, surface: str | None, end: date | str | None) -> Market:
    with workspace.lock():
        situation = Situation.of(workspace)
        train = load_train(situation)
        name = surface or next(iter(workspace.config.surfaces))
        if name not in train.surfaces:
            why = train.refused.get(name) or f"The surfaces are {listed(workspace.config.surfaces)}."
            raise RefusedError(f"The surface {name!r} is not served. {why}")
        market = train.surfaces[name].market.until(end or train.feed.end)
        serve(situation, train.feed)
        return market


def trial_portfolio(workspace: Workspace, typed_id: str) -> "Portfolio":
    situation = Situation.of(workspace)
    wanted, train = situation.book.find(typed_id)[0].candidate, load_train(situation)
    for name, trials in current_trials(situation, train).items():
        if any(trial.candidate.id == wanted.id for trial in trials):
            surface = train.surfaces[name]
            weights = candidate_weights(load(situation.book.strategies[wanted.code_id].source), wanted, surface)
            return as_portfolio(surface.tape, weights, wanted.horizon, workspace.config.engine, surface.start)
    raise RefusedError(f"{wanted.label} has no trial on today's TRAIN and settings. Run `rdco run`.")
