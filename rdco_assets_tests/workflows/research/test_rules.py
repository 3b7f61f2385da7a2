"""Which rule a workspace is under, and what the joint one remembers of its ledger."""

from pathlib import Path

import pytest
from scipy import stats

from rdco_assets.workflows.holdout import submission
from rdco_assets.workflows.research import planning
from rdco_assets_tests import direct
from rdco_assets_tests.support import SEAL_DATE, TREND, User, strategy_source

FORMAT_1 = Path(__file__).parents[2] / "formats" / "1.zip"
COINS = strategy_source(
    "coins",
    """
    tosses = np.random.default_rng(self.seed).random(500) < 0.5
    return market.members * 1.0 * tosses[np.arange(len(market.dates)) // 21, None]
    """,
    fields="seed: int = 0",
    grid={"seed": list(range(70))},
)
INDEPENDENT, JOINT = '[gates]\nrule = "independent"', '[gates]\nrule = "joint"'


def worth(user):
    [(trials,)] = user.sql("SELECT DISTINCT independent_trials FROM dsr_gate")
    return trials


def needed_z(user):
    return user.sql("SELECT max(needed_z) FROM dsr_gate")[0][0]


def test_a_seal_registers_the_joint_rule_unless_it_is_told_otherwise(swept):
    [epoch] = swept.events("epoch_opened")
    assert (epoch["rule"], "c2 * sqrt(T + L)" in epoch["bar"], swept.events("policy_amended")) == ("joint", True, [])
    assert swept.sql("SELECT bool_and(joint_dsr >= 0.95), count(joint_dsr) > 0 FROM survivors") == [(True, True)]


def test_the_independent_rule_can_be_chosen_and_stays_when_its_line_goes(imported):
    imported.configure(more=INDEPENDENT)
    direct.seal(imported, SEAL_DATE)
    imported.configure()
    direct.run(imported)
    assert imported.sql("SELECT count(joint_dsr), min(bar) FROM dsr_gate") == [(0, 0.8)]
    direct.enqueue(imported, direct.survivors(imported)[0])
    assert "evidence" not in imported.events("submitted")[0]["train"]
    assert imported.events("policy_amended")[0]["deferred"] == []


def test_copies_of_the_search_add_to_n_and_not_to_the_threshold(swept):
    before = worth(swept)
    swept.add_strategy("trend", TREND.replace("self.lookback)", "self.lookback + 0)"))
    direct.run(swept)
    assert (swept.status()["trials"], worth(swept)) == (16, pytest.approx(before, rel=1e-3))


def test_declared_trials_and_queries_count_as_independent(swept):
    before = worth(swept)
    direct.submit(swept, direct.survivors(swept)[0])
    swept.run("ledger", "declare", 999, "--note", "Elsewhere.", "--yes")
    direct.run(swept)
    assert worth(swept) == pytest.approx(1000 + before, abs=before)
    assert needed_z(swept) == pytest.approx(stats.norm.ppf(0.95 ** (1 / 1003)), abs=0.002)


def test_the_cost_is_that_of_independent_trials_and_superseded_trials_keep_the_threshold_up(swept):
    swept.add_strategy("coins", COINS)
    swept.configure(strategies=("trend", "coins"))
    [cost] = planning.dry_run(swept.workspace).costs
    direct.run(swept)
    [(bars,)] = swept.sql("SELECT max(bars) FROM sweep_results")
    # The coins are independent, so the bound is reached, to within the draws' standard error of 0.01.
    assert cost.ir_before < needed_z(swept) * (252 / (bars - 1)) ** 0.5
    assert needed_z(swept) == pytest.approx(cost.ir_after * ((bars - 1) / 252) ** 0.5, abs=0.03)
    before = needed_z(swept)
    swept.configure(more="[engine]\ncost_bps = 6")
    direct.run(swept)
    assert swept.sql("SELECT count(*) FROM gate_results WHERE stage = 'superseded'") == [(78,)]
    assert before <= needed_z(swept) < before + 0.01

    kept = needed_z(swept)
    as_an_upgrade_leaves_it, lowered = "DELETE FROM luck_draws", "UPDATE luck_draws SET maxima = [0 FOR x IN maxima]"
    for statement in (as_an_upgrade_leaves_it, lowered):
        direct.tamper(swept, statement)
        direct.run(swept)
        assert needed_z(swept) == pytest.approx(kept, abs=1e-4)


def test_submit_shows_what_the_block_needs_and_the_answers_interval_follows(swept):
    swept.run("ledger", "declare", 10**7, "--note", "Elsewhere.", "--yes")
    direct.run(swept)
    [*_, (key, z, critical)] = swept.sql("SELECT trial_id, z, needed_z FROM survivors JOIN dsr_gate USING (trial_id)")
    proposal = submission.propose(swept.workspace, key)
    frozen, bars = proposal.submission.train, proposal.block.bars
    assert (frozen.evidence.z, frozen.evidence.critical_z) == (z, critical)
    pooled = stats.norm.isf(stats.norm.sf(critical) / 25)
    needed = (pooled * (frozen.bars + bars) ** 0.5 - z * frozen.bars**0.5) / bars**0.5
    assert needed > 0.8416
    assert proposal.needed_ir == pytest.approx(needed * (252 / bars) ** 0.5)
    direct.submit(swept, key)
    [bounds] = [answer["interval"] for answer in swept.events("query_answered")]
    margin = 1.645 * (252 / bars) ** 0.5
    expected = proposal.needed_ir + (margin if bounds["low"] is None else -margin)
    assert (bounds["low"] or bounds["high"]) == pytest.approx(expected, abs=1e-3)
    swept.run("ledger", "verify")


def test_a_released_workspace_opts_in_from_its_next_block(tmp_path):
    user = User(tmp_path / "workspace")
    user.run("restore", FORMAT_1, user.root)
    survivors = direct.survivors(user)
    with (user.root / "rdco.toml").open("a") as config:  # It ends in `[gates]`.
        config.write('rule = "joint"\n')
    direct.run(user)
    assert user.events("policy_amended")[-1]["deferred"] == ["gates.rule: independent -> joint"]
    assert (direct.survivors(user), user.sql("SELECT count(joint_dsr) FROM gate_results")) == (survivors, [(0,)])

    direct.run(user, "latest")
    assert "c2 * sqrt(T + L)" in user.events("block_sealed")[-1]["bar"]
    assert user.sql("SELECT count(joint_dsr) = count(*), count(*) > 0 FROM dsr_gate") == [(True, True)]
    assert worth(user) < user.status()["trials"] - 5
    user.run("ledger", "verify")


def test_results_are_out_of_date_once_another_rule_is_in_force(swept):
    swept.configure(more=INDEPENDENT)
    direct.view(swept)
    direct.run(swept, "2013-07-31")  # The burned block joins TRAIN, which the next seal then leaves as it is.
    assert "holdout submit" in swept.run("status").out
    direct.advance(swept, "2016-12-30")
    assert swept.sql("SELECT DISTINCT train_end FROM survivors") == [(direct.state(swept).train_end,)]
    assert "holdout submit" not in swept.run("status").out


def test_a_queued_survivor_of_the_joint_rule_is_not_answered_under_the_other(swept):
    direct.view(swept)
    direct.enqueue(swept, direct.survivors(swept)[0])
    swept.configure(more=INDEPENDENT)
    direct.advance(swept, "2016-12-30")
    [dropped] = swept.events("submission_dropped")
    assert ("no longer in force" in dropped["reason"], swept.events("query_debited")) == (True, [])


def test_a_queued_survivor_of_the_independent_rule_keeps_its_bars(imported):
    imported.configure(more=INDEPENDENT)
    direct.seal(imported, SEAL_DATE)
    direct.run(imported)
    direct.view(imported)
    direct.enqueue(imported, direct.survivors(imported)[0])
    imported.configure(more=JOINT)
    direct.advance(imported, "2016-12-30")
    assert [answer["interval"]["low"] for answer in imported.events("query_answered")] == [
        pytest.approx(-0.40, abs=0.01)
    ]
    imported.run("ledger", "verify")


@pytest.mark.parametrize(("rule", "trials"), [(JOINT, 8), (INDEPENDENT, 0)])
def test_only_the_independent_rule_needs_a_family_to_have_a_null_test(imported, rule, trials):
    imported.configure(more=rule)
    imported.add_strategy("trend", TREND.replace("family='trend'", "family='seasonal'"))
    direct.seal(imported, SEAL_DATE)
    plan = planning.dry_run(imported.workspace)
    assert plan.new_trials == trials
    assert ["no built-in null test" in note.detail for note in plan.notes] == [True] * (not trials)
