"""`rdco judge`: a second opinion on backtests from any tool. A workspace, if there is one, is only consulted."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.data.readers.backtests import Backtests
from rdco_assets.report.opinion import render_opinion
from rdco_assets.report.pages import in_a_frame
from rdco_assets.storage.files import write_whole
from rdco_assets.strategy.metadata import PriorStrength
from rdco_assets.validation.outside import wording
from rdco_assets.validation.outside.gates import Opinion, judge_backtests
from rdco_assets.workflows.research.declaring import MOST_DECLARED, declare
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

_FIGURES = ("sharpe", "ir", "dsr", "joint_dsr", "needed_ir")
_COLUMNS = {
    "name": pl.String,
    **dict.fromkeys(_FIGURES, pl.Float64),
    "passed": pl.Boolean,
    "stage": pl.String,
    "reason": pl.String,
    "implausible": pl.Boolean,
}


@dataclass(frozen=True, repr=False, eq=False)
class SecondOpinion:
    """What `api.judge` returns. It shows its page inline in a notebook.

    Attributes
    ----------
    trials : int
        The variants, and those that were tried and not kept.
    survivors : list of str
        The names of those that survived every stage, best first.
    results : polars.DataFrame
        Each variant, best first: `name`, `sharpe`, `ir`, `dsr`, `joint_dsr`, `needed_ir`, `passed`, the `stage` that
        stopped it and the `reason`, and whether its IR is `implausible`. Ratios are annual.
    warnings : list of str
    html : str
        The whole page, which works offline.
    """

    opinion: Opinion
    title: str
    warnings: list[str]

    @property
    def trials(self) -> int:
        return self.opinion.search.n

    @property
    def survivors(self) -> list[str]:
        return [report.name for report in self.opinion.survivors]

    @cached_property
    def results(self) -> pl.DataFrame:
        rows = [
            (
                *(own.name, *(getattr(own.dsr, figure) for figure in _FIGURES)),
                *(own.stop is None, own.stop and own.stop.value, own.reason, wording.is_implausible(own)),
            )
            for own in self.opinion.reports
        ]
        return pl.DataFrame(rows, _COLUMNS, orient="row")

    @cached_property
    def html(self) -> str:
        return render_opinion(self.opinion, self.title, self.warnings)

    def save(self, path: Path | str) -> Path:
        """Write or replace this file with the page, in a folder that exists, and return its absolute path."""
        write_whole(Path(path), self.html.encode())
        return Path(path).resolve()

    def __repr__(self) -> str:
        answer = wording.headline(self.opinion), wording.best_text(self.opinion)
        return "\n".join([*answer, *self.warnings, wording.NOT_CHECKED])

    def _repr_html_(self) -> str:
        return in_a_frame(self.html, "Second opinion")


def second_opinion(
    backtests: Backtests, title: str, others: int, prior: str, workspace: Workspace | None
) -> SecondOpinion:
    """`others` were tried and not kept."""
    if not (0 <= others <= MOST_DECLARED and others == int(others)):
        raise RefusedError(
            f"{others:,} more trials cannot be counted. Give a whole number from 0 to {MOST_DECLARED:,}."
        )
    if prior not in get_args(PriorStrength):
        raise RefusedError(f"There is no prior {prior!r}. Choose from {listed(get_args(PriorStrength))}.")
    opinion = judge_backtests(backtests, int(others), prior)
    return SecondOpinion(opinion, title, [*wording.warnings(opinion), *_looks(backtests, workspace)])


def declare_trials(workspace: Workspace, judged: SecondOpinion) -> tuple[int, int]:
    """Add its trials to N, less those that the same returns were declared with before. Returns that number, and N."""
    mark = f" [returns {judged.opinion.backtests.fingerprint}]"
    return declare(workspace, judged.trials, f"Judged from {judged.title}", mark)


def _looks(backtests: Backtests, workspace: Workspace | None) -> list[str]:
    wall = WorkspaceState.read(workspace).holdout.train_end if workspace else None
    if wall is None or not (later := int((backtests.dates > np.datetime64(wall)).sum())):
        return []
    return [
        f"{later:,} of these returns lie past this workspace's wall, {wall}, so they are a look at the holdout. A "
        "verdict there on the same idea is weaker evidence. To stay clear, end the file on that date."
    ]
