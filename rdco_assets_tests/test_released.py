"""Holds the package to its released interface. It may add names, but not remove, move or newly require any."""

import tomllib

import dagster as dg
import pytest
import typer
from pydantic import create_model

from rdco_assets import Market, api, definitions
from rdco_assets.cli import app
from rdco_assets.workspace import Config
from rdco_assets_tests.released import interface
from rdco_assets_tests.support import CHECKOUT

RELEASED = interface.released()
DAGSTER = ("asset", "automation", "check", "job")


def kind_of(line):
    return line.removeprefix("required ").partition(" ")[0]


def breaks(lines, *kinds):
    return interface.breaks({line for line in RELEASED if kind_of(line) in kinds}, set(lines))


def python_breaks():
    return breaks(interface.python_lines(interface.python_names(RELEASED)), "python")


def test_every_kind_of_line_is_checked():
    assert set(map(kind_of, RELEASED)) == {*DAGSTER, "cli", "column", "python", "setting"}


def test_python_names_and_their_arguments():
    assert python_breaks() == []


def test_commands_and_their_flags():
    assert breaks(interface.cli_lines(), "cli") == []


def test_the_keys_of_rdco_toml():
    assert breaks(interface.setting_lines(), "setting") == []


def test_assets_checks_jobs_schedules_and_sensors():
    assert breaks(interface.dagster_lines(definitions.defs), *DAGSTER) == []


def test_the_columns_of_the_warehouse(imported):
    with api.snapshot(workspace=imported.root) as connection:
        assert breaks(interface.column_lines(connection), "column") == []


def test_the_entry_point():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    assert project["scripts"]["rdco"] == "rdco_assets.cli:main"


@pytest.mark.parametrize(
    ("add", "found"),
    [
        (lambda strategy, surface=None, workspace=None, *more, extra=1: None, []),
        (lambda strategy, surface=None: None, ["python api.add(workspace)"]),
        (lambda strategy, extra=1, surface=None, *, workspace=None: None, ["python api.add(surface) at 1"]),
        (lambda strategy, *, surface=None, workspace=None: None, ["python api.add(surface) at 1"]),
        (lambda strategy, /, surface=None, *, workspace=None: None, ["python api.add(strategy) at 0"]),
        (lambda strategy, surface, *, workspace=None: None, ["required python api.add(surface)"]),
        (lambda strategy, surface=None, *, extra, workspace=None: None, ["required python api.add(extra)"]),
    ],
    ids=["added", "removed", "moved", "keyword-only", "positional-only", "now required", "added and required"],
)
def test_a_changed_signature_is_found_unless_old_calls_still_work(monkeypatch, add, found):
    monkeypatch.setattr(api, "add", add)
    assert python_breaks() == found


def test_a_removed_python_name_is_found(monkeypatch):
    monkeypatch.delattr(Market, "close")
    assert python_breaks() == ["python Market.close"]


def test_a_removed_or_newly_required_flag_is_found():
    command = typer.main.get_command(app)
    status, ui = command.commands["status"], command.commands["ui"]
    status.params = [option for option in status.params if "--json" not in option.opts]
    next(option for option in ui.params if "--port" in option.opts).required = True
    assert breaks(interface.cli_lines(command), "cli") == ["cli rdco status --json", "required cli rdco ui(--port)"]


def test_a_renamed_setting_is_found():
    alerts = create_model("Alerts", addresses=(tuple[str, ...], ()))
    config = create_model("Renamed", __base__=Config, alerts=(alerts, alerts()))
    assert breaks(interface.setting_lines(config), "setting") == ["setting rdco.toml alerts urls"]


def test_a_removed_asset_check_job_or_automation_is_found():
    assert set(map(kind_of, breaks(interface.dagster_lines(dg.Definitions()), *DAGSTER))) == set(DAGSTER)
