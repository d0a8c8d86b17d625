"""The empty room as far as it is in view: a floor, a ceiling of one or two planes, and any number of upright walls.

The picture is tiled by convex pieces, each of which lies on one plane.
"""

import dataclasses
import enum
import functools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import Camera, cell_centres, rescale
from roomnet_jax.geometry.directions import Normals, plane_axes
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.geometry.room import FACE_NORMALS, WALL_NAMES, Room
from roomnet_jax.geometry.room_types import Surface


class PlaneId(enum.IntEnum):
    """0 is unknown, and the walls go on from the first, from left to right."""

    FLOOR = 1
    CEILING = 2
    SECOND_CEILING = 3
    FIRST_WALL = 4


Planes = Float[np.ndarray, "ids 4"]
"""For each id, the normal that points into the room, and the distance from the camera."""
NOWHERE = (0.0, 0.0, 0.0, np.inf)
LEVEL_NAMES = (0, Surface.FLOOR, Surface.CEILING, Surface.CEILING)
_SLIVER = 1e-3  # square pixels


class Piece(NamedTuple):
    plane: int
    polygon: Points


@dataclasses.dataclass(frozen=True, eq=False)
class Shell:
    camera: Camera
    planes: Planes
    pieces: tuple[Piece, ...]
    names: tuple[int, ...]
    """For each plane, its id in `surfaces.png`."""
    is_box: bool = True
    """Whether its walls are those of a box."""

    @classmethod
    def of_box(cls, room: Room) -> Shell:
        faces, outlines = room.faces(), room.face_polygons()
        names = [*LEVEL_NAMES, *(surface for surface in faces if surface > Surface.CEILING)]
        planes, pieces = np.tile(NOWHERE, (len(names), 1)), []
        for surface, face in faces.items():
            planes[names.index(surface)] = *FACE_NORMALS[face], room.distances[face]
            pieces.append(Piece(names.index(surface), outlines[face]))
        return cls(room.camera, planes, tuple(pieces), tuple(names))

    @classmethod
    def of_walls(cls, camera: Camera, planes: Planes, bearings: Sequence[float], is_box: bool = False) -> Shell:
        """One wall gives way to the next at each of the `bearings`, which rise to the right of the world's -z."""
        nearness = -planes[:, :3] @ camera.pixel_to_ray / planes[:, 3:]
        sides = [np.array([np.cos(each), 0, np.sin(each)]) @ camera.pixel_to_ray for each in bearings]
        level = [plane for plane in range(PlaneId.FLOOR, PlaneId.FIRST_WALL) if np.isfinite(planes[plane, 3])]
        pieces = []
        for number, wall in enumerate(range(PlaneId.FIRST_WALL, len(planes))):
            limits = [*sides[max(number - 1, 0) : number], *(-side for side in sides[number : number + 1])]
            for plane in (*level, wall):
                lines = [*limits, *(nearness[plane] - nearness[other] for other in (*level, wall))]
                polygon = functools.reduce(polygons.clip, lines, polygons.frame(*camera.size))
                if polygons.area(polygon) > _SLIVER:
                    pieces.append(Piece(plane, polygon))

        seen = sorted({*range(PlaneId.FIRST_WALL), *(piece.plane for piece in pieces)})
        pieces = [Piece(seen.index(plane), polygon) for plane, polygon in pieces]
        names = *LEVEL_NAMES, *_names_by_facing(planes[seen[PlaneId.FIRST_WALL :]])
        return cls(camera, planes[seen], tuple(pieces), names, is_box)

    @property
    def walls(self) -> range:
        return range(PlaneId.FIRST_WALL, len(self.planes))

    @property
    def is_sloped(self) -> bool:
        return any(
            piece.plane in (PlaneId.CEILING, PlaneId.SECOND_CEILING) and self.planes[piece.plane, 1] > -1
            for piece in self.pieces
        )

    def polygons_of(self, *planes: int) -> list[Points]:
        return [piece.polygon for piece in self.pieces if piece.plane in planes]

    def plane_ids(self, size: tuple[int, int] | None = None) -> UInt8[np.ndarray, "height width"]:
        """At the camera's own (width, height), or squashed to another."""
        size = size or self.camera.size
        outlines = [rescale(piece.polygon, self.camera.size, size) for piece in self.pieces]
        return polygons.tile(outlines, [piece.plane for piece in self.pieces], *size)

    def surface_ids(self, size: tuple[int, int] | None = None) -> UInt8[np.ndarray, "height width"]:
        return _look_up(self.plane_ids(size), np.array(self.names, np.uint8))

    def wall_ids(self, size: tuple[int, int] | None = None) -> UInt8[np.ndarray, "height width"]:
        """1 is the floor, 2 the ceiling, and the walls go on from 3."""
        ids = np.arange(len(self.planes), dtype=np.uint8)
        return _look_up(self.plane_ids(size), ids - (ids >= PlaneId.SECOND_CEILING))

    def normal_map(self, size: tuple[int, int]) -> Normals:
        """In camera space."""
        ids, normals = self.plane_ids(size), (self.planes[:, :3] @ self.camera.rotation).astype(np.float32)
        return cv2.merge([_look_up(ids, axis) for axis in normals.T])

    def depth_map(self, size: tuple[int, int]) -> Float[np.ndarray, "height width"]:
        """Along the camera's axis."""
        x = cell_centres(*self.camera.size, size[0], 1)[..., 0].astype(np.float32)
        y = cell_centres(*self.camera.size, 1, size[1])[..., 1].astype(np.float32)
        ids = self.plane_ids(size)
        a, b, c = (_look_up(ids, each) for each in self._nearness.astype(np.float32).T)
        return 1 / np.maximum(a * x + b * y + c, np.float32(1e-6))

    def plane_at(self, pixels: Float[np.ndarray, "*pixels 2"]) -> np.ndarray:
        """The id of the piece that each pixel is deepest inside."""
        depths = [polygons.depth_inside(piece.polygon, pixels) for piece in self.pieces]
        return np.array([piece.plane for piece in self.pieces])[np.argmax(depths, axis=0)]

    def points(
        self, pixels: Float[np.ndarray, "*pixels 2"], plane: int | None = None
    ) -> Float[np.ndarray, "*pixels 3"]:
        """Where each pixel's ray meets the room, or one of its planes, from the camera and along the world's axes."""
        homogeneous = np.concatenate([pixels, np.ones_like(pixels[..., :1])], axis=-1)
        nearness = (homogeneous * self._nearness[plane or self.plane_at(pixels)]).sum(-1, keepdims=True)
        return homogeneous @ self.camera.pixel_to_ray.T / np.maximum(nearness, 1e-6)

    def on_plane(self, places: Float[np.ndarray, "*points 2"], plane: int) -> Float[np.ndarray, "*points 3"]:
        """The points that lie at these places along a plane's `plane_axes`."""
        normal, distance = self.planes[plane, :3], self.planes[plane, 3]
        return places @ plane_axes(normal) - distance * normal

    def depth_offset(self, log_depth: Float[np.ndarray, "rows columns"]) -> float:
        """What a model's log depth of the empty room exceeds this one's by."""
        small = cv2.resize(log_depth, (24, 24), interpolation=cv2.INTER_AREA)
        return float(np.median(small - np.log(self.depth_map((24, 24)))))

    @property
    def _nearness(self) -> Float[np.ndarray, "ids 3"]:
        """As `Room.inverse_depths`."""
        return -self.planes[:, :3] @ self.camera.pixel_to_ray / self.planes[:, 3:]


def _names_by_facing(walls: Planes) -> list[Surface]:
    """As for a box, two ways of facing are called left and right, and one is the front."""
    facing = np.round(np.arctan2(-walls[:, 0], walls[:, 2]) / (np.pi / 2)).clip(-1, 1)
    ways, way = np.unique(facing, return_inverse=True)
    return [WALL_NAMES[len(ways)][each] for each in way]


def _look_up(ids: UInt8[np.ndarray, "height width"], values: np.ndarray) -> np.ndarray:
    return cv2.LUT(ids, np.pad(values, (0, 256 - len(values))))
