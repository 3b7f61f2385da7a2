"""rdco from a notebook. `workspace` defaults to `RDCO_WORKSPACE`, else the current folder."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from rdco_assets.core.market import Market
from rdco_assets.workflows.notebook import train_market, trial_portfolio
from rdco_assets.workspace import Workspace

if TYPE_CHECKING:
    from vectorbt import Portfolio


def market(surface: str | None = None, *, end: date | str | None = None, workspace: Path | str | None = None) -> Market:
    """A surface's TRAIN, by default the first's. An `end` past the wall raises `HoldoutAccessError`."""
    return train_market(Workspace.open(workspace), surface, end)


def portfolio(trial_id: str, *, workspace: Path | str | None = None) -> "Portfolio":
    """A trial's TRAIN backtest as a `vectorbt.Portfolio`, for its trades, stats and plots. It adds nothing to N."""
    return trial_portfolio(Workspace.open(workspace), trial_id)
