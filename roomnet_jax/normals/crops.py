"""Random views within a photo, about as wide as a Kinect's. They are cheap enough to cut while training."""

import dataclasses
import functools
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax import colours, photos
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera, rescaling
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.photos import Photo

_WIDEST = np.radians(66)
_SHAPE = (640, 480)


class Source(NamedTuple):
    """Each map covers the camera's whole picture, at a size of its own."""

    camera: Camera
    photo: Photo
    normals: Normals
    room_normals: Normals
    """Of the room as if it were empty."""

    def shrunk(self) -> "Source":
        """With no more detail than the global network can use."""
        normals, room_normals = (directions.resize(each, (40, 40)) for each in (self.normals, self.room_normals))
        return Source(self.camera, photos.resize(self.photo, (128, 128)), normals, room_normals)


@dataclasses.dataclass(frozen=True)
class Crop:
    """What a second camera at the same spot sees. The first one has no rotation."""

    old: Camera
    new: Camera
    mirrored: bool

    @classmethod
    def random(cls, camera: Camera, rng: np.random.Generator) -> "Crop":
        half_angles = np.arctan(np.array(camera.size) / 2 / camera.focal)
        # The focal length at which the view would just fill the photo.
        filling = camera.focal * np.max(np.divide(_SHAPE, camera.size))
        shortest = _SHAPE[0] / 2 / np.tan(_WIDEST / 2)
        focal = max(filling, shortest) * rng.uniform(1, 1.3)
        across, down = half_angles - np.arctan(np.array(_SHAPE) / 2 / focal)
        yaw = across * rng.uniform(-1, 1)
        pitch = down * rng.uniform(-1, 0.3)  # Most photos are level, and a Kinect mostly looks down.
        roll = np.radians(rng.normal(0, 2))
        new = Camera.centred(*_SHAPE, 2 * np.arctan(_SHAPE[0] / 2 / focal), yaw, pitch, roll)
        return cls(dataclasses.replace(camera, yaw=0, pitch=0, roll=0), new, rng.random() < 0.5)

    def photo(self, photo: Photo, size: tuple[int, int]) -> Photo:
        return self._warp(photo, size, cv2.BORDER_REPLICATE)

    def normals(self, normals: Normals, size: tuple[int, int]) -> Normals:
        """In the new camera's space. Beyond the photo they are zero, for unknown."""
        turn = self.new.rotation * (-1 if self.mirrored else 1, 1, 1)
        return self._warp(normals, size, cv2.BORDER_CONSTANT) @ turn.astype(np.float32)

    def _warp(self, values: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
        matrix = rescaling(self.old.size, photos.size_of(values)) @ self._to_old @ rescaling(size, self.new.size)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        warped = cv2.warpPerspective(values, matrix, size, flags=flags, borderMode=border)
        return cv2.flip(warped, 1) if self.mirrored else warped

    @functools.cached_property
    def _to_old(self) -> Float[np.ndarray, "3 3"]:
        return np.linalg.solve(self.old.pixel_to_ray, self.new.pixel_to_ray)


def recolour(photo: Photo, rng: np.random.Generator) -> Photo:
    """With another gamma, brightness and white balance."""
    gamma = np.exp(rng.normal(0, 0.2))
    gains = rng.normal(0.95, 0.1) * rng.normal(1, 0.05, 3)
    return colours.regraded(photo, gamma, gains)
