"""Runs the backtests behind a counted trial's steps. They are on TRAIN, store nothing and add nothing to N."""

from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Literal

import numpy as np

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.trial import Trial
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.engine.exact_weights import exact_returns
from rdco_assets.engine.schedule import schedule_of
from rdco_assets.engine.simulate import simulate
from rdco_assets.monitor.train_record import TrainRecord, takes_minutes
from rdco_assets.sizing.book import SizingMethod
from rdco_assets.sizing.words import whole_dollars
from rdco_assets.validation.diagnostics.steps import Step, Steps, without_costs
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.gates.thesis import ThesisGates
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.thesis_backtest import thesis_backtest
from rdco_assets.workflows.research.as_traded import record_on
from rdco_assets.workflows.research.judging import SweptTrials
from rdco_assets.workflows.research.theses.validating import PreparedThesis
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.lookup import Sweep, TrialLookup

# Whether to run the as-traded backtest, which takes seconds, or with many holdings minutes.
AsTradedRun = Literal["always", "if quick", "never"]


def swept_steps(swept: SweptTrials, gates: SurfaceGates, scored: ScoredTrial, as_traded: AsTradedRun) -> Steps:
    """For a trial that ran. If its strategy now raises, only the stored steps are given."""
    surface, candidate, engine = gates.replays.surface, scored.candidate, gates.replays.engine
    try:
        weights = candidate_weights(gates.replays.plugin_of(candidate.code_id), candidate, surface)
    except StrategyError as error:
        note = f"Only the stored steps are shown, as the strategy no longer runs: {error}"
        return Steps.of(scored.measurement, {}, gates.benchmarks, (note,))
    tape, horizon, start = surface.tape, candidate.horizon, surface.start
    returns = {
        Step.SAME_CLOSE: exact_returns(tape, weights, horizon, start, "same_close"),
        Step.NEXT_OPEN: exact_returns(tape, weights, horizon, start, "next_open"),
        Step.LIMIT_ORDERS: simulate(tape, weights, horizon, without_costs(engine), start).returns,
    }
    notes = _close_only_notes(surface)
    is_slow = takes_minutes(weights)
    if as_traded == "always" or (as_traded == "if quick" and not is_slow):
        record = _train_record(swept, surface, scored.trial).traded(swept.workspace.config.sizing.method)
        returns[Step.AS_TRADED] = record.traded.returns
        if record.capital:
            notes += (
                f"`as_traded` is on its default capital of {whole_dollars(record.capital)}. {record.constraints}",
            )
    elif is_slow:
        notes += (
            "`as_traded` is left out, as it can take minutes with this many holdings. "
            f"`rdco explain {scored.trial.id} --all-steps` runs it, and so does `rdco report --trial` with that flag.",
        )
    else:
        notes += (f"`as_traded` is left out, as it takes seconds. `rdco report --trial {scored.trial.id}` runs it.",)
    return Steps.of(scored.measurement, returns, gates.benchmarks, notes)


def trading_meanwhile(lookup: TrialLookup, trial_id: str, *methods: SizingMethod) -> AbstractContextManager[None]:
    """During the block another process runs a swept trial's as-traded backtests, unless they would take minutes."""
    if isinstance(sweep := lookup.current(trial := lookup.state.book.trials[trial_id]), Sweep):
        with suppress(StrategyError):  # Whatever needs them reports it.
            if not takes_minutes((record := _train_record(sweep.trials, sweep.surface, trial)).weights):
                return record.trading_meanwhile(*methods)
    return nullcontext()


def _train_record(swept: SweptTrials, surface: Surface, trial: Trial) -> TrainRecord:
    source = swept.book.strategy_of(trial).source
    return record_on(swept.workspace.config, swept.holdout, surface, trial.candidate, source)


def thesis_steps(state: WorkspaceState, prepared: PreparedThesis, gates: ThesisGates) -> Steps:
    surface, engine = prepared.surface, without_costs(state.workspace.config.engine)
    source = prepared.found.strategy.source
    record = record_on(state.workspace.config, state.holdout, surface, prepared.trial.candidate, source)
    returns = {
        Step.LIMIT_ORDERS: thesis_backtest(prepared.found.thesis, prepared.stakes, surface, engine).returns,
        Step.AS_TRADED: record.traded("managed").traded.returns,
    }
    note = "A thesis is never rebalanced to exact weights, so `same_close`, `next_open` and the band do not apply."
    return Steps.of(gates.scored.measurement, returns, gates.benchmarks, (note, *_close_only_notes(surface)))


def _close_only_notes(surface: Surface) -> tuple[str, ...]:
    tape, tradable = surface.tape, schedule_of(surface.tape).tradable
    opens, closes = ((np.isfinite(prices) & tradable)[surface.start :].sum() for prices in (tape.open, tape.close))
    if opens == closes:
        return ()
    share = f"{closes - opens:,} of the {closes:,} bars have" if opens else "Every bar has"
    return (f"{share} only a close. An order for the open fills at that close, whatever its limit.",)
