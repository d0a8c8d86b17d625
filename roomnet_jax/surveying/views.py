"""One picture of a survey, with the network's evidence for it and its place in the room.

Until a survey has a scale, its unit of length is the camera's height, and its origin is the middle of the turn at that
height. So the floor is at y = -1.
"""

import dataclasses
import functools

import numpy as np
from jaxtyping import Bool, Float

from roomnet_jax.fitting.lines import Segments
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.io.photos import Photo
from roomnet_jax.measuring.picture_scale import CAMERA


@dataclasses.dataclass(frozen=True, eq=False)
class View:
    photo: Photo
    """It may be smaller than the camera's picture."""
    evidence: SceneEvidence
    segments: Segments
    camera: Camera
    depth_offset: float
    """What the evidence's log depths exceed the survey's by."""
    position: Float[np.ndarray, "3"] = dataclasses.field(default_factory=functools.partial(np.zeros, 3))

    @classmethod
    def at_usual_height(cls, photo: Photo, evidence: SceneEvidence, segments: Segments, camera: Camera) -> View:
        return cls(photo, evidence, segments, camera, float(np.log(CAMERA.metres / evidence.metres_per_unit(0))))

    def turned(self, angle: float) -> View:
        """To the left, on the spot."""
        return dataclasses.replace(self, camera=dataclasses.replace(self.camera, yaw=self.camera.yaw + angle))

    def in_picture(self, points: Float[np.ndarray, "*points 3"]) -> Bool[np.ndarray, "*points"]:
        return self.camera.from_border(self.camera.pixels_and_depths(points - self.position)[0]) >= 0

    def from_centre(self, pixels: Float[np.ndarray, "*pixels 2"]) -> Float[np.ndarray, "*pixels 2"]:
        """In diagonals, so that the picture's size does not matter."""
        return (pixels - (self.camera.cx, self.camera.cy)) / np.hypot(*self.camera.size)


def bearing_of(rays: Float[np.ndarray, "*rays 3"]) -> Float[np.ndarray, "*rays"]:
    """To the right of the world's -z."""
    return np.arctan2(rays[..., 0], -rays[..., 2])


def elevation_of(rays: Float[np.ndarray, "*rays 3"]) -> Float[np.ndarray, "*rays"]:
    return np.arctan2(rays[..., 1], np.hypot(rays[..., 0], rays[..., 2]))


def ray_of(bearings: np.ndarray, slopes: np.ndarray | float = 0) -> Float[np.ndarray, "*rays 3"]:
    """It runs one unit along the floor."""
    return np.stack(np.broadcast_arrays(np.sin(bearings), slopes, -np.cos(bearings)), axis=-1)


def wrapped(angles: np.ndarray) -> np.ndarray:
    """Between -180° and 180°."""
    return (angles + np.pi) % (2 * np.pi) - np.pi
