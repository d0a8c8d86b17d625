"""A wall read square on, as a grid, so that its doors and windows are plain rectangles.

A doorway is where the view passes through a wall, or where a leaf lies in the wall's plane. A leaf that stands out
into the room is only something in the way.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from roomnet_jax.geometry import directions, polygons
from roomnet_jax.geometry.camera import Camera, read_at
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.evidence import SceneEvidence

# Lengths are in metres. The thresholds were chosen on rendered validation houses.
_CELL = 0.025
_MOST_CELLS = 400
_BEYOND = 0.2
"""What lies this far behind a wall is in another room."""
_IN_FRONT = 0.3
_ASKEW = np.radians(35)
_DOOR, _WINDOW = 0.5, 0.4  # the least chances
_BORDER = 0.01  # of the picture's diagonal

Cells = Bool[np.ndarray, "rows columns"]


class Grid(NamedTuple):
    """Lengths are along the wall's `plane_axes`, in the room's own units."""

    origin: np.ndarray
    """The top left corner."""
    step: float
    shape: tuple[int, int]
    metres_per_unit: float

    @classmethod
    def over(cls, outline: polygons.Points, metres_per_unit: float) -> Grid:
        extent = np.ptp(outline, axis=0)
        step = max(_CELL / metres_per_unit, extent.max() / _MOST_CELLS)
        columns, rows = np.maximum(np.ceil(extent / step).astype(int), 2).tolist()
        return cls(outline.min(0), step, (rows, columns), metres_per_unit)

    @property
    def places(self) -> Float[np.ndarray, "rows columns 2"]:
        return self.origin + self.step * (np.moveaxis(np.indices(self.shape)[::-1], 0, -1) + 0.5)


class Sighting(NamedTuple):
    """What pictures show of each cell."""

    picture_share: Float[np.ndarray, "rows columns"]
    """How much of a picture it covers."""
    in_picture: Cells
    at_border: Cells
    """Of the picture, or beyond it."""
    in_view: Cells
    """With nothing in the way."""
    doorway: Cells
    glass: Cells
    """A window's or a mirror's."""
    window: Cells


@dataclasses.dataclass(frozen=True, eq=False)
class Elevation:
    grid: Grid
    heights: np.ndarray
    """Of each row above the floor, in metres."""
    seen: Sighting

    def cells(self, metres: float) -> int:
        return max(1, round(metres / self.grid.metres_per_unit / self.grid.step))


def sight(
    evidence: SceneEvidence,
    camera: Camera,
    grid: Grid,
    points: Float[np.ndarray, "rows columns 3"],
    normal: np.ndarray,
    on_wall: Cells,
    depth_offset: float,
) -> Sighting:
    """`points` are the cells' places from the camera. `on_wall` is where no other surface of the room is nearer."""
    pixels, wall_depth = camera.pixels_and_depths(points)
    distance = -points[0, 0] @ normal

    def read(values: np.ndarray) -> np.ndarray:
        return read_at(values, pixels, camera.size)

    def chance(kind: Class) -> np.ndarray:
        return read(evidence.classes[..., kind - 1])

    depth, mirror = read(evidence.depth), chance(Class.MIRROR)

    # The network's two depths err together, so their difference is truer than either is against the fit.
    by_network = depth - read(evidence.room_depth)
    by_fit = depth - depth_offset - np.log(wall_depth)
    behind = np.expm1(by_network) * distance * grid.metres_per_unit
    is_beyond = (behind > _BEYOND) & (by_fit > 0)
    faces_out = directions.unit(read(evidence.normals)) @ (normal @ camera.rotation) > np.cos(_ASKEW)

    is_door = chance(Class.DOOR) > _DOOR
    is_window = chance(Class.WINDOW) > _WINDOW
    is_glass = is_window | (mirror > 0.5)
    is_leaf_in_way = is_door & ~is_beyond & ~faces_out
    is_thing = read(evidence.furniture) - mirror - chance(Class.PICTURE) > 0.5
    is_hidden = (behind < -_IN_FRONT) | is_leaf_in_way | (is_thing & ~is_beyond)

    from_border = camera.from_border(pixels)
    in_view = on_wall & (from_border >= 0) & ~is_hidden
    return Sighting(
        picture_share=(camera.focal * grid.step) ** 2 * distance / wall_depth**3 / np.prod(camera.size),
        in_picture=from_border >= 0,
        at_border=from_border < _BORDER * np.hypot(*camera.size),
        in_view=in_view,
        doorway=in_view & (is_door | (is_beyond & ~is_glass)),
        glass=in_view & is_glass,
        window=in_view & is_window,
    )
