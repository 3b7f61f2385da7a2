"""What comes first in `rdco today` and in the report."""

from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.reconciliation import Break
from rdco_assets.workflows.trading import alerts, asset_checks, daily, overrides
from rdco_assets.workflows.trading.live import GET_NEWER
from rdco_assets.workflows.views.actions import actions_for, next_command, pending_actions
from rdco_assets_tests import direct
from rdco_assets_tests.workflows.trading.days import DAYS, ENTRY, account, deploy, trade


def commands(actions):
    return [(action.command, action.is_urgent) for action in actions]


def test_an_order_is_urgent_until_it_is_sent_and_a_halt_comes_before_all(passed, inbox):
    assert pending_actions(passed.state) == []
    direct.set_date(passed, DAYS[ENTRY])
    mandate = deploy(passed)
    assert "not planned" in pending_actions(passed.state)[0].text

    trade(passed, steps=daily.STEPS[:3])
    [unsent] = pending_actions(passed.state)
    assert unsent.is_urgent
    assert unsent.text == "simulator: 1 order (SYN) has not been sent. Run `rdco daily`."

    sent = trade(passed)
    [waiting] = pending_actions(passed.state)
    assert not waiting.is_urgent
    assert waiting.text == f"simulator: 1 order waits for the session of {DAYS[ENTRY + 1]}: buy SYN."

    alerts.announce(passed.workspace, [sent])
    assert f", for {passed.state.grants[0].label} [{mandate}]. Buy" in inbox.take()[-1]

    [ticket] = sent.tickets
    troubled = sent.but(
        trouble="It is down.",
        breaks=(Break("cash", None, 100, 90, ""),),
        stale=(f"{mandate} has no signal: VIX is behind. {GET_NEWER}.",),
        tickets=(ticket.but(report=OrderReport(ticket.order.client_id, "rejected", detail="no such asset")),),
    )
    found = actions_for(passed.state, {"simulator": troubled}, [troubled])
    assert [action.command for action in found] == ["rdco daily", "rdco resolve", "rdco fetch", "rdco doctor"]
    assert actions_for(passed.state, {"simulator": sent}, [troubled])[1].command == "rdco daily"
    assert found[0].text == "simulator: It is down. `rdco daily` tries again."
    assert found[1].text.endswith("take the broker's figure with `rdco resolve cash`.")
    assert found[2].text.startswith("trend(")
    assert f"[{mandate}] has no signal: VIX is behind." in found[2].text
    assert found[3].text.startswith("simulator refused to buy SYN for trend(")
    assert f"[{mandate}], first on {DAYS[ENTRY]}: no such asset. `rdco doctor`" in found[3].text

    overrides.halt(passed.workspace, "A bad feeling.")
    direct.set_date(passed, DAYS[ENTRY + 2])
    before = account(passed), passed.state.history.head, passed.sql("SELECT count(*) FROM access_log")
    halt, behind, _ = found = pending_actions(passed.state)
    assert commands(found) == [("rdco resume", True), ("rdco daily", True), (None, False)]
    assert f"The halt is from {DAYS[ENTRY]}. A bad feeling. `rdco daily`" in halt.text
    assert asset_checks.kill_switch(passed.workspace) == [halt.text]
    assert next_command(found) == "rdco daily"
    assert "2 sessions behind" in behind.text
    assert before == (account(passed), passed.state.history.head, passed.sql("SELECT count(*) FROM access_log"))

    direct.set_date(passed, "latest")
    assert commands(pending_actions(passed.state))[1] == ("rdco fetch", True)
