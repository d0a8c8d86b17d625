"""Folders in Google Cloud Storage, through etils. What must be a local file to be read is read from a cached copy."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

import platformdirs

from roomnet_jax.errors import RoomNetError
from roomnet_jax.io.files import replacing


def is_remote(name: Path | str) -> bool:
    return bool(_address(name))


def path(name: Path | str) -> Path:
    """A local path, or for gs://BUCKET/FOLDER one of etils', which has the same methods."""
    if not (address := _address(name)):
        return Path(name).expanduser()
    if address[1] != "gs":
        raise RoomNetError(f"{address[1]}:// is not supported. Name a local folder, or gs://BUCKET/FOLDER.")
    from etils import epath  # Here, since it is slow to import.

    remote: Any = epath.Path(f"gs://{address[2]}")
    try:
        remote.exists()
    except Exception as error:  # Each of Google's clients has errors of its own.
        raise RoomNetError(f"Cannot reach {remote}. Are you signed in to Google Cloud? ({error})") from error
    return remote


def local(name: Path | str) -> Path:
    """A local path itself, or the place of a bucket's copy."""
    if address := _address(name):
        return platformdirs.user_cache_path("roomnet-jax") / "buckets" / address[2].replace("..", "_")
    return Path(name).expanduser()


def fetch(name: Path | str) -> Path:
    """`local(name)`, brought up to date with the bucket."""
    if is_remote(name):
        _mirror(path(name), local(name))
    return local(name)


def upload(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    _copy(source, target)


def _address(name: Path | str) -> re.Match[str] | None:
    """Its scheme, and the rest. A `pathlib.Path` keeps only one of the two slashes between them."""
    return re.fullmatch(r"([a-zA-Z]\w+)://?(.*)", Path(str(name)).as_posix())


def _mirror(remote: Any, copy: Path) -> None:
    if remote.is_dir():
        names = {each.name for each in (*remote.iterdir(), *copy.glob("[!.]*")) if each != remote}
        for name in names:
            _mirror(remote / name, copy / name)
    elif remote.exists():
        status = remote.stat()
        if not copy.is_file() or (copy.stat().st_size, copy.stat().st_mtime) != (status.length, status.mtime):
            with replacing(copy) as partial:
                _copy(remote, partial)
                os.utime(partial, (status.mtime, status.mtime))
    elif copy.is_dir():
        shutil.rmtree(copy)
    else:
        copy.unlink(missing_ok=True)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as reader, target.open("wb") as writer:
        shutil.copyfileobj(reader, writer)
