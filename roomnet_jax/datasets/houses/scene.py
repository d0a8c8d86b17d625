"""A scene under construction: its triangles and its lights."""

import dataclasses
import enum
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
from jaxtyping import Float

from roomnet_jax.datasets.houses.frames import Frame, Span, in_world, widened
from roomnet_jax.datasets.houses.materials import Material

_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
_TWO_TRIANGLES = [0, 1, 2, 0, 2, 3]
_CUBE_CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
_CUBE_FACES = np.array([[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]])
_CUBE = _CUBE_CORNERS[_CUBE_FACES[:, _TWO_TRIANGLES].ravel()]


class Triangles(NamedTuple):
    """In the world. Each three rows are one triangle."""

    points: Float[np.ndarray, "corners 3"]
    normals: Float[np.ndarray, "corners 3"]
    """0 for a flat triangle."""
    uv: Float[np.ndarray, "corners 2"]
    material: Material


class Beam(enum.IntEnum):
    ALL_ROUND = 0
    DOWNWARD = 1
    WINDOW = 2


@dataclasses.dataclass(frozen=True, eq=False)
class Light:
    """A ball of this radius, or for a window the rectangle with these two sides."""

    beam: Beam
    position: Float[np.ndarray, "3"]
    power: Float[np.ndarray, "3"]
    radius: float = 0
    across: npt.ArrayLike = (0, 0, 0)
    up: npt.ArrayLike = (0, 0, 0)


@dataclasses.dataclass(eq=False)
class Scene:
    lamp_colour: Float[np.ndarray, "3"]
    sky_colour: Float[np.ndarray, "3"]
    meshes: list[Triangles] = dataclasses.field(default_factory=list)
    lights: list[Light] = dataclasses.field(default_factory=list)

    def triangles(
        self,
        frame: Frame,
        points: np.ndarray,
        material: Material,
        normals: np.ndarray | None = None,
        uv: np.ndarray | None = None,
    ) -> None:
        rotation = frame[:3, :3].T.astype(np.float32)
        placed = points.reshape(-1, 3).astype(np.float32) @ rotation + frame[:3, 3].astype(np.float32)
        turned = np.zeros_like(placed) if normals is None else normals.reshape(-1, 3).astype(np.float32) @ rotation
        places = np.zeros((len(placed), 2)) if uv is None else uv.reshape(-1, 2)
        self.meshes.append(Triangles(placed, turned, places.astype(np.float32), material))

    def quad(self, frame: Frame, corners: npt.ArrayLike, material: Material, uv: np.ndarray = _SQUARE) -> None:
        self.triangles(frame, np.array(corners)[_TWO_TRIANGLES], material, uv=uv[_TWO_TRIANGLES])

    def panel(self, frame: Frame, x: Span, y: Span, z: float, material: Material, crop: Span = (0, 1)) -> None:
        """An upright rectangle. It shows the `crop` of its texture each way."""
        corners = [(x[0], y[0], z), (x[1], y[0], z), (x[1], y[1], z), (x[0], y[1], z)]
        self.quad(frame, corners, material, crop[0] + (crop[1] - crop[0]) * _SQUARE)

    def box(self, frame: Frame, x: Span, y: Span, z: Span, material: Material) -> None:
        low, high = np.array([x, y, z]).T
        self.triangles(frame, low + _CUBE * (high - low), material)

    def border(
        self, frame: Frame, x: Span, y: Span, z: Span, width: float, material: Material, foot: bool = True
    ) -> None:
        """Four bars inside a rectangle, or three without its `foot`."""
        self.box(frame, (x[0], x[0] + width), y, z, material)
        self.box(frame, (x[1] - width, x[1]), y, z, material)
        self.box(frame, widened(x, -width), (y[1] - width, y[1]), z, material)
        if foot:
            self.box(frame, widened(x, -width), (y[0], y[0] + width), z, material)

    def sheet(
        self, frame: Frame, grid: Float[np.ndarray, "rows columns 3"], material: Material, smooth: bool = True
    ) -> None:
        """A surface through a grid of points."""
        normals = np.cross(*np.gradient(grid, axis=(0, 1)))
        normals /= np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-12)
        self.triangles(frame, _triangulated(grid), material, _triangulated(normals) if smooth else None)

    def cushion(
        self,
        frame: Frame,
        x: Span,
        y: Span,
        z: Span,
        material: Material,
        roundness: float,
        lumps: np.ndarray | float = 0,
    ) -> None:
        """A superellipsoid: nearly a box at a roundness of 0.1, and an ellipsoid at 1. `lumps` swell its `BALL`."""
        shape = BALL / (np.abs(BALL) ** (2 / roundness)).sum(-1, keepdims=True) ** (roundness / 2)
        shape *= 1 + np.asarray(lumps)[..., None]
        low, high = np.array([x, y, z]).T
        self.sheet(frame, low + (shape + 1) / 2 * (high - low), material)

    def lathe(self, frame: Frame, profile: npt.ArrayLike, material: Material) -> None:
        """A turned shape. `profile` is (radius, height) from the bottom up."""
        radius, height = np.repeat(profile, 2, axis=0).T[..., None]
        angle = np.linspace(0, 2 * np.pi, 21)
        coordinates = np.broadcast_arrays(radius * np.cos(angle), height, radius * np.sin(angle))
        self.sheet(frame, np.dstack(coordinates), material)

    def lamp(self, position: np.ndarray, power: float, radius: float = 0.08, beam: Beam = Beam.ALL_ROUND) -> None:
        self.lights.append(Light(beam, position, power * self.lamp_colour, radius))

    def daylight(self, frame: Frame, x: Span, y: Span, z: float, brightness: float) -> None:
        width, height = x[1] - x[0], y[1] - y[0]
        power = brightness * width * height * self.sky_colour
        corner = in_world(frame, x[0], y[0], z)
        self.lights.append(Light(Beam.WINDOW, corner, power, across=width * frame[:3, 0], up=height * frame[:3, 1]))


def _ball() -> Float[np.ndarray, "rows columns 3"]:
    longitude, latitude = np.meshgrid(np.linspace(0, 2 * np.pi, 37) + 0.087, np.linspace(-np.pi / 2, np.pi / 2, 20))
    return np.dstack([np.cos(latitude) * np.cos(longitude), np.sin(latitude), np.cos(latitude) * np.sin(longitude)])


BALL = _ball()


def _triangulated(grid: np.ndarray) -> np.ndarray:
    corners = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)
    return corners[:, :, _TWO_TRIANGLES]
