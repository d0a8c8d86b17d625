"""The result for one photo. Its fields are the keys of `layout.json`, which docs/outputs.md describes."""

import dataclasses
import functools
import json
import re
from typing import Any

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.formats.normal_pictures import to_picture
from roomnet_jax.formats.overlay import draw_overlay
from roomnet_jax.formats.photos import Photo
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import TO_OPENCV
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.geometry.room import CEILING, FACE_NORMALS, FLOOR, Room
from roomnet_jax.geometry.room_types import Surface

FORMAT_VERSION = 1
CAMERA_HEIGHT = 1.5
"""In metres: the assumption that the other lengths rest on."""
_ENOUGH_FLOOR = 0.01  # of the picture


@dataclasses.dataclass(frozen=True)
class ImageInfo:
    path: str | None
    width: int
    height: int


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


@dataclasses.dataclass(frozen=True)
class RoomSize:
    height_m: float | None = None
    width_m: float | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """`planes` and `camera` are None unless the decoder fitted a box."""

    image: ImageInfo
    type: int | None
    keypoints: Points | None
    surfaces: dict[str, Points]
    planes: dict[str, Plane] | None
    camera: CameraInfo | None
    scale: str
    room: RoomSize
    confidence: float | None
    warnings: tuple[str, ...]
    photo: Photo = dataclasses.field(repr=False)
    maps: dict[str, Normals] = dataclasses.field(repr=False)
    """`normals`, and the maps that they were fused from. Each covers the whole photo at a size of its own."""

    @classmethod
    def of(
        cls,
        photo: Photo,
        path: str | None,
        layout: Layout,
        room: Room | None = None,
        maps: dict[str, Normals] | None = None,
    ) -> "Result":
        floor = layout.surfaces.get(Surface.FLOOR)
        has_floor = floor is not None and polygons.area(floor) >= _ENOUGH_FLOOR * layout.width * layout.height
        planes, camera, size = _in_3d(room, layout, has_floor) if room else (None, None, RoomSize())
        return cls(
            image=ImageInfo(path, *layout.size),
            type=layout.type,
            keypoints=layout.keypoints,
            surfaces={surface.name.lower(): polygon for surface, polygon in layout.surfaces.items()},
            planes=planes,
            camera=camera,
            scale="camera_height" if room and has_floor else "unknown",
            room=size,
            confidence=None,
            warnings=() if has_floor else ("no_floor",),
            photo=photo,
            maps=maps or {},
        )

    @property
    def layout(self) -> Layout:
        surfaces = {Surface[name.upper()]: polygon for name, polygon in self.surfaces.items()}
        return Layout(self.image.width, self.image.height, surfaces, self.type, self.keypoints)

    @functools.cached_property
    def normals(self) -> Normals | None:
        """A unit vector for each pixel of the photo, or None if the model gives no normals."""
        return self._at_full_size(self.maps["normals"]) if self.maps else None

    def picture(self, name: str = "normals") -> Photo:
        """The pixels of `normals.png`, or of another of the `maps`."""
        values = self.maps[name]
        return self._at_full_size(to_picture(2 * values - 1 if name == "edges" else values))

    def _at_full_size(self, values: np.ndarray) -> np.ndarray:
        # Interpolation would shorten the vectors along edges.
        return cv2.resize(values, (self.image.width, self.image.height), interpolation=cv2.INTER_NEAREST_EXACT)

    def surface_ids(self) -> UInt8[np.ndarray, "height width"]:
        """The pixels of `surfaces.png`."""
        return self.layout.draw()

    def overlay(self) -> Photo:
        """The pixels of `overlay.jpg`."""
        return draw_overlay(self.photo, self.layout)

    def to_dict(self) -> dict[str, Any]:
        """The content of `layout.json`."""
        keys = (field.name for field in dataclasses.fields(self) if field.repr)
        return {"format_version": FORMAT_VERSION} | {key: _plain(getattr(self, key)) for key in keys}

    def to_json(self) -> str:
        """The text of `layout.json`, with each point on one line so that it is easy to correct."""
        text = json.dumps(self.to_dict(), indent=2, allow_nan=False)
        return re.sub(r"\[\n[-+\d.e,\s]+\]", lambda numbers: json.dumps(json.loads(numbers[0])), text) + "\n"


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return np.asarray(value).tolist() if isinstance(value, np.ndarray | np.generic | tuple) else value


def _in_3d(room: Room, layout: Layout, has_floor: bool) -> tuple[dict[str, Plane], CameraInfo, RoomSize]:
    faces, view = room.faces(), room.camera
    distances = np.array(room.distances)
    distances *= CAMERA_HEIGHT / distances[FLOOR] if has_floor else 1 / distances.min()
    # With no floor in view there is no telling where it is, and the origin stays at the camera.
    eye = np.array([0, distances[FLOOR] if Surface.FLOOR in faces else 0, 0])

    planes = {}
    for surface, face in faces.items():
        polygon, normal = layout.surfaces[surface], FACE_NORMALS[face]
        rays = np.c_[polygon, np.ones(len(polygon))] @ view.pixel_to_ray.T
        points = eye + rays * (distances[face] / -(rays @ normal))[:, None]
        planes[surface.name.lower()] = Plane(normal.copy(), float(distances[face] - normal @ eye), points)

    pose = np.eye(4)
    pose[:3, :3] = TO_OPENCV @ view.rotation.T
    pose[:3, 3] = -pose[:3, :3] @ eye
    angles = np.degrees([view.horizontal_fov, view.pitch, view.roll, view.yaw]).tolist()
    camera = CameraInfo(view.intrinsics, pose, *angles, height_m=CAMERA_HEIGHT if has_floor else None)  # type: ignore[misc]

    def between(first: int | None, second: int | None) -> float | None:
        opposite = first is not None and second is not None and FACE_NORMALS[first] @ FACE_NORMALS[second] < 0
        return float(distances[first] + distances[second]) if has_floor and opposite else None

    height = between(FLOOR, CEILING if Surface.CEILING in faces else None)
    return planes, camera, RoomSize(height, between(faces.get(Surface.LEFT_WALL), faces.get(Surface.RIGHT_WALL)))
