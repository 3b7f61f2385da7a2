"""An owner with no PASS."""

import re

import pytest

from rdco_assets.workflows.trading import daily
from rdco_assets_tests import direct
from rdco_assets_tests.support import User


@pytest.mark.slow
def test_holding_mu_and_smh_and_incubating_one_idea(real_data, tmp_path):
    user, prices = User(tmp_path / "workspace"), real_data / "prices"
    user.run("init", user.root)
    config = user.root / "rdco.toml"
    config.write_text(re.sub(r"strategies = .*", 'strategies = ["markov"]\nhorizons = ["weekly"]', config.read_text()))
    user.run("import", prices / "etfs.parquet", "--symbol", "SPY,SMH")
    user.run("import", prices / "chips_adjusted_close_only.parquet", "--symbol", "MU")
    direct.seal(user, "2026-03-02")
    direct.run(user)
    user.run("adopt", "MU", "--lot", "20,60.5,2023-01-05", "--lot", "10,95,2024-08-06")
    user.run("adopt", "SMH", "--lot", "25,150,2023-06-01")
    [(idea,)] = user.sql("SELECT trial_id FROM gate_results LIMIT 1")
    assert "Only a PASS" in user.refused("deploy", idea, "--yes")
    user.run("incubate", idea)
    for day in ("2026-03-03", "2026-03-04"):
        daily.run_steps(user.state)
        direct.advance(user, day)
        out = user.run("today").out
        assert f"as of the close of {day}" in out
        assert re.search(r"Regime: \w+ for \d+ sessions?, by markov. A dashboard", out)
        assert re.search(r"Correlation cluster MU, SMH +\$[\d,.]+ +\$20,000.00", out)
        assert "incubated, unvalidated" in out
        assert "Hold: no price sells the core." in out
        assert ("bought" in out) == (day == "2026-03-03")
    assert user.status()["trials"] == 12


def test_with_nothing_held_the_routine_says_so_and_trades_nothing(imported):
    assert "Nothing is held" in imported.run("today").out
    assert "Nothing is sealed yet" in imported.run("doctor").out
    assert imported.run("attribution").out.count("\n") == 1
    assert "Nothing is deployed" in daily.reason_to_skip(imported.workspace)
