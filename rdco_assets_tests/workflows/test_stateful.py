"""Any order of imports, runs, submissions, looks and years keeps the holdout's promises."""

import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from rdco_assets.core.errors import RefusedError
from rdco_assets.workflows.admin import ledger_upkeep
from rdco_assets.workflows.holdout import viewing
from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, User, edge_that_ends, imported_workspace, planted_rows, write_bars

EPOCH = date(2005, 6, 30)
SERIES = {"SYN": edge_that_ends(date(2007, 6, 1)), "IDX": planted_rows(0.0, 1)}
ORDER = ["ACCRUING", "SEALED", "RETIRED", "TRAIN"]


def calendar():
    """The reseal days, from the dates alone."""
    days = [EPOCH]
    for year in range(2006, 2024):
        after_anniversary = next(day for day in DATES if day > EPOCH.replace(year=year))
        days.append(max(after_anniversary, DATES[DATES.index(days[-1]) + 252]))
    return days[1:]


class Holdout(RuleBasedStateMachine):
    def __init__(self, originals, folder, reached):
        super().__init__()
        self.originals, self.folder, self.reached = originals, Path(tempfile.mkdtemp(dir=folder)), reached
        self.today = self.imported = EPOCH
        self.user, self.n, self.served, self.states = None, 0, date.min, {}

    @initialize(policy=st.integers(0, 1))
    def start(self, policy):
        self.user = User(shutil.copytree(self.originals[policy].root, self.folder / "workspace"))

    @rule(days=st.sampled_from([400, 30, 800]), with_bars=st.sampled_from([True, True, False]))
    def time_passes(self, days, with_bars):
        self.today = min(self.today + timedelta(days), date(2023, 12, 29))
        if with_bars:
            self.bars_are_imported(0)
        direct.set_date(self.user, self.today)

    @rule(days_ahead=st.sampled_from([0, 500]))
    def bars_are_imported(self, days_ahead):
        self.imported = max(self.imported, self.today + timedelta(days_ahead))
        series = {symbol: rows.filter(pl.col("date") <= self.imported) for symbol, rows in SERIES.items()}
        direct.import_file(self.user, write_bars(self.folder / "bars.parquet", **series))

    @rule()
    def run(self):
        direct.run(self.user)
        made = [date.fromisoformat(row["on"]) for row in self.user.events("resealed")]
        assert made == [day for day in calendar() if day <= min(self.today, self.imported)]

    @rule(ranks=st.lists(st.integers(0, 7), min_size=1, max_size=3))
    def submit(self, ranks):
        direct.do_due_work(self.user)
        if not direct.survivors(self.user):
            self.run()
        survivors = direct.survivors(self.user)
        for rank in ranks if survivors else []:
            with suppress(RefusedError):
                self.reached[direct.submit(self.user, survivors[rank % len(survivors)])] += 1

    @rule(rank=st.integers(0, 1), days=st.sampled_from([10, 5000]))
    def view(self, rank, days):
        outside = [block for block in direct.state(self.user).blocks.values() if block.state != "TRAIN"]
        block = outside[rank % len(outside)]
        request = viewing.ViewRequest("why", "owner", block.id, end=block.start + timedelta(days))
        look = viewing.propose_view(self.user.state, request)
        assert viewing.view(self.user.workspace, request, look)["date"].max() <= self.today
        self.reached[look.consequence] += 1

    @invariant()
    def promises_hold(self):
        state = self.user.state
        blocks = state.holdout.blocks.values()
        charged = Counter(row["block_id"] for row in self.user.events("query_debited"))
        for block in blocks:
            assert charged[block.id] <= min(block.budget, block.bars // 252, 5), "A budget is overspent."
            assert ORDER.index(block.state) >= self.states.get(block.id, 0), "A block moved back."
            self.states[block.id] = ORDER.index(block.state)
            self.reached[block.state] += 1
            self.reached["exhausted"] += 0 < block.budget == block.spent

        assert state.book.n == len(state.book.trials) + charged.total() >= self.n, "N is wrong, or fell."
        self.n = state.book.n

        self.served = max(self.served, self.user.sql("SELECT max(date) FROM bars")[0][0])
        assert all(block.start > self.served for block in blocks if block.state != "TRAIN"), "A served date is sealed."

        made = [date.fromisoformat(row["on"]) for row in self.user.events("resealed")]
        assert made == [day for day in calendar() if day <= self.today][: len(made)], "A reseal is off the calendar."

    def teardown(self):
        if self.user:
            assert ledger_upkeep.verify(self.user.workspace).faults == []
        shutil.rmtree(self.folder)


@pytest.mark.slow
@pytest.mark.reported
def test_the_holdout_keeps_its_promises_in_any_order_of_events(tmp_path):
    originals, reached = [], Counter()
    for on_view, block_bars in (("breach", 300), ("exception", 600)):
        user = imported_workspace(tmp_path / on_view, SERIES["SYN"].filter(pl.col("date") <= EPOCH))
        user.configure(more=f'[holdout]\non_view = "{on_view}"')
        direct.seal(user, EPOCH, block_bars)
        direct.run(user)
        originals.append(user)
    run_state_machine_as_test(
        lambda: Holdout(originals, tmp_path, reached),
        settings=settings(
            max_examples=8,
            stateful_step_count=12,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert {"PASS", "QUEUED", "exhausted", "burned", "TRAIN"} <= set(+reached), reached
