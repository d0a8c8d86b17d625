"""A room's layout in a picture: its surfaces' polygons and, for the 11 types, its keypoints."""

import dataclasses
from collections.abc import Callable

import numpy as np
from jaxtyping import UInt8

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.geometry.room_types import ROOM_TYPES, Surface

MIRRORED_IDS = np.array([0, 1, 2, 5, 4, 3], np.uint8)


@dataclasses.dataclass(frozen=True, eq=False)
class Layout:
    """`type` and `keypoints` are None for a view that is none of the 11 types."""

    width: int
    height: int
    surfaces: dict[Surface, Points]
    type: int | None = None
    keypoints: Points | None = None

    @classmethod
    def from_keypoints(cls, width: int, height: int, room_type: int, keypoints: Points) -> Layout:
        """The layout that keypoints describe. Its edges run on to the border where a keypoint stops short of it."""
        kind = ROOM_TYPES[room_type]
        ends = np.array(keypoints, float)
        for edge in kind.edges:
            for start, end in ((edge.start, edge.end), (edge.end, edge.start)):
                if not kind.is_corner(end):
                    ends[end] = polygons.exit_point(keypoints[start], keypoints[end], width, height)

        sides: dict[Surface, dict[int, int]] = {}
        for edge in kind.edges:
            sides.setdefault(edge.right, {})[edge.start] = edge.end
            sides.setdefault(edge.left, {})[edge.end] = edge.start
        surfaces = {surface: _outline(sides[surface], ends, width, height) for surface in sorted(sides)}
        return cls(width, height, surfaces, room_type, np.array(keypoints, float))

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def draw(self, size: tuple[int, int] | None = None) -> UInt8[np.ndarray, "height width"]:
        """Each pixel's surface id, at the layout's own (width, height) or squashed to another."""
        width, height = size or self.size
        ids = np.full((height, width), next(iter(self.surfaces)), np.uint8)
        for surface, polygon in self.surfaces.items():
            ids[polygons.fill(rescale(polygon, self.size, (width, height)), width, height)] = surface
        return ids

    def moved(self, move: Callable[[Points], Points], size: tuple[int, int]) -> Layout:
        """In a picture of another (width, height), where each point lies as `move` says."""
        surfaces = {surface: move(polygon) for surface, polygon in self.surfaces.items()}
        return Layout(*size, surfaces, self.type, None if self.keypoints is None else move(self.keypoints))

    def resized(self, size: tuple[int, int]) -> Layout:
        return self.moved(lambda points: rescale(points, self.size, size), size)

    def mirrored(self) -> Layout:
        def flip(points: Points) -> Points:
            return points * (-1, 1) + (self.width - 1, 0)

        surfaces = {Surface(MIRRORED_IDS[surface]): flip(polygon)[::-1] for surface, polygon in self.surfaces.items()}
        if self.type is None or self.keypoints is None:
            return dataclasses.replace(self, surfaces=surfaces)
        keypoints = flip(self.keypoints)[list(ROOM_TYPES[self.type].mirror_order)]
        return dataclasses.replace(self, surfaces=surfaces, keypoints=keypoints)


def _outline(following: dict[int, int], points: Points, width: int, height: int) -> Points:
    """Joins one surface's edges, given as start: end, into a polygon that follows the border between them."""
    chains = []
    for start in sorted(following.keys() - following.values()):
        chains.append([start])
        while chains[-1][-1] in following:
            chains[-1].append(following[chains[-1][-1]])
    if not chains:  # The front wall of type 0 touches no border.
        ring = [min(following)]
        while len(ring) < len(following):
            ring.append(following[ring[-1]])
        return points[ring]

    outline = []
    for chain, after in zip(chains, chains[1:] + chains[:1], strict=True):
        outline += [*points[chain], *polygons.corners_between(points[chain[-1]], points[after[0]], width, height)]
    return np.array(outline)
