"""A surface as a flat picture, seen square on from inside the room."""

import numbers
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.layout_json import CameraInfo, Plane
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import rescaling
from roomnet_jax.geometry.directions import plane_axes
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.io.photos import MAX_MEGAPIXELS, Photo, size_of
from roomnet_jax.measuring.surfaces import plane_in_world
from roomnet_jax.measuring.world import World

_LONGEST = 8192  # pixels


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

    def cut_from(self, photo: Photo) -> Photo:
        """Black where the photo does not show the surface."""
        return self.warp(photo, size_of(photo)) * polygons.fill(self.outline, *self.size)[..., None]


def of_surface(world: World, surface: str | int, pixels_per_metre: float | None) -> Flat:
    if pixels_per_metre is not None:
        world.check_metres()
        if not (isinstance(pixels_per_metre, numbers.Real) and 0 < pixels_per_metre < 1e6):
            raise RoomNetError(f"pixels_per_metre is a number above 0, not {pixels_per_metre!r}.")
    flat = flatten(plane_in_world(world, surface), world.camera, _LONGEST, pixels_per_metre)
    width, height = flat.size
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise RoomNetError(f"That would be {width}×{height} pixels. Ask for fewer pixels_per_metre.")
    return flat


def flatten(plane: Plane, camera: CameraInfo, longest: int, density: float | None = None) -> Flat:
    """`density` is in pixels for each of the world's units. By default it keeps the photo's detail, up to `longest`."""
    axes = plane_axes(plane.normal)
    on_plane = plane.polygon @ axes.T
    low = on_plane.min(0)
    extent = np.ptp(on_plane, axis=0)
    if density is None:
        # Twice the pixels that it has in the photo, since its near end has more than its share.
        density = np.sqrt(2 * _hull_area(camera.project(plane.polygon)) / _hull_area(on_plane))
        density = min(float(density), longest / extent.max())
    width, height = np.maximum(np.ceil(extent * density - 1e-6), 1).astype(int).tolist()
    first_pixel = (low + 0.5 / density) @ axes - plane.offset * plane.normal
    to_world = np.vstack([np.c_[axes.T / density, first_pixel], (0, 0, 1)])
    return Flat((width, height), camera.projection @ to_world, (on_plane - low) * density - 0.5)


def _hull_area(points: Points) -> float:
    return max(cv2.contourArea(cv2.convexHull((points - points[0]).astype(np.float32))), 1e-9)
