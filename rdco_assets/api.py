"""rdco from a notebook. Each function does what its command does, and its trials and queries count just the same.

- Get a second opinion on another tool's backtests: `judge`. It needs no workspace.
- Try an idea: `market`, `tape`, `check`, `add` and `cost`. They are free.
- Spend: `run`, `ensemble` and `declare` raise N, the lifetime count of trials. `submit` spends a holdout query.
- Read the results: `tear_sheet`, `explain`, `steps`, `report`; `returns`, `weights`, `trades`, `portfolio`, `snapshot`.
  They are free. Wherever an id is taken, a strategy's name means its best trial.

Tables are Polars frames. A refusal raises `RdcoError` or a subclass from `rdco_assets.core.errors`, with the cause and
the fix. Besides the errors that it lists, a function raises `ConfigError` if `rdco.toml` is missing, is invalid or
names something that is not there, `DataError` if the benchmark's bars are faulty, and `IntegrityError` if the ledger is
damaged. docs/glossary.md explains the terms.

Each example starts after `from rdco_assets import api`, in the folder of this workspace:

- One surface, `main`, with the daily and weekly horizons. Its one symbol, SYN, has invented prices with a trend edge.
- A holdout that was sealed as of 2012-06-29, so that TRAIN ends on 2007-06-01. No query has been spent.
- One listed strategy, `trend`, swept over eight lookbacks. N is 16, and the best of 15 survivors is candidate `c925ac`.
- The built-in strategies in `strategies/`, which no surface lists.
"""

import warnings
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import polars as pl

from rdco_assets.core.errors import RdcoError, RefusedError
from rdco_assets.core.market import Market
from rdco_assets.core.tape import Tape
from rdco_assets.data.readers.backtests import read_backtests
from rdco_assets.pipeline import launch
from rdco_assets.pipeline.reporting import reported
from rdco_assets.workflows.holdout import submission
from rdco_assets.workflows.research import declaring, draft_check, drafting, ensembles, implausible, planning
from rdco_assets.workflows.run import run as run_workflow
from rdco_assets.workflows.run import run_ensemble
from rdco_assets.workflows.views import notebook, series
from rdco_assets.workflows.views.report import write_report
from rdco_assets.workflows.views.second_opinion import SecondOpinion, declare_trials, second_opinion
from rdco_assets.workflows.views.tear_sheet import Page, tear_sheets
from rdco_assets.workspace import Workspace

if TYPE_CHECKING:
    from vectorbt import Portfolio

__all__ = [
    "RdcoError",
    "add",
    "check",
    "cost",
    "declare",
    "ensemble",
    "explain",
    "judge",
    "market",
    "portfolio",
    "report",
    "returns",
    "run",
    "snapshot",
    "steps",
    "submit",
    "tape",
    "tear_sheet",
    "trades",
    "weights",
]

Folder = Path | str | None


def judge(
    backtests: Any,
    benchmark: Any = (),
    *,
    trials: int = 0,
    prior: str = "low",
    cash: Any = None,
    output: Path | str | None = None,
    declare: bool = False,
    workspace: Folder = None,
    **reading: Any,
) -> SecondOpinion:
    """Say whether the best of another tool's backtests is more than luck, from their returns alone.

    It needs no workspace, and checks no lookahead, costs, tax, null test or holdout. See docs/judge.md.

    Parameters
    ----------
    backtests : pandas or Polars frame, vectorbt.Portfolio, or path
        Returns or equity curves, daily, weekly or monthly: dates by variants, or long rows.
    benchmark : str, path, series or frame, or a list of them, optional
        A column of `backtests`, or prices or returns of its own. Put the market first. Without one, market exposure
        can pass for skill.
    trials : int, default 0
        How many more variants were tried and not kept.
    prior : {"high", "med", "low", "none"}, default "low"
        How strong a reason there was before the search. A weaker one needs more edge.
    cash : float, or any form of a benchmark, optional
        What cash earns. A number is in percent a year.
    output : Path or str, optional
        A file to write the page to. By default nothing is written.
    declare : bool, default False
        Add the trials to the workspace's N. The same returns are counted once.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder if that is one.
    reading : keyword arguments
        The flags of docs/judge-files.md, for what the numbers leave open: `values="equity"`, `units="percent"`.

    Returns
    -------
    SecondOpinion
        With `survivors`, `results` and `trials`. It shows its page inline in a notebook.

    Raises
    ------
    DataError
        If the input is ambiguous, faulty or too large.

    Warns
    -----
    UserWarning
        If there is no benchmark, an IR is implausible, or there are dates past the workspace's wall.

    Examples
    --------
    Five hundred variants that are nothing but the market and noise:

    >>> import numpy as np
    >>> import pandas as pd
    >>> random, days = np.random.default_rng(0), pd.bdate_range("1996-01-01", "2005-12-30")
    >>> market = pd.Series(random.normal(0.0004, 0.01, len(days)), days, name="market")
    >>> sweep = pd.DataFrame(random.normal(0, 0.005, (len(days), 500)), days).add(0.6 * market, axis=0)
    >>> opinion = api.judge(sweep, benchmark=market)
    >>> opinion.trials, opinion.survivors
    (500, [])
    """
    opened = Workspace.open(workspace) if declare or workspace else Workspace.find()
    title = Path(backtests).name if isinstance(backtests, str | Path) else "a table of backtests"
    judged = second_opinion(read_backtests(backtests, benchmark, cash, **reading), title, trials, prior, opened)
    if output:
        judged.save(output)
    if declare and opened:
        with reported(opened):
            declare_trials(opened, judged)
    for warning in judged.warnings:
        warnings.warn(warning, stacklevel=2)
    return judged


def market(surface: str | None = None, *, end: date | str | None = None, workspace: Folder = None) -> Market:
    """Return a surface's TRAIN, the bars that research may see, as a `Market`.

    It costs no trial or query. Rules that you try on it by hand are not counted, so `declare` them. The ledger records
    TRAIN's dates and symbols as served, and they can then never be sealed.

    Parameters
    ----------
    surface : str, optional
        Its name in `rdco.toml`. It may be left out if there is only one.
    end : date or str, optional
        The last date to include, which need not be a trading day. By default, the end of TRAIN.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    Market
        From the surface's first bar, warm-up included.

    Raises
    ------
    HoldoutAccessError
        If `end` is after the last bar of TRAIN.
    DataError
        If `end` is before the first bar.
    ConfigError
        If `surface` is unknown, or is left out when there are several.
    RefusedError
        If nothing is sealed yet, or the surface cannot be swept, as when it is too short.

    Examples
    --------
    >>> market = api.market()
    >>> market.symbols.tolist(), str(market.dates[0].date()), str(market.dates[-1].date())
    (['SYN'], '1992-01-02', '2007-06-01')
    >>> api.market(end="2010-01-04")
    Traceback (most recent call last):
    rdco_assets.core.errors.HoldoutAccessError: 2010-01-04 is past the wall: this market ends on 2007-06-01.
    """
    return notebook.train_market(Workspace.open(workspace), surface, end)


def tape(surface: str | None = None, *, workspace: Folder = None) -> Tape:
    """Return a surface's TRAIN as a `Tape`: the prices, dividends and cash rate that the engine trades on.

    It has the dates and symbols of `market`, in the same order. It costs no trial or query. Backtests that you run on
    it by hand are not counted, so `declare` them. The ledger records TRAIN's dates and symbols as served, and they can
    then never be sealed.

    Parameters
    ----------
    surface : str, optional
        Its name in `rdco.toml`. It may be left out if there is only one.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    Tape
        From the surface's first bar, warm-up included, to the end of TRAIN. Its price levels are adjusted for splits
        that came later, so work out weights from `market`.

    Raises
    ------
    ConfigError
        If `surface` is unknown, or is left out when there are several.
    RefusedError
        If nothing is sealed yet, or the surface cannot be swept, as when it is too short.

    Examples
    --------
    >>> tape = api.tape()
    >>> tape.symbols, str(tape.dates[0]), str(tape.dates[-1])
    (('SYN',), '1992-01-02', '2007-06-01')
    >>> tape.close.shape == api.market().close.shape
    True
    """
    return notebook.train_tape(Workspace.open(workspace), surface)


def check(strategy: type | Path | str, *, symbols: Sequence[str] = ()) -> None:
    """Test a strategy against the contract and for lookahead, on synthetic bars, and raise if it fails.

    It costs no trial or query, and needs no workspace. It runs a sample of the cells. A thesis is only loaded, since
    its code is never given a price.

    Parameters
    ----------
    strategy : type, Path or str
        A subclass of `Strategy`, or the path of a file that has one. A relative path starts at the current folder.
    symbols : list of str, optional
        Names for the synthetic symbols. By default those of each surface that lists the file; else SPY, QQQ, IWM, EFA,
        TLT, IEF, GLD, BIL and AGG, and more if its `min_symbols` needs them.

    Raises
    ------
    StrategyError
        If it cannot be read or loaded, breaks the contract, or raises.
    LookaheadError
        If its weights depend on later data. This is a kind of `StrategyError`.

    Warns
    -----
    UserWarning
        If it never holds anything, which leaves the lookahead check little to go on; if it fails when one symbol starts
        late; or if its null test gives no statistic here, but may on real data.

    Examples
    --------
    A sound strategy returns nothing:

    >>> api.check("strategies/momentum.py")

    This one buys on tomorrow's return:

    >>> from rdco_assets import Metadata, Strategy, indicators
    >>> class Peek(Strategy):
    ...     metadata = Metadata(family="trend", name="peek", economic_prior="Gains go on.", prior_strength="low")
    ...     def weights(self, market):
    ...         return indicators.equal_slots(market, market.returns.shift(-1) > 0)
    >>> api.check(Peek)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    rdco_assets.core.errors.LookaheadError: Peek: peek() looks ahead: its weights on ... change when the data after ...
    """
    for warning in draft_check.check_draft(
        strategy if isinstance(strategy, type) else Path(strategy), symbols
    ).warnings:
        warnings.warn(warning, stacklevel=2)


def add(strategy: type | Path | str, surface: str | None = None, *, workspace: Folder = None) -> Path:
    """List a strategy on a surface in `rdco.toml`, so that the next run sweeps it.

    It costs no trial until that run, which `cost` prices. The strategy is loaded but not run, so `check` it first.

    Parameters
    ----------
    strategy : type, Path or str
        A subclass of `Strategy`, the path of a file, or the name of a file in `strategies/`. A file from elsewhere is
        copied to `strategies/`. A class is written there under its `metadata.name`, with the imports, functions,
        classes and short constants that it uses; adding it again replaces that file.
    surface : str, optional
        Its name in `rdco.toml`. It may be left out if there is only one.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    Path
        The strategy's file in `strategies/`.

    Raises
    ------
    StrategyError
        If it does not load, or is a class that uses a frame or other data from the notebook.
    RefusedError
        If there is no such file, if it is a thesis, or if `strategies/` has other code under that name.
    ConfigError
        If `surface` is unknown, or is left out when there are several.

    Examples
    --------
    >>> api.add("breakout").name
    'breakout.py'
    """
    with reported(Workspace.open(workspace)) as opened:
        return drafting.add_strategy(opened, strategy, surface).path


def cost(only: str | Sequence[str] = (), *, workspace: Folder = None) -> pl.DataFrame:
    """Return the trials that `run` would add, and how far they would raise the IR needed to pass Gate 1.

    It costs no trial or query, and changes nothing. It prices the sweep on today's TRAIN, before any due reseal.

    Parameters
    ----------
    only : str or list of str, optional
        The strategies that may add trials, by name. By default, all that a surface lists.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    polars.DataFrame
        One row for each `strategy` and `surface` that has `new_trials`, so none if nothing is new. `prior_strength`
        sets the threshold. `ir_before` and `ir_after` are about the annual IR that clears it, today and once the whole
        run is counted. The second is an upper bound, since new trials that are alike raise it by less.

    Raises
    ------
    RefusedError
        If nothing is sealed yet, no surface can be swept, no surface lists a name in `only`, or the run would add more
        than `sweep.max_new_trials`.

    Warns
    -----
    UserWarning
        For what the table leaves out: a strategy that is broken or refused, a reseal that is due, or a surface that is
        scored before all its members exist.

    Examples
    --------
    The 24 cells of `mean_reversion`, on two horizons:

    >>> path = api.add("mean_reversion")
    >>> api.cost()
    shape: (1, 6)
    ┌────────────────┬─────────┬────────────┬────────────────┬───────────┬──────────┐
    │ strategy       ┆ surface ┆ new_trials ┆ prior_strength ┆ ir_before ┆ ir_after │
    │ ---            ┆ ---     ┆ ---        ┆ ---            ┆ ---       ┆ ---      │
    │ str            ┆ str     ┆ i64        ┆ str            ┆ f64       ┆ f64      │
    ╞════════════════╪═════════╪════════════╪════════════════╪═══════════╪══════════╡
    │ mean_reversion ┆ main    ┆ 48         ┆ med            ┆ 0.864711  ┆ 0.870665 │
    └────────────────┴─────────┴────────────┴────────────────┴───────────┴──────────┘
    """
    plan = planning.dry_run(Workspace.open(workspace), _names(only))
    for note in (note for note in plan.notes if note.is_fault):
        warnings.warn(f"{note.subject}: {note.detail}", stacklevel=2)
    for caution in plan.cautions:
        warnings.warn(caution, stacklevel=2)
    return notebook.cost_table(plan)


def run(only: str | Sequence[str] = (), *, as_of: date | str | None = None, workspace: Folder = None) -> pl.DataFrame:
    """Make any reseal that is due, sweep the new trials, and judge every current trial at the new N.

    Each new cell on each surface and horizon adds one trial to N, for good, and it does not ask first: see `cost`. If a
    reseal makes TRAIN grow, every cell is new. If a block with budget is sealed, it answers the submissions that are
    queued, for one query each.

    Parameters
    ----------
    only : str or list of str, optional
        The strategies that may add trials, by name. By default, all that a surface lists.
    as_of : date or str, optional
        Pins the pipeline date there, for later calls and commands too. "latest" unpins it. It never moves back, nor
        past today.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    polars.DataFrame
        The rows of `gate_results` that are not superseded, best first, whatever `only` is. Its columns are:

        - The trial: `trial_id`, `candidate_id`, `strategy`, `family`, `surface`, `params`, `horizon`, `train_end`.
        - Its figures: `fills`, `sharpe`, `tax_drag`, `after_tax_sharpe`, `ir`, `dsr`, `pbo`, and under the joint rule
          `joint_dsr`.
        - Its result: `passed`, and if not, the `stage` at which it stopped and the `reason`.

    Raises
    ------
    RefusedError
        For the same causes as `cost`, or if `as_of` is not a date, is in the future or is before the pipeline date.
    RdcoError
        If a check that guards the ledger, the wall or the budget stops the run.

    Warns
    -----
    UserWarning
        For each other check that fails, as when a strategy is broken or its IR is implausible. The other strategies
        are still swept.

    Examples
    --------
    >>> path = api.add("mean_reversion")
    >>> results = api.run()
    >>> results.group_by("strategy", "passed", "stage", maintain_order=True).len()
    shape: (3, 4)
    ┌────────────────┬────────┬───────┬─────┐
    │ strategy       ┆ passed ┆ stage ┆ len │
    │ ---            ┆ ---    ┆ ---   ┆ --- │
    │ str            ┆ bool   ┆ str   ┆ u32 │
    ╞════════════════╪════════╪═══════╪═════╡
    │ trend          ┆ true   ┆ null  ┆ 15  │
    │ trend          ┆ false  ┆ dsr   ┆ 1   │
    │ mean_reversion ┆ false  ┆ prior ┆ 48  │
    └────────────────┴────────┴───────┴─────┘
    """
    with reported(Workspace.open(workspace)) as opened:
        state, failed_checks = run_workflow(opened, launch, notebook.as_of_date(as_of), _names(only))
    for outcome in failed_checks:
        warnings.warn(outcome.description, stacklevel=2)
    return notebook.current_results(state.workspace)


def ensemble(trial_ids: Sequence[str] = (), surface: str | None = None, *, workspace: Folder = None) -> str:
    """Average survivors of two or more horizons into a new candidate, then sweep and judge it.

    It adds one trial to N, and does not ask first. Asking again for the same ensemble on the same TRAIN is free, and so
    is a refusal. The ensemble has to pass the gates itself: see `explain`.

    Parameters
    ----------
    trial_ids : list of str, optional
        The constituents: survivors on one surface and in one sleeve, at most one for each horizon. Each is a trial id,
        a candidate id, or the start of either. An ensemble's own id stands for its constituents. By default, the best
        survivor of each horizon.
    surface : str, optional
        The surface to take them from. By default, the one with the best survivor, among those that have survivors at
        two horizons.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    str
        The ensemble's trial id, whether or not it survives.

    Raises
    ------
    RefusedError
        If there are no such survivors, if counting the ensemble would stop one of them, if a reseal is due, or if the
        sweep is unfinished.

    Examples
    --------
    >>> trial_id = api.ensemble()
    >>> api.snapshot().sql("FROM survivors").pl().filter(trial_id=trial_id)["params"].item()
    'trend(lookback=77) daily, trend(lookback=63) weekly'
    """
    opened = Workspace.open(workspace)
    proposal = ensembles.propose(opened, _names(trial_ids), surface)
    with reported(opened):
        run_ensemble(opened, launch, proposal)
    return proposal.trial.id


def explain(trial_id: str, *, workspace: Folder = None) -> pl.DataFrame:
    """Return each stage's figure and threshold for one trial, judged at today's N.

    It costs no trial or query.

    Parameters
    ----------
    trial_id : str
        A trial id, a candidate id, the first five or more characters of either, or a strategy's name.
        A candidate id means its current trial.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    polars.DataFrame
        One row for each stage that applies, in order, going on past a stage that it fails. A trial that crashed or
        looked ahead has only the first. The columns are `trial_id`, `stage`, `passed`, `figure`, `bar` (the stored name
        of the threshold) and `detail` (the finding in words). `figure` and `bar` are null where a stage has none.

    Raises
    ------
    RefusedError
        If the id matches no candidate or several, or the trial is superseded.

    Warns
    -----
    UserWarning
        If its IR is implausible.

    Examples
    --------
    >>> stages = api.explain("c925ac")
    >>> stages.select("stage", "passed", "figure", "bar")[2:5]
    shape: (3, 4)
    ┌────────────┬────────┬──────────┬──────────┐
    │ stage      ┆ passed ┆ figure   ┆ bar      │
    │ ---        ┆ ---    ┆ ---      ┆ ---      │
    │ str        ┆ bool   ┆ f64      ┆ f64      │
    ╞════════════╪════════╪══════════╪══════════╡
    │ dsr        ┆ true   ┆ 0.999905 ┆ 0.810126 │
    │ pbo        ┆ true   ┆ 0.25     ┆ 0.8      │
    │ benchmarks ┆ true   ┆ 1.780997 ┆ 1.344821 │
    └────────────┴────────┴──────────┴──────────┘
    """
    table, warning = notebook.findings_table(Workspace.open(workspace), trial_id)
    if warning:
        warnings.warn(warning, stacklevel=2)
    return table


def steps(trial_id: str, *, all_steps: bool = False, workspace: Folder = None) -> pl.DataFrame:
    """Return a trial's TRAIN figures at each step from a paper's backtest to the one that would be traded.

    It costs no trial or query. docs/explain.md describes the steps.

    Parameters
    ----------
    trial_id : str
        A trial id, a candidate id, the first five or more characters of either, or a strategy's name.
        A candidate id means its current trial.
    all_steps : bool, default False
        Runs `as_traded` even for a trial with so many holdings that it can take minutes.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    polars.DataFrame
        One row for each `step` that applies, in order; a thesis has neither of the first two. `growth` is a fraction a
        year, `sharpe` is annual and over cash, and `max_drawdown` is from -1 to 0. `costs` is the judged backtest.

    Raises
    ------
    RefusedError
        If the id matches no candidate or several, or the trial is superseded, crashed or looked ahead.

    Warns
    -----
    UserWarning
        For what limits the comparison, such as bars that have no open, or a step that is left out.

    Examples
    --------
    >>> steps = api.steps("c925ac")
    >>> steps["step"].to_list()
    ['same_close', 'next_open', 'limit_orders', 'costs', 'tax', 'as_traded']
    >>> print(f"{steps.filter(step='costs')['max_drawdown'].item():.1%}")
    -15.5%
    """
    table, notes = notebook.steps_table(Workspace.open(workspace), trial_id, however_slow=all_steps)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return table


def tear_sheet(trial_ids: str | Sequence[str], *, all_steps: bool = False, workspace: Folder = None) -> Page:
    """Return a trial's tear sheet, or several side by side, as a page that shows itself inline in a notebook.

    It costs no trial or query, and has no price or score from the holdout. docs/report.md describes it.

    Parameters
    ----------
    trial_ids : str or list of str
        Each is a trial id, a candidate id, the first five or more characters of either, or a strategy's name.
        At most 12.
    all_steps : bool, default False
        Runs `as_traded` even for a trial with so many holdings that it can take minutes.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    Page
        Its `html` works offline, and `save(path)` writes that to a file. Printed, it says where each trial stopped.

    Raises
    ------
    RefusedError
        If an id matches no candidate or several, or there are too many.

    Examples
    --------
    >>> page = api.tear_sheet("trend")
    >>> page  # doctest: +ELLIPSIS
    trend(lookback=63) weekly [t...] on main: It survived every gate.
    >>> page.save("trend.html").name
    'trend.html'
    """
    return tear_sheets(Workspace.open(workspace), _names(trial_ids), however_slow=all_steps)


def returns(trial_ids: str | Sequence[str], *, workspace: Folder = None) -> pl.DataFrame:
    """Return the daily returns that the gates judged, on TRAIN, after costs and before tax.

    It costs no trial or query.

    Parameters
    ----------
    trial_ids : str or list of str
        Each is a trial id, a candidate id, the first five or more characters of either, or a strategy's name.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    polars.DataFrame
        `date`, and a column of fractions for each trial, named by its trial id. It is null outside the trial's dates.

    Raises
    ------
    RefusedError
        If an id matches no candidate or several, its trial crashed or looked ahead, or the bars that it ran on have
        been revised since.

    Examples
    --------
    >>> daily = api.returns(["c925ac", "c2637f"])
    >>> daily.shape, str(daily["date"][-1])
    ((3633, 3), '2007-06-01')
    """
    return series.returns_table(Workspace.open(workspace), _names(trial_ids))


def weights(trial_id: str, *, target: bool = False, workspace: Folder = None) -> pl.DataFrame:
    """Return each symbol's share of a trial's equity at each close, on the dates of `returns`.

    It costs no trial or query.

    Parameters
    ----------
    trial_id : str
        A trial id, a candidate id, the first five or more characters of either, or a strategy's name.
    target : bool, default False
        Gives what the strategy asked for at each close instead. The engine reads that only on the horizon's decision
        days, and trades toward it from the next bar.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    polars.DataFrame
        `date`, and a column of fractions for each symbol. What they leave of 1 is cash.

    Raises
    ------
    RefusedError
        For the same causes as `returns`.
    StrategyError
        If the strategy no longer runs, or no longer gives the returns that were judged.

    Examples
    --------
    >>> held = api.weights("trend")
    >>> held.columns, round(held["SYN"].mean(), 2)
    (['date', 'SYN'], 0.68)
    """
    return series.weights_table(Workspace.open(workspace), trial_id, target=target)


def trades(trial_id: str, *, round_trips: bool = False, workspace: Folder = None) -> pl.DataFrame:
    """Return the fills of a trial's backtest on TRAIN, for an account that starts with $100,000.

    It costs no trial or query.

    Parameters
    ----------
    trial_id : str
        A trial id, a candidate id, the first five or more characters of either, or a strategy's name.
    round_trips : bool, default False
        Gives one row from each first purchase of a symbol to its last sale instead.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    polars.DataFrame
        Oldest first. A fill has `date`, `symbol`, `side` ("buy" or "sell"), `quantity`, and in dollars `price`, `value`
        and `fee`; shares and prices are split-adjusted. A round trip has `symbol`, `entry`, `exit` (null while open),
        `bars`, the dollars `bought`, its `profit` with dividends and after fees, and their ratio, `return`.

    Raises
    ------
    RefusedError
        For the same causes as `returns`.
    StrategyError
        If the strategy no longer runs, or no longer gives the returns that were judged.

    Examples
    --------
    >>> len(api.trades("trend")), len(api.trades("trend", round_trips=True))
    (29, 15)
    """
    return series.trades_table(Workspace.open(workspace), trial_id, round_trips=round_trips)


def portfolio(trial_id: str, *, workspace: Folder = None) -> "Portfolio":
    """Return a trial's TRAIN backtest as a `vectorbt.Portfolio`, for its trades, stats and plots.

    It costs no trial or query. This is the backtest that the gates judged, after costs and before tax. It has none of
    the sizing, stops and caps of paper trading.

    Parameters
    ----------
    trial_id : str
        A trial id, a candidate id, the first five or more characters of either, or a strategy's name.
        Either means the candidate's current trial.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    vectorbt.Portfolio
        An account of $100,000 over the scored bars. Its cash, value and returns include interest and dividends; its
        trades and its per-symbol views are of prices only. Its Sharpe ratio is over cash, as everywhere in rdco.

    Raises
    ------
    RefusedError
        If the id matches no candidate or several, is a thesis's, or has no trial on today's TRAIN and settings.

    Examples
    --------
    >>> backtest = api.portfolio("c925ac")
    >>> print(f"{backtest.orders.count()} fills, worst fall {backtest.max_drawdown():.1%}")
    29 fills, worst fall -15.5%
    """
    return notebook.trial_portfolio(Workspace.open(workspace), trial_id)


def submit(
    trial_id: str, *, yes: bool = False, adaptive: bool = False, block: str | None = None, workspace: Folder = None
) -> str:
    """Ask the holdout about a survivor, and return its verdict.

    It spends one query of the block's budget and adds one to N. A FAIL is permanent, and blacklists the candidate's
    neighbours and clones too. Asking again returns the stored verdict, free, and a refusal is free as well.

    Parameters
    ----------
    trial_id : str
        A trial id, a candidate id, the first five or more characters of either, or a strategy's name.
    yes : bool, default False
        Must be true to make a new submission, or to move a queued one to a symbol block.
    adaptive : bool, default False
        Records in the ledger that an earlier verdict shaped this candidate.
    block : str, optional
        A symbol block, such as "S1", to ask in place of the date block.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    {"PASS", "FAIL", "QUEUED"}
        "QUEUED" means that no date block has budget. Nothing is spent until a later one is sealed and answers it.

    Raises
    ------
    RefusedError
        If `yes` is needed and not given, the id is not a current survivor's, it fails a last and denser lookahead
        check, it does not reproduce its TRAIN result, a reseal is due, `block` is unknown or has no budget, or the
        block lacks bars that the query needs or has frozen ones that a later import replaced. All those are free.
        Also if a fault of the machine left a charged query open: submit it again, for no second charge.

    Warns
    -----
    UserWarning
        If its IR on TRAIN is implausible, before anything is spent.

    Examples
    --------
    >>> api.submit("c925ac", yes=True)
    'PASS'
    >>> api.submit("c925ac")  # Free
    'PASS'
    """

    opened = Workspace.open(workspace)
    proposal = submission.propose(opened, trial_id, adaptive=adaptive, block=block)
    if isinstance(proposal, submission.Proposal):
        if warning := implausible.submission_warning(opened.config, proposal.submission):
            warnings.warn(warning, stacklevel=2)
        if not yes:
            raise RefusedError(
                f"This spends a query on {proposal.submission.candidate.label}, and a FAIL is permanent, for it and "
                "for its neighbours. Pass yes=True to go ahead."
            )
    with reported(opened):
        return submission.submit(opened, launch, proposal).verdict


def declare(count: int, note: str, *, workspace: Folder = None) -> int:
    """Count rules that you tried by hand or with other tools, so that the gates allow for them.

    It adds `count` to N, for good, and does not ask first. The stored results stay as they are until they are
    judged again, as by `run`.

    Parameters
    ----------
    count : int
        From 1 to 1,000,000,000.
    note : str
        What was tried. It is kept in the ledger.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    int
        The new N.

    Raises
    ------
    RefusedError
        If `count` is out of range.

    Examples
    --------
    >>> api.declare(40, "Moving-average crosses, tried in a spreadsheet")
    56
    """
    with reported(Workspace.open(workspace)) as opened:
        return declaring.declare(opened, count, note)[1]


def snapshot(*, workspace: Folder = None) -> duckdb.DuckDBPyConnection:
    """Return a read-only DuckDB connection to a copy of the tables as they are now.

    It costs no trial or query. It may stay open: it blocks no run, and no run changes it, so call again for newer rows.

    Parameters
    ----------
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    duckdb.DuckDBPyConnection
        `SHOW TABLES` lists the tables. A statement that writes raises `duckdb.Error`.

    Examples
    --------
    >>> tables = api.snapshot()
    >>> tables.sql("SELECT candidate_id, params, horizon, round(ir, 2) AS ir FROM survivors LIMIT 2").pl()
    shape: (2, 4)
    ┌───────────────┬─────────────┬─────────┬──────┐
    │ candidate_id  ┆ params      ┆ horizon ┆ ir   │
    │ ---           ┆ ---         ┆ ---     ┆ ---  │
    │ str           ┆ str         ┆ str     ┆ f64  │
    ╞═══════════════╪═════════════╪═════════╪══════╡
    │ c925ac91e90d6 ┆ lookback=63 ┆ weekly  ┆ 1.61 │
    │ c2637f68e7713 ┆ lookback=77 ┆ daily   ┆ 1.62 │
    └───────────────┴─────────────┴─────────┴──────┘
    """
    return Workspace.open(workspace).warehouse.open_snapshot()


def report(output: Path | str | None = None, *, workspace: Folder = None) -> Path:
    """Write the report, one HTML file that works offline, with the stored trials judged at today's N.

    It costs no trial or query.

    Parameters
    ----------
    output : Path or str, optional
        The file to write or replace, in a folder that exists. By default, `report.html` in the workspace.
    workspace : Path or str, optional
        Its folder. By default `RDCO_WORKSPACE`, else the current folder.

    Returns
    -------
    Path
        The file's absolute path.

    Raises
    ------
    RefusedError
        If there is nothing to report: no trial on today's TRAIN and settings, and no paper account.
    StorageError
        If the file cannot be written.

    Examples
    --------
    >>> api.report().name
    'report.html'
    """
    return write_report(Workspace.open(workspace), Path(output) if output else None)


def _names(only: str | Sequence[str]) -> list[str]:
    return [only] if isinstance(only, str) else list(only)
