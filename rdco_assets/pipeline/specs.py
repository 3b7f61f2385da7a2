"""How an asset is declared: its parents, its code version, its description and its columns."""

import os

import dagster as dg

from rdco_assets.pipeline.report_server import REPORT_VARIABLE
from rdco_assets.workflows.lineage.dependencies import DEPENDENCIES, TABLE_OF
from rdco_assets.workflows.lineage.hashes import code_version


def asset_spec(name: str, group: str, description: str = "", *, skippable: bool = False) -> dg.AssetSpec:
    """An asset that is a table has that table's description."""
    metadata: dict[str, object] = {}
    if table := TABLE_OF.get(name):
        description = table.description
        # Under Dagster's own key, `dagster/column_schema`, the columns would push the answer off the first screen.
        metadata["columns"] = dg.TableSchema([dg.TableColumn(c.name, c.type, c.description) for c in table.columns])
    if url := os.environ.get(REPORT_VARIABLE):
        description += f"\n\n[Open the report]({url})"
        metadata["report"] = dg.MetadataValue.url(url)
    return dg.AssetSpec(
        name,
        description=description,
        group_name=group,
        deps=DEPENDENCIES[name],
        code_version=code_version(),
        skippable=skippable,
        kinds={"duckdb"} if table else None,
        metadata=metadata,
    )
