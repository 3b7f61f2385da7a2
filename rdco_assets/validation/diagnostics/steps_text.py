"""A trial's steps as rows, each with the settings that move it."""

from rdco_assets.core.figures import spell_percent, spell_sharpe
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.validation.diagnostics.steps import Step, Steps

STEP_HEADER = ("Step", "Growth", "Change", "Sharpe", "Drawdown", "What it adds", "Moved by")
STEP_LEGEND = (
    "The gates judged `costs`. Growth is a year, and each change is from the row above; `as_traded` is before tax, so "
    "its change is from `costs`."
)


def step_rows(steps: Steps, engine: EngineSettings, sizing: str) -> list[tuple[str, ...]]:
    """The rows under `STEP_HEADER`. `sizing` is the method."""
    causes = _causes(engine, sizing)
    return [
        (
            step.value,
            spell_percent(figures.growth),
            "" if (change := steps.change(step)) is None else f"{change:+z.1%}",
            spell_sharpe(figures.sharpe, steps.fills),
            spell_percent(figures.max_drawdown),
            *causes[step],
        )
        for step, figures in steps.figures.items()
    ]


def _causes(engine: EngineSettings, sizing: str) -> dict[Step, tuple[str, str]]:
    def shown(*names: str) -> str:
        return ", ".join(f"engine.{name} = {getattr(engine, name):g}" for name in names)

    costs = ("cost_bps", "delisting_haircut") if engine.delisting_haircut else ("cost_bps",)
    return {
        Step.SAME_CLOSE: ("Exact weights, as in papers", "The rule and its horizon"),
        Step.NEXT_OPEN: ("Trading at the next open", "No setting"),
        Step.LIMIT_ORDERS: ("Limit orders and the band", shown("limit_offset_bps", "band")),
        Step.COSTS: ("Costs on each fill", shown(*costs)),
        Step.TAX: ("US federal tax", f'engine.tax.account = "{engine.tax.account}", and its rates'),
        Step.AS_TRADED: ("The account's sizing", f'sizing.method = "{sizing}", and its limits'),
    }
