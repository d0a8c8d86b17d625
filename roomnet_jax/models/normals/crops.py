"""Random views within a photo, about as wide as a Kinect's. They are cheap enough to cut while training."""

import dataclasses
from typing import NamedTuple

import numpy as np

from roomnet_jax.datasets.crops import Crop
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.io import colours, photos
from roomnet_jax.io.photos import Photo

_WIDEST = np.radians(66)
_SHAPE = (640, 480)


class Source(NamedTuple):
    """Each map covers the camera's whole picture, at a size of its own."""

    camera: Camera
    photo: Photo
    normals: Normals
    room_normals: Normals
    """Of the room as if it were empty."""

    def shrunk(self) -> Source:
        """With no more detail than the global network can use."""
        normals, room_normals = (directions.resize(each, (40, 40)) for each in (self.normals, self.room_normals))
        return Source(self.camera, photos.resize(self.photo, (128, 128)), normals, room_normals)


def kinect_crop(camera: Camera, rng: np.random.Generator) -> Crop:
    """The photo's own camera is taken to have no rotation."""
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
    return Crop(dataclasses.replace(camera, yaw=0, pitch=0, roll=0), new, mirrored=rng.random() < 0.5)


def recolour(photo: Photo, rng: np.random.Generator) -> Photo:
    """With another gamma, brightness and white balance."""
    gamma = np.exp(rng.normal(0, 0.2))
    gains = rng.normal(0.95, 0.1) * rng.normal(1, 0.05, 3)
    return colours.regraded(photo, gamma, gains)
