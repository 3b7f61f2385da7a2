"""One candidate's way through the gates, as text."""

from rdco_assets.cli.summary import verdict_line
from rdco_assets.cli.terminal import say
from rdco_assets.validation.results import stage_name
from rdco_assets.validation.stages import STAGE_TITLES, SUPERSEDED, spell, spell_probability, spell_sharpe
from rdco_assets.workflows.explain import Explanation
from rdco_assets.workspace import Config


def show_explanation(told: Explanation, config: Config) -> None:
    result, strategy, found = told.result, told.strategy, told.measurement
    synthetic = result.surface in config.surfaces and config.surfaces[result.surface].synthetic
    say(f"{result.label} on {result.surface}{' (synthetic)' * synthetic}")
    say(f"Trial {result.trial_id} of candidate {result.candidate_id}, on TRAIN through {result.train_end}.", indent=2)
    say(f"Prior ({strategy.prior_strength}): {strategy.economic_prior}", indent=2)
    if found and found.status == "ok":
        say(
            f"Over {found.bars:,} bars, after costs and before tax: growth {found.growth or 0:.1%} a year, worst "
            f"drawdown {found.max_drawdown or 0:.1%}, {found.fills:,} fills, {found.exposure or 0:.0%} invested.",
            indent=2,
        )
        say(
            f"Raw Sharpe {spell_sharpe(found.sharpe, found.fills)}. With betas of {spell(found.beta_index)} to the "
            "index "
            f"and {spell(found.beta_surface)} to the surface taken out, IR {spell_sharpe(found.ir, found.fills)}.",
            indent=2,
        )
    if dsr := told.dsr:
        track = "never reached" if dsr.min_track_years is None else f"{dsr.min_track_years:,.1f} years"
        say(
            f"Not gated: cross-trial DSR {spell_probability(dsr.cross_trial_dsr)}; minimum track record {track}.",
            indent=2,
        )
    say()
    for finding in told.findings:
        say(f"{'pass' if finding.passed else 'FAIL'}  {STAGE_TITLES[finding.stage]}", indent=2)
        say(finding.detail, indent=8)
    if result.stage == SUPERSEDED:
        say(f"It is superseded. {result.reason}")
    else:
        say("\nIt is a survivor." if result.passed else f"\nIt stopped at {stage_name(result.stage)}.")
    if told.query:
        say(verdict_line(told.query))
