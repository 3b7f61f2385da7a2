"""What `rdco_assets` itself exports, and the two names of the indicators module."""

import pydoc
import subprocess
import sys

import pytest
from pandas.testing import assert_frame_equal

import rdco_assets
import rdco_assets.indicators
from rdco_assets.strategy.class_source import class_source
from rdco_assets.strategy.loader import execute
from rdco_assets.strategy.source import read_source
from rdco_assets_tests.support import CHECKOUT, TREND, synthetic_surface

IMPORTS = [
    "import rdco_assets.indicators as found",
    "from rdco_assets import indicators as found",
    "import rdco_assets.strategy.indicators as found",
]


def in_a_new_process(*lines):
    return subprocess.check_output([sys.executable, "-c", "\n".join(lines)], cwd=CHECKOUT, text=True).strip()


def test_help_shows_every_exported_name():
    page = pydoc.plaintext.document(rdco_assets)
    assert [name for name in rdco_assets.__all__ if f"class {name}(" not in page] == ["indicators"]
    assert "\n    indicators\n" in page


def test_dir_lists_every_exported_name_and_the_command_line_starts_without_pandas():
    lines = (
        "import sys, rdco_assets.cli",
        "print({*rdco_assets.__all__} - {*dir(rdco_assets)}, 'pandas' in sys.modules)",
    )
    assert in_a_new_process(*lines) == "set() False"


def test_no_other_name_is_exported():
    assert not hasattr(rdco_assets, "FAMILY_TESTS")


@pytest.mark.parametrize("first", IMPORTS)
def test_every_import_gives_the_same_indicators_module_whichever_comes_first(first):
    lines = [f"{line}; modules.add(found)" for line in (first, *IMPORTS)]
    names = in_a_new_process("modules = set()", *lines, "print(*(module.__name__ for module in modules))")
    assert names == "rdco_assets.strategy.indicators"


def test_a_strategy_file_may_import_from_the_public_module(tmp_path):
    path, market = tmp_path / "trend.py", synthetic_surface(bars=300).market
    path.write_text(
        "from rdco_assets.indicators import equal_slots, trailing_return\n" + TREND.replace("indicators.", "")
    )
    weights, expected = (execute(source).cell({}).weights(market) for source in (read_source(path), TREND))
    assert weights.to_numpy().any()
    assert_frame_equal(weights, expected)


@pytest.mark.parametrize(
    ("typed", "used", "stored"),
    [
        ("from rdco_assets import indicators", "indicators.highest", "from rdco_assets import indicators"),
        ("from rdco_assets.strategy import indicators", "indicators.highest", "from rdco_assets import indicators"),
        ("import rdco_assets.indicators as tools", "tools.highest", "from rdco_assets import indicators as tools"),
        ("import rdco_assets", "rdco_assets.indicators.highest", "import rdco_assets"),
        (
            "from rdco_assets.indicators import highest",
            "highest",
            "from rdco_assets.strategy.indicators import highest",
        ),
        (
            "from rdco_assets.strategy.indicators import highest",
            "highest",
            "from rdco_assets.strategy.indicators import highest",
        ),
        ("import os", "os.path.join", "import os\nimport os.path"),
    ],
)
def test_notebook_code_is_stored_with_the_released_import_lines(tmp_path, typed, used, stored):
    """Any other line would give the same class a new code id, and so new trials."""
    cell, body, namespace = tmp_path / "cell.py", f"def rule():\n    return {used}\n", {"__name__": "notebook"}
    cell.write_text(f"{typed}\n{body}")
    exec(compile(cell.read_text(), cell, "exec"), namespace)
    assert class_source(namespace["rule"]) == f"{stored}\n\n\n{body}"
