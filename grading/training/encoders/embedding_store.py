"""Embeddings kept in the data folder, so that no job repeats the work of another. Imports no torch.

The store holds vectors under digests, and no text. Any of it can be worked out again, so it is safe to delete.
"""

import hashlib
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from grading.common import paths
from grading.common.errors import UserError
from grading.training.encoders.batching import Tokens

LIMIT_BYTES = 10**9
"""This is room for 650,000 of MiniLM's vectors. The oldest make room for the newest."""
PAUSE_SECONDS = 3600
"""Nothing is kept for this long after an erasure, since work that began before it may still hold the erased text."""

_FOLDER = "embeddings"
_DATABASE = "embeddings.sqlite"
_EMPTIED = "emptied"
_SECONDS_TO_WAIT = 10
_SETUP = """
    PRAGMA page_size = 16384;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS embeddings (
        key BLOB UNIQUE, bytes_so_far INTEGER PRIMARY KEY, checksum INTEGER, vector BLOB
    );
"""

_is_in_use = False


def use_in_this_process() -> None:
    """Only the dashboard's workers call this. Commands on files and the Python interface leave nothing behind."""
    global _is_in_use
    _is_in_use = True


def is_in_use() -> bool:
    return _is_in_use


def get(
    weights: bytes, sequences: Sequence[Tokens], compute: Callable[[list[Tokens]], np.ndarray]
) -> np.ndarray:
    """One float32 row for each sequence. `weights` identifies the encoder; `compute` gets only what is not kept."""
    keys = [hashlib.sha256(weights + np.array(tokens, "<u4").tobytes()).digest()[:16] for tokens in sequences]
    vectors = _look_up(keys)
    if missing := {key: tokens for key, tokens in zip(keys, sequences, strict=True) if key not in vectors}:
        fresh = dict(zip(missing, map(np.ndarray.tobytes, compute(list(missing.values()))), strict=True))
        _keep(fresh)
        vectors |= fresh
    return np.stack([np.frombuffer(vectors[key], np.float32) for key in keys])


def empty() -> None:
    """A vector can give away much of its text, so an erasure takes them all."""
    with _locked(seconds=-1) as folder:
        _delete_database(folder)
        (folder / _EMPTIED).touch()


def _look_up(keys: Sequence[bytes]) -> dict[bytes, bytes]:
    """Writes are not synced, so a power cut can spoil a row. Its checksum then fails."""
    found = {}
    with _unless_unusable(), _opened() as database:
        for key in keys:
            row = database.execute("SELECT checksum, vector FROM embeddings WHERE key = ?", [key]).fetchone()
            if row and isinstance(row[1], bytes) and row[0] == zlib.crc32(key + row[1]):
                found[key] = row[1]
    return found


def _keep(vectors: Mapping[bytes, bytes]) -> None:
    with _unless_unusable(), _opened() as database:
        emptied = paths.home() / _FOLDER / _EMPTIED
        if emptied.exists() and time.time() - emptied.stat().st_mtime < PAUSE_SECONDS:
            return
        (total,) = database.execute("SELECT coalesce(max(bytes_so_far), 0) FROM embeddings").fetchone()
        rows = [
            (key, total := total + len(vector), zlib.crc32(key + vector), vector)
            for key, vector in vectors.items()
        ]
        database.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?, ?)", rows)
        database.execute("DELETE FROM embeddings WHERE bytes_so_far <= ?", [total - LIMIT_BYTES])


def _unless_unusable() -> suppress:
    """A store that is busy, damaged or on a full disk costs only time."""
    return suppress(OSError, sqlite3.DatabaseError, UserError)


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    """The file is open only under the lock, so whoever holds that can delete it, on Windows too."""
    with _locked(_SECONDS_TO_WAIT) as folder:
        try:
            with closing(sqlite3.connect(folder / _DATABASE)) as database, database:
                database.executescript(_SETUP)
                yield database
        except sqlite3.DatabaseError:
            _delete_database(folder)
            raise


@contextmanager
def _locked(seconds: float) -> Iterator[Path]:
    folder = paths.folder(_FOLDER)
    with FileLock(folder / "lock", timeout=seconds):
        yield folder


def _delete_database(folder: Path) -> None:
    for file in folder.glob(f"{_DATABASE}*"):  # A crash leaves a journal beside it.
        file.unlink()
