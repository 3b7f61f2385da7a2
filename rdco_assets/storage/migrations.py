"""The warehouse's schema version, and the steps from each version to the next."""

from collections.abc import Callable

import duckdb

from rdco_assets.core.errors import IntegrityError, StorageError
from rdco_assets.storage.tables import TABLES


def _add_sizing_and_capital(connection: duckdb.DuckDBPyConnection) -> None:
    """Until format 2 every mandate was managed, and each strategy's capital was an equal part of the account."""
    connection.execute("""
        CREATE OR REPLACE TABLE deployments AS SELECT *, 'managed' AS sizing, NULL::DOUBLE AS capital FROM deployments;
        CREATE OR REPLACE TABLE attribution AS
        WITH marked AS (
            SELECT *, rowid AS place, EXISTS (
                FROM deployments AS granted
                WHERE (granted.broker, granted.mandate) = (day.broker, day.mandate) AND origin != 'adopted'
                AND sleeve != 'conviction-core' AND day.date <= coalesce(retired_on, day.date)
            ) AS is_strategy
            FROM attribution AS day
        )
        SELECT * EXCLUDE (place, is_strategy),
            CASE WHEN is_strategy THEN sum(value - pnl) OVER session / count_if(is_strategy) OVER session END AS capital
        FROM marked WINDOW session AS (PARTITION BY broker, date) ORDER BY place
    """)


def _add_screening(connection: duckdb.DuckDBPyConnection) -> None:
    """Until format 2 every bar could give a fill. A result on bars that now cannot is outdated by its null."""
    connection.execute("""
        ALTER TABLE sweep_results ADD COLUMN screening VARCHAR;
        ALTER TABLE data_quality ADD COLUMN halted_bars BIGINT;
        ALTER TABLE data_quality ADD COLUMN misprinted_bars BIGINT
    """)


def _to_format_2(connection: duckdb.DuckDBPyConnection) -> None:
    _add_sizing_and_capital(connection)
    _add_screening(connection)


def _to_format_3(connection: duckdb.DuckDBPyConnection) -> None:
    """An account's lots may now have a `transfer_price`, which an earlier rdco would take for damage.

    No row changes, since attribution works out a price for lots that have none.
    """


def _to_format_4(connection: duckdb.DuckDBPyConnection) -> None:
    """The joint rule's figures, which the next run fills in. A seal that names no rule keeps the independent one.

    A stored null test is its author's if no family makes its claim, or if the source defines one and is no ensemble's.
    """
    connection.execute("""
        CREATE TABLE luck_draws (trial_ids VARCHAR[], maxima DOUBLE[], signature VARCHAR);
        CREATE OR REPLACE TABLE sweep_results AS
        SELECT *, coalesce(null_claim NOT IN ('VR(63) > 1', 'VR(5) < 1', 'rank correlation > 0'), false)
        OR trial_id IN (
            SELECT trial_id FROM trials JOIN ledger ON kind = 'strategy_registered' AND contains(body, code_id)
            WHERE contains(body, 'def null_test') AND NOT contains(body, '"file":""')
        ) AS null_is_own
        FROM sweep_results ORDER BY rowid;
        ALTER TABLE dsr_gate ADD COLUMN z DOUBLE;
        ALTER TABLE dsr_gate ADD COLUMN needed_z DOUBLE;
        ALTER TABLE dsr_gate ADD COLUMN joint_dsr DOUBLE;
        ALTER TABLE dsr_gate ADD COLUMN independent_trials DOUBLE;
        ALTER TABLE family_confirmations ADD COLUMN period_t DOUBLE;
        ALTER TABLE family_confirmations ADD COLUMN period_start DATE;
        ALTER TABLE family_confirmations ADD COLUMN period_end DATE;
        ALTER TABLE gate_results ADD COLUMN joint_dsr DOUBLE;
        ALTER TABLE survivors ADD COLUMN joint_dsr DOUBLE
    """)


# STEPS[n - 1] takes a warehouse from version n to n + 1. A change to a table, or to an account's JSON, needs a step.
STEPS: list[Callable[[duckdb.DuckDBPyConnection], None]] = [_to_format_2, _to_format_3, _to_format_4]


def latest_version() -> int:
    return len(STEPS) + 1


def create(connection: duckdb.DuckDBPyConnection) -> None:
    statements = [table.ddl for table in TABLES]
    statements.append(f"CREATE TABLE schema_version AS SELECT {latest_version()} AS version")
    connection.execute(";".join(statements))


def is_outdated(connection: duckdb.DuckDBPyConnection) -> bool:
    return _version(connection) < latest_version()


def upgrade(connection: duckdb.DuckDBPyConnection) -> None:
    for step in STEPS[_version(connection) - 1 :]:
        step(connection)
        connection.execute("UPDATE schema_version SET version = version + 1")


def _version(connection: duckdb.DuckDBPyConnection) -> int:
    try:
        [(version,)] = connection.execute("SELECT version FROM schema_version").fetchall()
    except (duckdb.CatalogException, ValueError) as error:
        raise IntegrityError("The warehouse has no schema version, so rdco did not write it.") from error
    if version > latest_version():
        raise StorageError(
            f"The warehouse has schema version {version}, and this rdco reads up to {latest_version()}. Upgrade rdco."
        )
    return int(version)
