"""A fitted room, placed in the world's frame and on a scale."""

import dataclasses
import functools

import numpy as np
from jaxtyping import Float

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.layout_json import CameraInfo, PictureScale, Plane, Range, RoomSize
from roomnet_jax.formats.reasons import REASONS
from roomnet_jax.geometry.camera import TO_OPENCV, Camera
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.reconstruction import FittedRoom, Reconstruction
from roomnet_jax.geometry.room import FACE_NORMALS, Face
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import Piece, Shell
from roomnet_jax.measuring.given import LENGTHS
from roomnet_jax.measuring.scale import UNKNOWN, Scale, Size, has_floor

_ROOM_HEIGHTS = 1.8, 6
_CAMERA_HEIGHTS = 0.4, 2.6


@dataclasses.dataclass(frozen=True, eq=False)
class World:
    found: Reconstruction
    room: FittedRoom
    scale: Scale
    missing: tuple[str, ...]
    """The warnings for surfaces that a scale would need."""

    @property
    def shell(self) -> Shell:
        return self.room.shell

    @property
    def unit(self) -> float:
        """The room's own unit, in the world's: metres, unless the scale is unknown."""
        return float(self.scale.metres_per_unit[0])

    def check_metres(self) -> None:
        if self.scale.name == UNKNOWN:
            why = " ".join(REASONS[code] for code in self.missing)
            other = "wall_distance" if "no_floor" in self.missing else "camera_height"
            raise RoomNetError(f"The scale is unknown. {why} Give another length, such as {other}.")

    @functools.cached_property
    def camera(self) -> CameraInfo:
        height = self._span(Face.FLOOR) if has_floor(self.found.layout) else Size()
        return camera_info(self.found.framing, self.room.boxes[0].camera, self._eye, height, self.room.fov_source)

    def size(self) -> RoomSize:
        """Of the nearest box."""
        faces = self.room.boxes[0].faces()
        height = width = Size()
        if has_floor(self.found.layout) and Surface.CEILING in faces:
            height = self._span(Face.FLOOR, Face.CEILING)
        sides = [faces[wall] for wall in (Surface.LEFT_WALL, Surface.RIGHT_WALL) if wall in faces]
        if len(sides) == 2 and not FACE_NORMALS[sides].sum(0).any():  # They are opposite each other.
            width = self._span(*sides)
        return RoomSize(*height, *width)

    def has_unusual_size(self) -> bool:
        """Whether a length that was given makes the room, or the camera's height, unlike any that is likely."""
        return self.scale.name in LENGTHS and is_unusual(self.size().height_m, self.camera.height_m)

    def picture_scale(self) -> PictureScale | None:
        estimate = self.room.picture_scale
        return estimate and PictureScale(float(estimate.metres_per_unit[0]) / self.unit, estimate.spread)

    def box_planes(self) -> dict[str, Plane]:
        box, planes = self.room.boxes[0], {}
        for surface, face in box.faces().items():
            normal = FACE_NORMALS[face].copy()
            offset = float(box.distances[face] * self.unit - normal @ self._eye)
            corners = self._eye + self.unit * box.points(self.found.layout.surfaces[surface])
            planes[surface.name.lower()] = Plane(normal, offset, corners)
        return planes

    def plane_of(self, piece: Piece) -> Plane:
        *normal, distance = self.shell.planes[piece.plane]
        offset = float(distance * self.unit - self.camera.position @ normal)
        return Plane(np.array(normal), offset, self.placed(self.shell.points(piece.polygon, piece.plane)))

    def placed(self, points: Float[np.ndarray, "*points 3"]) -> Float[np.ndarray, "*points 3"]:
        """From points that are measured from the camera, in the room's own units."""
        return self.camera.position + points * self.unit

    @property
    def _eye(self) -> Float[np.ndarray, "3"]:
        """With no floor in view there is no telling where it is, and the origin stays at the camera."""
        box = self.room.boxes[0]
        return np.array([0, box.distances[Face.FLOOR] * self.unit if Surface.FLOOR in box.faces() else 0, 0])

    def _span(self, *faces: int) -> Size:
        """From the camera to one face, or between two opposite ones."""
        return self.scale.measure(self.room.distances[:, list(faces)].sum(1))


def camera_info(
    framing: Framing, upright: Camera, eye: np.ndarray, height: tuple[float | None, Range | None], fov_source: str
) -> CameraInfo:
    """For the picture as it was given, from the camera of its upright view."""
    camera, pose = framing.camera(upright), np.eye(4)
    pose[:3, :3] = TO_OPENCV @ camera.rotation.T
    pose[:3, 3] = -pose[:3, :3] @ eye
    yaw = camera.yaw - 2 * np.pi * round(camera.yaw / (2 * np.pi))
    fov, pitch, roll, yaw = np.degrees([framing.horizontal_fov(upright), camera.pitch, camera.roll, yaw]).tolist()
    return CameraInfo(camera.intrinsics, pose, fov, pitch, roll, yaw, *height, fov_source)


def is_unusual(room_height: float | None, camera_height: float | None) -> bool:
    heights = (room_height, _ROOM_HEIGHTS), (camera_height, _CAMERA_HEIGHTS)
    return any(metres and not low <= metres <= high for metres, (low, high) in heights)
