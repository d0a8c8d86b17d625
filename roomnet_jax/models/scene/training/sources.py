"""The pictures that views are cut from, each with whatever is known of it."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
import scipy.ndimage

from roomnet_jax.datasets import panorama_views
from roomnet_jax.datasets.example import FURNITURE, ROOM, Example
from roomnet_jax.datasets.floor_plans import Panorama, likely_camera_height
from roomnet_jax.fitting.box import fit_to_mask
from roomnet_jax.geometry.camera import Camera, cell_centres
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.room import FACE_NORMALS, Face, Room
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.shell import PlaneId
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.scene.shape import PATCH
from roomnet_jax.models.scene.training.targets import ANY_FURNITURE, ClassTargets, RoomTargets, SurfaceTargets, rays
from roomnet_jax.models.scene.training.teacher import Teacher, outside_doubtful_ceiling

_PLANE_OF_FACE = np.array([1, 2, *range(PlaneId.FIRST_WALL, PlaneId.FIRST_WALL + 4)], np.uint8)
_RENDERED = ("houses", "rendered")
_BLURRED_TEACHER_WEIGHT = 0.4
"""Of its maps of what is visible. They are there only so that the network does not forget real photos."""


class Trust(NamedTuple):
    """How much a source's labels count for, from 0 to 1."""

    lens: Any
    tilt: Any
    room_metres: Any
    metres: Any


_TRUST = {
    "nyuv2": Trust(0.6, 0.7, 1, 1),
    "hedau": Trust(0.15, 0.3, 0.2, 0.2),
    "houses": Trust(1, 1, 0.6, 0.6),
    "rendered": Trust(1, 1, 0.2, 0.2),
}
_OTHER_LABELS = Trust(0.15, 0.3, 0, 0)
_TAUGHT = Trust(0.4, 0.6, 0.7, 0.7)
_PANORAMA = Trust(1, 1, 0.3, 0.3)


class Picture(NamedTuple):
    """Its arrays have the same shapes for every source, so that they can be stacked."""

    image: Any
    room: RoomTargets
    surfaces: SurfaceTargets
    classes: ClassTargets


@dataclasses.dataclass(frozen=True, eq=False)
class Source:
    picture: Picture
    camera: Camera
    trust: Trust
    is_sharp: bool = False
    """Whether its maps of what is visible are true right up to each edge."""
    is_room: bool = True
    barrel: float = 0


@dataclasses.dataclass(frozen=True)
class Sources:
    """Makes sources for views of this side. They are somewhat larger, since most views are crops."""

    view_side: int
    teacher: Teacher | None = None

    def labelled(self, example: Example, data_set: str) -> Source:
        """The teacher labels the furniture of a photo that has only its layout."""
        kind, side = data_set.partition("/")[0], self._side
        trust, is_sharp = _TRUST.get(kind, _OTHER_LABELS), kind in _RENDERED
        picture, camera = self._bare(example.image), example.camera
        if example.plan and camera:
            ids, _ = example.plan.cast(rays(camera, side))
            picture = picture._replace(room=RoomTargets.of_planes(ids, _finite(example.plan.planes), camera))
        elif box := _box(example):
            planes, camera = _planes(box, is_in_metres=bool(example.depth.any())), box.camera
            picture = picture._replace(room=RoomTargets.of_planes(_plane_ids(example, box, side), planes, camera))
        else:
            trust = trust._replace(tilt=0)
        camera = camera or _usual_camera(example.image)

        if example.depth.any():
            surfaces = SurfaceTargets.measured(example.normals, example.depth, camera, side, is_sharp)
            classes = ClassTargets.labelled(_classes(example), example.finishes, side, is_sharp)
            return Source(picture._replace(surfaces=surfaces, classes=classes), camera, trust, is_sharp)
        if self.teacher:
            taught = self.taught(example.image)
            trust = trust._replace(metres=taught.trust.metres)
            return Source(taught.picture._replace(room=picture.room), camera, trust, taught.is_sharp)
        return Source(picture, camera, trust)

    def taught(self, photo: Photo) -> Source:
        assert self.teacher is not None
        labels, side = self.teacher.label(photo), self._side
        if self.teacher.is_sharp:
            room_weight = visible_weight = np.ones_like(labels["room_depth"])
        else:
            room_weight = outside_doubtful_ceiling(labels)
            visible_weight = _BLURRED_TEACHER_WEIGHT * room_weight
        picture = self._bare(photo)._replace(
            room=RoomTargets.of_teacher(labels, room_weight, side),
            surfaces=SurfaceTargets.of_teacher(labels, visible_weight, side),
            classes=ClassTargets.of_teacher(labels, visible_weight, side),
        )
        camera = Camera.of_numbers(photos.size_of(photo), labels["camera"])
        return Source(picture, camera, _TAUGHT, self.teacher.is_sharp)

    def not_a_room(self, photo: Photo) -> Source:
        return Source(self._bare(photo), _usual_camera(photo), _TAUGHT, is_room=False)

    def panorama_view(self, panorama: Panorama, rng: np.random.Generator) -> Source:
        """A fresh one each time, of a room that is stretched, and now and then given a sloping ceiling."""
        slope = rng.uniform(0.15, 0.55) if rng.random() < 0.1 else 0
        barrel = rng.uniform(0.05, 0.7) if rng.random() < 0.06 else 0
        camera = _panorama_camera(panorama, rng, slope, barrel)
        heading = ((1, 0), (0, 1), (-1, 0), (0, -1))[rng.integers(4)]
        stretch = tuple(np.exp(rng.normal(0, 0.13, 2)))
        reshaping = panorama_views.Reshaping(stretch, slope, heading, ridge=np.clip(rng.uniform(-0.7, 2), 0, 1))
        image, ids, planes = panorama_views.look(panorama, rays(camera, self._side, barrel), reshaping)
        room = RoomTargets.of_planes(ids, _finite(planes), camera, barrel)
        return Source(self._bare(image)._replace(room=room), camera, _PANORAMA, barrel=barrel)

    @property
    def _side(self) -> int:
        return self.view_side + 2 * PATCH

    def _bare(self, photo: Photo) -> Picture:
        image = photos.resize(photo, (self.view_side + 6 * PATCH,) * 2)
        side = self._side
        return Picture(image, RoomTargets.unknown(side), SurfaceTargets.unknown(side), ClassTargets.unknown(side))


def _usual_camera(photo: Photo) -> Camera:
    return Camera.centred(*photos.size_of(photo), np.radians(65))


def _panorama_camera(panorama: Panorama, rng: np.random.Generator, slope: float, barrel: float) -> Camera:
    fov = rng.uniform(72, 112) if slope else rng.triangular(45, 76, 116)
    if barrel:
        fov = rng.normal(80 + 80 * barrel, 7)
    pitch = rng.normal(3 if slope else -6, 8) if rng.random() < 0.85 else rng.uniform(-35, 28)
    roll = rng.normal(0, 2) if rng.random() < 0.88 else rng.uniform(-38, 38)
    camera = panorama_views.random_view(panorama, rng, *np.radians([fov, pitch, roll]))
    if rng.random() < 0.22:  # Cropped, or with its verticals straightened as in a listing.
        right, down = rng.normal((0, 0.03 if slope else -0.03), (0.045, 0.06)) * np.hypot(*camera.size)
        tilt = rng.choice([0, 0.1, 1])
        shifted = {"cx": camera.cx + right, "cy": camera.cy + down}
        camera = dataclasses.replace(camera, **shifted, pitch=tilt * camera.pitch, roll=tilt * camera.roll)
    return camera


def _box(example: Example) -> Room | None:
    if example.room or not example.layout:
        return example.room
    return fit_to_mask(example.surfaces, photos.size_of(example.image)).room


def _finite(planes: np.ndarray) -> np.ndarray:
    return np.minimum(planes, 99).astype(np.float32)


def _planes(room: Room, is_in_metres: bool) -> np.ndarray:
    distances = np.array(room.distances)
    if not is_in_metres and np.isfinite(distances[Face.FLOOR]):
        distances *= (
            likely_camera_height(1 + distances[Face.CEILING] / distances[Face.FLOOR], spread=0.18)
            / distances[Face.FLOOR]
        )
    planes = np.zeros((PlaneId.FIRST_WALL + 4, 4))
    planes[_PLANE_OF_FACE] = np.c_[FACE_NORMALS, distances]
    return _finite(planes)


def _plane_ids(example: Example, room: Room, side: int) -> np.ndarray:
    """A drawn mask is truer than the box fitted to it, so each of its regions takes the face that it lies on most."""
    faces = (cell_centres(*room.camera.size, side, side) @ room.inverse_depths().T).argmax(-1)
    drawn = photos.resize_ids(example.surfaces, (side, side))
    nearest_labelled = scipy.ndimage.distance_transform_edt(drawn == 0, return_distances=False, return_indices=True)
    drawn = drawn[tuple(nearest_labelled)]
    walls = (
        Face.LEFT + int(np.bincount(faces[drawn == wall], minlength=6)[Face.LEFT :].argmax())
        for wall in list(Surface)[2:]
    )
    return _PLANE_OF_FACE[[Face.FLOOR, Face.FLOOR, Face.CEILING, *walls]][drawn]


def _classes(example: Example) -> np.ndarray:
    """Without classes of its own, a room's bare floor and ceiling are known. Its walls may hold doors and windows."""
    classes = example.classes
    if not classes.any() and example.furniture.shape == example.surfaces.shape:
        class_of_surface = np.array([0, Class.FLOOR, Class.CEILING, 0, 0, 0], np.uint8)
        classes = class_of_surface[example.surfaces] * (example.furniture == ROOM)
    return np.where((classes == 0) & (example.furniture == FURNITURE), np.uint8(ANY_FURNITURE), classes)
