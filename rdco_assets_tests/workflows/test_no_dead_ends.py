"""After any commands, mistakes and kills, the ledger verifies, N has not fallen, and the advised step succeeds."""

import os
import random
import re
import shlex
import shutil
import signal
from datetime import date, timedelta
from unittest import mock

import pytest

from rdco_assets.holdout.query import answering
from rdco_assets_tests import direct, faults
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import SEAL_DATE, TREND, planted_rows, write_bars

# More are tried with, say, RDCO_SEEDS=100.
SEEDS = range(int(os.environ.get("RDCO_SEEDS", "6")))
SEQUENCES = 4
STARTS = ("imported", "swept", "doomed", "passed")


class Owner:
    """Types commands at random, slips up, and then does as `rdco status` says."""

    def __init__(self, user, bars, seed):
        self.user, self.bars, self.random = user, bars, random.Random(seed)
        self.backup, self.today = user.root.with_name("backup.zip"), date.fromisoformat(SEAL_DATE)
        self.n, self.steps = user.status()["trials"], 0

    def type(self, *command):
        """It may be refused, but never with a traceback."""
        print("$ rdco", ascii(" ".join(map(str, command))))
        return self.user.attempt(*command)

    def trials(self, table):
        return [key for (key,) in self.user.sql(f"SELECT trial_id FROM {table} ORDER BY 1")] or ["t"]

    def command(self):
        trial = self.random.choice(self.trials("trials"))
        self.today = min(self.today + timedelta(self.random.choice([1, 40, 400, 1500])), date(2024, 6, 28))
        return self.random.choice(
            [
                ("seal", "--as-of", self.today, "--yes"),
                ("run",),
                ("run", "--as-of", self.today),
                ("run", "--as-of", "2001-01-02"),
                ("holdout", "submit", trial, "--yes"),
                ("holdout", "view", "--reason", "Z\udcfcrich", "--owner", "me", "--yes"),
                ("ledger", "declare", self.random.choice([1, 10**9]), "--yes"),
                ("import", self.bars, "--revise"),
                ("remove", "SYN", "--yes"),
                ("holdout", "refreeze", "--yes"),
                ("holdout", "abandon", trial, "--yes"),
                ("incubate", trial),
                ("adopt", "IDX", "--lot", "10,80,2011-03-01", "--sleeve", "satellite"),
                ("retire", "trend"),
                ("daily", "--as-of", self.today),
                ("halt",),
                ("resume",),
            ]
        )

    def types_a_command(self):
        self.type(*self.command())

    def kills_a_command(self):
        command, step = self.command(), self.random.choice([1, 2, 2, 3, 4, 5, 7, 10])
        print(f"Killed at write {step}: rdco", ascii(command))
        code = faults.exit_code(faults.start(faults.killed_at, step, faults.command, self.user, *command))
        assert code in (0, -signal.SIGKILL)

    def suffers_a_fault_in_a_query(self):
        with mock.patch.object(answering, "_score_on_dates", side_effect=MemoryError):
            self.type("holdout", "submit", self.random.choice(self.trials("survivors")), "--yes")

    def edits_a_strategy(self):
        edits = [TREND.replace("100]", "100, 120]"), TREND.replace("return ind", "return 1 / 0 + ind"), "def ("]
        self.user.add_strategy("trend", self.random.choice(edits))

    def deletes_a_strategy(self):
        (self.user.root / "strategies" / "trend.py").unlink(missing_ok=True)

    def edits_the_settings(self):
        edits = [
            {"more": "[engine]\ncost_bps = 7"},
            {"more": "[engine]\ncost_bp = 7"},
            {"more": "[gates]\nmin_trials = 1000000000"},
            {"more": "[sweep]\nmin_scored_bars = 9000"},
            {"symbols": ["SYN", "TYPO"]},
            {"strategies": []},
        ]
        print(edit := self.random.choice(edits))
        self.user.configure(**edit)

    def imports_the_wrong_file(self):
        self.type("import", write_bars(self.backup.with_name("wrong.parquet"), SYN=planted_rows(0.0, 9)), "--revise")

    def cleans_the_folder(self):
        """As `git clean` would, just after a backup."""
        self.backup.unlink(missing_ok=True)
        if self.type("backup", self.backup).code == 0:
            for name in ("warehouse", ".rdco"):
                shutil.rmtree(self.user.root / name)

    def loses_a_file(self):
        print(name := self.random.choice([".rdco/key", ".rdco/anchor.json", "warehouse/rdco.duckdb"]))
        (self.user.root / name).unlink()

    def takes_a_turn(self):
        """A sequence ends early where even the status is refused."""
        mistakes = [
            self.suffers_a_fault_in_a_query,
            self.edits_a_strategy,
            self.deletes_a_strategy,
            self.edits_the_settings,
            self.imports_the_wrong_file,
            self.cleans_the_folder,
            self.loses_a_file,
        ]
        for _ in range(self.random.randint(1, 3)):
            act = self.random.choice([self.types_a_command, self.kills_a_command, self.random.choice(mistakes)])
            print(act.__name__)
            act()
            if self.user.attempt("ledger", "verify").code:
                assert act in (self.edits_the_settings, self.cleans_the_folder, self.loses_a_file)
                break

    def follows_the_advice(self):
        """Mends what it is told to, and then takes every step that is named."""
        for _ in range(4):
            status = self.user.attempt("status", "--json")
            print(advice := status.err or status.json["next_step"])
            if status.code == 0:
                self.checks_the_ledger()
                if not advice.startswith("Mend this first."):
                    break
            self.mends(advice)
        else:
            pytest.fail("Doing as the status says does not mend the workspace.")
        for step in re.findall(r"`rdco (?!fetch)([^`]+)`", advice):
            words = [self.bars if word == "FILE" else word for word in shlex.split(step)]
            self.user.run(*words, *["--yes"] * (words[0] in ("seal", "holdout", "deploy")))
            self.steps += 1
        self.checks_the_ledger()

    def mends(self, advice):
        if "`rdco restore FILE .`" in advice:
            self.user.run("restore", self.backup, self.user.root)
        elif "`rdco ledger recover`" in advice:
            self.user.run("ledger", "recover", "--yes")
        elif "there is no strategies/trend.py" in advice:
            self.user.add_strategy("trend", TREND)
        else:
            assert re.search(r"rdco\.toml|a sweep needs 9000|`\[sweep]` settings", advice), (
                "The advice names nothing to do."
            )
            self.user.configure()

    def checks_the_ledger(self):
        self.user.run("ledger", "verify")
        n = self.user.state.history.n
        assert n >= self.n, "N fell."
        self.n = n


@pytest.mark.slow
@pytest.mark.reported
@pytest.mark.parametrize("seed", SEEDS)
def test_every_state_has_a_way_on_and_the_status_names_it(request, tmp_path, seed):
    start = STARTS[seed % len(STARTS)]
    bars = request.getfixturevalue("doomed_original" if start == "doomed" else "imported_original").root.parent
    owner = Owner(copy_of(request.getfixturevalue(f"{start}_original"), tmp_path), bars / "bars.parquet", seed)
    with direct.without_dagster():
        for _ in range(SEQUENCES):
            owner.takes_a_turn()
            owner.follows_the_advice()
    assert owner.steps >= SEQUENCES
