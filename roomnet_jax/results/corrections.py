"""Finds what a person has corrected in a folder of results, by where its files no longer agree with its planes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import consistency, label_files, result_folders
from roomnet_jax.formats.layout_json import CameraInfo, LayoutRecord
from roomnet_jax.formats.reasons import NO_ROOM
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.metrics import Ids, pixel_errors
from roomnet_jax.geometry.reconstruction import FittedRoom
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.results import restoring

_MOVED = 0.05  # pixels; an editor may round the numbers
_REPAINTED = 5e-4  # of the pixels; fewer lie exactly on an edge
_ALIKE = 0.01  # of the pixels; two corrections that differ in fewer say the same
_HOW = "Correct `type` and `keypoints`, or surfaces.png, and give a length with `rescaled` or on the command."


class Correction(NamedTuple):
    """Both are in the photo as it was given."""

    path: Path
    ids: Ids
    """As in `surfaces.png`, with 0 for unknown."""
    layout: Layout | None
    """None if it is the mask that was corrected."""


def find_correction(record: LayoutRecord, room: FittedRoom | None, path: Path) -> Correction | None:
    """`path` is the record's. A change that cannot be followed is an error."""
    if not {path.name, "surfaces.png"} & {*result_folders.edited_files(path.parent)}:
        return None
    if record.camera and (key := _changed_result(record, record.camera)):
        raise RoomNetError(f"{path}: `{key}` was changed, but it follows from the planes. Put it back. {_HOW}")
    if set(record.warnings) & set(NO_ROOM):
        return None
    in_json = _in_json(record, room, path)
    in_mask = _in_mask(record, room, path.with_name("surfaces.png"))
    if in_json and in_mask and (difference := pixel_errors(in_mask.ids, in_json.ids)[0]) > _ALIKE:
        raise RoomNetError(
            f"{path} and {in_mask.path} were both corrected, and differ in {difference:.0%} of the pixels. "
            "Make them agree, or delete surfaces.png."
        )
    return in_json or in_mask


def _in_json(record: LayoutRecord, room: FittedRoom | None, path: Path) -> Correction | None:
    """The keypoints win over the polygons, unless only the polygons were changed."""
    framing = restoring.framing_of(record)
    polygons = label_files.read_layout(path, framing.size, polygons_only=True)
    predicted = framing.layout(room.boxes[0].layout()) if room else polygons
    stated = label_files.read_layout(path, framing.size)
    if stated.type is not None and stated.keypoints is not None:
        # A type describes the upright photo.
        upright = Layout.from_keypoints(*framing.view_size, stated.type, framing.to_view(stated.keypoints))
        drawn = framing.layout(upright)
        if room:
            is_changed = stated.type != predicted.type or not _are_near(stated.keypoints, predicted.keypoints)
        else:
            is_changed = _differ(drawn.draw(), polygons.draw())
        if is_changed:
            if faults := consistency.keypoint_faults(upright):
                raise RoomNetError(f"{path}: {faults[0]}")
            return Correction(path, drawn.draw(), drawn)
    if polygons.surfaces.keys() == predicted.surfaces.keys() and all(
        _are_near(polygon, predicted.surfaces[surface]) for surface, polygon in polygons.surfaces.items()
    ):
        return None
    return Correction(path, polygons.draw(), polygons)


def _in_mask(record: LayoutRecord, room: FittedRoom | None, path: Path) -> Correction | None:
    if not path.exists():
        return None
    framing = restoring.framing_of(record)
    ids = label_files.read_mask(path, framing.size)
    if not _differ(framing.view(ids), room.shell.surface_ids() if room else restoring.layout_of(record).draw()):
        return None
    ids = np.where(ids == label_files.UNKNOWN, np.uint8(0), ids)
    if not 0 < ids.max() <= max(Surface):
        raise RoomNetError(
            f"{path}: a mask's ids are 1 to 5, with 0 or 255 for unknown, and its largest is {ids.max()}"
        )
    return Correction(path, ids, None)


def _differ(first: Ids, second: Ids) -> bool:
    return bool(np.mean(first != second) > _REPAINTED)


def _changed_result(record: LayoutRecord, camera: CameraInfo) -> str | None:
    """The first key that is worked out from the planes, and does not match them."""
    planes = record.planes or {}
    distances = {name: plane.normal @ camera.position + plane.offset for name, plane in planes.items()}
    spans = {
        "camera.height_m": (camera.height_m, ("floor",)),
        "room.height_m": (record.room.height_m, ("floor", "ceiling")),
        "room.width_m": (record.room.width_m, ("left_wall", "right_wall")),
    }
    for key, (metres, faces) in spans.items():
        if metres is not None and abs(metres - sum(distances.get(face, np.inf) for face in faces)) > 0.006:
            return key
    outlines = [("walls", wall.polygon, wall.plane) for wall in record.walls or ()]
    for key, level in (("floor", record.floor), ("ceiling", record.ceiling)):
        outlines += [(key, *each) for each in zip(level.polygons, level.pieces, strict=False)] if level else []
    return next(
        (key for key, polygon, plane in outlines if not _are_near(polygon, camera.project(plane.polygon))), None
    )


def _are_near(points: np.ndarray, others: np.ndarray | None) -> bool:
    """Whether each point of either set lies on one of the other, in any order."""
    if others is None:
        return False
    distances = np.abs(points[:, None] - others).max(-1)
    return bool(max(distances.min(0).max(), distances.min(1).max()) < _MOVED)
