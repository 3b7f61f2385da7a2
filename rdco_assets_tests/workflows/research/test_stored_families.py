import numpy as np

from rdco_assets.workflows.research.judging import SweptTrials
from rdco_assets_tests import direct


def recalled(user):
    return SweptTrials.of(user.state).gates("main", to_show=True)


def test_a_page_starts_from_the_familys_stored_figures_which_are_those_of_judging_again(swept):
    swept.run("ledger", "declare", "500", "--note", "Elsewhere", "--yes")
    shown, fresh = recalled(swept), SweptTrials.of(swept.state).gates("main")
    assert (list(shown.pbo), fresh.pbo) == (["trend"], {})
    fresh.judge(fresh.scored_trials[0])
    assert (shown.pbo, shown.confirmations) == (fresh.pbo, fresh.confirmations)
    np.testing.assert_equal(shown.confirmations["trend"].residuals, fresh.confirmations["trend"].residuals)


def test_they_are_not_reused_under_other_gates_with_other_trials_or_once_altered(swept):
    swept.configure(more="[gates]\nmax_pbo = 0.1")
    assert recalled(swept).pbo == {}
    direct.run(swept)
    assert list(recalled(swept).pbo) == ["trend"]

    direct.tamper(swept, "UPDATE pbo_gate SET passed = NOT passed")
    assert recalled(swept).pbo == {}
    direct.tamper(swept, "UPDATE pbo_gate SET passed = NOT passed")
    direct.tamper(swept, "DELETE FROM sweep_results WHERE rowid = (SELECT min(rowid) FROM sweep_results)")
    assert recalled(swept).pbo == {}
