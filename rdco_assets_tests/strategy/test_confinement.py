"""A strategy gets no data but its market, since the wall and the lookahead check can cut off nothing else."""

import socket

import numpy as np
import pytest

from rdco_assets.core.errors import StrategyError
from rdco_assets.strategy.evaluate import target_weights
from rdco_assets.strategy.loader import load
from rdco_assets_tests.support import TREND, strategy_source, synthetic_surface

MARKET = synthetic_surface(bars=300).market


def weights(body):
    return target_weights(load(strategy_source("x", body)).cell({}), MARKET)


@pytest.mark.parametrize(
    ("name", "save", "read"),
    [
        ("prices.CSV", "to_csv", "pd.read_csv({!r})"),
        ("prices.parquet", "to_parquet", "pd.read_parquet({!r})"),
        ("prices.pkl", "to_pickle", "pd.read_pickle({!r})"),
        ("prices.txt", "to_csv", "__import__('pathlib').Path({!r}).read_text()"),
    ],
)
def test_it_may_not_read_prices_of_its_own(tmp_path, name, save, read):
    getattr(MARKET.close, save)(tmp_path / name)
    with pytest.raises(StrategyError, match=r"reads a data file at line 12.*custom series"):
        weights(read.format(str(tmp_path / name)))
    assert (tmp_path / name).read_bytes()


def test_it_may_not_connect():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(StrategyError, match="uses the network at line 12"):
            weights(f"import socket; socket.create_connection({server.getsockname()})")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "statement",
    [
        "from rdco_assets.holdout.vault import Vault",
        "from rdco_assets import Strategy, api",
        "import rdco_assets.workspace as place",
        "from rdco_assets.data import vendors",
        "import yfinance",
    ],
)
def test_it_may_not_import_a_way_past_the_wall(statement):
    with pytest.raises(StrategyError, match=r"Line 1 imports .*past the wall"):
        load(f"{statement}\n{TREND}")


def test_a_library_may_read_its_own_files():
    body = """
    from importlib.metadata import distribution
    from rdco_assets.core.units import BARS_PER_YEAR
    assert distribution("pytest").read_text("entry_points.txt")
    return market.members / BARS_PER_YEAR
    """
    np.testing.assert_allclose(weights(body), 1 / 252)
