import pytest

from rdco_assets.core.errors import LookaheadError
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.discovery.plan import grid_trials
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.strategy.plugin import load
from rdco_assets.strategy.worker.process import SECOND_WORKER
from rdco_assets.workflows.research import early_checks, planning
from rdco_assets.workflows.research.early_checks import PendingGrid, checking_early, early_faults
from rdco_assets.workflows.run import run
from rdco_assets.workspace import Config
from rdco_assets_tests import direct
from rdco_assets_tests.support import strategy_source, synthetic_surface

SURFACE = synthetic_surface(bars=400)
CONFIG = Config()


def grid_of(body):
    source = strategy_source("x", body, fields="n: int = 1", grid={"n": [1, -1, 2]})
    listed, end = SurfaceSettings(symbols=SURFACE.tape.symbols), SURFACE.tape.dates[-1].item()
    return PendingGrid(source, list(grid_trials(load(source), "test", listed, SURFACE, EngineSettings(), end)), SURFACE)


@pytest.fixture(autouse=True)
def _start_however_little_the_work(monkeypatch):
    monkeypatch.setattr(early_checks, "LEAST_WORK", 0)


def test_each_grid_gets_its_own_faults_and_an_inner_block_starts_none():
    honest, leaky, later = (grid_of(f"return (market.returns.shift({n}) > 0) / 4") for n in ("1", "self.n", "2"))
    with checking_early(CONFIG, [leaky, honest]), checking_early(CONFIG, [later]):
        assert list(early_faults(honest)) == [None] * 3
        assert [type(fault) for fault in early_faults(leaky)].count(LookaheadError) == 1
        assert early_faults(later) is None
    assert early_faults(honest) is None


def test_on_a_wide_surface_the_sweep_is_left_some_samples_but_never_the_last(monkeypatch):
    monkeypatch.setattr("rdco_assets.discovery.sweep.WIDE_PRICES", 0)
    grids = [grid_of(f"return market.members / {parts}") for parts in (4, 5, 6)]
    for given, left in ((grids, [True, False, False]), (grids[:2], [False, False])):
        with checking_early(CONFIG, given):
            assert [early_faults(grid) is None for grid in given] == left


def test_little_work_is_checked_early_only_by_a_worker_that_is_running(monkeypatch):
    monkeypatch.setattr(early_checks, "LEAST_WORK", 10**9)
    with checking_early(CONFIG, [grid := grid_of("return market.members / 4")]):
        assert early_faults(grid) is None
    SECOND_WORKER.start()
    with checking_early(CONFIG, [grid]):
        assert list(early_faults(grid)) == [None] * 3


def test_leaving_stops_a_check_that_would_never_end():
    endless, honest = (
        grid_of("while self.n != 1: pass\nreturn market.members / 4"),
        grid_of("return market.members / 4"),
    )
    with checking_early(CONFIG, [endless]):
        assert next(early_faults(endless)) is None
    with checking_early(CONFIG, [honest]):
        assert list(early_faults(honest)) == [None] * 3


def test_nothing_is_shown_or_left_free_to_seal_if_a_run_dies_before_it_counts(sealed, capsys):
    class Dying(direct.Jobs):
        def run_research(self, state, only, loaded):
            [batch] = planning.preview(state, loaded).batches
            assert list(early_faults(PendingGrid("", batch.trials, loaded.surfaces["main"]))) == [None]
            raise KeyboardInterrupt

    sealed.add_strategy("trend", strategy_source("loud", "print('its figure')\nreturn market.members / 4"))
    with pytest.raises(KeyboardInterrupt):
        run(sealed.workspace, Dying())
    assert "its figure" not in capsys.readouterr().out
    assert (sealed.state.book.n, sealed.state.holdout.served_through) == (0, sealed.state.holdout.train_end)
