"""A surface as a flat picture, seen square on from inside the room."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry.camera import rescaling
from roomnet_jax.geometry.directions import unit
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.photos import Photo, size_of
from roomnet_jax.results.world import CameraInfo, Plane


class Flat(NamedTuple):
    """The smallest rectangle round the part of a surface that is in view."""

    size: tuple[int, int]
    to_photo: Float[np.ndarray, "3 3"]
    """From the flat picture's pixels to the photo's."""
    outline: Points
    """The plane's points in the flat picture."""

    def warp(self, picture: Photo, photo_size: tuple[int, int]) -> Photo:
        """`picture` is the photo, at its own size or a smaller one."""
        shrink = rescaling(photo_size, size_of(picture))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(picture, shrink @ self.to_photo, self.size, None, flags, cv2.BORDER_REPLICATE)


def flatten(plane: Plane, camera: CameraInfo, longest: int, density: float | None = None) -> Flat:
    """`density` is in pixels for each of the world's units. By default it keeps the photo's detail, up to `longest`."""
    axes = plane_axes(plane.normal)
    on_plane = plane.polygon @ axes.T
    low, extent = on_plane.min(0), np.ptp(on_plane, axis=0)
    if density is None:
        seen = np.c_[plane.polygon, np.ones(len(plane.polygon))] @ camera.projection.T
        # Twice the pixels that it has in the photo, since its near end has more than its share.
        density = np.sqrt(2 * _hull_area(seen[:, :2] / seen[:, 2:]) / _hull_area(on_plane))
        density = min(float(density), longest / extent.max())
    width, height = np.maximum(np.ceil(extent * density - 1e-6), 1).astype(int).tolist()
    first_pixel = (low + 0.5 / density) @ axes - plane.offset * plane.normal
    to_world = np.vstack([np.c_[axes.T / density, first_pixel], (0, 0, 1)])
    return Flat((width, height), camera.projection @ to_world, (on_plane - low) * density - 0.5)


def plane_axes(normal: Float[np.ndarray, "3"]) -> Float[np.ndarray, "2 3"]:
    """To the right and down, for someone who faces the plane."""
    # Walls stand upright. A floor has its far end at the top, and a ceiling at the bottom, as in the photo.
    down = np.array([0, 0, np.sign(normal[1])]) if normal[1] else np.array([0, -1, 0])
    down = unit(down - normal * (normal @ down))
    return np.array([np.cross(normal, down), down])


def _hull_area(points: Points) -> float:
    return max(cv2.contourArea(cv2.convexHull((points - points[0]).astype(np.float32))), 1e-9)
