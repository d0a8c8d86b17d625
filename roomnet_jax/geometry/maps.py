"""A layout as soft maps on a coarse grid: what the network is taught, and what the fit compares it with."""

from types import ModuleType
from typing import Any, NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import PlaneId, Shell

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


def plane_maps(
    ids: UInt8[np.ndarray, "height width"], normals: Float[np.ndarray, "ids 3"], grid: int, blur: float
) -> RoomMaps:
    """The maps of a room with any number of walls, from each pixel's plane. The ids are those of a `Shell`."""
    shares = np.zeros((grid, grid, len(normals)), np.float32)
    for each in np.flatnonzero(np.bincount(ids.ravel())):
        pooled = cv2.resize((ids == each).astype(np.float32), (grid, grid), interpolation=cv2.INTER_AREA)
        shares[..., each] = cv2.GaussianBlur(pooled, (0, 0), blur)
    floor, ceiling, walls = (
        shares[..., PlaneId.FLOOR],
        shares[..., PlaneId.CEILING : PlaneId.FIRST_WALL].sum(-1),
        shares[..., PlaneId.FIRST_WALL :],
    )
    wall = walls.sum(-1)
    edges = np.dstack([floor * wall, (wall**2 - (walls**2).sum(-1)) / 2, ceiling * wall])
    return RoomMaps(np.dstack([floor, wall, ceiling]), (4 * edges).clip(0, 1), shares @ normals)


def shell_maps(shell: Shell, grid: int, blur: float) -> RoomMaps:
    """The maps of a fitted room, drawn with four pixels a side to each cell."""
    return plane_maps(shell.plane_ids((4 * grid,) * 2), shell.planes[:, :3] @ shell.camera.rotation, grid, blur)
