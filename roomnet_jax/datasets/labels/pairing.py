"""Finds each photo's label in a user's folder. What a person made always wins over an untouched prediction."""

import collections
import itertools
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple

from roomnet_jax.datasets.labels import annotations, regions
from roomnet_jax.datasets.labels.annotations import Annotation
from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.photo_search import Found, find_photos
from roomnet_jax.formats.result_folders import FILES, RECORD, find_folders
from roomnet_jax.io import files

_MASK_SUFFIX = "_mask"
_RESULT_FILES = ("layout.json", "surfaces.png")


class Label(NamedTuple):
    path: Path
    annotation: Annotation | None = None
    """The photo's part of a file that may cover many."""
    is_prediction: bool = False
    """Whether it is still as `roomnet predict` or `roomnet export` wrote it."""


class Entry(NamedTuple):
    name: str
    """The photo's path below the folder, without its extension."""
    photo: Path
    labels: tuple[Label, ...]
    """The first is the one to use."""
    key: Path | None = None
    """The file that the label cannot be read without: its colours' names, or its camera."""

    @property
    def is_untouched(self) -> bool:
        return bool(self.labels) and self.labels[0].is_prediction


def entries(folder: Path) -> list[Entry]:
    found = [
        each
        for each in find_photos([folder])[0]
        if each.photo.name not in FILES and not each.photo.stem.lower().endswith(_MASK_SUFFIX)
    ]
    exported, unread = _exported(folder, [each.photo for each in found])
    found += [Found(path, path.parent.relative_to(folder)) for path in exported if path.suffix.lower() == ".json"]
    if not found:
        raise unread[0] if unread else RoomNetError(f"{folder} holds no photos.")
    predicted = find_folders(found, folder)
    result_folders = set(predicted.values())
    per_folder = collections.Counter(each.subfolder for each in found)
    per_stem = collections.Counter(each.photo.with_suffix("") for each in found)

    listed = []
    for index, (photo, subfolder) in enumerate(found):
        namesake = photo.with_suffix("")
        homes = [predicted[index]] if index in predicted else []
        if namesake not in result_folders:
            homes.append(namesake)
        if per_folder[subfolder] == 1:
            homes.append(photo.parent)
        paths = [home / name for home in homes for name in _RESULT_FILES]
        paths += [photo.with_name(f"{photo.stem}{_MASK_SUFFIX}.png"), photo.with_suffix(".json")]
        paths += _cvat_masks(folder, photo)
        labels = [Label(path, is_prediction=_is_untouched(path)) for path in paths if path.is_file()]
        labels += [each for each in exported.get(photo, ()) if each.path not in paths]
        labels.sort(key=lambda label: label.is_prediction)
        if unread and all(label.is_prediction for label in labels):
            raise unread[0]  # That file may hold this photo's label.

        stem = predicted[index].name if index in predicted and per_stem[namesake] > 1 else photo.stem
        label_map = nearest(regions.LABEL_MAP, folder, labels[0].path) if labels else None
        listed.append(Entry((subfolder / stem).as_posix(), photo, tuple(labels), label_map))
    return listed


def nearest(name: str, folder: Path, path: Path) -> Path | None:
    """The file of this name beside `path`, or else above it, within the folder."""
    places = (folder / parent / name for parent in path.relative_to(folder).parents)
    return next(filter(Path.is_file, places), None)


def _is_untouched(path: Path) -> bool:
    written = files.read_record(path.with_name(RECORD)).get(path.name)
    return bool(written) and written == files.digest(path)


def _cvat_masks(folder: Path, photo: Path) -> Iterator[Path]:
    """CVAT's masks mirror the photos, which lie beside their folder or in a sibling of it, such as JPEGImages."""
    for parent in photo.relative_to(folder).parents:
        below = photo.relative_to(folder / parent).with_suffix(".png")
        yield folder / parent / regions.CVAT_MASKS / below
        if below.parts[0] in ("JPEGImages", "images"):
            yield folder / parent / regions.CVAT_MASKS / Path(*below.parts[1:])


def _exported(folder: Path, photos: list[Path]) -> tuple[dict[Path, list[Label]], list[RoomNetError]]:
    """The labels in files that name their photos, and why any such file could not be read.

    A LabelMe file that holds the only copy of its photo stands for that photo.
    """
    by_name = collections.defaultdict(list)
    for photo in photos:
        by_name[_folded(photo.name)].append(photo)
    labels, unread = collections.defaultdict(list), []
    for path in _documents(folder, photos):
        try:
            described = [each for each in annotations.read(path) if each.shapes]
        except RoomNetError as error:
            unread.append(error)
            continue
        for each in described:
            stated = PureWindowsPath(each.photo)  # It takes either kind of slash.
            if namesakes := by_name.get(_folded(stated.name)):
                labels[_meant(stated, namesakes, path)].append(Label(path, each, each.is_prediction))
            elif each.embeds_photo:
                labels[path].append(Label(path, each))
    return labels, unread


def _documents(folder: Path, photos: list[Path]) -> list[Path]:
    """The JSON and XML files that are no one photo's own."""
    own = {photo.with_suffix(".json") for photo in photos}
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in (".json", ".xml") and path.is_file()]
    visible = [path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
    return [path for path in visible if path not in own and path.name not in FILES]


def _meant(stated: PurePath, photos: list[Path], document: Path) -> Path:
    """The photo whose path ends most like the stated one, lies nearest the document, or is in its subset."""

    def likeness(photo: Path) -> tuple[int, int, bool]:
        ending = _in_common(photo.parts[::-1], stated.parts[::-1])
        return ending, _in_common(photo.parts, document.parts), document.stem.endswith(f"_{photo.parent.name}")

    best, *others = sorted(photos, key=likeness, reverse=True)
    if others and likeness(others[0]) == likeness(best):
        raise RoomNetError(f"{document} labels {stated.as_posix()}, which may be {best} or {others[0]}. Rename one.")
    return best


def _in_common(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    """How many parts two paths begin with alike."""
    alike = (_folded(one) == _folded(other) for one, other in zip(first, second, strict=False))
    return sum(itertools.takewhile(bool, alike))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
