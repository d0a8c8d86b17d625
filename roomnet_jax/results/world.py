"""A fitted room in the world's frame and in metres: the `planes`, `camera`, `scale` and `room` of `layout.json`."""

import dataclasses
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry.camera import TO_OPENCV
from roomnet_jax.geometry.room import CEILING, FACE_NORMALS, FLOOR
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.results.findings import Findings
from roomnet_jax.results.scale import UNKNOWN, Range, Scale, Size


@dataclasses.dataclass(frozen=True, eq=False)
class Plane:
    """The points p of the world with normal·p + offset = 0. The normal points into the room."""

    normal: Float[np.ndarray, "3"]
    offset: float
    polygon: Float[np.ndarray, "points 3"]


@dataclasses.dataclass(frozen=True, eq=False)
class CameraInfo:
    K: Float[np.ndarray, "3 3"]
    world_to_camera: Float[np.ndarray, "4 4"]
    horizontal_fov_deg: float
    pitch_deg: float
    roll_deg: float
    yaw_deg: float
    height_m: float | None
    height_range_m: Range | None
    fov_source: str

    @property
    def projection(self) -> Float[np.ndarray, "3 4"]:
        """From a point (x, y, z, 1) of the world to its pixel (x, y, 1), times its depth."""
        return self.K @ self.world_to_camera[:3]

    @property
    def position(self) -> Float[np.ndarray, "3"]:
        return -self.world_to_camera[:3, 3] @ self.world_to_camera[:3, :3]


@dataclasses.dataclass(frozen=True)
class RoomSize:
    height_m: float | None = None
    height_range_m: Range | None = None
    width_m: float | None = None
    width_range_m: Range | None = None


class World(NamedTuple):
    planes: dict[str, Plane] | None = None
    camera: CameraInfo | None = None
    scale: str = UNKNOWN
    scale_wall: str | None = None
    room: RoomSize = RoomSize()


def place(found: Findings, scale: Scale, has_floor: bool) -> World:
    """`has_floor` is whether enough of it shows to measure heights from."""
    room, metres_per_unit = found.boxes[0], scale.metres_per_unit[0]
    faces = room.faces()
    distances = np.array(room.distances) * metres_per_unit
    # With no floor in view there is no telling where it is, and the origin stays at the camera.
    eye = np.array([0, distances[FLOOR] if Surface.FLOOR in faces else 0, 0])

    planes = {}
    for surface, face in faces.items():
        normal, corners = FACE_NORMALS[face], eye + metres_per_unit * room.points(found.layout.surfaces[surface])
        planes[surface.name.lower()] = Plane(normal.copy(), float(distances[face] - normal @ eye), corners)

    def span(*ends: int | None) -> Size:
        """From the camera to one face, or between two opposite ones."""
        known = [face for face in ends if face is not None]
        if known != list(ends) or (len(known) == 2 and FACE_NORMALS[known].sum(0).any()):
            return Size()
        return scale.measure(np.array([box.distances for box in found.boxes])[:, known].sum(1))

    floor, ceiling = FLOOR if has_floor else None, CEILING if Surface.CEILING in faces else None
    size = RoomSize(*span(floor, ceiling), *span(faces.get(Surface.LEFT_WALL), faces.get(Surface.RIGHT_WALL)))

    camera, pose = found.framing.camera(room.camera), np.eye(4)
    pose[:3, :3] = TO_OPENCV @ camera.rotation.T
    pose[:3, 3] = -pose[:3, :3] @ eye
    angles = np.degrees([found.framing.horizontal_fov(room.camera), camera.pitch, camera.roll, camera.yaw])
    fov, pitch, roll, yaw = angles.tolist()
    info = CameraInfo(camera.intrinsics, pose, fov, pitch, roll, yaw, *span(floor), found.fov_source)
    return World(planes, info, scale.name, scale.wall.name.lower() if scale.wall else None, size)
