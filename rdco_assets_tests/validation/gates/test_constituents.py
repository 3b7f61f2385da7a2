from dataclasses import replace

import numpy as np
import pytest

from rdco_assets.core.trial import Candidate
from rdco_assets.discovery.neighbourhood import joint_grid
from rdco_assets.validation.gates.family_search import confirm_family, cpcv_returns
from rdco_assets.validation.gates.pbo import PboResult, joint_pbo
from rdco_assets.validation.stats.selection import Selector
from rdco_assets.validation.verdict.blacklist import Failure, Residuals, blacklisting
from rdco_assets_tests.support import DATES, strategy_source, synthetic_surface
from rdco_assets_tests.validation.gates.surfaces import gates_of

GRIDS = {"fast": {"lookback": (5, 10, 20, 40)}, "slow": {"lookback": (20, 60, 120, 240)}}


def cell(name, lookback, horizon):
    return Candidate(name, name, {"lookback": lookback}, ("A",), horizon, {})


def ensemble(*cells):
    return Candidate("ensemble", "".join(cell.id for cell in cells), {}, ("A",), "daily", {}, cells)


FAST, SLOW = cell("fast", 10, "daily"), cell("slow", 120, "monthly")
BOTH = ensemble(FAST, SLOW)
JOINT = joint_grid([(FAST, GRIDS["fast"]), (SLOW, GRIDS["slow"])])


@pytest.mark.parametrize(
    ("candidate", "reason"),
    [
        (BOTH, "It failed the holdout"),
        (SLOW, "It is a constituent of ensemble("),
        (cell("fast", 20, "weekly"), "within one grid step of a constituent"),
        (cell("slow", 60, "monthly"), "within one grid step of a constituent"),
        (ensemble(cell("fast", 40, "daily"), SLOW), "Its constituent slow(lookback=120) monthly is a constituent"),
        (cell("fast", 40, "daily"), None),
        (cell("slow", 120, "daily"), None),
        (ensemble(cell("fast", 40, "daily"), cell("slow", 20, "monthly")), None),
    ],
)
def test_an_ensembles_fail_takes_each_constituents_own_neighbourhood(candidate, reason):
    found = blacklisting(candidate, None, [Failure(BOTH, JOINT, None)], 0.9)
    assert reason in found if reason else found is None


@pytest.mark.parametrize(("lookback", "reason"), [(120, "failed the"), (60, "is within one grid step"), (20, None)])
def test_a_fail_at_or_next_to_a_constituent_takes_the_ensemble(lookback, reason):
    found = blacklisting(BOTH, None, [Failure(cell("slow", lookback, "monthly"), GRIDS["slow"], None)], 0.9)
    assert found.startswith(f"Its constituent {SLOW.label} {reason}") if reason else found is None


def test_averaging_does_not_hide_a_clone_in_either_direction():
    dates, clone = np.array(DATES[:400], dtype="datetime64[D]"), cell("renamed", 1, "weekly")
    fast, slow = (Residuals(dates, values) for values in np.random.default_rng(0).normal(size=(2, 400)))
    alone = Residuals(dates, fast.values + slow.values)
    whole = replace(alone, constituents={FAST.id: fast, SLOW.id: slow})
    failed_clone = [Failure(clone, {"lookback": (1,)}, slow)]
    assert blacklisting(BOTH, alone, failed_clone, 0.9) is None
    assert f"its constituent {SLOW.label} correlate 1.00" in blacklisting(BOTH, whole, failed_clone, 0.9)
    assert "1.00 with those of a constituent" in blacklisting(clone, slow, [Failure(BOTH, JOINT, whole)], 0.9)


def test_its_pbo_is_the_worst_of_its_families_and_fails_with_any():
    good, bad = PboResult("s", "a", 12, 0.6, 0.0, True, "A."), PboResult("s", "b", 4, None, 0.3, False, "B.")
    found = joint_pbo("s", "both", [good, bad, good])
    assert (found.cells, found.pbo, found.loss_share, found.passed) == (16, 0.6, 0.3, False)


def test_confirmation_averages_what_each_horizons_own_search_would_have_chosen():
    rule = "return (market.close > market.close.shift(self.lookback)) * 1.0"
    source = strategy_source("x", rule, fields="lookback: int = 5", grid={"lookback": [5, 20, 63]})
    gates = gates_of(source, synthetic_surface(("A",), bars=1300), horizons=("daily", "monthly"))
    pools, factors, settings = (
        [gates.scored_trials[::2], gates.scored_trials[1::2]],
        gates.benchmarks.factors,
        gates.settings.confirm,
    )
    design = np.column_stack([factors.index - factors.cash, factors.surface - factors.cash, np.ones(len(factors.cash))])

    def ir(returns, rows):
        excess = returns - factors.cash[rows]
        residuals = excess - design[rows, :2] @ np.linalg.lstsq(design[rows], excess)[0][:2]
        return residuals.mean() / residuals.std() * np.sqrt(252)

    years = gates.benchmarks.dates.astype("datetime64[Y]")
    starts = [int(bar) for bar in np.unique(years, return_index=True)[1] if bar >= 252]
    accounts, paths = [], []
    for pool in pools:
        legs = [(s, max(pool, key=lambda scored, s=s: ir(scored.returns[:s], slice(s))).trial) for s in starts]
        accounts.append(gates.replays.walk_forward(legs).returns)
        paths.append(cpcv_returns(Selector([scored.returns for scored in pool], factors), 21, settings))
    found = confirm_family("test", "both", pools, gates.benchmarks, gates.replays, settings)
    assert found.walk_forward_ir == pytest.approx(ir(sum(accounts) / 2, slice(starts[0], None)), rel=2e-3)
    assert found.path_irs == pytest.approx(
        [ir(sum(pair) / 2, slice(None)) for pair in zip(*paths, strict=True)], rel=2e-3
    )
