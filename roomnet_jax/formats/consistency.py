"""Checks on labels that people make by hand."""

import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.geometry.room import WALL_NAMES
from roomnet_jax.geometry.room_types import ROOM_TYPES, Surface

_SLACK = 0.03  # of the picture's side
_WALLS = WALL_NAMES[3]
_LARGEST_FRACTION = 1.5
_FRACTIONS = "its points look like fractions of the picture, and must be in pixels"
_MOST_BENT = 0.02  # of the picture's height


def check_units(points: Points, size: tuple[int, int]) -> None:
    """Polygons that cover a picture reach its right or bottom edge, and go little further."""
    right, bottom = farthest = points.max(0)
    if farthest.max() <= _LARGEST_FRACTION:
        raise RoomNetError(_FRACTIONS)
    if not 0.9 < (farthest / size).max() < 1.1:
        guess = "percentages" if 95 < farthest.max() <= 101 else "for a photo of another size"
        raise RoomNetError(
            f"its points reach ({right:.0f}, {bottom:.0f}) in a {size[0]}×{size[1]} photo. "
            f"They look like they are {guess}, and must be in its pixels"
        )


def coverage_faults(ids: Ids) -> list[str]:
    if (share := np.mean(ids > 0)) < 0.5:
        return [
            f"its floor, ceiling and walls cover only {share:.0%} of the photo. Draw them as if the room were empty"
        ]
    return []


def keypoint_faults(layout: Layout) -> list[str]:
    if layout.type is None or layout.keypoints is None:
        return []
    if np.abs(layout.keypoints).max() <= _LARGEST_FRACTION:
        return [_FRACTIONS]
    faults = []
    relative = (layout.keypoints + 0.5) / layout.size
    for point, margin in enumerate(np.minimum(relative, 1 - relative).min(1)):
        if margin < -_SLACK:
            faults.append(f"keypoint {point + 1} is outside the picture")
        elif margin > _SLACK and not ROOM_TYPES[layout.type].is_corner(point):
            faults.append(f"keypoint {point + 1} of type {layout.type} belongs on the picture's border")
    areas = np.array([polygons.area(polygon) for polygon in layout.surfaces.values()]) / np.prod(layout.size)
    if not faults and (areas.min() <= 0 or abs(areas.sum() - 1) > 1e-3):
        faults.append(f"the keypoints are not in type {layout.type}'s order, or its edges cross")
    return faults


def arrangement_faults(ids: Ids) -> list[str]:
    """Floors lie below walls and walls below ceilings, column by column; walls go from left to right, row by row."""
    stride = max(1, max(ids.shape) // 200)
    small = ids[::stride, ::stride]
    height_order = np.array([np.nan, 2, 0, 1, 1, 1])[small]
    wall_order = np.array([np.nan, np.nan, np.nan, 0, 1, 2])[small].T
    faults = []
    for order, fault in (
        (height_order, "ceiling, walls and floor are not in that order from the top"),
        (wall_order, "the walls are not left, front and right in that order"),
    ):
        if np.mean(order < np.fmax.accumulate(order, axis=0)) > 0.02:
            faults.append(fault)
    return faults


def wall_faults(ids: Ids) -> list[str]:
    """One wall meets the floor and the ceiling in straight lines. A segmenter gives every wall the same id."""
    stride = max(1, max(ids.shape) // 400)
    small = ids[::stride, ::stride]
    if np.isin(_WALLS, small).sum() != 1:
        return []
    for level, picture in ((Surface.FLOOR, small), (Surface.CEILING, small[::-1])):
        rows = np.arange(len(picture))[:, None]
        wall_end = np.where(np.isin(picture, _WALLS), rows, -np.inf).max(0)
        level_start = np.where(picture == level, rows, np.inf).min(0)
        [columns] = np.nonzero(np.abs(level_start - wall_end) < 1 + _SLACK * len(picture))
        if len(columns) > 10:
            line = np.polynomial.Polynomial.fit(columns, level_start[columns], 1)
            if np.percentile(np.abs(level_start[columns] - line(columns)), 95) > _MOST_BENT * len(picture):
                return [
                    f"its one wall bends where it meets the {level.name.lower()}. Give each wall a label of its own"
                ]
    return []


def name_walls(ids: Ids, walls_from_left: tuple[int, ...] = _WALLS, floor: int = 1, ceiling: int = 2) -> Ids:
    """Renumbers a mask so that two walls are left and right, and one is the front. Any other id becomes 0."""
    walls = [wall for wall in walls_from_left if (ids == wall).any()]
    names = np.zeros(256, np.uint8)
    names[[floor, ceiling, *walls]] = Surface.FLOOR, Surface.CEILING, *WALL_NAMES[len(walls)]
    return names[ids]
