"""A camera inside a box, and the layout that it sees.

Each face's inverse depth is affine in the pixel position, and a pixel shows the face whose inverse depth is largest.
So each face covers a convex polygon, cut from the picture by one line for every other face.
"""

import dataclasses
import enum
import functools
import itertools

import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import Camera, cell_centres
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.geometry.room_types import ROOM_TYPES, Surface


class Face(enum.IntEnum):
    """Of a box."""

    FLOOR = 0
    CEILING = 1
    LEFT = 2
    FRONT = 3
    RIGHT = 4
    BACK = 5


FACE_NORMALS = np.array([[0, 1, 0], [0, -1, 0], [1, 0, 0], [0, 0, 1], [-1, 0, 0], [0, 0, -1]], float)
"""In the world, pointing into the room."""

WALL_NAMES = (
    (),
    (Surface.FRONT_WALL,),
    (Surface.LEFT_WALL, Surface.RIGHT_WALL),
    (Surface.LEFT_WALL, Surface.FRONT_WALL, Surface.RIGHT_WALL),
)
"""What the walls in view are called, from left to right, by their number."""

_EPSILON = 1e-6  # pixels


@dataclasses.dataclass(frozen=True)
class Room:
    """`distances` go from the camera to the floor, the ceiling, and the left, front, right and back walls.

    A face that is not known is infinitely far.
    """

    camera: Camera
    distances: tuple[float, ...]

    def inverse_depths(self) -> Float[np.ndarray, "6 3"]:
        """Row i, times a pixel (x, y, 1), is the inverse depth of face i's plane there."""
        return -FACE_NORMALS @ self.camera.pixel_to_ray / np.array(self.distances)[:, None]

    def face_polygons(self) -> dict[int, Points]:
        """The polygon of each face in view."""
        return {face: polygon.copy() for face, polygon in self._polygons.items()}

    @functools.cached_property
    def _polygons(self) -> dict[int, Points]:
        planes = self.inverse_depths()
        known = np.flatnonzero(np.isfinite(self.distances)).tolist()
        seen = {}
        for face in known:
            polygon = polygons.frame(*self.camera.size)
            for other in known:
                polygon = polygons.clip(polygon, planes[face] - planes[other])
            if polygons.area(polygon) > _EPSILON:
                seen[face] = polygon
        return seen

    def faces(self) -> dict[Surface, int]:
        """Which face of the box each surface in view is."""
        return self._name(self.face_polygons())

    def _name(self, seen: dict[int, Points]) -> dict[Surface, int]:
        def bearing(wall: int) -> float:
            return ((wall - Face.FRONT) * np.pi / 2 + self.camera.yaw + np.pi) % (2 * np.pi)

        walls = sorted(seen.keys() - {Face.FLOOR, Face.CEILING}, key=bearing)
        if len(walls) == 4:
            raise ValueError("All four walls are in view, and a layout has names for three.")
        level = {Surface(face + 1): face for face in (Face.FLOOR, Face.CEILING) if face in seen}
        return level | dict(zip(WALL_NAMES[len(walls)], walls, strict=True))

    def layout(self) -> Layout:
        seen = self.face_polygons()
        surfaces = {surface: seen[face] for surface, face in self._name(seen).items()}
        edges = _shared_sides(surfaces)
        for index, kind in enumerate(ROOM_TYPES):
            if 2 * len(kind.edges) == len(edges) and all((edge.right, edge.left) in edges for edge in kind.edges):
                keypoints = np.empty((kind.size, 2))
                for edge in kind.edges:
                    keypoints[[edge.start, edge.end]] = edges[edge.right, edge.left]
                return Layout(*self.camera.size, surfaces, index, keypoints)
        return Layout(*self.camera.size, surfaces)

    def surface_normals(self) -> Float[np.ndarray, "5 3"]:
        """Each surface's normal in camera space, in the order of the ids. Zero for a surface out of view."""
        normals = np.zeros((len(Surface), 3))
        for surface, face in self.faces().items():
            normals[surface - 1] = FACE_NORMALS[face] @ self.camera.rotation
        return normals

    def normal_map(self, size: tuple[int, int]) -> Float[np.ndarray, "height width 3"]:
        """The empty room's normals in camera space, with the picture squashed to this (width, height)."""
        faces = (cell_centres(*self.camera.size, *size) @ self.inverse_depths().T).argmax(-1)
        return (FACE_NORMALS @ self.camera.rotation).astype(np.float32)[faces]

    def depth_map(self, size: tuple[int, int]) -> Float[np.ndarray, "height width"]:
        """The empty room's depth along the camera's axis, with the picture squashed to this (width, height)."""
        x = cell_centres(*self.camera.size, size[0], 1)[..., 0].astype(np.float32)
        y = cell_centres(*self.camera.size, 1, size[1])[..., 1].astype(np.float32)
        planes = self.inverse_depths()[np.isfinite(self.distances)].astype(np.float32)
        return 1 / np.max([a * x + (b * y + c) for a, b, c in planes], axis=0, initial=1e-6)

    def points(self, pixels: Float[np.ndarray, "*pixels 2"]) -> Float[np.ndarray, "*pixels 3"]:
        """Where each pixel's ray leaves the room, measured from the camera along the world's axes."""
        homogeneous = np.concatenate([pixels, np.ones_like(pixels[..., :1])], axis=-1)
        nearness = (homogeneous @ self.inverse_depths().T).max(-1, keepdims=True)
        return homogeneous @ self.camera.pixel_to_ray.T / np.maximum(nearness, 1e-6)

    def keeping(self, faces: set[int]) -> Room:
        """This room with every other face made unknown."""
        return Room(self.camera, tuple(d if face in faces else np.inf for face, d in enumerate(self.distances)))

    def facing_front(self) -> Room:
        """The same room, with the world turned by right angles so that yaw is within ±45°."""
        return self.turned(round(self.camera.yaw / (np.pi / 2)))

    def turned(self, turns: int) -> Room:
        """The same room, with the world turned so that yaw is less by this many right angles."""
        camera = dataclasses.replace(self.camera, yaw=self.camera.yaw - turns * np.pi / 2)
        return Room(camera, (*self.distances[: Face.LEFT], *np.roll(self.distances[Face.LEFT :], turns).tolist()))

    def mirrored(self) -> Room:
        order = (Face.FLOOR, Face.CEILING, Face.RIGHT, Face.FRONT, Face.LEFT, Face.BACK)
        return Room(self.camera.mirrored(), tuple(self.distances[face] for face in order))


def _shared_sides(surfaces: dict[Surface, Points]) -> dict[tuple[Surface, Surface], Points]:
    """The ends of each side that two polygons share, keyed by the surfaces on its right and on its left."""
    shared = {}
    for (right, polygon), (left, other) in itertools.permutations(surfaces.items(), 2):
        common = polygons.is_shared(polygon, other)
        for start in np.flatnonzero(common & np.roll(common, -1)):
            side = polygon[[start, (start + 1) % len(polygon)]]
            if np.abs(side[0] - side[1]).max() > _EPSILON:
                shared[right, left] = side
    return shared
