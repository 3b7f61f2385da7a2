"""A trial's evidence in sentences and rows, as the terminal and the report both show it."""

from statistics import median

from rdco_assets.core.words import counted
from rdco_assets.validation.dsr_gate import DsrResult
from rdco_assets.validation.evidence import EpisodeLine, Evidence, Range
from rdco_assets.validation.stages import spell, spell_probability

EPISODE_HEADER = (
    "Stress episode",
    "Strategy",
    "Surface",
    "Index",
    "Sharpe without it",
    "Best hold without it",
    "Beats both",
)


def evidence_lines(evidence: Evidence, dsr: DsrResult) -> list[tuple[str, str]]:
    """Each test's name, and what it found."""
    cost, years = evidence.break_even_bps, dsr.min_track_years
    if cost is None or cost <= 0:
        break_even = "It has no edge even at no cost." if cost is not None else "It never trades."
    else:
        break_even = f"The IR is zero at {cost:,.1f} bp a side; {evidence.cost_bps:g} bp is assumed."
    irs = [neighbour.ir for neighbour in evidence.neighbours if neighbour.ir is not None]
    around = (
        f"{counted(len(irs), 'trial')} within one grid step: IRs from {spell(min(irs))} to {spell(max(irs))}, with a "
        f"median of {spell(median(irs))} against its {spell(evidence.ir)}."
        if irs
        else "No other trial is within one grid step."
    )
    return [
        (
            "Bootstrap intervals",
            f"At 95%, Sharpe {_range(evidence.sharpe_interval)} and IR {_range(evidence.ir_interval)}.",
        ),
        (
            "SPA test",
            f"p = {spell_probability(evidence.spa_p_value)}, against no trial on this surface having an edge.",
        ),
        ("Cross-trial DSR", f"{spell_probability(dsr.cross_trial_dsr)}, with the variance taken across trials."),
        (
            "MinTRL",
            f"{years:,.1f} years would tell this IR from zero."
            if years
            else "No track record would do: the IR is not above zero.",
        ),
        ("Break-even cost", break_even),
        ("One-day delay", f"Acting a day late takes the IR from {spell(evidence.ir)} to {spell(evidence.delayed_ir)}."),
        ("Neighbourhood", around),
    ]


def episode_cells(line: EpisodeLine) -> tuple[str, ...]:
    """A row under `EPISODE_HEADER`."""
    returns = (f"{total:+.1%}" for total in (line.strategy_return, line.surface_return, line.index_return))
    beats = "yes" if line.still_beats else "no"
    return (f"{line.start} to {line.end}", *returns, spell(line.sharpe_without), spell(line.best_hold_without), beats)


def _range(interval: Range | None) -> str:
    return f"{spell(interval[0])} to {spell(interval[1])}" if interval else "n/a"
