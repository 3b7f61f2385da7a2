"""Whatever stops a command, doing it again ends where an undisturbed one would have."""

import itertools
import resource
import shutil
import signal
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import pytest

from rdco_assets.core.errors import StorageError
from rdco_assets.workflows.admin import ledger_upkeep
from rdco_assets.workflows.holdout import verdicts
from rdco_assets_tests import direct, faults
from rdco_assets_tests.support import SEAL_DATE, User, planted_rows, write_bars

pytestmark = [pytest.mark.slow, pytest.mark.reported]


@dataclass(frozen=True)
class Work:
    original: User
    action: object
    argument: object

    def copy(self, name):
        folder = self.original.root.with_name(str(name))
        return User(shutil.copytree(self.original.root, folder, ignore=shutil.ignore_patterns("dagster")))

    def finish(self, user):
        """Do it again, and return all that should not depend on whether it was disturbed."""
        assert ledger_upkeep.verify(user.workspace).faults == []
        self.action(user, self.argument)
        verdicts.publish(user.workspace, user.state.holdout)
        assert ledger_upkeep.verify(user.workspace).faults == []
        outcome = [
            user.sql("SELECT kind, count(*) FROM ledger WHERE kind NOT IN ('epoch_opened', 'block_sealed') GROUP BY 1"),
            [row["cumulative_n"] for kind in ("trials_planned", "query_debited") for row in user.events(kind)],
            user.sql("FROM holdout_blocks"),
            user.sql("FROM holdout_verdicts"),
            user.sql("SELECT symbol, row_count FROM landed_bars"),
            user.sql("SELECT trial_id, ir FROM sweep_results"),
            user.sql("SELECT trial_id FROM trial_returns"),
            user.sql("SELECT trial_id, passed FROM gate_results"),
            user.sql("SELECT scope FROM access_log WHERE type = 'score'"),
            [len(user.workspace.stores.vault.names("series"))],
        ]
        shutil.rmtree(user.root)
        return [sorted(part) for part in outcome]


@pytest.fixture(params=["import", "seal", "sweep", "query", "reseal"])
def work(request, tmp_path):
    if request.param == "import":
        user, rows = request.getfixturevalue("imported"), planted_rows(0.0, 2)
        direct.import_file(user, write_bars(tmp_path / "old.parquet", OLD=rows[:500]))
        return Work(user, direct.import_file, write_bars(tmp_path / "new.parquet", OLD=rows, NEW=rows))
    if request.param == "seal":
        return Work(request.getfixturevalue("imported"), direct.seal, SEAL_DATE)
    if request.param == "sweep":
        return Work(request.getfixturevalue("sealed"), direct.run, None)
    user = request.getfixturevalue("swept")
    best = direct.survivors(user)[0]
    if request.param == "query":
        return Work(user, direct.submit, best)
    direct.submit(user, best)
    direct.advance(user, "2014-12-31")
    return Work(user, direct.advance, date(2016, 12, 30))  # A reseal that appends, then one that seals and promotes.


@pytest.fixture(scope="module")
def undisturbed():
    return {}


@pytest.fixture
def expected(work, undisturbed):
    if work.action not in undisturbed:
        undisturbed[work.action] = work.finish(work.copy("undisturbed"))
    return undisturbed[work.action]


def traces(user):
    """The files' types, since some names are random, and the ledger's rows."""
    return sorted(path.suffix for path in user.root.rglob("*")), user.sql("SELECT kind FROM ledger ORDER BY seq")


def test_a_kill_at_any_write_step_loses_nothing(work, expected):
    user, killed = work.copy("watched"), work.copy("killed")
    copies = faults.left_by_each_kill(user, work.action, user, work.argument)
    assert len(copies) > 5
    middle = len(copies) // 2
    child = faults.start(faults.killed_at, middle + 1, work.action, killed, work.argument)
    assert faults.exit_code(child) == -signal.SIGKILL
    assert traces(killed) == traces(copies[middle]), "The copies are not what a real kill leaves."
    for left in (killed, *copies):
        assert work.finish(left) == expected, left.root.name


def test_a_full_disk_at_any_write_step_leaves_the_last_good_state(work, expected):
    before = work.original.sql("FROM ledger ORDER BY seq")
    for n in itertools.count(1):
        user = work.copy(n)
        with faults.disk_full_from(n) as failed, suppress(StorageError):
            work.action(user, work.argument)
        if not failed:
            break
        assert user.sql("FROM ledger ORDER BY seq")[: len(before)] == before
        assert work.finish(user) == expected, f"full from step {n}"
    assert n > 4


def test_a_write_that_the_kernel_cuts_short_leaves_the_last_good_state(work, expected):
    for size in (100, 50_000):
        user = work.copy(size)
        child = faults.start(faults.with_file_limit, size, work.action, user, work.argument)
        assert faults.exit_code(child) == faults.REFUSED
        assert work.finish(user) == expected


@pytest.mark.parametrize("size", [0, 40_000])
def test_a_full_disk_is_one_sentence_and_is_not_called_a_loss(sealed, size):
    limit = resource.RLIMIT_FSIZE, (size, size)
    process = sealed.spawn("run", preexec_fn=lambda: resource.setrlimit(*limit))
    _, error = process.communicate(timeout=600)
    assert process.returncode == 1
    assert error.splitlines()[-1].startswith("Error: ")
    assert "Traceback" not in error
    assert "ledger recover" not in error
    sealed.run("run")
    assert sealed.status()["trials"] == 8


def test_a_kill_at_any_step_of_a_recovery_still_records_the_loss(swept):
    direct.submit(swept, direct.survivors(swept)[0])
    n_before = swept.status()["trials"]
    direct.tamper(swept, "DELETE FROM ledger WHERE seq >= (SELECT seq FROM ledger WHERE kind = 'query_debited')")
    copies = faults.left_by_each_kill(swept, ledger_upkeep.recover, swept.workspace)
    assert len(copies) > 3
    for user in (*copies, swept):
        if ledger_upkeep.verify(user.workspace).faults:
            ledger_upkeep.recover(user.workspace)
        assert (user.status()["trials"], direct.blocks(user)) == (n_before, [("B1", "RETIRED")])


@pytest.mark.parametrize("rivals", [(0, 1), (0, 0)], ids=["two candidates", "one candidate twice"])
def test_two_processes_racing_for_the_last_unit_get_one_verdict(swept, rivals):
    swept.configure(more="[holdout]\nmax_queries = 1")
    survivors, cue = direct.survivors(swept), faults.forks().Barrier(2)
    children = [faults.start(faults.submit_on_cue, cue, swept, survivors[rank]) for rank in rivals]
    assert [faults.exit_code(child) for child in children] == [0, 0]
    assert (len(swept.events("query_debited")), len(swept.events("query_answered"))) == (1, 1)
    assert len(direct.state(swept).queue) == len(set(rivals)) - 1
    swept.run("ledger", "verify")
