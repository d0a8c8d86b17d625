"""A fitted room in the world's frame and in metres: the `planes`, `camera`, `scale` and `room` of `layout.json`."""

import dataclasses
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import TO_OPENCV
from roomnet_jax.geometry.known import Known
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.room import CEILING, FACE_NORMALS, FLOOR, Room
from roomnet_jax.geometry.room_types import Surface

UNKNOWN = "unknown"
_ENOUGH_FLOOR = 0.01  # of the picture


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
    fov_source: str

    @property
    def projection(self) -> Float[np.ndarray, "3 4"]:
        """From a point (x, y, z, 1) of the world to its pixel (x, y, 1), times its depth."""
        return self.K @ self.world_to_camera[:3]


@dataclasses.dataclass(frozen=True)
class RoomSize:
    height_m: float | None = None
    width_m: float | None = None


class World(NamedTuple):
    planes: dict[str, Plane] | None = None
    camera: CameraInfo | None = None
    scale: str = UNKNOWN
    scale_wall: str | None = None
    room: RoomSize = RoomSize()


def lacking(layout: Layout, known: Known) -> tuple[str, ...]:
    """Warnings for the floor, and for any other surface that the known length needs and the photo does not show."""
    name, floor = known.length[0], layout.surfaces.get(Surface.FLOOR)
    faults = {
        "no_floor": floor is None or polygons.area(floor) < _ENOUGH_FLOOR * layout.width * layout.height,
        "no_ceiling": name == "room_height" and Surface.CEILING not in layout.surfaces,
        "no_wall": name == "wall_distance" and max(layout.surfaces) <= Surface.CEILING,
    }
    return tuple(code for code, applies in faults.items() if applies)


def place(room: Room, layout: Layout, known: Known, fov_source: str, is_room: bool) -> World:
    """`layout` is the room's own."""
    faces, view = room.faces(), room.camera
    distances, faults, (scale, metres), wall = np.array(room.distances), lacking(layout, known), known.length, None
    if not is_room or ("no_wall" in faults if scale == "wall_distance" else faults):
        scale, metres, length = UNKNOWN, 1, distances.min()
    elif scale == "wall_distance":
        walls = [each for each in faces if each > Surface.CEILING]
        wall = max(walls, key=lambda each: (each == Surface.FRONT_WALL, polygons.area(layout.surfaces[each])))
        length = distances[faces[wall]]
    else:
        length = distances[FLOOR] + (distances[CEILING] if scale == "room_height" else 0)
    distances = distances / length * metres
    # With no floor in view there is no telling where it is, and the origin stays at the camera.
    eye = np.array([0, distances[FLOOR] if Surface.FLOOR in faces else 0, 0])

    planes = {}
    for surface, face in faces.items():
        polygon, normal = layout.surfaces[surface], FACE_NORMALS[face]
        rays = np.c_[polygon, np.ones(len(polygon))] @ view.pixel_to_ray.T
        points = eye + rays * (distances[face] / -(rays @ normal))[:, None]
        planes[surface.name.lower()] = Plane(normal.copy(), float(distances[face] - normal @ eye), points)

    def between(first: int | None, second: int | None) -> float | None:
        opposite = first is not None and second is not None and FACE_NORMALS[first] @ FACE_NORMALS[second] < 0
        return float(distances[first] + distances[second]) if scale != UNKNOWN and opposite else None

    floor = None if "no_floor" in faults or scale == UNKNOWN else FLOOR
    pose = np.eye(4)
    pose[:3, :3] = TO_OPENCV @ view.rotation.T
    pose[:3, 3] = -pose[:3, :3] @ eye
    fov, pitch, roll, yaw = np.degrees([view.horizontal_fov, view.pitch, view.roll, view.yaw]).tolist()
    height = None if floor is None else float(eye[1])
    camera = CameraInfo(view.intrinsics, pose, fov, pitch, roll, yaw, height, fov_source)
    size = RoomSize(
        between(floor, faces.get(Surface.CEILING)), between(faces.get(Surface.LEFT_WALL), faces.get(Surface.RIGHT_WALL))
    )
    return World(planes, camera, scale, wall.name.lower() if wall else None, size)


def points_under(
    pixels: Float[np.ndarray, "*pixels 2"], planes: dict[str, Plane], camera: CameraInfo
) -> Float[np.ndarray, "*pixels 3"]:
    """Where each pixel's ray leaves the room."""
    to_world = np.linalg.inv(camera.projection[:, :3])
    eye, rays = -to_world @ camera.projection[:, 3], pixels @ to_world[:, :2].T + to_world[:, 2]
    nearness = np.array([-plane.normal / (plane.normal @ eye + plane.offset) for plane in planes.values()])
    return eye + rays / (rays @ nearness.T).max(-1, keepdims=True)
