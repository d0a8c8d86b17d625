"""Doors and windows, as upright rectangles on their walls."""

from collections.abc import Iterator

import cv2
import numpy as np

from roomnet_jax.geometry import directions, polygons
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.geometry.reconstruction import FoundOpening
from roomnet_jax.geometry.shell import Piece, PlaneId, Shell
from roomnet_jax.predicting.elevations import Elevation, Grid, sight

# Lengths are in metres, by the network's own depth. The thresholds were chosen on rendered validation houses.
_USUAL_EYE = 1.4
_DOOR_BAND = 0.35, 1.7
"""The heights between which a door fills its columns, and a window does not."""
_LEAST_DOOR = 0.45, 1.55
_LEAST_WINDOW = 0.4, 0.4
_MULLION = 0.15
_FILLED = 0.6  # of the part of its rectangle that is in view
_SMALLEST = 0.002  # of the picture

Rectangle = tuple[slice, slice]


def find_openings(evidence: SceneEvidence, shell: Shell) -> tuple[FoundOpening, ...]:
    offset = shell.depth_offset(evidence.room_depth)
    walls = (piece for piece in shell.pieces if piece.plane in shell.walls)
    return tuple(each for wall in walls for each in openings_in(_elevation(evidence, shell, wall, offset), wall.plane))


def openings_in(wall: Elevation, plane: int) -> Iterator[FoundOpening]:
    doors = list(_doors(wall))
    for kind, rectangles in ((Class.DOOR, doors), (Class.WINDOW, _windows(wall, doors))):
        for rows, columns in rectangles:
            cells = np.array([(columns.start, rows.start), (columns.stop, rows.stop)])
            corners = polygons.rectangle(*(wall.grid.origin + wall.grid.step * cells))
            yield FoundOpening(plane, kind, corners, _is_whole(wall, (rows, columns)))


def _elevation(evidence: SceneEvidence, shell: Shell, piece: Piece, depth_offset: float) -> Elevation:
    normal, metres = shell.planes[piece.plane, :3], evidence.metres_per_unit(depth_offset)
    grid = Grid.over(shell.points(piece.polygon, piece.plane) @ directions.plane_axes(normal).T, metres)
    points = shell.on_plane(grid.places, piece.plane)
    on_wall = polygons.depth_inside(piece.polygon, shell.camera.pixels_and_depths(points)[0]) >= 0

    floor = shell.planes[PlaneId.FLOOR, 3]
    eye = floor * metres if np.isfinite(floor) else _USUAL_EYE
    seen = sight(evidence, shell.camera, grid, points, normal, on_wall, depth_offset)
    return Elevation(grid, eye + points[:, 0, 1] * metres, seen)


def _doors(wall: Elevation) -> Iterator[Rectangle]:
    """Glass that runs down to the floor is a door too."""
    low, high = _DOOR_BAND
    band, foot = (wall.heights > low) & (wall.heights < high), (wall.heights > 0.1) & (wall.heights < low + 0.1)
    is_open = wall.seen.doorway | wall.seen.glass
    shown = wall.seen.in_view[band].sum(0)
    is_filled = (is_open[band].sum(0) > 0.8 * shown) & (shown > wall.cells(0.4))
    # Where its foot is hidden, glass may as well be a window's.
    stands_on_floor = is_open[foot].sum(0) > 0.5 * np.count_nonzero(foot)
    is_door = is_filled & (stands_on_floor | (wall.seen.doorway[band].sum(0) > 0.5 * shown))
    joined = cv2.morphologyEx(is_door[None].astype(np.uint8), cv2.MORPH_CLOSE, np.ones((1, wall.cells(_MULLION) | 1)))
    for start, stop in np.flatnonzero(np.diff(joined[0], prepend=0, append=0)).reshape(-1, 2):
        columns = slice(start, stop)
        in_view = wall.seen.in_view[:, columns].sum(1)
        is_lintel = (is_open[:, columns].sum(1) < 0.5 * in_view) | ~wall.seen.in_picture[:, columns].any(1)
        above = np.flatnonzero(is_lintel & (wall.heights > 1.2))
        top = above.max() + 1 if len(above) else 0
        rectangle = slice(top, max(top + 1, np.count_nonzero(wall.heights > 0))), columns
        is_whole = _is_whole(wall, rectangle)
        is_high = wall.heights[min(top, len(wall.heights) - 1)] > _LEAST_DOOR[1] or not is_whole
        if is_high and stop - start >= wall.cells(_LEAST_DOOR[0]) and _is_large(wall, rectangle):
            yield rectangle


def _windows(wall: Elevation, doors: list[Rectangle]) -> Iterator[Rectangle]:
    is_window: np.ndarray = wall.seen.window.astype(np.uint8)
    for _, columns in doors:
        is_window[wall.heights < 2.1, columns] = 0
    is_window = cv2.morphologyEx(is_window, cv2.MORPH_CLOSE, np.ones((wall.cells(_MULLION) | 1,) * 2))
    is_window = cv2.morphologyEx(is_window, cv2.MORPH_OPEN, np.ones((wall.cells(_MULLION) | 1,) * 2))
    count, patches = cv2.connectedComponents(is_window)
    for patch in (patches == number for number in range(1, count)):
        rectangle = _extent(patch.sum(1)), _extent(patch.sum(0))
        height, width = patch[rectangle].shape
        is_filled = patch[rectangle].sum() >= _FILLED * wall.seen.in_view[rectangle].sum()
        is_sized = width >= wall.cells(_LEAST_WINDOW[0]) and height >= wall.cells(_LEAST_WINDOW[1])
        if is_filled and is_sized and _is_large(wall, rectangle):
            yield rectangle


def _extent(counts: np.ndarray) -> slice:
    """The rows or the columns that a patch fills, with no heed to those that it only strays into."""
    filled = np.flatnonzero(counts > 0.3 * counts.max())
    return slice(filled[0], filled[-1] + 1)


def _is_large(wall: Elevation, rectangle: Rectangle) -> bool:
    return bool((wall.seen.picture_share * wall.seen.in_picture)[rectangle].sum() > _SMALLEST)


def _is_whole(wall: Elevation, rectangle: Rectangle) -> bool:
    return not wall.seen.at_border[rectangle].any()
