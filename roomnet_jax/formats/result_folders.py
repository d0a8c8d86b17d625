"""Which folder of results is which photo's, and what it holds.

A hidden record in the folder holds digests of its photo, its settings and each file as written. That is how a rerun
finds the photo's own folder, sees that it is finished, and tells its own files from the user's.
"""

import hashlib
import itertools
import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from roomnet_jax.io.files import digest, read_record

RECORD = ".roomnet.json"
STAGE_FILES = {name: f"map_{name}.png" for name in ("coarse", "layout", "aligned", "local", "edges")}
FILES = (
    *("layout.json", "surfaces.png", "overlay.jpg", "walls.png", "room.glb", "plan.svg"),
    *("normals.png", "visible.png", "classes.png", "finishes.png", "depth.png", "relative_depth.png"),
    *STAGE_FILES.values(),
)
"""Every file that a result may have."""


def find_folders(photos: Sequence[tuple[Path, Path]], out: Path) -> dict[int, Path]:
    """The folder that an earlier run wrote for each (photo, subfolder), by its position in `photos`."""
    unclaimed = _listing(photos, out)
    found: dict[int, Path] = {}
    # A photo is known by its place, or by its content if it has moved.
    for field, digest_of in (("place", place_digest), ("photo", digest)):
        for index, (photo, subfolder) in enumerate(photos):
            for key in map(_key, itertools.islice(_names(photo, out / subfolder), 3)):
                recorded = index not in found and key in unclaimed and record_of(unclaimed[key]).get(field)
                if recorded and recorded == digest_of(photo):
                    found[index] = unclaimed.pop(key)
    return found


def choose_folders(photos: Sequence[tuple[Path, Path]], out: Path) -> list[Path]:
    """A folder for each (photo, subfolder): the one that it had before, or else a name that nothing else has."""
    parents = {out / subfolder for _, subfolder in photos}
    chosen = find_folders(photos, out)
    taken = _listing(photos, out).keys() | {_key(each) for parent in parents for each in (parent, *parent.parents)}
    for index, (photo, subfolder) in enumerate(photos):
        if index not in chosen:
            chosen[index] = next(name for name in _names(photo, out / subfolder) if _key(name) not in taken)
            taken.add(_key(chosen[index]))
    return [chosen[index] for index in range(len(photos))]


def edited_files(folder: Path) -> list[str]:
    """The results in a folder that are not as the command left them."""
    record = record_of(folder)
    return [name for name in FILES if os.path.lexists(folder / name) and record.get(name) != digest(folder / name)]


def is_finished(folder: Path, photo: Path, settings: str) -> bool:
    """Whether a folder holds every file that this photo gave with these settings."""
    record = record_of(folder)
    is_whole = all((folder / name).exists() for name in record.keys() & FILES)
    is_same = (record.get("settings"), record.get("place")) == (settings, place_digest(photo))
    return is_whole and is_same and record.get("photo") == digest(photo)


def place_digest(photo: Path) -> str:
    return hashlib.sha256(os.fsencode(photo.parent.resolve() / photo.name)).hexdigest()


def record_of(folder: Path) -> dict[str, Any]:
    return read_record(folder / RECORD)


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
