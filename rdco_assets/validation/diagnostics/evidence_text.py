"""A trial's evidence in sentences and rows, as the terminal and the report both show it."""

from functools import partial
from statistics import median

from rdco_assets.core.figures import spell, spell_probability, spell_sharpe
from rdco_assets.core.words import counted
from rdco_assets.validation.diagnostics.evidence import EpisodeLine, Evidence, Range
from rdco_assets.validation.gates.dsr import DsrResult
from rdco_assets.validation.measure.periods import Period

EPISODE_HEADER = (
    "Stress episode",
    "Strategy",
    "Surface",
    "Index",
    "Sharpe without it",
    "Best hold without it",
    "Beats both",
)
PERIOD_HEADER = ("Period", "Strategy", "Surface", "Index")


def evidence_lines(evidence: Evidence, dsr: DsrResult) -> list[tuple[str, str]]:
    """Each test's name, and what it found."""
    own = partial(spell_sharpe, fills=dsr.fills)
    cost, years = evidence.break_even_bps, dsr.min_track_years
    if cost is None or cost <= 0:
        break_even = "It has no edge even at no cost." if cost is not None else "It never trades."
    else:
        break_even = f"The IR is zero at {cost:,.1f} bp a side; {evidence.cost_bps:g} bp is assumed."
    irs = [neighbour.ir for neighbour in evidence.neighbours if neighbour.ir is not None]
    around = (
        f"{counted(len(irs), 'trial')} within one grid step: IRs from {spell(min(irs))} to {spell(max(irs))}, with a "
        f"median of {spell(median(irs))} against its {own(evidence.ir)}."
        if irs
        else "No other trial is within one grid step."
    )
    return [
        (
            "Bootstrap intervals",
            f"At 95%, Sharpe {_range(evidence.sharpe_interval, dsr.fills)} and IR "
            f"{_range(evidence.ir_interval, dsr.fills)}.",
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
        ("One-day delay", f"Acting a day late takes the IR from {own(evidence.ir)} to {own(evidence.delayed_ir)}."),
        ("Neighbourhood", around),
    ]


def episode_cells(line: EpisodeLine) -> tuple[str, ...]:
    """A row under `EPISODE_HEADER`."""
    returns = (f"{total:+.1%}" for total in (line.strategy_return, line.surface_return, line.index_return))
    beats = "yes" if line.still_beats else "no"
    sharpe = spell_sharpe(line.sharpe_without, line.fills)
    return (f"{line.start} to {line.end}", *returns, sharpe, spell(line.best_hold_without), beats)


def period_cells(period: Period) -> tuple[str, ...]:
    """A row under `PERIOD_HEADER`."""
    totals = (period.strategy_return, period.surface_return, period.index_return)
    return (f"{period.first} to {period.last}", *(f"{total:+.1%}" for total in totals))


def _range(interval: Range | None, fills: int) -> str:
    return " to ".join(spell_sharpe(bound, fills) for bound in interval) if interval else "n/a"
