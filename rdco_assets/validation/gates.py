"""Takes a surface's trials through every stage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rdco_assets.core.trial import Trial
from rdco_assets.core.units import Floats
from rdco_assets.validation.blacklist import Failure, Residuals, blacklisting
from rdco_assets.validation.dsr_gate import DsrResult, dsr_finding, judge_dsr
from rdco_assets.validation.measurement import Measurement
from rdco_assets.validation.pbo_gate import PboResult, judge_pbo, pbo_finding
from rdco_assets.validation.settings import GateSettings
from rdco_assets.validation.stages import Finding, spell, spell_probability, spell_sharpe
from rdco_assets.validation.yardstick import Yardstick, beats


@dataclass(frozen=True, eq=False)
class Entrant:
    """A trial as the gates need it. `returns` is None if it did not run."""

    trial: Trial
    family: str
    prior_strength: str
    measurement: Measurement
    returns: Floats | None


@dataclass(frozen=True)
class Confirmation:
    """A row of `confirmations`, where the columns are described."""

    trial_id: str
    sharpe: float | None
    surface_sharpe: float | None
    index_sharpe: float | None
    passed: bool


@dataclass(frozen=True, eq=False)
class Ruling:
    """What the stages found for one trial, in order. One that ran is put to all of them, even after a failure."""

    entrant: Entrant
    findings: tuple[Finding, ...]
    dsr: DsrResult | None = None
    pbo: PboResult | None = None
    confirmation: Confirmation | None = None

    @property
    def stop(self) -> Finding | None:
        """The first stage that it failed."""
        return next((finding for finding in self.findings if not finding.passed), None)


def judge_surface(
    surface: str,
    entrants: Sequence[Entrant],
    yardstick: Yardstick,
    ledger_n: int,
    settings: GateSettings,
    failures: Sequence[Failure] = (),
) -> list[Ruling]:
    """One ruling for each entrant, in order. All of them were scored over the yardstick's dates."""
    faults = _faults(entrants)
    ran = [entrant for entrant in entrants if entrant.trial.id not in faults]
    residuals = {e.trial.id: e.measurement.residuals(e.returns, yardstick) for e in ran if e.returns is not None}
    varying = [entrant for entrant in ran if entrant.measurement.moments]
    families = {
        family: judge_pbo(surface, family, [residuals[e.trial.id] for e in varying if e.family == family], settings)
        for family in dict.fromkeys(entrant.family for entrant in ran)
    }
    ratios = [shape.sharpe for entrant in ran if (shape := entrant.measurement.moments)]
    trial_variance = float(np.var(ratios, ddof=1)) if len(ratios) > 1 else None
    holds = yardstick.sharpe(yardstick.surface_hold), yardstick.sharpe(yardstick.index_hold)

    def rule(entrant: Entrant) -> Ruling:
        trial, measurement = entrant.trial, entrant.measurement
        if trial.id in faults:
            return Ruling(entrant, (Finding(trial.id, "sweep", False, None, None, faults[trial.id]),))
        dsr = judge_dsr(measurement, entrant.prior_strength, ledger_n, trial_variance, settings)
        confirmation = Confirmation(trial.id, measurement.sharpe, *holds, beats(measurement.sharpe, *holds))
        own = Residuals(yardstick.dates, residuals[trial.id])
        barred = blacklisting(trial.candidate, own, failures, settings.clone_correlation)
        findings = (
            Finding(trial.id, "sweep", True, None, None, "It ran, and the lookahead check found nothing."),
            _prior_finding(entrant),
            dsr_finding(dsr, settings),
            pbo_finding(trial.id, families[entrant.family], settings),
            _benchmark_finding(confirmation, measurement.fills),
            Finding(trial.id, "blacklist", not barred, None, None, barred or "Nothing like it has failed the holdout."),
        )
        return Ruling(entrant, findings, dsr, families[entrant.family], confirmation)

    return [rule(entrant) for entrant in entrants]


def _faults(entrants: Sequence[Entrant]) -> Mapping[str, str]:
    """Why each trial that cannot be judged cannot. Code that looks ahead in one cell is trusted in none."""
    leaks = {e.trial.candidate.code_id: e.measurement.fault for e in entrants if e.measurement.status == "lookahead"}
    faults = {e.trial.id: e.measurement.fault or leaks.get(e.trial.candidate.code_id) for e in entrants}
    return {trial_id: fault for trial_id, fault in faults.items() if fault}


def _prior_finding(entrant: Entrant) -> Finding:
    found = entrant.measurement
    if found.null_statistic is None:
        detail = f"The {entrant.family} prior needs {found.null_claim}, which cannot be computed on this surface."
    else:
        detail = (
            f"The {entrant.family} prior needs {found.null_claim}, {'and' if found.null_holds else 'but'} TRAIN shows "
            f"{spell(found.null_statistic, 3)} (p = {spell_probability(found.null_p_value)})."
        )
    return Finding(entrant.trial.id, "prior", found.null_holds, found.null_statistic, None, detail)


def _benchmark_finding(found: Confirmation, fills: int) -> Finding:
    holds = [sharpe for sharpe in (found.surface_sharpe, found.index_sharpe) if sharpe is not None]
    detail = (
        f"Its Sharpe ratio after costs, {spell_sharpe(found.sharpe, fills)}, "
        f"{'beats' if found.passed else 'does not beat'} "
        f"both buy-and-holds: the surface has {spell(found.surface_sharpe)} and the index {spell(found.index_sharpe)}."
    )
    return Finding(found.trial_id, "benchmarks", found.passed, found.sharpe, max(holds, default=None), detail)
