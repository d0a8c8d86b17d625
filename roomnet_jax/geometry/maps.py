"""A layout as soft maps on a coarse grid: what the network is taught, and what the fit compares it with."""

from types import ModuleType
from typing import Any, NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.geometry.room_types import Surface

BLUR = 0.6
"""The standard deviation of an edge's blur, in cells. It lets a coarse map place an edge between cells."""


class RoomMaps(NamedTuple):
    """Three channels each, for the room as if it were empty."""

    classes: Any
    """The probability of floor, wall and ceiling."""
    edges: Any
    """The nearness, from 0 to 1, of a floor-wall, a wall-wall and a ceiling-wall edge."""
    normals: Any
    """In camera space."""


def soft_surfaces(ids: UInt8[np.ndarray, "height width"], grid: int) -> Float[np.ndarray, "grid grid 5"]:
    """Each cell's share of each surface. The shares add up to less than 1 where the ids are 0, for unknown."""
    height, width = ids.shape
    across, down = BLUR * width / grid, BLUR * height / grid
    planes = (cv2.GaussianBlur((ids == surface).astype(np.float32), (0, 0), across, sigmaY=down) for surface in Surface)
    return np.stack([cv2.resize(plane, (grid, grid), interpolation=cv2.INTER_LINEAR) for plane in planes], axis=-1)


def room_maps(shares: Any, surface_normals: Any, xp: ModuleType = np) -> RoomMaps:
    """The maps that follow from the five surfaces' shares (..., 5) and normals (5, 3)."""
    floor, ceiling, left, front, right = xp.moveaxis(shares, -1, 0)
    wall = left + front + right
    edges = [floor * wall, left * front + front * right + left * right, ceiling * wall]
    return RoomMaps(xp.stack([floor, wall, ceiling], -1), 4 * xp.stack(edges, -1), shares @ surface_normals)
