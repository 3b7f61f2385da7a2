from rdco_assets.holdout.integrity.ledger_audit import RESTORE, record_faults
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.rows import QueryDebited
from rdco_assets_tests import direct
from rdco_assets_tests.support import SEAL_DATE


def test_an_edit_tightens_at_once_and_loosens_from_the_next_block(sealed):
    sealed.configure(more="[verdict]\nmin_psr = 0.6\n[gates]\nmin_fills = 30\n[holdout]\nbars_per_query = 200")
    assert any("The policy was amended" in note for note in sealed.status()["notes"])
    direct.advance(sealed, "2015-12-31")
    [amendment], state = sealed.events("policy_amended"), direct.state(sealed)
    assert amendment["tightened"] == ["gates.min_fills: 20 -> 30"]
    assert amendment["deferred"] == ["verdict.min_psr: 0.8 -> 0.6", "holdout.bars_per_query: 252 -> 200"]
    assert (state.policy.gates.min_fills, state.policy.verdict.min_psr) == (30, 0.8)
    assert any("wait for the next block" in note for note in sealed.status()["notes"])

    direct.advance(sealed, "2016-12-30")
    state = direct.state(sealed)
    assert (state.policy.verdict.min_psr, state.sealed.id, state.sealed.budget) == (0.6, "B2", 5)
    assert ">= 0.6," in sealed.events("block_sealed")[-1]["bar"]


def test_taking_back_a_tightening_is_a_loosening(sealed):
    sealed.configure(more="[holdout]\nmax_queries = 2")
    direct.advance(sealed)
    sealed.configure(more="[holdout]\nmax_queries = 50")
    direct.run(sealed)
    assert sealed.sql("SELECT budget FROM holdout_blocks") == [(2,)]


def test_an_edit_cannot_move_the_next_reseal_or_soften_a_look(sealed):
    due = sealed.status()["next_reseal"]
    sealed.configure(more='[holdout]\nreseal_bars = 500\ngap_bars = 0\non_view = "exception"')
    assert sealed.status()["next_reseal"] == due
    assert "burned" in direct.view(sealed, "--end", "2007-12-31").err
    direct.advance(sealed, due)
    assert str(direct.state(sealed).train_end) == "2012-05-31"


def test_a_short_first_block_sets_the_minimum_of_those_after_it(imported):
    direct.seal(imported, SEAL_DATE, block_bars=300)
    direct.advance(imported, "2014-12-31")
    assert imported.sql("SELECT state, budget FROM holdout_blocks") == [("TRAIN", 1), ("SEALED", 2)]
    assert imported.events("policy_amended") == []


def test_each_query_quotes_a_bar_from_an_earlier_row(swept):
    first, second = direct.survivors(swept)[:2]
    direct.submit(swept, first)
    swept.configure(more="[verdict]\nmax_volatility_ratio = 1.0\nmin_psr = 0.999999999999")
    assert direct.submit(swept, second) == "FAIL"
    history = swept.state.history
    debits = list(history.of(QueryDebited))
    sources = [history.rows[debit.bar_row - 1] for debit in debits]
    assert [row.kind for row in sources] == ["epoch_opened", "policy_amended"]
    assert [row.at for row in sources] == [debit.bar_registered_at for debit in debits]
    assert record_faults(history) == []

    before = History(history.rows[: sources[1].seq + 1])
    for change in ({"bar": "anything goes"}, {"bar_row": len(before) + 1}, {"bar_registered_at": "2000"}):
        forged = before.extended(debits[1].model_copy(update=change), "")
        [fault] = record_faults(forged)
        assert fault.startswith("The rule of query 2, of 20")
        assert fault.endswith(f"was not registered before it. {RESTORE}")


def test_the_benchmark_is_fixed_at_the_seal(sealed):
    config = sealed.root / "rdco.toml"
    config.write_text(config.read_text().replace('"IDX"', '"SYN"'))
    assert "IDX was registered" in sealed.refused("run")
