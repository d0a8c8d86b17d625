"""A photo's `plan.svg`: the part of the room that is in view, from above."""

from collections.abc import Sequence

import numpy as np

from roomnet_jax.export.drawing import CAMERA, FLOOR, OPENINGS, WALL, Drawing, area_in, length_in
from roomnet_jax.formats.layout_json import CameraInfo, Level, Wall
from roomnet_jax.measuring.walls import CORNER


def to_svg(walls: Sequence[Wall], floor: Level | None, camera: CameraInfo, notes: Sequence[str], units: str) -> str:
    floors = [piece.polygon for piece in floor.pieces] if floor else []
    drawing = Drawing(np.concatenate([[camera.position], *floors, *(wall.plane.polygon for wall in walls)])[:, ::2])
    for each in floors:
        drawing.area(each[:, ::2], FLOOR)
    for wall in walls:
        along = wall.plane.polygon @ np.cross((0, 1, 0), wall.plane.normal)
        ends = wall.plane.polygon[[along.argmin(), along.argmax()], ::2]
        drawing.line(ends, WALL, 7)
        for opening in wall.openings:
            drawing.line(opening.corners[:2, ::2], OPENINGS[opening.kind], 9)
        at_least = "" if wall.left_end == wall.right_end == CORNER else "≥ "
        label = f"{wall.id}: {at_least}{length_in(units, wall.width_m)}" if wall.width_m else str(wall.id)
        drawing.label(ends, wall.plane.normal[::2], label)
    drawing.camera(camera.position[::2], camera.world_to_camera[2, [0, 2]])

    area = f"{area_in(units, floor.area_in_view_m2)} of floor is in view. " if floor and floor.area_in_view_m2 else ""
    key = {"wall": WALL, **OPENINGS, "camera": CAMERA, "floor in view": FLOOR}
    return drawing.to_svg(key, [f"{area}≥ marks a wall that goes on out of view.", *notes])
