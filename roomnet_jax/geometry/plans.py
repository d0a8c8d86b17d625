"""A whole room's true plan, and the plane that lies in each direction from a camera inside it."""

import dataclasses
import functools
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.room import FACE_NORMALS, Room
from roomnet_jax.geometry.shell import NOWHERE, PlaneId, Planes, Shell

_BEARINGS = 8192


class Opening(NamedTuple):
    """A door or a window. It is measured along its wall from the wall's first corner, and up from the floor."""

    wall: int
    kind: Class
    start: float
    end: float
    bottom: float
    top: float


@dataclasses.dataclass(frozen=True, eq=False)
class Plan:
    """Lengths are in metres from the camera, along the room's own axes."""

    corners: Float[np.ndarray, "corners 2"]
    """(x, z), in their order along the walls. Wall i runs from corner i to the next."""
    floor: float
    ceiling: Float[np.ndarray, "2 4"]
    """As rows of `Planes`. The second is `NOWHERE` under a ceiling of one plane."""
    openings: tuple[Opening, ...] = ()

    @classmethod
    def level(cls, corners: np.ndarray, floor: float, ceiling: float) -> Plan:
        return cls(corners, floor, np.array([(0, -1, 0, ceiling), NOWHERE]))

    @functools.cached_property
    def planes(self) -> Planes:
        """Every wall has one, whether it is in view or not."""
        along = np.roll(self.corners, -1, axis=0) - self.corners
        normals = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
        offsets = -(normals * self.corners).sum(1)
        walls = np.c_[normals[:, 0], np.zeros(len(normals)), normals[:, 1], offsets] * np.sign(offsets)[:, None]
        return np.vstack([NOWHERE, (0, 1, 0, self.floor), self.ceiling, walls])

    def cast(self, rays: Float[np.ndarray, "rows columns 3"]) -> tuple[UInt8[np.ndarray, "rows columns"], np.ndarray]:
        """The plane that each ray meets, and how many of the ray's own lengths away it does."""
        x, y, z = cv2.split(rays.astype(np.float32))
        towards = (-self.planes[:, :3] / self.planes[:, 3:]).astype(np.float32)
        bearings = (np.arctan2(x, -z) * (_BEARINGS / 2 / np.pi)).round().astype(int)
        ids = self._wall_by_bearing[bearings]
        nearness = towards[:, 0][ids] * x + towards[:, 2][ids] * z
        for plane in (PlaneId.FLOOR, PlaneId.CEILING, PlaneId.SECOND_CEILING):
            own = towards[plane, 0] * x + towards[plane, 1] * y + towards[plane, 2] * z
            ids[own > nearness] = plane
            nearness = np.maximum(own, nearness)
        return ids, 1 / nearness

    def shell(self, camera: Camera) -> Shell:
        """What a camera sees of the empty room. It is a box if one box can explain its walls."""
        ahead = round(-camera.yaw * _BEARINGS / 2 / np.pi)
        steps = ahead + np.arange(-_BEARINGS // 4, _BEARINGS // 4)
        nearest = self._wall_by_bearing[steps % _BEARINGS]
        changes = np.flatnonzero(np.diff(nearest))
        planes = np.vstack([self.planes[: PlaneId.FIRST_WALL], self.planes[nearest[np.r_[0, changes + 1]]]])
        shell = Shell.of_walls(camera, planes, ((steps[changes] + 0.5) * 2 * np.pi / _BEARINGS).tolist())
        headings = np.unwrap(np.arctan2(-shell.planes[PlaneId.FIRST_WALL :, 0], shell.planes[PlaneId.FIRST_WALL :, 2]))
        return dataclasses.replace(shell, is_box=bool(np.allclose(np.diff(headings), np.pi / 2, atol=0.15)))

    def box(self, camera: Camera) -> Room | None:
        """The box that a camera sees, if all that it sees is a box along the room's axes."""
        shell = self.shell(camera)
        distances = np.full(len(FACE_NORMALS), np.inf)
        for plane in {piece.plane for piece in shell.pieces}:
            agreement = FACE_NORMALS @ shell.planes[plane, :3]
            if agreement.max() < 0.9999:
                return None
            distances[agreement.argmax()] = shell.planes[plane, 3]
        return Room(camera, tuple(distances.tolist())) if shell.is_box and len(shell.walls) < 4 else None

    def corners_of(self, opening: Opening) -> Float[np.ndarray, "4 3"]:
        first, second = self.corners[opening.wall], self.corners[(opening.wall + 1) % len(self.corners)]
        along = (second - first) / np.linalg.norm(second - first)
        (x0, z0), (x1, z1) = first + opening.start * along, first + opening.end * along
        bottom, top = opening.bottom - self.floor, opening.top - self.floor
        return np.array([(x0, top, z0), (x1, top, z1), (x1, bottom, z1), (x0, bottom, z0)])

    @functools.cached_property
    def _wall_by_bearing(self) -> UInt8[np.ndarray, " bearings"]:
        """The id of the nearest wall in each direction."""
        angles = np.arange(_BEARINGS)[:, None] * 2 * np.pi / _BEARINGS
        x, z = np.sin(angles), -np.cos(angles)
        (x0, z0), (x1, z1) = self.corners.T, np.roll(self.corners, -1, axis=0).T
        side = x0 * z1 - z0 * x1
        is_between = ((x0 * z - z0 * x) * side >= 0) & ((x * z1 - z * x1) * side >= 0)
        walls = self.planes[PlaneId.FIRST_WALL :]
        nearness = -(walls[:, 0] * x + walls[:, 2] * z) / walls[:, 3]
        return (PlaneId.FIRST_WALL + np.where(is_between, nearness, 0).argmax(1)).astype(np.uint8)
