import sqlite3

import dagster as dg
from sqlalchemy import Engine, event

from rdco_assets.pipeline.instance import open_instance


def test_each_file_is_opened_once_and_closed_with_the_instance(imported):
    opened = []

    def note(connection, _record):
        opened.append(connection)

    with open_instance(imported.workspace) as instance:
        instance.report_runless_asset_event(dg.AssetMaterialization("first"))
        event.listen(Engine, "connect", note)
        try:
            instance.report_runless_asset_event(dg.AssetMaterialization("second"))
        finally:
            event.remove(Engine, "connect", note)
    assert opened == []
    assert not list(imported.workspace.dagster_home.rglob("*-wal"))
    index = sqlite3.connect(imported.workspace.dagster_home / "history" / "runs" / "index.db")
    assert {'["first"]', '["second"]'} <= {key for (key,) in index.execute("SELECT asset_key FROM asset_keys")}
    index.close()
