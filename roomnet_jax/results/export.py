"""`roomnet export`: a folder of results, with any corrections, as one file of COCO polygons."""

import collections
import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.export import coco
from roomnet_jax.formats import coco_marks, layout_json
from roomnet_jax.formats.reasons import NO_ROOM
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.io.files import read_record, replacing
from roomnet_jax.results.corrections import Correction
from roomnet_jax.results.saved import read_saved

_SMALLEST = 1e-4  # of the picture; a smaller patch of a mask is a slip of the brush


def export_folder(folder: Path, out: Path) -> int:
    """Returns the number of photos. It replaces only an export that nobody has changed."""
    if out.exists() and not coco_marks.is_untouched_file(read_record(out)):
        raise RoomNetError(
            f"{out} exists, and is not as this command wrote it: it may hold corrections. Name another file with --out."
        )
    if not (paths := sorted(folder.rglob(layout_json.NAME))):
        raise RoomNetError(f"{folder} holds no results.")
    images = [image for path in paths if (image := _image(path, path.parent.parent, folder))]
    names = collections.Counter(image.file_name for image in images)
    # Photos of one name from different places keep their paths as they were typed.
    images = [
        each._replace(file_name=each.record.image.path or "") if names[each.file_name] > 1 else each for each in images
    ]
    with replacing(out) as partial:
        partial.write_text(json.dumps(coco.to_coco(images)), encoding="utf-8")
    return len(images)


def _image(path: Path, parent: Path, folder: Path) -> coco.Image | None:
    """Results lie in the same subfolders as their photos, so its name is the photo's path below their folder."""
    record, _, correction = read_saved(path)
    if set(record.warnings) & set(NO_ROOM):
        return None
    image = coco.Image.of(record)
    if parent.is_relative_to(folder):
        image = image._replace(file_name=(parent.relative_to(folder) / image.file_name).as_posix())
    if not correction:
        return image
    openings = [opening for wall in record.walls or () for opening in coco.openings_of(wall)]
    corrected = dataclasses.replace(record, confidence=1.0, warnings=("corrected",))
    return coco.Image(corrected, image.file_name, [*_instances(correction), *openings])


def _instances(correction: Correction) -> Iterator[coco.Instance]:
    for surface in Surface:
        category = surface.name.lower().rpartition("_")[2]
        if correction.layout:
            outlines = [correction.layout.surfaces[surface]] if surface in correction.layout.surfaces else []
        else:
            outlines = _outlines(correction.ids == surface)
        if outlines:
            yield category, outlines


def _outlines(mask: np.ndarray) -> list[np.ndarray]:
    """A contour runs through its outermost pixels' centres. On a doubled mask, that is nearly along their edges."""
    doubled = cv2.resize(mask.astype(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, _ = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    large = [each for each in contours if cv2.contourArea(each) > _SMALLEST * doubled.size]
    return [(cv2.approxPolyDP(each, 2, closed=True)[:, 0] - 0.5) / 2 for each in large]
