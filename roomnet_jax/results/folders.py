"""Each photo's folder of results: which it gets, and writing it whole or not at all.

A hidden record in the folder holds digests of its photo, its settings and each file as written. That is how a rerun
finds the photo's own folder, sees that it is finished, and tells its own files from the user's.
"""

import contextlib
import hashlib
import itertools
import json
import os
import shutil
import time
import unicodedata
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from roomnet_jax.files import digest, read_record
from roomnet_jax.results import result_files, summary
from roomnet_jax.results.result import Result
from roomnet_jax.results.result_files import FILES

RECORD = ".roomnet.json"
_STAGING, _ASIDE = ".roomnet-", "-aside"
_ABANDONED_AFTER = 3600  # seconds


def find_folders(photos: Sequence[tuple[Path, Path]], out: Path) -> dict[int, Path]:
    """The folder that an earlier run wrote for each (photo, subfolder), by its position in `photos`."""
    unclaimed = _listing(photos, out)
    found: dict[int, Path] = {}
    # A photo is known by its place, or by its content if it has moved.
    for field, digest_of in (("place", place_digest), ("photo", digest)):
        for index, (photo, subfolder) in enumerate(photos):
            for key in map(_key, itertools.islice(_names(photo, out / subfolder), 3)):
                recorded = index not in found and key in unclaimed and _record(unclaimed[key]).get(field)
                if recorded and recorded == digest_of(photo):
                    found[index] = unclaimed.pop(key)
    return found


def choose_folders(photos: Sequence[tuple[Path, Path]], out: Path) -> list[Path]:
    """A folder for each (photo, subfolder): the one that it had before, or else a name that nothing else has."""
    parents = {out / subfolder for _, subfolder in photos}
    for parent in parents:
        _recover(parent)
    chosen = find_folders(photos, out)
    taken = _listing(photos, out).keys() | {_key(each) for parent in parents for each in (parent, *parent.parents)}
    for index, (photo, subfolder) in enumerate(photos):
        if index not in chosen:
            chosen[index] = next(name for name in _names(photo, out / subfolder) if _key(name) not in taken)
            taken.add(_key(chosen[index]))
    return [chosen[index] for index in range(len(photos))]


def edited_files(folder: Path) -> list[str]:
    """The results in a folder that are not as the command left them."""
    record = _record(folder)
    return [name for name in FILES if os.path.lexists(folder / name) and record.get(name) != digest(folder / name)]


def is_finished(folder: Path, photo: Path, settings: str) -> bool:
    """Whether a folder holds every file that this photo gave with these settings."""
    record = _record(folder)
    is_whole = all((folder / name).exists() for name in record.keys() & FILES)
    is_same = (record.get("settings"), record.get("place")) == (settings, place_digest(photo))
    return is_whole and is_same and record.get("photo") == digest(photo)


def recorded_row(folder: Path) -> summary.Row:
    return _record(folder).get("row", {})


def write(result: Result, photo: Path, content: str, folder: Path, settings: str, all_maps: bool) -> None:
    """Writes a result in place of the folder's last, and leaves any other file in it alone.

    `content` and `settings` are digests of the photo, and of all else that the result depends on.
    """
    stage = folder.with_name(f"{_STAGING}{uuid.uuid4().hex[:12]}")
    stage.mkdir(parents=True)
    aside = stage.with_name(stage.name + _ASIDE) / folder.name  # The folder's name may be too long to add to.
    try:
        for name, make in result_files.contents(result, all_maps).items():
            (stage / name).write_bytes(make())
        record = {"place": place_digest(photo), "photo": content, "settings": settings, "row": summary.row_of(result)}
        (stage / RECORD).write_text(json.dumps(record | {file.name: digest(file) for file in stage.iterdir()}))
        if not folder.exists():
            stage.rename(folder)
        elif not edited_files(folder):
            aside.parent.mkdir()
            folder.rename(aside)
    finally:
        if aside.exists():
            _finish_update(aside)
        shutil.rmtree(stage, ignore_errors=True)


def _finish_update(aside: Path) -> None:
    """Moves the staged files into a folder that was set aside for this, and puts it back. It can be repeated."""
    stage = aside.parent.with_name(aside.parent.name.removesuffix(_ASIDE))
    if new := _record(stage):
        for outdated in (_record(aside).keys() & FILES) - new.keys():
            (aside / outdated).unlink(missing_ok=True)
    for file in stage.glob("*"):
        file.replace(aside / file.name)
    aside.rename(stage.with_name(aside.name))
    aside.parent.rmdir()


def _recover(parent: Path) -> None:
    """Finishes or clears what a killed run left."""
    pattern = _STAGING + "[0-9a-f]" * 12
    for aside in parent.glob(f"{pattern}{_ASIDE}/*"):
        _finish_update(aside)
    for stage in parent.glob(pattern):
        with contextlib.suppress(OSError):  # Another run may be using it.
            if time.time() - stage.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(stage)


def _listing(photos: Sequence[tuple[Path, Path]], out: Path) -> dict[str, Path]:
    return {_key(child): child for subfolder in {each for _, each in photos} for child in (out / subfolder).glob("*")}


def _names(photo: Path, parent: Path) -> Iterator[Path]:
    stem = photo.stem.strip(". ") or "photo"
    unique = f"{stem}_{place_digest(photo)[:8]}"
    names = stem, f"{stem}_{photo.suffix[1:]}", unique
    return (parent / name for name in itertools.chain(names, (f"{unique}_{n}" for n in itertools.count(2))))


def _key(path: Path) -> str:
    """Paths with the same key are one path on macOS or Windows."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def _record(folder: Path) -> dict[str, Any]:
    return read_record(folder / RECORD)


def place_digest(photo: Path) -> str:
    return hashlib.sha256(os.fsencode(photo.parent.resolve() / photo.name)).hexdigest()
