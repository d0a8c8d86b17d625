"""Photos with whatever is known of them, at sizes that let thousands stay in memory."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.ndimage

from roomnet_jax import photos
from roomnet_jax.datasets.example import FURNITURE, ROOM, Example, unknown_map
from roomnet_jax.datasets.floor_plans import likely_camera_height
from roomnet_jax.geometry.camera import Camera, cell_centres
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.fit.box import fit_to_mask
from roomnet_jax.geometry.fit.soft_room import to_room
from roomnet_jax.geometry.room import CEILING, FACE_NORMALS, FLOOR, LEFT, Room
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import FIRST_WALL, Planes
from roomnet_jax.photos import Photo

ANY_FURNITURE = len(Class) + 1
"""In a source's classes: furniture of no named class."""
_SIDE = 512
_PLANE_OF_FACE = np.array([1, 2, *range(FIRST_WALL, FIRST_WALL + 4)], np.uint8)


class Trust(NamedTuple):
    """How much a source's labels count for, from 0 to 1."""

    lens: Any
    tilt: Any
    room_metres: Any
    metres: Any


_TRUST = {"nyuv2": Trust(0.6, 0.7, 1, 1), "hedau": Trust(0.15, 0.3, 0.2, 0.2), "rendered": Trust(1, 1, 0.2, 0.2)}
_OTHER_LABELS, _TAUGHT = Trust(0.15, 0.3, 0, 0), Trust(0.4, 0.6, 0.7, 0.7)


@dataclasses.dataclass(frozen=True, eq=False)
class PhotoSource:
    """Each map covers the whole photo, at a size of its own."""

    image: Photo
    camera: Camera
    trust: Trust
    planes: Planes | None = None
    """Of the empty room."""
    plane_ids: np.ndarray = unknown_map()  # noqa: RUF009
    normals: np.ndarray = unknown_map()  # noqa: RUF009
    depth: np.ndarray = unknown_map()  # noqa: RUF009
    classes: np.ndarray = unknown_map()  # noqa: RUF009
    taught: Callable[[], dict[str, np.ndarray]] = dict
    """Reads the teacher's labels."""
    is_room: bool = True


def labelled(example: Example, data_set: str) -> PhotoSource:
    size, trust = photos.size_of(example.image), _TRUST.get(data_set.partition("/")[0], _OTHER_LABELS)
    room = example.room or (fit_to_mask(example.surfaces, size).room if example.layout else None)
    camera = room.camera if room else example.camera
    assert camera is not None
    source = PhotoSource(_squashed(example.image), camera, trust if room else trust._replace(tilt=0))
    if example.depth.any():
        depth = photos.resize_ids(example.depth.astype(np.float32), (_SIDE // 2,) * 2)
        maps: Any = {"depth": depth.astype(np.float16), "normals": example.normals.astype(np.float16)}
        source = dataclasses.replace(source, **maps, classes=_classes(example))
    if room:
        source = dataclasses.replace(
            source, planes=_planes(room, bool(example.depth.any())), plane_ids=_plane_ids(example, room)
        )
    return source


def unlabelled(photo: Photo, is_room: bool = True) -> PhotoSource:
    return PhotoSource(
        _squashed(photo), Camera.centred(*photos.size_of(photo), np.radians(65)), _TAUGHT, is_room=is_room
    )


def with_teacher(source: PhotoSource, read: Callable[[], dict[str, np.ndarray]]) -> PhotoSource:
    """The teacher supplies the camera too, unless the source has labels that were made with its own."""
    if source.planes is not None:
        return dataclasses.replace(source, trust=source.trust._replace(metres=_TAUGHT.metres), taught=read)
    camera = to_room(np.r_[read()["camera"], np.zeros(6)], source.camera.size).camera
    return dataclasses.replace(source, camera=camera, taught=read)


def _squashed(photo: Photo) -> Photo:
    return photos.resize(photo, (min(_SIDE, max(photo.shape)),) * 2)


def _planes(room: Room, is_in_metres: bool) -> np.ndarray:
    distances = np.array(room.distances)
    if not is_in_metres and np.isfinite(distances[FLOOR]):
        distances *= likely_camera_height(1 + distances[CEILING] / distances[FLOOR], spread=0.18) / distances[FLOOR]
    planes = np.zeros((FIRST_WALL + 4, 4), np.float32)
    planes[_PLANE_OF_FACE] = np.c_[FACE_NORMALS, np.minimum(distances, 99)]
    return planes


def _plane_ids(example: Example, room: Room) -> np.ndarray:
    """A drawn mask is truer than the box fitted to it, so each of its regions takes the face that it lies on most."""
    faces = (cell_centres(*room.camera.size, _SIDE, _SIDE) @ room.inverse_depths().T).argmax(-1)
    drawn = photos.resize_ids(example.surfaces, (_SIDE, _SIDE))
    nearest_labelled = scipy.ndimage.distance_transform_edt(drawn == 0, return_distances=False, return_indices=True)
    drawn = drawn[tuple(nearest_labelled)]
    walls = (LEFT + int(np.bincount(faces[drawn == wall], minlength=6)[LEFT:].argmax()) for wall in list(Surface)[2:])
    return _PLANE_OF_FACE[[FLOOR, FLOOR, CEILING, *walls]][drawn]


def _classes(example: Example) -> np.ndarray:
    """Without classes of its own, a room's bare floor and ceiling are known. Its walls may hold doors and windows."""
    classes = example.classes
    if not classes.any() and example.furniture.shape == example.surfaces.shape:
        classes = np.array([0, Class.FLOOR, Class.CEILING, 0, 0, 0], np.uint8)[example.surfaces] * (
            example.furniture == ROOM
        )
    return np.where((classes == 0) & (example.furniture == FURNITURE), np.uint8(ANY_FURNITURE), classes)
