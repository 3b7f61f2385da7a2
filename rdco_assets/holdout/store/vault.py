"""Encrypted Parquet files, each written once under a key of its own."""

import hashlib
import hmac
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.parquet.encryption import create_decryption_properties, create_encryption_properties

from rdco_assets.core.errors import IntegrityError
from rdco_assets.storage.files import write_whole

KEY_BYTES = 32
FileKind = Literal["series", "list", "block", "score", "withdrawn"]

# Keyed hashes of the files that this process has decrypted whole.
_sound: set[bytes] = set()


@dataclass(frozen=True)
class Vault:
    folder: Path
    key_path: Path

    @property
    def _fingerprint_path(self) -> Path:
        return self.folder / "key-fingerprint"

    def create(self) -> None:
        """Make the key, unless this vault already has one."""
        if self._fingerprint_path.exists() or self.names():
            return
        self.key_path.parent.mkdir(mode=0o700, exist_ok=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        if not self.key_path.exists():
            write_whole(self.key_path, secrets.token_hex(KEY_BYTES).encode() + b"\n", 0o600)
        write_whole(self._fingerprint_path, _fingerprint(self._read_key()))

    def check_key(self) -> None:
        """Raise if the vault exists and its key is missing or wrong."""
        if self._fingerprint_path.exists() or self.names():
            self._key()

    def put(self, kind: FileKind, frame: pl.DataFrame) -> str:
        """Encrypt a frame with AES-256-GCM, footer included, and return its new name."""
        name = f"{kind}-{secrets.token_hex(12)}"
        sink = pa.BufferOutputStream()
        properties = create_encryption_properties(self._file_key(name))
        pq.write_table(frame.to_arrow(), sink, compression="zstd", encryption_properties=properties)
        write_whole(self._path(name), sink.getvalue().to_pybytes())
        return name

    def get(self, name: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """The whole file is decrypted, and so checked, whichever `columns` are kept, unless these very bytes were."""
        key, content = self._file_key(name), self._content(name)
        digest = hmac.digest(key, content, "sha256")
        try:
            file = pq.ParquetFile(pa.BufferReader(content), decryption_properties=create_decryption_properties(key))
            table = file.read(columns if digest in _sound else None, use_threads=False)
            _sound.add(digest)
            return pl.DataFrame(table.select(columns) if columns else table)
        except (OSError, pa.ArrowException) as error:
            raise self.altered(name) from error

    def file_hash(self, name: str) -> str:
        """SHA-256 of the encrypted file, which shows a change without reading a value."""
        return hashlib.sha256(self._content(name)).hexdigest()

    def sign(self, text: str) -> str:
        """A hash that nobody can make, or test a guess against, without the key."""
        return hmac.digest(self._key(), f"signature {text}".encode(), "sha256").hex()[:24]

    def altered(self, name: str) -> IntegrityError:
        return IntegrityError(f"The vault file {self._path(name).name} was altered or damaged.")

    def names(self, kind: FileKind | Literal["*"] = "*") -> list[str]:
        return sorted(path.stem for path in self.folder.glob(f"{kind}-*.parquet"))

    def prune_series(self, kept: Collection[str]) -> None:
        """Delete series that a later import replaced, or that an interrupted one left."""
        for name in set(self.names("series")) - set(kept):
            self._path(name).unlink()

    def set_aside(self, names: Collection[str], folder: Path) -> None:
        for path in map(self._path, names):
            if path.exists():
                path.rename(folder / path.name)

    def set_aside_whole(self, folder: Path, stamp: str) -> None:
        """Move away a vault that cannot be opened, and any wrong key, in case the right one turns up."""
        if self.key_path.exists():
            self.key_path.rename(self.key_path.with_name(f"key-replaced-{stamp}"))
        self.folder.rename(folder / self.folder.name)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    def _content(self, name: str) -> bytes:
        try:
            return self._path(name).read_bytes()
        except FileNotFoundError:
            raise IntegrityError(f"The vault file {self._path(name).name} is missing.") from None

    def _file_key(self, name: str) -> bytes:
        """Derived from the name, so that one file cannot pass for another."""
        return hmac.digest(self._key(), name.encode(), "sha256")

    def _key(self) -> bytes:
        key = self._read_key()
        if not self._fingerprint_path.exists():
            raise IntegrityError(f"The vault file {self._fingerprint_path} is missing.")
        if self._fingerprint_path.read_bytes().strip() != _fingerprint(key):
            raise IntegrityError(f"The key {self.key_path} is the wrong one for this vault.")
        return key

    def _read_key(self) -> bytes:
        try:
            key = bytes.fromhex(self.key_path.read_text())
        except FileNotFoundError:
            raise IntegrityError(f"The key {self.key_path} is missing.") from None
        except ValueError:
            key = b""
        if len(key) != KEY_BYTES:
            raise IntegrityError(f"The key {self.key_path} is wrong: it is not 64 hexadecimal digits.")
        return key


def _fingerprint(key: bytes) -> bytes:
    return hmac.digest(key, b"fingerprint", "sha256").hex().encode()
