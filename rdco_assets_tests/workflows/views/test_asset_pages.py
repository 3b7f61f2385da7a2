import re
import subprocess
import sys
from datetime import date
from unittest import mock

import pytest

from rdco_assets.holdout.store.vault import Vault
from rdco_assets.sizing.words import dollars, share_count, signed_dollars
from rdco_assets.workflows.research import judging, planning
from rdco_assets.workflows.research.theses import anchors, validating
from rdco_assets.workflows.trading import daily
from rdco_assets.workflows.views.asset_pages import AssetPages
from rdco_assets.workflows.views.asset_pages.layout import text_table
from rdco_assets.workflows.views.status import status
from rdco_assets_tests import direct, theses
from rdco_assets_tests.support import CHECKOUT, User, planted_rows
from rdco_assets_tests.workflows.trading import days

RELEASED = "".join(path.read_text() for path in (CHECKOUT / "rdco_assets_tests" / "released").glob("*.txt"))
ASSETS = sorted(set(re.findall(r"^asset (\w+)$", RELEASED, re.MULTILINE)))
GATES = ("dsr_gate", "pbo_gate", "confirmations", "gate_results", "survivors")
UNREADABLE = re.compile(r"\de[+-]\d|(?<![\[\w])[a-z]?[0-9a-f]{12,}|None|\bnan\b")


def pages(user):
    """Every page, with its charts left undrawn. None may open the vault, or show a hash or a raw float."""
    made, shown = AssetPages(user.state), {}
    with (
        mock.patch("rdco_assets.report.thumbnails.Canvas", return_value=mock.Mock(png=bytes)),
        mock.patch.object(Vault, "get", side_effect=AssertionError),
    ):
        for asset in ASSETS:
            page = shown[asset] = made.of(asset)
            tables = {title: own for title, own in page.details().items() if not isinstance(own, bytes)}
            assert page.summary.endswith(".")
            assert "preview" in tables or not user.sql(f"FROM {asset} LIMIT 1"), asset
            for table in tables.values():
                assert len(table.columns) <= 6
                assert {len(row) for row in table.rows} == {len(table.columns)}
                assert not [cell for row in table.rows for cell in row if UNREADABLE.search(cell)], asset
    return shown


def block(user, name):
    return AssetPages(user.state).of_block(name)


def test_an_empty_page_says_what_comes_next(tmp_path):
    fresh = User(tmp_path / "fresh")
    fresh.run("init", fresh.root)
    empty = pages(fresh)
    assert len(empty) == 21
    assert all("`rdco " in page.summary for page in empty.values())
    assert empty["landed_bars"].summary.startswith("Nothing is imported yet. First get the bars of SPY")


def test_before_the_seal(imported):
    shown = pages(imported)
    assert shown["landed_bars"].summary.startswith("Imported: 2 series (IDX, SYN), the newest through 2024-12-31.")
    assert shown["holdout_blocks"].summary == "Nothing is sealed yet. Seal the holdout before any search: `rdco seal`."


def test_a_sweep_that_is_not_finished_is_no_answer(sealed):
    shown = pages(sealed)
    assert shown["survivors"].summary == "Nothing has been searched yet. Sweep the listed strategies: `rdco run`."
    facts = {"series": 2, "through": "2024-12-31", "pipeline_date": "2012-06-29", "pinned": "yes"}
    assert shown["landed_bars"].facts == facts
    for step in (lambda state, train: planning.register(state, train, ()), judging.judge):
        direct.step(step, sealed)
        shown = pages(sealed)
        assert shown["sweep_results"].summary.endswith("unfinished, with 8 trials to go: `rdco run`.")
        assert all(shown[gate].summary.startswith("The gates have yet to judge 8 planned trials.") for gate in GATES)


def test_the_answer_the_funnel_and_the_verdict_are_those_of_status(passed):
    shown, found = pages(passed), status(passed.state)
    best = found.survivors[0]
    assert shown["survivors"].summary.startswith(f"{found.answer} The best survivor is {best.named} on main.")
    details = shown["gate_results"].details()
    funnel = details["Left after each stage on main"].rows
    assert (funnel[0], funnel[-1][1]) == (["Trials", "8"], str(len(found.survivors)))
    assert details["By strategy on main"].rows == [["trend", f"{len(found.survivors)} of 8 trials survived."]]
    assert details["preview"].rows[0][:2] == [f"{best.named} on main", f"{best.ir:.2f}"]
    assert shown["trials"].facts["lifetime_n"] == found.n == 9
    assert shown["trials"].details()["By strategy and surface"].rows == [["trend", "main", "8", "8"]]
    assert shown["holdout_verdicts"].summary.startswith(f"PASS: {best.named} on main.")
    assert shown["holdout_verdicts"].summary.endswith(f"`rdco deploy {best.trial_id}`.")
    for asset, title in {
        "dsr_gate": "IR against luck on main",
        "gate_results": "The funnel on main",
        "survivors": "The best survivor on main",
        "leakage_audit": "What flatters a model of IDX",
        "holdout_blocks": "Timeline",
    }.items():
        assert shown[asset].details()[title].startswith(b"\x89PNG")


def test_when_nothing_passes_the_closest_is_named(swept):
    direct.tamper(swept, "UPDATE gate_results SET passed = false, stage = 'dsr'")
    closest = status(swept.state).standing[0]
    assert pages(swept)["gate_results"].summary == (
        f"Nothing passed: the gates stopped all 8 trials. The closest is {closest.named} on main. It stopped at "
        "Gate 1: its record is too weak to tell from the luckiest of so many tries. "
        f"See why with `rdco explain {closest.trial_id}`."
    )


def test_a_synthetic_surface_is_labelled_and_a_removed_one_is_named(swept):
    swept.configure(more="synthetic = true")
    page = pages(swept)["survivors"]
    assert "on main (synthetic)." in page.summary
    assert page.facts["of_them_synthetic"] == page.facts["survivors"]
    config = swept.root / "rdco.toml"
    config.write_text(config.read_text().replace("surfaces.main", "surfaces.other"))
    assert "rdco.toml no longer has main" in pages(swept)["survivors"].summary


def test_a_new_day_changes_only_the_landed_bars_and_a_reseal_outdates_the_results(swept):
    before, calendar = pages(swept), swept.events("epoch_opened")[0]["calendar"]
    assert before["holdout_blocks"].facts["next_reseal"] == calendar[0]
    direct.set_date(swept, date(2012, 9, 28))
    after = pages(swept)
    assert [a for a in ASSETS if (before[a].summary, before[a].facts) != (after[a].summary, after[a].facts)] == [
        "landed_bars"
    ]
    direct.set_date(swept, date.fromisoformat(calendar[0]))
    assert f"The reseal of {calendar[0]} is due: `rdco run` makes it." in block(swept, "B1").summary
    assert block(swept, "B2").summary.startswith("B2 has no bars yet.")

    old_end = direct.state(swept).train_end
    direct.advance(swept, calendar[3])
    shown = pages(swept)
    for asset in ("bars", "features", "sweep_results", *GATES):
        assert f"of an earlier TRAIN, through {old_end}." in shown[asset].summary
        assert "passed" not in shown[asset].summary.lower()
    assert shown["holdout_blocks"].summary.startswith(
        "The holdout can answer 4 more queries. B2 is sealed, with 4 left of a budget of 4 queries. Retired, and now "
        "in TRAIN: B1."
    )


def test_a_block_that_answers_no_more_says_why(passed):
    first = direct.state(passed).sealed
    assert block(passed, "B1").facts == {
        "state": "SEALED",
        "bars": 1260,
        "budget": 5,
        "spent": 1,
        "dates": f"{first.start} to 2012-06-29",
        "budget_left": 4,
        "next_reseal": passed.events("epoch_opened")[0]["calendar"][0],
        "reseal_due": "no",
    }
    passed.configure(more="[holdout]\nmax_queries = 1")
    assert "B1 is retired: its budget of 1 query is spent, so it answers no more." in block(passed, "B1").summary
    passed.configure()
    direct.view(passed)
    page, whole = block(passed, "B1"), pages(passed)["holdout_blocks"]
    assert whole.summary.startswith("No block can answer now. B1 is burned: its bars may have been seen")
    assert page.summary == f"B1 is burned, and has 1,260 bars, from {first.start} to 2012-06-29. {whole.summary}"
    assert page.facts["budget_left"] == whole.facts["budget_left"] == 0


def test_a_symbol_block_adds_its_budget(sealed):
    for seed, symbol in enumerate(("UP1", "UP2"), 5):
        days.land(sealed, symbol, planted_rows(1.5, seed))
    direct.seal_symbols(sealed, ["UP1", "UP2"])
    facts = block(sealed, "S1").facts
    assert facts["symbols"] == "UP1, UP2"
    assert pages(sealed)["holdout_blocks"].facts["budget_left"] == 5 + facts["budget"] > 5


def test_a_thesis_alone_is_an_answer(sealed):
    sealed.add_strategy("cycle", theses.SOURCE)
    anchors.record(
        sealed.workspace, "cycle", [anchors.AnchorInput(a, state, on) for on, a, state in theses.turns(1995)]
    )
    result = validating.validate(sealed.workspace, "cycle")[0].result
    shown = pages(sealed)
    assert f"The closest is {result.named} on its anchors." in shown["gate_results"].summary
    assert shown["dsr_gate"].summary.startswith("No swept trial came this far")


def test_the_days_orders_then_the_fill_and_a_halt(passed, without_dagster):
    direct.set_date(passed, days.DAYS[days.ENTRY])
    days.deploy(passed)
    assert pages(passed)["orders"].summary.startswith("No plan has been made.")
    [ticket] = days.trade(passed).tickets
    page, order = pages(passed)["orders"], ticket.order
    assert page.summary.startswith(f"1 order for {days.DAYS[days.ENTRY + 1]}: {order.terms} (accepted).")
    assert page.details()["preview"].rows == [
        [str(order.decided_on), f"Buy {share_count(order.quantity)} SYN", dollars(order.limit), "open", ""]
    ]
    assert pages(passed)["broker_state"].details()["preview"].rows[0][1:3] == ["cash", "$100,000.00"]

    book = days.trade(passed, days.DAYS[days.ENTRY + 1], daily.STEPS).book
    passed.run("halt")
    shown = pages(passed)
    assert f"trend bought {share_count(book.positions['SYN'])} SYN" in shown["fills"].summary
    assert shown["attribution"].facts == {"profit": signed_dollars(book.equity - 100_000)}
    assert shown["drift"].summary.startswith("trend: Its edge over 1 session")
    assert "simulator is halted" in shown["orders"].summary
    assert shown["attribution"].details()["Profit to date"].startswith(b"\x89PNG")
    assert shown["drift"].details()["Drift of trend"].startswith(b"\x89PNG")


def test_a_long_table_says_how_much_it_leaves_out():
    assert text_table("ab", [("x", "y")] * 9, most=3).rows == [["x", "y"], ["x", "y"], ["and 7 more", ""]]


@pytest.mark.slow
def test_the_pages_load_no_library_of_charts_or_statistics():
    script = "import sys, rdco_assets.workflows.views.asset_pages; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"matplotlib", "plotly", "scipy.stats", "vectorbt", "dagster"}.isdisjoint(loaded)
