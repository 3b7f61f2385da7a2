"""Presents a warehouse table as an asset: its description, its columns, its length and its first rows."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence

import dagster as dg

from rdco_assets.storage.table import Table
from rdco_assets.workflows.views.previews import attachments
from rdco_assets.workflows.views.sql import Rows, preview
from rdco_assets.workspace import Workspace

Results = Iterator[dg.MaterializeResult[None]]


def table_spec(table: Table, group: str, deps: Sequence[Table] = (), *, skippable: bool = False) -> dg.AssetSpec:
    columns = [dg.TableColumn(column.name, column.type, column.description) for column in table.columns]
    return dg.AssetSpec(
        table.name,
        description=table.description,
        group_name=group,
        deps=[dep.name for dep in deps],
        skippable=skippable,
        kinds={"duckdb"},
        metadata={"dagster/column_schema": dg.TableSchema(columns)},
    )


def materialized(
    context: dg.AssetExecutionContext,
    workspace: Workspace,
    orders: Mapping[Table, str],
    **figures: int,
) -> Results:
    """A result for each of the tables that the run selected, previewed in the given SQL order."""
    for table, order in orders.items():
        if dg.AssetKey(table.name) in context.selected_asset_keys:
            yield dg.MaterializeResult(
                asset_key=table.name, metadata={**table_metadata(workspace, table, order), **figures}
            )


def table_metadata(workspace: Workspace, table: Table, order: str) -> dict[str, int | dg.MarkdownMetadataValue]:
    length, first = preview(workspace, table, order)
    shown = {attachment.title: _shown(attachment.content) for attachment in attachments(workspace, table)}
    return {"dagster/row_count": length, **shown, "preview": _shown(first)}


def _shown(content: bytes | Rows) -> dg.MarkdownMetadataValue:
    if isinstance(content, bytes):
        return dg.MetadataValue.md(f"![chart](data:image/png;base64,{b64encode(content).decode()})")
    lines = [[_cell(name) for name in content.columns], ["---"] * len(content.columns)]
    lines += [[_cell(value) for value in row] for row in content.values]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def as_markdown(text: str) -> str:
    """Text that Markdown will show as it is."""
    return re.sub(r"([\\`*_\[\]<>|#~&!])", r"\\\1", " ".join(text.split()))


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.5g}" if isinstance(value, float) else as_markdown(str(value))
