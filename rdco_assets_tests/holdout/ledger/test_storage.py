import importlib
import itertools
from dataclasses import replace

import pytest

from rdco_assets.core.errors import IntegrityError
from rdco_assets.core.events import Event
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.kinds import KINDS
from rdco_assets.holdout.ledger.storage import Ledger, StoredLedger
from rdco_assets.holdout.ledger.trials import TrialsDeclared
from rdco_assets.storage.chain import first_break, row_hash
from rdco_assets.storage.warehouse import Warehouse
from rdco_assets_tests.support import CHECKOUT


def declared(n):
    return TrialsDeclared(count=1, note="naïve\n", principal="user:first", cumulative_n=n)


def chain(length):
    history = History()
    for n in range(1, length + 1):
        history = history.extended(declared(n), f"2020-01-0{n}")
    return list(history.rows)


def empty_ledger(folder):
    stored = StoredLedger(Warehouse(folder / "warehouse"), folder / "private" / "anchor.json", folder / "marker.json")
    return Ledger(stored, History())


@pytest.fixture
def ledger(tmp_path):
    ledger = empty_ledger(tmp_path)
    ledger.append(declared(1), declared(2))
    return ledger


def test_a_change_to_any_field_of_any_row_breaks_the_chain_there():
    assert first_break(chain(4)) is None
    for row, field in itertools.product(range(4), ("seq", "at", "kind", "body", "prev_hash", "hash")):
        entries = chain(4)
        entries[row] = replace(entries[row], **{field: 9 if field == "seq" else None})
        assert first_break(entries).sound_rows == row


def test_a_row_that_was_given_a_new_hash_is_named_by_its_successor():
    entries = chain(4)
    row = entries[1]
    entries[1] = replace(row, body="{}", hash=row_hash(row.seq, row.at, row.kind, "{}", row.prev_hash))
    assert first_break(entries).fault == "row 2 was edited or replaced"


def test_times_never_run_backwards():
    assert History(tuple(chain(3))).extended(declared(4), "1999").rows[-1].at == "2020-01-03"


def test_a_transaction_that_raises_leaves_no_row(ledger):
    def append_and_fail():
        with ledger.transaction() as transaction:
            transaction.append(declared(3))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        append_and_fail()
    assert len(ledger.stored.read()) == len(ledger.history) == ledger.stored.checkpoint().rows == 2


def test_a_chain_ahead_of_its_checkpoint_repairs_it(ledger):
    behind = ledger.history
    ledger.append(declared(3))
    ledger.stored.set_checkpoint(behind)
    head, repaired = ledger.stored.read().head, ledger.stored.checkpoint()
    assert (repaired.rows, repaired.head, repaired.trials) == (3, head, 3)


def test_a_valid_chain_that_is_not_the_checkpoints_is_refused(ledger, tmp_path):
    other = empty_ledger(tmp_path / "other")
    other.append(declared(1), declared(1), declared(1))
    other.stored.warehouse.path.replace(ledger.stored.warehouse.path)
    with pytest.raises(IntegrityError, match="rewritten or replaced"):
        ledger.append(declared(3))


def test_the_history_in_memory_is_the_one_that_a_later_reader_gets(ledger):
    ledger.append(declared(3).model_copy(update={"note": "Z\udcfcrich"}))  # A byte that is not UTF-8.
    stored = ledger.stored.read()
    assert (stored, stored.of(TrialsDeclared)) == (ledger.history, ledger.history.of(TrialsDeclared))
    assert (stored.n, stored.of(TrialsDeclared)[-1].note) == (3, r"Z\xfcrich")


def test_rows_that_another_writer_added_are_verified_and_kept(ledger):
    Ledger(ledger.stored, ledger.history).append(declared(3))
    ledger.append(declared(4))
    assert [row.cumulative_n for row in ledger.stored.read().of(TrialsDeclared)] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        (None, "missing or unreadable"),
        ({"head": "another"}, "rewritten or replaced"),
        ({"rows": 9}, "has seen 9"),
        ({"recovering": True}, "a recovery was interrupted"),
    ],
)
def test_a_checkpoint_that_was_damaged_after_the_read_stops_an_append_and_is_not_overwritten(ledger, changes, fault):
    if changes:
        ledger.stored.set_checkpoint(ledger.history, **changes)
    else:
        ledger.stored.checkpoint_path.unlink()
    damaged = ledger.stored.checkpoint()
    with pytest.raises(IntegrityError, match=fault):
        ledger.append(declared(3))
    assert (ledger.stored.checkpoint(), ledger.stored.warehouse.query("SELECT count(*) FROM ledger")) == (
        damaged,
        [(2,)],
    )


def test_a_lost_warehouse_is_not_started_again(ledger):
    ledger.stored.warehouse.path.unlink()
    with pytest.raises(IntegrityError, match="missing or empty"):
        ledger.append(declared(3))
    assert not ledger.stored.warehouse.path.exists()


def test_the_table_and_the_manual_have_every_kind_of_row_and_the_manual_each_of_its_fields():
    importlib.import_module("rdco_assets.definitions")  # And with it every module that defines a kind.
    lines = (CHECKOUT / "docs" / "ledger.md").read_text().splitlines()
    models = Event.__subclasses__()
    for model in models:
        models += model.__subclasses__()
        if hasattr(model, "kind"):
            assert KINDS[model.kind] is model
            [line] = [line for line in lines if line.startswith(f"| `{model.kind}` |")]
            assert [field for field in model.model_fields if f"`{field}`" not in line] == [], model.kind
