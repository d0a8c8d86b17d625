"""A crop is what a second camera at the same spot sees. Every label follows from the two cameras."""

import dataclasses
import functools

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.datasets.cameras import random_aspect
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import Camera, cell_centres, rescaling
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.io import photos

_SMALLEST = 0.42  # of the photo's area, where the crop's shape allows


@dataclasses.dataclass(frozen=True)
class Crop:
    """Each map that it takes or gives covers its camera's whole picture, at a (width, height) of its own."""

    old: Camera
    new: Camera
    mirrored: bool = False

    @property
    def camera(self) -> Camera:
        """Of the crop as it comes out."""
        return self.new.mirrored() if self.mirrored else self.new

    @functools.cached_property
    def homography(self) -> Float[np.ndarray, "3 3"]:
        """From a pixel (x, y, 1) of the crop to the photo's, times its depth in the photo over that in the crop."""
        flip = np.array([[-1, 0, self.new.width - 1], [0, 1, 0], [0, 0, 1]]) if self.mirrored else np.eye(3)
        return np.linalg.solve(self.old.pixel_to_ray, self.new.pixel_to_ray) @ flip

    @property
    def rotation(self) -> Float[np.ndarray, "3 3"]:
        """A direction in the photo's camera space, times this, is in the crop's."""
        return self.old.rotation.T @ self.new.rotation * (-1 if self.mirrored else 1, 1, 1)

    def warp(
        self,
        values: np.ndarray,
        size: tuple[int, int],
        interpolation: int = cv2.INTER_LINEAR,
        border: int = cv2.BORDER_REPLICATE,
    ) -> np.ndarray:
        matrix = rescaling(self.old.size, photos.size_of(values)) @ self.homography @ rescaling(size, self.new.size)
        return cv2.warpPerspective(values, matrix, size, flags=interpolation | cv2.WARP_INVERSE_MAP, borderMode=border)

    def normals(self, normals: Normals, size: tuple[int, int], interpolation: int = cv2.INTER_LINEAR) -> Normals:
        """Beyond the photo they are zero, for unknown."""
        return self.warp(normals, size, interpolation, cv2.BORDER_CONSTANT) @ self.rotation.astype(np.float32)

    def depth(self, depth: Float[np.ndarray, "rows columns"], size: tuple[int, int]) -> Float[np.ndarray, "_ _"]:
        ratios = cell_centres(*self.new.size, *size) @ self.homography[2]
        return self.warp(depth, size, cv2.INTER_NEAREST) / ratios


def random_crop(camera: Camera, rng: np.random.Generator) -> Camera:
    """A view within the photo. Mostly the camera turns to aim at it, as a photographer would; else it is off-centre."""
    size = np.array(camera.size)
    shape = np.array([random_aspect(rng), 1])
    crop = shape * (size / shape).min()
    crop *= rng.uniform(min(np.sqrt(_SMALLEST * size.prod() / crop.prod()), 1), 1)
    place = rng.uniform(-1, 1, 2) if rng.random() < 0.8 else np.array([rng.uniform(-1, 1), -1])  # Often floorless.
    centre = (size - 1) / 2 + place * (size - crop) / 2
    x, y, z = camera.pixel_to_ray @ (*centre, 1)
    aims = rng.random() < 0.75
    roll = camera.roll + np.radians(rng.normal(0, 2))
    while True:
        width, height = np.round(crop).astype(int).tolist()
        middle = (width - 1) / 2, (height - 1) / 2
        if aims:
            new = Camera(width, height, camera.focal, *middle, np.arctan2(-x, -z), np.arctan2(y, np.hypot(x, z)), roll)
        else:
            cx, cy = np.add(middle, (camera.cx, camera.cy)) - centre
            new = dataclasses.replace(camera, width=width, height=height, cx=cx, cy=cy)
        corners = np.c_[polygons.frame(width, height), np.ones(4)] @ Crop(camera, new).homography.T
        if (np.abs(corners[:, :2] / corners[:, 2:] - (size - 1) / 2) < 0.51 * size).all():
            return new
        crop *= 0.96
