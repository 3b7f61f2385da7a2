import polars as pl
import pyarrow.parquet as pq
import pytest

from rdco_assets.core.errors import IntegrityError
from rdco_assets.holdout.store.vault import Vault

FRAME = pl.DataFrame({"secret_column": ["secret value"] * 100})


@pytest.fixture
def vault(tmp_path):
    vault = Vault(tmp_path / "vault", tmp_path / "private" / "key")
    vault.create()
    return vault


def test_a_file_shows_nothing_without_the_key(vault):
    name = vault.put("series", FRAME)
    path = vault.folder / f"{name}.parquet"
    assert vault.get(name).equals(FRAME)
    assert b"secret" not in path.read_bytes()
    with pytest.raises(OSError, match="encrypted"):
        pq.read_table(path)


def test_the_key_is_its_owners_alone_and_is_made_once(vault):
    key = vault.key_path.read_bytes()
    vault.create()
    assert vault.key_path.read_bytes() == key
    assert [path.stat().st_mode & 0o777 for path in (vault.key_path.parent, vault.key_path)] == [0o700, 0o600]


def test_one_file_cannot_pass_for_another(vault):
    one, other = vault.put("block", FRAME), vault.put("block", FRAME)
    (vault.folder / f"{one}.parquet").replace(vault.folder / f"{other}.parquet")
    with pytest.raises(IntegrityError, match="altered"):
        vault.get(other)
    with pytest.raises(IntegrityError, match="missing"):
        vault.get(one)


def test_damage_in_another_column_is_found_after_a_sound_read(vault):
    name = vault.put("series", frame := FRAME.with_columns(kept=pl.int_range(100)))
    for _ in range(2):
        assert vault.get(name, ["kept"]).equals(frame.select("kept"))
    path = vault.folder / f"{name}.parquet"
    content = bytearray(path.read_bytes())
    content[40] ^= 1  # The first column's first page.
    path.write_bytes(content)
    with pytest.raises(IntegrityError, match="altered"):
        vault.get(name, ["kept"])
