"""Writes a file so that it is whole or absent, and tells later whether it has changed."""

import contextlib
import functools
import hashlib
import json
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LOCK = ".roomnet.lock"
"""The file that a run locks, in the folder that it writes to."""
_SETTLED = 2  # seconds; the coarsest clock that a file system has


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path beside `path` to write to. It takes the place of `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def digest(path: Path) -> str:
    """Empty for anything but an ordinary file that can be read."""
    with contextlib.suppress(OSError):
        if path.is_file():
            status = path.stat()
            if time.time() - max(status.st_mtime, status.st_ctime) < _SETTLED:
                return _sha256(path)  # It could change again, and keep its times.
            return _remembered(path.absolute(), status.st_ino, status.st_size, status.st_mtime, status.st_ctime)
    return ""


@functools.lru_cache(maxsize=64)
def _remembered(path: Path, *version: float) -> str:
    return _sha256(path)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_record(path: Path) -> dict[str, Any]:
    """One of the hidden files in which a run notes what it wrote. Empty if it is missing or damaged."""
    try:
        return dict(json.loads(path.read_bytes()))
    except OSError, ValueError, TypeError:
        return {}
