import pytest

from rdco_assets import api
from rdco_assets.core.errors import RdcoError
from rdco_assets.workflows.alerts import announcing, outbox
from rdco_assets.workflows.alerts.outbox import CheckOutcome, read_outbox
from rdco_assets_tests import direct
from rdco_assets_tests.support import SEAL_DATE, strategy_source

pytestmark = pytest.mark.slow


def assert_says(received, *phrases):
    assert len(received) == len(phrases), received
    assert all(phrase in alert for phrase, alert in zip(phrases, received, strict=True)), received


def test_each_holdout_event_is_sent_once(imported, inbox):
    imported.configure(more="[holdout]\nmax_queries = 1")
    direct.seal(imported, SEAL_DATE)
    assert_says(inbox.take(), "Block B1 is sealed")
    direct.run(imported)
    direct.submit(imported, direct.survivors(imported)[0])
    assert_says(inbox.take(), "submitted", "spent its budget", "answered PASS")
    imported.configure()
    direct.advance(imported, "2013-12-31")
    assert_says(inbox.take(), "policy was amended", "B1 joined TRAIN")
    direct.view(imported, "--block", "B2")
    imported.run("holdout", "sign-off", *direct.state(imported).views, "--by", "signer")
    assert_says(inbox.take(), "for owner (a bad tick)", "signer signed off")
    announcing.announce_events(imported.workspace)
    assert inbox.take() == []


def test_a_check_that_fails_without_failing_the_run_is_sent_once(swept, inbox):
    swept.add_strategy("peek", strategy_source("peek", "return (market.close.shift(-1) > market.close) * 1.0"))
    swept.configure(["trend", "peek"])
    swept.run("run")
    assert sum("check lookahead failed" in alert for alert in inbox.take()) == 1
    swept.run("run")
    assert inbox.take() == []


def test_damage_is_sent_once_whether_a_check_or_a_command_finds_it(swept, inbox):
    direct.flip_a_byte(direct.vault_file(swept, "block"))
    assert "ledger_integrity stopped the run" in swept.refused("run")
    swept.refused("ledger", "verify")
    assert_says(inbox.take(), "check ledger_integrity failed: Block B1")
    direct.tamper(swept, "DELETE FROM ledger WHERE seq = 3")
    for _ in range(2):
        swept.refused("run")
    assert_says(inbox.take(), "row 3 was removed")
    swept.run("ledger", "recover", "--yes")
    assert_says(inbox.take(), "A loss was recorded")


def test_a_check_is_sent_again_only_when_it_fails_anew(imported, inbox):
    reports = [(1, "gap"), (2, "gap"), (4, ""), (3, "late report"), (5, "gap"), (6, "spike")]
    for at, fault in reports:
        announcing.announce_checks(imported.workspace, [CheckOutcome("data_quality", not fault, fault, at)])
    assert_says(inbox.take(), "gap", "gap", "spike")


def test_an_address_that_is_down_gets_its_alert_later_and_the_others_once(imported, inbox):
    imported.configure(more=f'[alerts]\nurls = ["{inbox.url}/flaky", "not an address"]')
    inbox.broken_paths.add("/flaky")
    direct.seal(imported, SEAL_DATE)
    assert_says(inbox.take(), "/token")
    inbox.broken_paths.clear()
    for _ in range(2):
        announcing.announce_events(imported.workspace)
    assert_says(inbox.take(), "/flaky")
    assert b"token" not in (imported.root / "warehouse" / "alerts.json").read_bytes()


def test_an_interruption_repeats_no_alert_that_was_delivered(imported, inbox, monkeypatch):
    notify = outbox._notify

    def interrupted(url, alert):
        if alert.body == "second":
            raise KeyboardInterrupt
        return notify(url, alert)

    outcomes = [CheckOutcome(name, False, name, 1) for name in ("first", "second")]
    monkeypatch.setattr(outbox, "_notify", interrupted)
    with pytest.raises(KeyboardInterrupt):
        announcing.announce_checks(imported.workspace, outcomes)
    monkeypatch.setattr(outbox, "_notify", notify)
    announcing.announce_checks(imported.workspace, outcomes)
    assert_says(inbox.take(), "first", "second")


def test_neither_an_alert_past_the_services_length_nor_an_empty_one_holds_up_the_next(imported, inbox):
    orders = [f"Buy 10 Q{number}, limit $50.00." for number in range(2000)]
    outcomes = [CheckOutcome("long", False, "\n".join(orders), 1), CheckOutcome("empty", False, "", 1)]
    announcing.announce_checks(imported.workspace, [*outcomes, CheckOutcome("next", False, "Short.", 1)])
    first, second, *rest = inbox.take()
    assert all(order in first + second for order in orders)
    assert_says(rest, "check empty failed", "Short.")


def test_a_notebook_s_run_on_a_damaged_series_is_stopped_by_the_check(sealed):
    for path in (sealed.root / "warehouse/vault").glob("series-*"):
        path.write_bytes(path.read_bytes()[::-1])
    with pytest.raises(RdcoError, match="ledger_integrity stopped the run"):
        api.run(workspace=sealed.root)
    assert "ledger_integrity" in read_outbox(sealed.workspace).failing_since
