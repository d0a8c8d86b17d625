"""From the walls that are in view to the floor's outline, with a guess wherever one wall hides a part of the room."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from jaxtyping import Float

from roomnet_jax.surveying.ring import Ring
from roomnet_jax.surveying.views import ray_of, wrapped

# Lengths are in camera heights.
_MEETING_ANGLE, _MEETING_GAP = np.radians(5), 0.3
"""Two walls meet if they cross this near to the bearing at which they part, or if they end this close together."""
_SHORTEST = 0.02

Corners = Float[np.ndarray, "corners 2"]


def crossing(first_heading: Any, first_distance: Any, second_heading: Any, second_distance: Any) -> np.ndarray:
    """Of two walls, as (x, z)."""
    x = first_distance * np.cos(second_heading) - second_distance * np.cos(first_heading)
    z = first_distance * np.sin(second_heading) - second_distance * np.sin(first_heading)
    return np.stack([x, z], axis=-1) / np.sin(first_heading - second_heading)[..., None]


def meetings(ring: Ring) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each two walls that share a corner, and that corner."""
    for left, right in ring.neighbours:
        if (corner := _corner(ring, left, right)) is not None:
            yield left, right, corner


def corners_of(ring: Ring) -> Corners:
    """Clockwise from above. An open outline runs from the first wall's start to the last one's end."""
    corners = _with_ends(ring, [point for pair in ring.neighbours for point in _between(ring, *pair)])
    if len(corners) > 2 and not (shapely.LinearRing if ring.is_closed else shapely.LineString)(corners).is_simple:
        # The lines of sight themselves never cross.
        corners = _with_ends(ring, [point for pair in ring.neighbours for point in _partings(ring, *pair)])
    is_kept = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1) > _SHORTEST
    is_kept[0] |= not ring.is_closed
    return corners[is_kept]


def _with_ends(ring: Ring, corners: list[np.ndarray]) -> Corners:
    if ring.is_closed:
        return np.array(corners)
    return np.array([ring.point(0, ring.ends[0]), *corners, ring.point(-1, ring.ends[-1])])


def _partings(ring: Ring, left: int, right: int) -> list[np.ndarray]:
    """Where the left wall goes out of view, and where the right one comes into it."""
    return [ring.point(wall, ring.ends[left + 1]) for wall in (left, right)]


def _corner(ring: Ring, left: int, right: int) -> np.ndarray | None:
    if ring.are_parallel(left, right):
        return None
    corner = crossing(ring.headings[left], ring.distances[left], ring.headings[right], ring.distances[right])
    is_at_parting = abs(wrapped(np.arctan2(corner[0], -corner[1]) - ring.ends[left + 1])) < _MEETING_ANGLE
    is_near_both = np.linalg.norm(_partings(ring, left, right) - corner, axis=1).max() < _MEETING_GAP
    return corner if is_at_parting or is_near_both else None


def _between(ring: Ring, left: int, right: int) -> list[np.ndarray]:
    """The corners from one wall to the next. What is hidden is taken to be square, and as small as it can be."""
    if (corner := _corner(ring, left, right)) is not None:
        return [corner]
    ends, walls, order = _partings(ring, left, right), [left, right], 1
    if np.linalg.norm(ends[0]) > np.linalg.norm(ends[1]):
        order = -1
    (near_end, far_end), (near, far) = ends[::order], walls[::order]
    back = ray_of(ring.headings[near])[::2]
    behind = near_end + back * ((far_end - near_end) @ back)
    if ring.are_parallel(left, right):
        return [near_end, behind][::order]
    # The far wall may come out from behind the near one, or run on to meet it.
    crossed = crossing(ring.headings[near], ring.distances[near], ring.headings[far], ring.distances[far])
    is_hidden = order * wrapped(np.arctan2(behind[0], -behind[1]) - ring.ends[left + 1]) < 0
    return [near_end, behind, far_end][::order] if is_hidden else [crossed]
