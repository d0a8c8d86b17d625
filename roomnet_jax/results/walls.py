"""The true walls, floor and ceiling in the world's frame, with their sizes: what a decorator's quote needs."""

import dataclasses

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import CEILING, FIRST_WALL, FLOOR, SECOND_CEILING, Piece
from roomnet_jax.results import openings
from roomnet_jax.results.findings import Findings
from roomnet_jax.results.flat import plane_axes
from roomnet_jax.results.scale import Range, Scale, Size, length
from roomnet_jax.results.world import Plane

CORNER, PICTURE_EDGE, HIDDEN = "corner", "picture_edge", "hidden"


@dataclasses.dataclass(frozen=True, eq=False)
class Opening:
    kind: str
    corners: Float[np.ndarray, "4 3"]
    """In the world: top left, top right, bottom right, bottom left."""
    polygon: Points
    """The same corners in the photo."""
    width_m: float | None
    width_range_m: Range | None
    height_m: float | None
    height_range_m: Range | None
    whole: bool
    """False if it reaches the edge of the picture, and may be larger."""


@dataclasses.dataclass(frozen=True, eq=False)
class Wall:
    """Its sizes are those of the part in view. Furniture in front of it takes nothing from them."""

    id: int
    surface: str
    polygon: Points
    plane: Plane
    width_m: float | None
    width_range_m: Range | None
    area_m2: float | None
    area_range_m2: Range | None
    net_area_m2: float | None
    net_area_range_m2: Range | None
    left_end: str
    right_end: str
    openings: tuple[Opening, ...]


@dataclasses.dataclass(frozen=True, eq=False)
class Level:
    """The floor or the ceiling, as convex pieces."""

    polygons: tuple[Points, ...]
    pieces: tuple[Plane, ...]
    area_in_view_m2: float | None
    area_in_view_range_m2: Range | None


@dataclasses.dataclass(frozen=True)
class Surveyor:
    found: Findings
    scale: Scale
    eye: Float[np.ndarray, "3"]

    def floor(self) -> Level | None:
        return self._level(FLOOR)

    def ceiling(self) -> Level | None:
        return self._level(CEILING, SECOND_CEILING)

    def walls(self) -> tuple[Wall, ...]:
        return tuple(self._wall(piece) for piece in self.found.shell.pieces if piece.plane >= FIRST_WALL)

    def _level(self, *planes: int) -> Level | None:
        if not (pieces := [piece for piece in self.found.shell.pieces if piece.plane in planes]):
            return None
        area = self.scale.measure(sum(self._area(self._corners(piece)) for piece in pieces), dimensions=2)  # type: ignore[arg-type]
        outlines = tuple(self.found.framing.points(piece.polygon) for piece in pieces)
        return Level(outlines, tuple(map(self.plane, pieces)), *area)

    def _wall(self, piece: Piece) -> Wall:
        shell, corners = self.found.shell, self._corners(piece)
        normal, distance = shell.planes[piece.plane, :3], shell.planes[piece.plane, 3]
        axes = plane_axes(normal)
        outline = corners @ axes.T
        left, right = outline[:, 0].min(), outline[:, 0].max()
        ends = corners[[outline[:, 0].argmin(), outline[:, 0].argmax()]]
        width = np.linalg.norm(np.diff(self.found.deviated(ends)[..., ::2], axis=1)[:, 0], axis=-1)

        found_openings, taken = [], 0.0
        for kind, rectangle, whole in openings.on_wall(self.found, piece, axes):
            taken += cv2.intersectConvexConvex(rectangle.astype(np.float32), outline.astype(np.float32))[0]
            found_openings.append(self._opening(kind, rectangle @ axes - distance * normal, whole))
        area = self._area(corners)
        return Wall(
            piece.plane - 1,
            Surface(shell.names[piece.plane]).name.lower(),
            self.found.framing.points(piece.polygon),
            self.plane(piece),
            *self.scale.measure(width),
            *self.scale.measure(area, dimensions=2),
            *self.scale.measure(area * max(1 - taken / area[0], 0), dimensions=2),
            self._end(piece, np.isclose(outline[:, 0], left, atol=1e-6 * distance), -1),
            self._end(piece, np.isclose(outline[:, 0], right, atol=1e-6 * distance), 1),
            tuple(found_openings),
        )

    def _end(self, piece: Piece, is_at_end: np.ndarray, outwards: int) -> str:
        """A wall that stops on an upright line inside the picture has a corner there, unless a nearer one hides it."""
        shell, middle = self.found.shell, piece.polygon[is_at_end].mean(0)
        if is_at_end.sum() < 2 or polygons.depth_inside(polygons.frame(*shell.camera.size), middle) < 1e-3:
            return PICTURE_EDGE
        own, beyond = shell.points(middle, piece.plane), shell.points(np.add(middle, (0.01 * outwards, 0)))
        return HIDDEN if np.linalg.norm(beyond) < 0.9 * np.linalg.norm(own) else CORNER

    def _opening(self, kind: str, corners: np.ndarray, whole: bool) -> Opening:
        pixels = self.found.framing.points(self.found.shell.camera.project(corners))
        width, height = (self._length(corners[ends]) for ends in ([0, 1], [1, 2]))
        return Opening(kind, self._in_world(corners), pixels, *width, *height, whole)

    def _length(self, ends: np.ndarray) -> Size:
        return self.scale.measure(length(self.found, ends))

    def _area(self, corners: np.ndarray) -> np.ndarray:
        deviated = self.found.deviated(corners)
        return np.linalg.norm(np.cross(deviated, np.roll(deviated, 1, axis=1)).sum(1), axis=-1) / 2

    def _corners(self, piece: Piece) -> Float[np.ndarray, "points 3"]:
        return self.found.shell.points(piece.polygon, piece.plane)

    def _in_world(self, points: np.ndarray) -> np.ndarray:
        return self.eye + points * self.scale.metres_per_unit[0]

    def plane(self, piece: Piece) -> Plane:
        *normal, distance = self.found.shell.planes[piece.plane]
        offset = float(distance * self.scale.metres_per_unit[0] - self.eye @ normal)
        return Plane(np.array(normal), offset, self._in_world(self._corners(piece)))
