"""The sampled check on a wide surface, where cells share the dates, against the full check of each cell."""

from dataclasses import replace

import numpy as np
import pytest

from rdco_assets.core.errors import LookaheadError
from rdco_assets.core.market import Market
from rdco_assets.discovery import sweep
from rdco_assets.strategy.lookahead import ALL
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.validation.gates import lookahead
from rdco_assets_tests.support import strategy_source, synthetic_surface
from rdco_assets_tests.validation.gates.surfaces import gates_of

HONEST = "held = indicators.trailing_return(market, self.n) > 0; peek = market.returns.shift(-1)\n"
ONE_SYMBOL = "(market.symbols == 'S43')"
EARLY = "(np.arange(len(held)) < 340)[:, None]"
MONTH_START = "(np.diff(market.dates.month, prepend=0) != 0)[:, None]"
LEAKS = {
    "everywhere": "held = peek > 0",
    "on one symbol": f"held ^= (peek > 0) & {ONE_SYMBOL}",
    "on one symbol in one cell": f"held ^= (peek > 0) & {ONE_SYMBOL} & (self.n == 20)",
    "with many symbols": "held ^= (peek > 0) & (len(market.symbols) > 50)",
    "with many symbols in one cell": "held ^= (peek > 0) & (len(market.symbols) > 50 and self.n == 40)",
    "with many symbols at month starts": f"held ^= (peek > 0) & {MONTH_START} & (len(market.symbols) > 50)",
    "in one cell at month starts": f"held ^= (peek > 0) & {MONTH_START} & (self.n == 10)",
    "early on one symbol in one cell": f"held = held.mask({EARLY} & {ONE_SYMBOL} & (self.n == 20), peek > 0)",
    "late": "held ^= (peek > 0) & (np.arange(len(held)) > 440)[:, None]",
    "late with many symbols": "held ^= (peek > 0) & (np.arange(len(held)) > 440)[:, None] & (held.shape[1] > 50)",
    "that dodges one symbol's crashes": f"held |= {ONE_SYMBOL}; held &= ~((peek < -0.2) & {ONE_SYMBOL})",
    "of one symbol's mean in one cell": f"held ^= (market.close > market.close.mean()) & {ONE_SYMBOL} & (self.n == 20)",
    "that knows who will be delisted": "held &= market.members.iloc[-1]",
    "beside a named symbol": f"market.close['S43']; held ^= (peek > 0) & {MONTH_START} & (self.n == 10)",
    "that needs many symbols": f"held ^= (peek > 0) & {MONTH_START} & (self.n == 5); held &= held.shape[1] > 50",
    "through a key that omits a parameter": "held = market.cached(self.n < 20 or self.n, lambda: held)",
    "of randomness when wide": "held ^= np.random.default_rng().random(held.shape) < (held.shape[1] > 50) / 2",
}


@pytest.fixture(scope="module")
def surface():
    whole = synthetic_surface([f"S{number:02}" for number in range(80)], bars=500)
    members = whole.market.inputs.members.copy()
    members[400:, 77] = 0
    return replace(
        whole, market=Market(whole.market.dates, whole.market.symbols, replace(whole.market.inputs, members=members))
    )


@pytest.fixture(autouse=True)
def _count_it_as_wide(monkeypatch):
    monkeypatch.setattr(sweep, "WIDE_PRICES", 0)


def source_of(line):
    body = f"{HONEST}{line}\nreturn held / len(market.symbols)"
    return strategy_source("x", body, fields="n: int = 5", grid={"n": [5, 10, 20, 40]})


def faults(line, surface):
    plugin = load(source_of(line))
    return list(lookahead.check_sample(plugin, list(plugin.cells()), surface))


@pytest.mark.every_run_is_real
@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_caught(leak, surface):
    fault = faults(LEAKS[leak], surface)[-1]
    assert isinstance(fault, LookaheadError)
    assert ("same data" in str(fault)) == ("key" in leak or "randomness" in leak)


@pytest.mark.every_run_is_real
@pytest.mark.parametrize("peek", ["market.close.shift(-400) > market.close", "market.close > market.close.iloc[-1]"])
def test_a_peek_far_ahead_on_one_symbol_in_one_cell_is_caught(peek):
    long = synthetic_surface([f"S{number:02}" for number in range(60)], bars=1200)
    line = f"held ^= ({peek}) & {ONE_SYMBOL} & (held.shape[1] > 50) & (self.n == 20)"
    assert isinstance(faults(line, long)[-1], LookaheadError)


@pytest.mark.parametrize(
    "line", ["", "held = market.close.rank(axis=1) > 60", "held &= market.close[['S43']].values > 1"]
)
def test_honest_code_passes_even_if_it_needs_the_whole_surface(line, surface):
    assert faults(line, surface) == [None] * 4


def test_a_sampled_cell_that_could_pass_gate_1_gets_the_full_check(surface, monkeypatch):
    shares = []
    monkeypatch.setattr(Plugin, "check_lookahead", lambda *arguments: shares.append(arguments[-1]))
    monkeypatch.setattr(lookahead, "deflated", lambda *_: np.float64(0.5))
    gates_of(source_of(""), surface)
    assert [share == ALL for share in shares] == [False] * 4 + [True] * 4
