from sqlalchemy import NullPool, create_engine

from rdco_assets.pipeline.kept_connections import kept_connections

NORMAL, FULL = 1, 2


def test_a_file_is_synced_at_each_commit_until_it_has_a_log(tmp_path):
    def pragma(text):
        with create_engine(f"sqlite:///{tmp_path / 'run.db'}", poolclass=NullPool).connect() as connection:
            return connection.exec_driver_sql(f"PRAGMA {text}").scalar()

    with kept_connections(tmp_path):
        assert pragma("synchronous") == FULL
        pragma("journal_mode = WAL")
        assert pragma("synchronous") == NORMAL
