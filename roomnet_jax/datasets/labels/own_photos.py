"""A user's own folder of labelled photos. It is read as it stands, with no step to prepare it."""

import itertools
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roomnet_jax import photos
from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.labels import consistency, label_files
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.fit.box import fit_to_mask
from roomnet_jax.geometry.fit.lines import find_segments
from roomnet_jax.results.finding import find_photos
from roomnet_jax.results.folders import find_folders
from roomnet_jax.results.result_files import FILES

_MASK_SUFFIX = "_mask"
_MOST_OFF_THE_BOX = 0.1  # of the labelled pixels


class Entry(NamedTuple):
    name: str
    """The photo's path below the folder, without its extension."""
    photo: Path
    label: Path | None


class Labelled(NamedTuple):
    example: Example
    faults: list[str]


def entries(folder: Path) -> list[Entry]:
    found = [
        each
        for each in find_photos([folder])[0]
        if each.photo.name not in FILES and not each.photo.stem.lower().endswith(_MASK_SUFFIX)
    ]
    if not found:
        raise RoomNetError(f"{folder} holds no photos.")
    predicted = find_folders(found, folder)
    neighbours = [each.subfolder for each in found]
    alone = {subfolder for subfolder, group in itertools.groupby(neighbours) if len(list(group)) == 1}
    owned = set(predicted.values())

    listed = []
    for index, (photo, subfolder) in enumerate(found):
        own = predicted.get(index, photo.with_suffix(""))
        homes = [own] * (index in predicted or own not in owned) + [photo.parent] * (subfolder in alone)
        candidates = [home / name for home in homes for name in ("layout.json", "surfaces.png")]
        candidates += [photo.with_name(f"{photo.stem}{_MASK_SUFFIX}.png"), photo.with_suffix(".json")]
        listed.append(Entry((subfolder / own.name).as_posix(), photo, next(filter(Path.is_file, candidates), None)))
    return listed


def read(entry: Entry) -> Labelled:
    """The example, and what is inconsistent in its label. A label that cannot be read at all is an error."""
    if entry.label is None:
        raise RoomNetError(
            f"{entry.photo}: no label, such as {entry.photo.stem}/layout.json or {entry.photo.stem}_mask.png"
        )
    image = photos.read_photo(entry.photo)
    size = image.shape[1], image.shape[0]
    layout = label_files.read_layout(entry.label, size) if entry.label.suffix == ".json" else None
    ids = layout.draw() if layout else label_files.read_mask(entry.label, size)
    if not 0 < ids.max() <= 5:
        raise RoomNetError(
            f"{entry.label}: a mask's ids are 1 to 5, with 0 for unknown, and its largest is {ids.max()}"
        )
    faults = (consistency.keypoint_faults(layout) if layout else []) or consistency.arrangement_faults(ids)
    ids = consistency.name_walls(ids)

    room = fit_to_mask(ids, size, find_segments(image)).room
    fitted = room.layout()
    off_the_box = np.mean(fitted.draw()[ids > 0] != ids[ids > 0])
    if off_the_box > _MOST_OFF_THE_BOX and not faults:
        faults.append(f"no box-shaped room looks like this: the nearest differs in {off_the_box:.0%} of the pixels")
    example = Example(entry.name, image, room.camera, room, layout or fitted, ids)
    return Labelled(example, [f"{entry.label}: {fault}" for fault in faults])


def room_of(name: str) -> str:
    return name.partition("/")[0]


def split_entries(folder: Path, listed: list[Entry], split: str) -> list[Entry]:
    """Subfolders called train, validation and test are the splits. Otherwise a fifth of the rooms are for validation.

    Photos in one subfolder count as one room. `all` is every photo.
    """
    if split == "all":
        return listed
    rooms = [room_of(entry.name) for entry in listed]
    if "train" in rooms and "validation" in rooms:
        wanted = {split}
    else:
        order = sorted(set(rooms) - {"test"}, key=lambda room: zlib.crc32(room.encode(errors="replace")))
        if len(order) < 2:
            raise RoomNetError(
                f"{folder} needs at least two rooms, as photos or subfolders, to keep one for validation."
            )
        held_out = max(1, len(order) // 5)
        wanted = set({"validation": order[:held_out], "train": order[held_out:]}.get(split, [split]))
    if chosen := [entry for entry, room in zip(listed, rooms, strict=True) if room in wanted]:
        return chosen
    raise RoomNetError(f"{folder} has no split called {split}.")


def example(entry: Entry) -> Example:
    labelled = read(entry)
    if labelled.faults:
        raise RoomNetError(f"{labelled.faults[0]}. `roomnet check` lists every such label.")
    return labelled.example
