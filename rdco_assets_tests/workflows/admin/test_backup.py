import shutil
import zipfile

import pytest

from rdco_assets_tests import direct
from rdco_assets_tests.support import User


@pytest.fixture
def backup(swept, tmp_path):
    swept.run("backup", tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_a_restored_workspace_stands_where_the_original_did_and_can_answer(swept, backup, tmp_path):
    status, ledger, restored = swept.status(), swept.sql("FROM ledger"), User(tmp_path / "restored")
    shutil.rmtree(swept.root)
    restored.run("restore", backup, restored.root)
    assert restored.status() == status
    assert restored.sql("FROM ledger")[:-1] == ledger
    assert restored.events("restored")[0]["backup"] == "backup.zip"
    private = restored.root / ".rdco"
    assert [path.stat().st_mode & 0o777 for path in (backup, private, private / "key")] == [0o600, 0o700, 0o600]
    assert direct.submit(restored, direct.survivors(restored)[0]) == "PASS"


def test_nothing_is_overwritten(swept, backup):
    assert "already exists" in swept.refused("backup", backup)
    assert "Put it outside" in swept.refused("backup", swept.root / "inside.zip")
    assert "not empty" in swept.refused("restore", backup, swept.root)


def test_a_damaged_workspace_is_not_backed_up(sealed, tmp_path):
    direct.flip_a_byte(direct.vault_file(sealed, "block"))
    assert "No backup was made" in sealed.refused("backup", tmp_path / "backup.zip")
    assert not (tmp_path / "backup.zip").exists()


@pytest.mark.parametrize("lacking", [".rdco/key", ".rdco/anchor.json", "warehouse/vault/block", (".rdco", "warehouse")])
def test_a_backup_that_lacks_a_part_restores_nothing(swept, backup, tmp_path, lacking):
    with zipfile.ZipFile(backup) as whole, zipfile.ZipFile(tmp_path / "part.zip", "w") as part:
        for name in (name for name in whole.namelist() if not name.startswith(lacking)):
            part.writestr(name, whole.read(name))
    before = set(tmp_path.iterdir())
    assert "part.zip" in swept.refused("restore", tmp_path / "part.zip", tmp_path / "restored")
    assert set(tmp_path.iterdir()) == before


def test_a_backup_that_was_cut_short_is_named(swept, backup, tmp_path):
    backup.write_bytes(backup.read_bytes()[:-1000])
    assert "is damaged" in swept.refused("restore", backup, tmp_path / "restored")
