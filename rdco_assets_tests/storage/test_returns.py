import numpy as np

from rdco_assets.storage.returns import returns_reader, store_returns, stored_returns
from rdco_assets.storage.warehouse import Warehouse


def test_returns_of_any_length_come_back_as_they_went_in_whatever_the_order_of_rows(tmp_path):
    random, warehouse = np.random.default_rng(0), Warehouse(tmp_path)
    returns = {f"t{bars}": random.normal(size=bars) for bars in (1, 62, 63, 0, 64, 126, 7001, 400_000)}
    with warehouse.write() as tables:
        store_returns(tables, returns)
        store_returns(tables, {"crashed": np.empty(0)})
        tables.connection.execute("CREATE OR REPLACE TABLE trial_returns AS FROM trial_returns ORDER BY returns[1]")
    with warehouse.read() as tables:
        found = stored_returns(tables, [*list(returns)[1:], "crashed", "unknown"])
        assert stored_returns(tables, []) == {}
    np.testing.assert_equal(found, {key: values for key, values in returns.items() if len(values) > 1})


def test_a_reader_gives_any_trial_in_any_order_whichever_batches_it_still_has(tmp_path, monkeypatch):
    monkeypatch.setattr("rdco_assets.storage.returns.TRIALS_PER_BATCH", 2)
    random, warehouse = np.random.default_rng(0), Warehouse(tmp_path)
    returns = {f"t{number}": random.normal(size=50) for number in range(13)}
    with warehouse.write() as tables:
        store_returns(tables, returns)
    read = returns_reader(warehouse, ["crashed", *random.permutation(list(returns)).tolist()], keep_all=False)
    for key in random.choice(list(returns), 30):
        np.testing.assert_equal(read(key), returns[key])
    assert (len(read("crashed")), len(read("unknown"))) == (0, 0)
