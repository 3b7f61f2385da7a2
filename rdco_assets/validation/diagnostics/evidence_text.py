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
# Only chooses the words for the SPA test, which gates nothing.
SIGNIFICANT_P = 0.05


def evidence_lines(evidence: Evidence, dsr: DsrResult) -> list[tuple[str, str]]:
    """Each test's name, and what it found."""
    own = partial(spell_sharpe, fills=dsr.fills)
    years = dsr.min_track_years
    return [
        ("Bootstrap intervals", _intervals(evidence, dsr.fills)),
        ("SPA test", _superior_ability(evidence.spa_p_value)),
        ("Cross-trial DSR", _cross_trial(dsr.cross_trial_dsr)),
        (
            "MinTRL",
            f"It takes {years:,.1f} years to tell this IR from zero: the minimum track record length."
            if years
            else "No track record would be long enough: the IR is not above zero.",
        ),
        ("Break-even cost", _break_even(evidence)),
        ("One-day delay", f"Acting a day late takes the IR from {own(evidence.ir)} to {own(evidence.delayed_ir)}."),
        ("Neighbourhood", _neighbourhood(evidence, dsr.fills)),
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


def _intervals(evidence: Evidence, fills: int) -> str:
    return (
        f"Resampled, its Sharpe ratio is {_range(evidence.sharpe_interval, fills)} and its IR "
        f"{_range(evidence.ir_interval, fills)}, at 95%. That ignores how it was picked."
    )


def _superior_ability(p_value: float | None) -> str:
    if p_value is None:
        return "The test of superior predictive ability cannot be computed."
    found = "Some trial on this surface seems" if p_value < SIGNIFICANT_P else "No trial on this surface is shown"
    return f"{found} to have an edge (superior predictive ability, p = {spell_probability(p_value)})."


def _cross_trial(dsr: float | None) -> str:
    if dsr is None:
        return "It cannot be computed: it sizes luck by how far this surface's trials differ, and needs several."
    return (
        f"The chance that it beats luck is {spell_probability(dsr)}, if luck is sized by how far this surface's trials "
        "differ."
    )


def _break_even(evidence: Evidence) -> str:
    if (cost := evidence.break_even_bps) is None:
        return "It never trades."
    if cost <= 0:
        return "It has no edge even at no cost."
    return f"Its edge is gone at a cost of {cost:,.1f} basis points a side; {evidence.cost_bps:g} are assumed."


def _neighbourhood(evidence: Evidence, fills: int) -> str:
    if not (irs := [neighbour.ir for neighbour in evidence.neighbours if neighbour.ir is not None]):
        return "No other trial is within one grid step."
    return (
        f"Similar parameters have a median IR of {spell(median(irs))}, against its {spell_sharpe(evidence.ir, fills)}: "
        f"{counted(len(irs), 'trial')} within one grid step, from {spell(min(irs))} to {spell(max(irs))}."
    )


def _range(interval: Range | None, fills: int) -> str:
    return " to ".join(spell_sharpe(bound, fills) for bound in interval) if interval else "n/a"
