"""Checks on labels that people make by hand."""

import numpy as np

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.room import WALL_NAMES
from roomnet_jax.geometry.room_types import ROOM_TYPES, Surface

_SLACK = 0.03  # of the picture's side
_WALLS = WALL_NAMES[3]


def keypoint_faults(layout: Layout) -> list[str]:
    if layout.type is None or layout.keypoints is None:
        return []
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


def name_walls(ids: Ids, walls_from_left: tuple[int, ...] = _WALLS, floor: int = 1, ceiling: int = 2) -> Ids:
    """Renumbers a mask so that two walls are left and right, and one is the front. Any other id becomes 0."""
    walls = [wall for wall in walls_from_left if (ids == wall).any()]
    names = np.zeros(256, np.uint8)
    names[[floor, ceiling, *walls]] = Surface.FLOOR, Surface.CEILING, *WALL_NAMES[len(walls)]
    return names[ids]
