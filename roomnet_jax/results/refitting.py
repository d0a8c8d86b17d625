"""Fits a saved result's room again, to a person's correction, so that its sizes and its maps follow."""

import dataclasses

import cv2
import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.fitting.box import fit_to_mask
from roomnet_jax.formats.consistency import name_walls
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.classes import BARE, CLASS_OF_SURFACE, is_any
from roomnet_jax.geometry.directions import plane_axes
from roomnet_jax.geometry.evidence import CameraEstimate
from roomnet_jax.geometry.metrics import pixel_errors
from roomnet_jax.geometry.reconstruction import FittedRoom, FoundOpening, Reconstruction, VisibleMaps
from roomnet_jax.geometry.room import Face, Room
from roomnet_jax.geometry.shell import PlaneId, Shell
from roomnet_jax.io import photos
from roomnet_jax.results.corrections import Correction

_CAMERA_ERROR = np.array([0.1, 0.005, 0.005, 0.03, 0.02])
"""How far the saved camera may be off, in `Camera.numbers`."""
_MOST_OFF_THE_BOX = 0.04  # of the pixels


def refit(found: Reconstruction, correction: Correction) -> Reconstruction:
    """The unit stays the file's, as far as a room of another shape allows."""
    warnings = (*(code for code in found.warnings if code != "uncertain"), "corrected")
    is_doubted = len(warnings) > 1
    found = dataclasses.replace(found, warnings=warnings, confidence=found.confidence if is_doubted else 1.0)
    ids = name_walls(found.framing.view(correction.ids))
    old = found.room
    if not old and correction.layout:
        return dataclasses.replace(found, layout=found.framing.layout_in_view(correction.layout))

    prior = CameraEstimate(old.shell.camera.numbers, _CAMERA_ERROR) if old else None
    focal = old.shell.camera.focal if old and old.fov_source != "picture" else None
    box = fit_to_mask(ids, found.framing.view_size, focal=focal, camera=prior).room
    if (error := pixel_errors(ids, box.layout().draw())[0]) > _MOST_OFF_THE_BOX:
        raise RoomNetError(
            f"{correction.path} was corrected, and no box-shaped room looks like it: the nearest differs in "
            f"{error:.0%} of the pixels. `roomnet check` draws it."
        )
    if not old:
        return dataclasses.replace(found, layout=box.layout())

    box = _in_units_of(box, old.shell)
    shell = Shell.of_box(box)
    openings = tuple(filter(None, (_moved(each, old.shell, shell) for each in old.openings)))
    room = FittedRoom(shell, (box,), old.fov_source, openings, old.picture_scale)
    return dataclasses.replace(found, layout=box.layout(), room=room, maps=_settled(found.maps, old.shell, shell))


def _in_units_of(box: Room, old: Shell) -> Room:
    """The camera keeps its height, or with no floor in view its usual distance from the room."""
    heights = np.array([old.planes[PlaneId.FLOOR, 3], box.distances[Face.FLOOR]])
    if np.isfinite(heights).all():
        factor = heights[0] / heights[1]
    else:
        factor = np.median(old.depth_map((24, 24)) / box.depth_map((24, 24)))
    return Room(box.camera, tuple(float(factor * each) for each in box.distances))


def _moved(opening: FoundOpening, old: Shell, new: Shell) -> FoundOpening | None:
    """Onto whichever wall now lies behind it in the photo."""
    pixels = old.camera.project(old.on_plane(opening.corners, opening.plane))
    in_view = pixels.clip(*polygons.frame(*old.camera.size)[[0, 2]])
    plane = int(new.plane_at(in_view.mean(0)))
    if plane not in new.walls:
        return None
    places = new.points(pixels, plane) @ plane_axes(new.planes[plane, :3]).T
    left, right = places[[0, 3], 0].mean(), places[[1, 2], 0].mean()
    top, bottom = places[[0, 1], 1].mean(), places[[2, 3], 1].mean()
    return opening._replace(plane=plane, corners=polygons.rectangle((left, top), (right, bottom)))


def _settled(maps: VisibleMaps, old: Shell, new: Shell) -> VisibleMaps:
    """What lay on the old room's surfaces moves to the new one's. Anything else stays, but never behind a wall."""
    if maps.classes is None or maps.depth is None or maps.normals is None:
        return maps
    size = photos.size_of(maps.classes)
    old_depth, new_depth = old.depth_map(size), new.depth_map(size)
    is_on_room = np.abs(maps.depth / old_depth - 1) < 0.02
    is_bare = is_any(maps.classes, BARE) & (is_on_room | ~maps.depth.any())
    is_inside = maps.depth < old_depth
    return dataclasses.replace(
        maps,
        classes=np.where(is_bare, cv2.LUT(new.surface_ids(size), CLASS_OF_SURFACE), maps.classes),
        normals=np.where(is_bare[..., None], new.normal_map(size), maps.normals),
        depth=np.select([is_on_room, is_inside], [new_depth, np.minimum(maps.depth, new_depth)], maps.depth),
    )
