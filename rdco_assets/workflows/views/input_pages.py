"""The pages of the assets that have no table: files, settings, TRAIN, the plan and the live feed."""

import json
from collections.abc import Callable, Iterator, Mapping

from pydantic import BaseModel

from rdco_assets.core.figures import spell
from rdco_assets.core.words import counted, listed
from rdco_assets.execution.mandates import active_grants
from rdco_assets.holdout.seal.reseal_calendar import due_reseal
from rdco_assets.workflows.lineage.pricing import known_price
from rdco_assets.workflows.lineage.record import Record
from rdco_assets.workflows.lineage.versions import Versions
from rdco_assets.workflows.research.planning import cost_text
from rdco_assets.workflows.research.strategy_files import file_name, present_code_id
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.asset_page import AssetPage, TextTable


def input_pages(state: WorkspaceState, versions: Versions, record: Record) -> dict[str, Callable[[], AssetPage]]:
    config, gates, n = state.workspace.config, state.holdout.policy.gates, state.book.n
    return {
        "strategy_files": lambda: _strategy_files(state),
        "sweep_settings": lambda: _settings(
            "A change to `[engine]` makes every cell a new trial.", engine=config.engine, sweep=config.sweep
        ),
        "audit_settings": lambda: _settings("The audit spends no trial.", audit=config.audit),
        "gate_policy": lambda: _settings(
            f"The gates judge at N = {n:,}, and bar what is like the {counted(len(state.holdout.failed), 'FAIL')}.",
            gates=gates,
        ),
        "trading_settings": lambda: _settings(
            f"The theses have {counted(len(state.holdout.anchor_records), 'anchor record')}.",
            trading=config.trading,
            sizing=config.sizing,
            drift=config.drift,
        ),
        "train": lambda: _train(state, versions),
        "live_feed": lambda: _live_feed(state),
        "sweep_plan": lambda: _sweep_plan(state, versions, record),
    }


def _strategy_files(state: WorkspaceState) -> AssetPage:
    def standing(file: str) -> str:
        code_id = present_code_id(state.workspace.root / file)
        return "Cannot be read" if code_id is None else "Swept" if code_id in state.book.strategies else "Not swept"

    surfaces = state.workspace.config.surfaces
    rows = [[file, name, standing(file)] for name in surfaces for file in map(file_name, surfaces[name].strategies)]
    files = {file: status for file, _, status in rows}
    summary = f"rdco.toml lists {counted(len(files), 'strategy file')}."
    for status in ("Not swept", "Cannot be read"):
        if own := [file for file in files if files[file] == status]:
            summary += f" {status}: {listed(own)}."
    return AssetPage(summary, details=lambda: {"files": TextTable(["file", "surface", "its code"], rows)})


def _settings(opening: str, **sections: BaseModel) -> AssetPage:
    """It opens with those that are not at their defaults."""
    values = dict(_flat({name: own.model_dump(mode="json") for name, own in sections.items()}))
    defaults = dict(_flat({name: type(own)().model_dump(mode="json") for name, own in sections.items()}))
    changed = [f"{key} = {value}" for key, value in values.items() if value != defaults.get(key)]
    rest = f"Not at their defaults: {listed(changed, 12)}." if changed else "All are at their defaults."
    table = TextTable(["setting", "value"], [[key, value] for key, value in values.items()])
    return AssetPage(f"{opening} {rest}", details=lambda: {"settings": table})


def _flat(values: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value, ensure_ascii=False)


def _train(state: WorkspaceState, versions: Versions) -> AssetPage:
    if versions.train_refusal:
        return AssetPage(versions.train_refusal)
    end = state.holdout.train_end
    return AssetPage(
        f"Research sees the bars through {end}. Newer ones leave it as it is, until a reseal lets a retired block in.",
        {"train_end": str(end)},
    )


def _live_feed(state: WorkspaceState) -> AssetPage:
    if not (active := active_grants(state.grants)):
        return AssetPage("Nothing is deployed, incubated or adopted.")
    return AssetPage(f"Trading sees the bars through {state.as_of}, for {counted(len(active), 'mandate')}.")


def _sweep_plan(state: WorkspaceState, versions: Versions, record: Record) -> AssetPage:
    price, due = known_price(state, versions, record), due_reseal(state.holdout, state.sessions)
    if price is None:
        return AssetPage("The cost of the next run is being worked out. `rdco run --dry-run` shows it too.")
    if price.refusal:
        return AssetPage(f"A run would be refused. {price.refusal}")
    summary = cost_text(state.book.n, price.new_trials, "The next run")
    if due:
        summary += f" The reseal of {due.on} comes first, and if TRAIN then grows, every cell is a new trial."
    columns = ["strategy", "surface", "new trials", "IR needed before", "and after, at most"]
    title = state.workspace.config.surface_title
    costs = [
        [c.strategy, title(c.surface), f"{c.new_trials:,}", spell(c.ir_before), spell(c.ir_after)] for c in price.costs
    ]
    tables = {"cost": TextTable(columns, costs), "notes": TextTable(["note"], [[note] for note in price.notes])}
    return AssetPage(summary, {"new_trials": price.new_trials}, lambda: {k: t for k, t in tables.items() if t.rows})
