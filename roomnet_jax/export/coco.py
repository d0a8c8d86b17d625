"""Results as one COCO data set of polygons."""

from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import cv2
import numpy as np

from roomnet_jax.formats import coco_marks
from roomnet_jax.formats.layout_json import LayoutRecord, Wall
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.polygons import Points

CATEGORIES = ("floor", "ceiling", "wall", "door", "window")

Instance = tuple[str, list[Points]]
"""A category, and its polygons in the photo."""


class Image(NamedTuple):
    record: LayoutRecord
    file_name: str
    instances: list[Instance]

    @classmethod
    def of(cls, record: LayoutRecord) -> Image:
        file_name = PureWindowsPath(record.image.path or "").name  # It takes either kind of slash.
        return cls(record, file_name, list(_instances(record)))


def to_coco(images: Iterable[Image]) -> dict[str, Any]:
    entries: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, (record, file_name, instances) in enumerate(images, start=1):
        size = record.image.width, record.image.height
        entry = {"id": number, "file_name": file_name, "width": size[0], "height": size[1], "path": record.image.path}
        entries.append(entry | {"confidence": record.confidence, "warnings": list(record.warnings)})
        for instance in instances:
            annotations.append({"id": len(annotations) + 1, "image_id": number} | _annotation(instance, size))
    categories = [
        {"id": number, "name": name, "supercategory": "opening" if name in ("door", "window") else "surface"}
        for number, name in enumerate(CATEGORIES, start=1)
    ]
    return coco_marks.marked({"images": entries, "annotations": annotations, "categories": categories})


def _annotation(instance: Instance, size: tuple[int, int]) -> dict[str, Any]:
    category, outlines = instance
    # COCO measures from the first pixel's corner, and this project from its centre.
    parts = [(outline + 0.5).clip(0, size).round(2) for outline in outlines]
    low, high = np.concatenate(parts).min(0), np.concatenate(parts).max(0)
    return {
        "category_id": CATEGORIES.index(category) + 1,
        "segmentation": [part.ravel().tolist() for part in parts],
        "bbox": [*low.tolist(), *(high - low).round(2).tolist()],
        "area": round(float(sum(abs(polygons.area(part)) for part in parts)), 2),
        "iscrowd": 0,
    }


def _instances(record: LayoutRecord) -> Iterator[Instance]:
    if record.walls is None:
        yield from ((name.rpartition("_")[2], [polygon]) for name, polygon in record.surfaces.items())
        return
    for category, level in (("floor", record.floor), ("ceiling", record.ceiling)):
        if level:
            yield category, list(level.polygons)
    for wall in record.walls:
        yield "wall", [wall.polygon]
        yield from openings_of(wall)


def openings_of(wall: Wall) -> Iterator[Instance]:
    """As far as they are in view."""
    for opening in wall.openings:
        area, seen = cv2.intersectConvexConvex(opening.polygon.astype(np.float32), wall.polygon.astype(np.float32))
        if area > 0:
            yield opening.kind, [seen[:, 0].astype(float)]
