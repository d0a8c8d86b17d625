"""The geometry that a `layout.json` describes, back in the upright view's frame. Its unit is the file's."""

import dataclasses
from typing import Any

import numpy as np

from roomnet_jax.formats.layout_json import CameraInfo, LayoutRecord, Plane
from roomnet_jax.geometry.camera import TO_OPENCV, Camera
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.directions import plane_axes
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.reconstruction import FittedRoom, FoundOpening, ScaleEstimate
from roomnet_jax.geometry.room import FACE_NORMALS, Room
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import LEVEL_NAMES, NOWHERE, Piece, PlaneId, Shell
from roomnet_jax.measuring import picture_scale
from roomnet_jax.measuring.scale import PICTURE

_USUAL_SPREAD = 0.1  # of a scale from the picture, in a file that does not give its own


def framing_of(record: LayoutRecord) -> Framing:
    turns = round(record.camera.roll_deg / 90) % 4 if record.camera else 0
    return Framing((record.image.width, record.image.height), record.image.region, turns)


def layout_of(record: LayoutRecord) -> Layout:
    framing = framing_of(record)
    surfaces = {Surface[name.upper()]: polygon for name, polygon in record.surfaces.items()}
    return framing.layout_in_view(Layout(*framing.size, surfaces, record.type, record.keypoints))


def room_of(record: LayoutRecord) -> FittedRoom | None:
    """From the planes alone, which nobody corrects by hand."""
    if not (record.camera and record.planes):
        return None
    box = _box(record.planes, record.camera, framing_of(record))
    shell = Shell.of_box(box) if record.walls is None else _shell(record, record.camera, box.camera)
    room = FittedRoom(shell, (box,), record.camera.fov_source, _openings(record, record.camera))
    return dataclasses.replace(room, picture_scale=_picture_scale(record, room))


def _box(planes: dict[str, Plane], info: CameraInfo, framing: Framing) -> Room:
    camera = Camera(*framing.view_size, info.K[0, 0], *framing.to_view(info.K[:2, 2]))
    camera = camera.turned_to(info.world_to_camera[:3, :3].T @ TO_OPENCV)
    distances = np.full(len(FACE_NORMALS), np.inf)
    for plane in planes.values():
        distances[(FACE_NORMALS @ plane.normal).argmax()] = _row(plane, info)[3]
    return Room(dataclasses.replace(camera, roll=camera.roll - framing.turns * np.pi / 2), tuple(distances.tolist()))


def _shell(record: LayoutRecord, info: CameraInfo, camera: Camera) -> Shell:
    planes, pieces = [NOWHERE] * PlaneId.FIRST_WALL, []

    def add_piece(number: int, plane: Plane) -> None:
        pieces.append(Piece(number, camera.project(plane.polygon - info.position)))

    for first, level in ((PlaneId.FLOOR, record.floor), (PlaneId.CEILING, record.ceiling)):
        for plane in level.pieces if level else ():
            number = first if level and np.allclose(plane.normal, level.pieces[0].normal) else PlaneId.SECOND_CEILING
            planes[number] = _row(plane, info)
            add_piece(number, plane)
    names = list(LEVEL_NAMES)
    for wall in record.walls or ():
        add_piece(len(planes), wall.plane)
        planes.append(_row(wall.plane, info))
        names.append(Surface[wall.surface.upper()])
    return Shell(camera, np.array(planes), tuple(pieces), tuple(names), "not_a_box" not in record.warnings)


def _openings(record: LayoutRecord, info: CameraInfo) -> tuple[FoundOpening, ...]:
    found = []
    for plane, wall in enumerate(record.walls or (), start=PlaneId.FIRST_WALL):
        for opening in wall.openings:
            corners = (opening.corners - info.position) @ plane_axes(wall.plane.normal).T
            found.append(FoundOpening(plane, Class[opening.kind.upper()], corners, opening.whole))
    return tuple(found)


def _picture_scale(record: LayoutRecord, room: FittedRoom) -> ScaleEstimate | None:
    if record.picture_scale:
        return ScaleEstimate(np.array([record.picture_scale.factor]), record.picture_scale.spread)
    return ScaleEstimate(np.ones(1), _USUAL_SPREAD) if record.scale == PICTURE else picture_scale.estimate(room, None)


def _row(plane: Plane, camera: CameraInfo) -> Any:
    """Of `Planes`."""
    return *plane.normal, plane.normal @ camera.position + plane.offset
