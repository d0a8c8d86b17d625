"""Reads a photo and its layout label from a user's own folder, and finds what is wrong with the label."""

from typing import NamedTuple

import numpy as np

from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.labels import annotations, regions
from roomnet_jax.datasets.labels.annotations import Annotation, Shape
from roomnet_jax.datasets.labels.pairing import Entry, Label
from roomnet_jax.errors import RoomNetError
from roomnet_jax.fitting.box import fit_to_mask
from roomnet_jax.fitting.lines import find_segments
from roomnet_jax.formats import consistency, label_files
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.io import photos

_MOST_OFF_THE_BOX = 0.1  # of the labelled pixels
_ALIKE = 0.01  # of the pixels; two labels that differ in fewer say the same


class Labelled(NamedTuple):
    example: Example
    faults: list[str]


class _Drawn(NamedTuple):
    ids: Ids
    layout: Layout | None
    faults: list[str]


def read(entry: Entry) -> Labelled:
    """The example, and what is inconsistent in its label. A label that cannot be read at all is an error."""
    if not entry.labels:
        stem = entry.photo.stem
        raise RoomNetError(f"{entry.photo}: no label, such as {stem}/layout.json, {stem}_mask.png or {stem}.json")
    is_embedded = entry.photo.suffix.lower() == ".json"
    image = annotations.embedded_photo(entry.photo) if is_embedded else photos.read_photo(entry.photo)
    size, label = photos.size_of(image), entry.labels[0]

    ids, layout, faults = _draw(label, entry, size)
    faults = faults or _clashes(entry, ids) or consistency.arrangement_faults(ids) or consistency.wall_faults(ids)
    ids = consistency.name_walls(ids)

    room = fit_to_mask(ids, size, find_segments(image)).room
    fitted = room.layout()
    off_the_box = np.mean(fitted.draw()[ids > 0] != ids[ids > 0])
    if off_the_box > _MOST_OFF_THE_BOX and not faults:
        faults.append(f"no box-shaped room looks like this: the nearest differs in {off_the_box:.0%} of the pixels")
    example = Example(entry.name, image, room.camera, room, layout or fitted, ids)
    return Labelled(example, [f"{_place(label)}: {fault}" for fault in faults])


def example(entry: Entry) -> Example:
    labelled = read(entry)
    if labelled.faults:
        raise RoomNetError(f"{labelled.faults[0]}. `roomnet check` lists every such label.")
    return labelled.example


def _draw(label: Label, entry: Entry, size: tuple[int, int]) -> _Drawn:
    if label.path.suffix == ".png":
        ids = regions.read_mask(label.path, size, entry.key)
        if not 0 < ids.max() <= 5:
            cause = f"a mask's ids are 1 to 5, with 0 or 255 for unknown, and its largest is {ids.max()}"
            raise RoomNetError(f"{label.path}: {cause}")
        return _Drawn(ids, None, [])
    described = [label.annotation] if label.annotation else annotations.read(label.path)
    if len(described) > 1:
        raise RoomNetError(f"{label.path}: it labels several photos, so it must not be named after one")
    if described:
        return _draw_polygons(label, described[0], size)

    layout = label_files.read_layout(label.path, size)
    if layout.keypoints is not None:
        return _Drawn(layout.draw(), layout, consistency.keypoint_faults(layout))
    shapes = [Shape(surface.name, polygon) for surface, polygon in layout.surfaces.items()]
    return _draw_polygons(label, Annotation("", None, shapes), size)._replace(layout=layout)


def _draw_polygons(label: Label, annotation: Annotation, size: tuple[int, int]) -> _Drawn:
    try:
        label_files.check_size(annotation.size or size, size)
        outlines = [each.polygon for each in annotation.shapes if each.polygon is not None]
        if outlines and not annotation.size:
            consistency.check_units(np.concatenate(outlines), size)
        ids = regions.draw(annotation.shapes, size)
    except RoomNetError as error:
        raise RoomNetError(f"{_place(label)}: {error}") from None
    return _Drawn(ids, None, consistency.coverage_faults(ids))


def _clashes(entry: Entry, ids: Ids) -> list[str]:
    """Neither of a folder's two files outranks the other, and nor does one export outrank another."""
    label, *others = entry.labels
    size = photos.size_of(ids)
    for other in (each for each in others if not each.is_prediction):
        is_pair = (label.path.name, other.path) == ("layout.json", label.path.with_name("surfaces.png"))
        if not is_pair and not (label.annotation and other.annotation):
            continue
        other_ids = _draw(other, entry, size).ids
        versions = [ids]
        if is_pair and label_files.read_json(label.path).get("surfaces"):
            # A mask that matches the file's polygons is as it was predicted, and only the keypoints were corrected.
            versions.append(label_files.read_layout(label.path, size, polygons_only=True).draw())
        difference = min(_difference(other_ids, each) for each in versions)
        if difference > _ALIKE:
            return [f"it differs from {other.path} in {difference:.0%} of the pixels. Delete the one that is wrong"]
    return []


def _difference(first: Ids, second: Ids) -> float:
    differs = consistency.name_walls(first) != consistency.name_walls(second)
    return float(np.mean(differs & (first > 0) & (second > 0)))


def _place(label: Label) -> str:
    return f"{label.path}, for {label.annotation.photo}" if label.annotation else str(label.path)
