from unittest import mock

from alembic.config import Config
from alembic.script import ScriptDirectory

from rdco_assets.pipeline import instance


def test_dagsters_migrations_are_loaded_once(imported):
    with instance.open_instance(imported.workspace):
        pass
    with mock.patch.object(instance, "_read_migrations") as read, instance.open_instance(imported.workspace) as opened:
        assert opened.get_runs() == []
    read.assert_not_called()


def test_another_programs_migrations_are_read_each_time(tmp_path):
    (config := Config()).set_main_option("script_location", str(tmp_path))
    assert ScriptDirectory.from_config(config) is not ScriptDirectory.from_config(config)
