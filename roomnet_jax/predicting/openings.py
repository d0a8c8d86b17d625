"""Doors and windows, as upright rectangles on their walls.

A doorway is where the view passes through a wall, or where a leaf lies in the wall's plane. A leaf that stands out
into the room is only something in the way. Each wall is read square on, so that its openings are plain rectangles.
"""

import dataclasses
from collections.abc import Iterator

import cv2
import numpy as np
from jaxtyping import Bool

from roomnet_jax.geometry import directions, polygons
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.geometry.reconstruction import FoundOpening
from roomnet_jax.geometry.shell import Piece, PlaneId, Shell

# Lengths are in metres, by the network's own depth. The thresholds were chosen on rendered validation houses.
_CELL = 0.025
_MOST_CELLS = 400
_BEYOND = 0.35
"""What lies this far behind a wall is in another room."""
_IN_FRONT = 0.3
_ASKEW = np.radians(35)
_USUAL_EYE = 1.4
_DOOR_BAND = 0.35, 1.7
"""The heights between which a door fills its columns, and a window does not."""
_LEAST_DOOR = 0.45, 1.55
_LEAST_WINDOW = 0.3, 0.3
_MULLION = 0.15
_FILLED = 0.6  # of the part of its rectangle that is in view
_SMALLEST = 0.002  # of the picture
_BORDER = 0.01  # of the picture's diagonal

Cells = Bool[np.ndarray, "rows columns"]
Rectangle = tuple[slice, slice]


@dataclasses.dataclass(frozen=True, eq=False)
class _Elevation:
    """A wall seen square on, as a grid."""

    origin: np.ndarray
    """The top left corner, along the wall's axes and in the room's own units."""
    step: float
    cell_metres: float
    heights: np.ndarray
    """Of each row above the floor, in metres."""
    picture_share: np.ndarray
    """How much of the picture each cell covers."""
    in_picture: Cells
    at_border: Cells
    """Of the picture, or beyond it."""
    in_view: Cells
    """On this wall, with nothing in the way."""
    doorway: Cells
    glass: Cells
    """A window's or a mirror's."""
    window: Cells

    def cells(self, metres: float) -> int:
        return max(1, round(metres / self.cell_metres))


def find_openings(evidence: SceneEvidence, shell: Shell) -> tuple[FoundOpening, ...]:
    offset = shell.depth_offset(evidence.room_depth)
    metres_per_unit = float(np.exp(offset + shell.camera.log_focal))
    found = []
    for piece in shell.pieces:
        if piece.plane in shell.walls:
            wall = _elevation(evidence, shell, piece, offset, metres_per_unit)
            doors = list(_doors(wall))
            found += [_opening(wall, piece, Class.DOOR, each) for each in doors]
            found += [_opening(wall, piece, Class.WINDOW, each) for each in _windows(wall, doors)]
    return tuple(found)


def _elevation(evidence: SceneEvidence, shell: Shell, piece: Piece, offset: float, metres: float) -> _Elevation:
    camera, normal, distance = shell.camera, shell.planes[piece.plane, :3], shell.planes[piece.plane, 3]
    outline = shell.points(piece.polygon, piece.plane) @ directions.plane_axes(normal).T
    origin, extent = outline.min(0), np.ptp(outline, axis=0)
    step = max(_CELL / metres, extent.max() / _MOST_CELLS)
    columns, rows = np.maximum(np.ceil(extent / step).astype(int), 2)
    places = origin + step * (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) + 0.5)
    projected = shell.on_plane(places, piece.plane) @ np.linalg.inv(camera.pixel_to_ray).T
    wall_depth = np.maximum(projected[..., 2], 1e-6)
    pixels = projected[..., :2] / wall_depth[..., None]

    def read(values: np.ndarray) -> np.ndarray:
        at = rescale(pixels, camera.size, values.shape[1::-1]).clip(-1, len(values)).astype(np.float32)
        return cv2.remap(values.astype(np.float32), at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]

    def chance(kind: Class) -> np.ndarray:
        return read(evidence.classes[..., kind - 1])

    # The network's two depths err together, so their difference is truer than either is against the fit.
    by_network = read(evidence.depth) - read(evidence.room_depth)
    by_fit = read(evidence.depth) - offset - np.log(wall_depth)
    behind = np.expm1(by_network) * distance * metres
    is_beyond = (behind > _BEYOND) & (by_fit > 0)
    faces_out = directions.unit(read(evidence.normals)) @ (normal @ camera.rotation) > np.cos(_ASKEW)

    is_door = chance(Class.DOOR) > 0.5
    is_window = chance(Class.WINDOW) > 0.4
    is_glass = is_window | (chance(Class.MIRROR) > 0.5)
    is_leaf_in_way = is_door & ~is_beyond & ~faces_out
    is_thing = read(evidence.furniture) - chance(Class.MIRROR) - chance(Class.PICTURE) > 0.5
    is_hidden = (behind < -_IN_FRONT) | is_leaf_in_way | (is_thing & ~is_beyond)
    on_wall = polygons.depth_inside(piece.polygon, pixels) >= 0
    in_view = on_wall & ~is_hidden

    from_border = polygons.depth_inside(polygons.frame(*camera.size), pixels)
    floor = shell.planes[PlaneId.FLOOR, 3]
    eye = floor * metres if np.isfinite(floor) else _USUAL_EYE
    return _Elevation(
        origin=origin,
        step=step,
        cell_metres=step * metres,
        heights=eye - places[:, 0, 1] * metres,
        picture_share=(camera.focal * step) ** 2 * distance / wall_depth**3 / np.prod(camera.size),
        in_picture=from_border >= 0,
        at_border=from_border < _BORDER * np.hypot(*camera.size),
        in_view=in_view,
        doorway=in_view & (is_door | (is_beyond & ~is_glass)),
        glass=in_view & is_glass,
        window=in_view & is_window,
    )


def _doors(wall: _Elevation) -> Iterator[Rectangle]:
    """Glass that runs down to the floor is a door too."""
    low, high = _DOOR_BAND
    band, foot = (wall.heights > low) & (wall.heights < high), (wall.heights > 0.1) & (wall.heights < low + 0.1)
    is_open = wall.doorway | wall.glass
    seen = wall.in_view[band].sum(0)
    is_filled = (is_open[band].sum(0) > 0.8 * seen) & (seen > wall.cells(0.4))
    # Where its foot is hidden, glass may as well be a window's.
    stands_on_floor = is_open[foot].sum(0) > 0.5 * np.count_nonzero(foot)
    is_door = is_filled & (stands_on_floor | (wall.doorway[band].sum(0) > 0.5 * seen))
    joined = cv2.morphologyEx(is_door[None].astype(np.uint8), cv2.MORPH_CLOSE, np.ones((1, wall.cells(_MULLION) | 1)))
    for start, stop in np.flatnonzero(np.diff(joined[0], prepend=0, append=0)).reshape(-1, 2):
        columns = slice(start, stop)
        in_view = wall.in_view[:, columns].sum(1)
        is_lintel = (is_open[:, columns].sum(1) < 0.5 * in_view) | ~wall.in_picture[:, columns].any(1)
        above = np.flatnonzero(is_lintel & (wall.heights > 1.2))
        top = above.max() + 1 if len(above) else 0
        rectangle = slice(top, max(top + 1, np.count_nonzero(wall.heights > 0))), columns
        is_whole = _is_whole(wall, rectangle)
        is_high = wall.heights[min(top, len(wall.heights) - 1)] > _LEAST_DOOR[1] or not is_whole
        if is_high and stop - start >= wall.cells(_LEAST_DOOR[0]) and _is_large(wall, rectangle):
            yield rectangle


def _windows(wall: _Elevation, doors: list[Rectangle]) -> Iterator[Rectangle]:
    is_window: np.ndarray = wall.window.astype(np.uint8)
    for _, columns in doors:
        is_window[wall.heights < 2.1, columns] = 0
    is_window = cv2.morphologyEx(is_window, cv2.MORPH_CLOSE, np.ones((wall.cells(_MULLION) | 1,) * 2))
    is_window = cv2.morphologyEx(is_window, cv2.MORPH_OPEN, np.ones((wall.cells(_MULLION) | 1,) * 2))
    count, patches = cv2.connectedComponents(is_window)
    for patch in (patches == number for number in range(1, count)):
        rectangle = _extent(patch.sum(1)), _extent(patch.sum(0))
        height, width = patch[rectangle].shape
        is_filled = patch[rectangle].sum() >= _FILLED * wall.in_view[rectangle].sum()
        is_sized = width >= wall.cells(_LEAST_WINDOW[0]) and height >= wall.cells(_LEAST_WINDOW[1])
        if is_filled and is_sized and _is_large(wall, rectangle):
            yield rectangle


def _extent(counts: np.ndarray) -> slice:
    """The rows or the columns that a patch fills, with no heed to those that it only strays into."""
    filled = np.flatnonzero(counts > 0.3 * counts.max())
    return slice(filled[0], filled[-1] + 1)


def _is_large(wall: _Elevation, rectangle: Rectangle) -> bool:
    return bool((wall.picture_share * wall.in_picture)[rectangle].sum() > _SMALLEST)


def _is_whole(wall: _Elevation, rectangle: Rectangle) -> bool:
    return not wall.at_border[rectangle].any()


def _opening(wall: _Elevation, piece: Piece, kind: Class, rectangle: Rectangle) -> FoundOpening:
    rows, columns = rectangle
    low, high = wall.origin + wall.step * np.array([(columns.start, rows.start), (columns.stop, rows.stop)])
    return FoundOpening(piece.plane, kind, polygons.rectangle(low, high), _is_whole(wall, rectangle))
