import pytest

from rdco_assets.core.errors import StrategyError
from rdco_assets.strategy.loader import execute
from rdco_assets.strategy.plugin import load
from rdco_assets.strategy.source import read_source
from rdco_assets_tests.support import TREND, strategy_source

FLAT = "return market.close * 0"


def test_a_cell_is_a_frozen_instance_and_the_grid_is_the_product():
    source = strategy_source("x", FLAT, fields="a: int = 0; b: str = ''", grid={"a": [1, 2, 2], "b": ["p", "q"]})
    plugin = load(source)
    assert list(plugin.cells()) == [{"a": 1, "b": "p"}, {"a": 1, "b": "q"}, {"a": 2, "b": "p"}, {"a": 2, "b": "q"}]
    with pytest.raises(AttributeError):
        execute(source).cell({"a": 1}).a = 2


def test_numpy_values_in_a_grid_become_plain_ones():
    grid = execute(TREND.replace("[42, 50, 56, 63, 70, 77, 84, 100]", "np.arange(2, 4)")).grid
    assert [(value, type(value)) for value in grid["lookback"]] == [(2, int), (3, int)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("'Why.'", "'  '", "`economic_prior` is empty"),
        ("'high'", "'strong'", "`prior_strength` has 'strong'"),
        ("family='trend'", "family='trend', sleeve='conviction-core'", "no mechanical exit"),
        ("{'lookback'", "{'lookbak'", "Did you mean lookback"),
        ("[42, 50, 56, 63, 70, 77, 84, 100]", "[]", "must list"),
        ("[42, 50, 56, 63, 70, 77, 84, 100]", "[float('nan')]", "must list"),
        ("[42, 50, 56, 63, 70, 77, 84, 100]", "__import__('itertools').count()", "must list"),
        ("@dataclass(frozen=True)", "", "under `@dataclass"),
        ("def weights", "def wieghts", "Write either"),
        ("    metadata =", "    mode = 'B'\n    metadata =", "go together"),
        ("    metadata =", "    required_features = ['Moon']\n    metadata =", "'Moon'"),
        ("    metadata =", "    about =", "needs `metadata"),
        ("(Strategy)", "", "has 0"),
        ("class Rule", "clas Rule", "Syntax error at line 6"),
        ("import numpy as np", "import no_such_library", "ModuleNotFoundError at line 2"),
        ("import numpy as np", "raise SystemExit(3)", "SystemExit at line 2"),
    ],
)
def test_a_broken_contract_is_named(old, new, cause):
    assert old in TREND
    with pytest.raises(StrategyError, match=cause):
        execute(TREND.replace(old, new))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_loads_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "trend.py"
    path.write_bytes((TREND + "# café\n").replace("\n", "\r\n").encode(encoding))
    assert execute(read_source(path)).code_id == execute(TREND).code_id


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    metadata =", "    # A comment.\n\n    metadata ="),
        ("class Rule(Strategy):", 'class Rule(Strategy):\n    """A docstring."""'),
        ("(market, self.lookback)", "(\n            market,\n            self.lookback,\n        )"),
        ("[42, 50,", "[21, 42, 50,"),
        ("'Why.'", "'A better reason.'"),
    ],
)
def test_edits_that_cannot_change_a_cell_keep_the_code_id(old, new):
    assert old in TREND
    assert execute(TREND.replace(old, new)).code_id == execute(TREND).code_id


@pytest.mark.parametrize(
    ("old", "new"), [("> 0", "> 0.01"), ("> 0", ">= 0"), ("> 0", "> False"), ("'trend', e", "'b', e")]
)
def test_other_edits_change_the_code_id(old, new):
    assert execute(TREND.replace(old, new)).code_id != execute(TREND).code_id


def test_a_grid_that_the_code_reads_is_part_of_the_code():
    reads = TREND.replace("self.lookback)", "min(self.param_space['lookback']))")
    assert execute(reads.replace("[42,", "[21,")).code_id != execute(reads).code_id
