"""Finds the photos among the files and folders that a user names."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from roomnet_jax.formats.result_folders import FILES, RECORD
from roomnet_jax.io.photos import is_photo

_LABEL_ENDINGS = ("_mask.png", "_depth.png")
_PASSED_OVER = (".", "@eaDir", "__MACOSX", "SegmentationClass", "SegmentationObject")  # The last two are CVAT's masks.


class Found(NamedTuple):
    photo: Path
    subfolder: Path
    """Where it is below the folder that the user named."""


def find_photos(inputs: Sequence[Path]) -> tuple[list[Found], list[str]]:
    """Each photo once, and a message for each folder that is unreadable or has none."""
    found: dict[Path, Found] = {}
    problems: list[str] = []
    for path in inputs:
        photos = list(_walk(path, problems)) if path.is_dir() else [Found(path, Path())]
        if not photos:
            problems.append(f"{path}: no photos in this folder")
        for each in photos:
            found.setdefault(each.photo.parent.resolve() / each.photo.name, each)
    return list(found.values()), problems


def _walk(top: Path, problems: list[str]) -> Iterator[Found]:
    visited = {top.resolve()}

    def unreadable(error: OSError) -> None:
        problems.append(f"{error.filename}: {error.strerror}")

    for name, folders, files in os.walk(top, onerror=unreadable, followlinks=True):
        folder, wanted = Path(name), []
        for child in sorted(folders):
            real = (folder / child).resolve()
            if not child.startswith(_PASSED_OVER) and real not in visited:
                visited.add(real)
                wanted.append(child)
        folders[:] = wanted
        results = FILES if RECORD in files or "layout.json" in files else ()
        labels = {Path(file).stem.casefold() + ending for file in files for ending in _LABEL_ENDINGS}
        for file in sorted(files):
            is_other = file.startswith(".") or file in results or file.casefold() in labels
            if not is_other and is_photo(folder / file):
                yield Found(folder / file, folder.relative_to(top))
