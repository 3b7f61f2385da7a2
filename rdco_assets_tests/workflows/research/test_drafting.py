import math as maths
import re
import subprocess
import sys
import xml.sax.saxutils
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from rdco_assets import Metadata, Strategy, api, indicators
from rdco_assets.strategy.class_source import class_source
from rdco_assets.strategy.loader import execute
from rdco_assets.strategy.source import read_source
from rdco_assets.workspace import parse_config
from rdco_assets_tests.support import TREND, User, synthetic_surface

WINDOWS = [20, 40]
DEFENSIVE = {"TLT", "GLD", "IEF", "BIL", "SHY", "TIP", "AGG", "XLU"}
PRICES = pd.Series([1.0, 2.0])
METADATA = {"family": "trend", "name": "mine", "economic_prior": "Slow news.", "prior_strength": "med"}


def smooth(market, window):
    return indicators.moving_average(market, maths.ceil(window))


@dataclass(frozen=True)
class Mine(Strategy):
    window: int = 20

    metadata = Metadata(**METADATA)
    param_space = {"window": WINDOWS}

    def weights(self, market):
        return indicators.equal_slots(market, np.log(market.close / smooth(market, self.window)) > 0)


@dataclass(frozen=True)
class Smuggler(Mine):
    def weights(self, market):
        return market.close * PRICES.iloc[0]


@dataclass(frozen=True)
class Peeker(Mine):
    def weights(self, market):
        return indicators.equal_slots(market, market.returns.shift(-1) > 0)


def defensive(symbols):
    return [xml.sax.saxutils.escape(symbol) for symbol in symbols if symbol in DEFENSIVE]


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path / "it's mine")
    user.run("init", user.root)
    return user


def test_a_new_strategy_is_short_and_needs_only_its_prior(user):
    user.run("new", "above-average")
    path = user.root / "strategies" / "above-average.py"
    assert len(path.read_text().splitlines()) < 30
    assert "`economic_prior` is empty" in user.refused("add", "above-average")
    path.write_text(path.read_text().replace('prior=""', 'prior="Slow news."'))
    assert "no lookahead was found" in user.run("check", path).out
    assert "already exists" in user.refused("new", "above-average.py")
    assert "Slow news" in path.read_text()


def test_a_prior_stays_text(user):
    prior = 'It\'s "slow" news \\ $name,\nin a café 📈'
    user.run("new", "mine", "--prior", prior)
    assert execute(read_source(user.root / "strategies" / "mine.py")).strategy.metadata.economic_prior == prior


@pytest.mark.parametrize("name", ["../up", "two words", "", 'quo"te', "9lives"])
def test_an_unfit_name_is_refused(user, name):
    assert "cannot name a strategy" in user.refused("new", name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_adding_changes_one_list_and_keeps_the_comments(user, tmp_path, encoding):
    config, outside = user.root / "rdco.toml", tmp_path / "trend.py"
    before = config.read_text() + "# café\n"
    config.write_text(before, encoding=encoding)
    outside.write_text(TREND)
    assert "24 trials" in user.run("add", outside).out
    user.run("add", "trend")
    assert config.read_text() == before.replace('"markov"]', '"markov", "trend"]')
    assert (user.root / "strategies" / "trend.py").read_text() == TREND


def test_adding_names_what_is_wrong(user, tmp_path):
    (tmp_path / "momentum.py").write_text(TREND)
    before = user.files()
    assert "Did you mean momentum?" in user.refused("add", "momentun")
    assert "no surface 'etfs'. rdco.toml has main" in user.refused("add", "momentum", "--surface", "etfs")
    assert "exists, with other code" in user.refused("add", tmp_path / "momentum.py")
    assert user.files() == before


def test_a_class_becomes_a_file_that_gives_the_same_weights(user):
    path, market = api.add(Mine, workspace=user.root), synthetic_surface(bars=400).market
    plugin = execute(path.read_text())
    assert plugin.grid == {"window": (20, 40)}
    pd.testing.assert_frame_equal(plugin.cell({"window": 40}).weights(market), Mine(40).weights(market))
    assert parse_config((user.root / "rdco.toml").read_bytes()).surfaces["main"].strategies[-1] == "mine"
    assert "PRICES" not in path.read_text()


def test_a_class_replaces_its_own_file_and_no_other(user):
    path = api.add(Mine, workspace=user.root)
    assert "class Peeker(Mine)" in api.add(Peeker, workspace=user.root).read_text()
    path.write_text(TREND)
    with pytest.raises(api.RdcoError, match="exists, with other code"):
        api.add(Mine, workspace=user.root)


def test_data_from_outside_the_class_is_refused():
    with pytest.raises(api.RdcoError, match=re.escape("It uses `PRICES`, a Series")):
        class_source(Smuggler)


def test_a_class_with_no_source_is_refused():
    with pytest.raises(api.RdcoError, match="Made: The source of Made cannot be found"):
        api.check(type("Made", (Mine,), {}))


def test_a_class_that_peeks_is_caught():
    with pytest.raises(api.RdcoError, match=r"(?i)Peeker: .*(ahead|later|after)"):
        api.check(Peeker)


def test_the_source_is_the_same_in_every_process_and_runs_in_a_fresh_one():
    source = class_source(defensive)
    assert "DEFENSIVE = {'AGG', 'BIL', 'GLD', 'IEF', 'SHY', 'TIP', 'TLT', 'XLU'}" in source
    fresh = subprocess.run([sys.executable, "-I", "-c", f"{source}print(defensive(['A', 'TLT']))"], capture_output=True)
    assert fresh.stdout.strip() == b"['TLT']"


@pytest.mark.parametrize(
    "change", [{"param_space": {"window": [5]}}, {"metadata": Metadata(**METADATA | {"prior_strength": "low"})}]
)
def test_a_class_that_a_later_cell_changed_is_refused(user, monkeypatch, change):
    monkeypatch.setattr(Mine, *next(iter(change.items())))
    with pytest.raises(api.RdcoError, match="run its cell again"):
        api.add(Mine, workspace=user.root)


def test_a_file_is_copied_in_its_own_encoding(user, tmp_path):
    outside = tmp_path / "trend.py"
    outside.write_text("# coding: latin-1\n" + TREND.replace("Why.", "Café."), encoding="latin-1")
    assert execute(read_source(api.add(outside, workspace=user.root))).strategy.metadata.economic_prior == "Café."
