"""What was found in a photo. Nothing here depends on the scale, and all of it is in the upright view's frame."""

import dataclasses
import functools

import cv2
import numpy as np
import numpy.typing as npt
from jaxtyping import Float

from roomnet_jax import photos
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.photos import Photo
from roomnet_jax.results.visible import Visible

WORKING_SIZE = 1600
"""Maps are worked out at up to this many pixels a side, and then enlarged."""
_AIM = 0.004  # of the diagonal; how far a click may miss an edge by

Pixels = Float[np.ndarray, "*pixels 2"]


@dataclasses.dataclass(frozen=True, eq=False)
class Findings:
    photo: Photo
    """As it was given."""
    framing: Framing
    layout: Layout
    visible: Visible
    boxes: tuple[Room, ...] = ()
    """The nearest box, and then its `Fit.deviations`."""
    path: str | None = None
    fov_source: str = "picture"
    confidence: float | None = None
    warnings: tuple[str, ...] = ()

    @property
    def shell(self) -> Shell:
        assert self.visible.shell is not None
        return self.visible.shell

    def points(self, pixel: npt.ArrayLike, visible: bool) -> Float[np.ndarray, "*pixels 3"]:
        """From the camera to what lies under some pixels of the photo as it was given."""
        pixels = self.framing.to_view(self._checked(pixel))
        return self.shell.points(pixels) * (self._nearer(pixels)[..., None] if visible else 1)

    def deviated(self, points: Float[np.ndarray, "points 3"]) -> Float[np.ndarray, "boxes points 3"]:
        """Where points would be for each of the `boxes`, if each kept its pixel and its share of the way to the box."""
        pixels = self.boxes[0].camera.project(points)
        on_boxes = np.array([box.points(pixels) for box in self.boxes])
        return on_boxes * (np.linalg.norm(points, axis=1) / np.linalg.norm(on_boxes[0], axis=1))[:, None]

    def _checked(self, pixel: npt.ArrayLike) -> Pixels:
        try:
            pixels = np.asarray(pixel, float)
        except (TypeError, ValueError):
            pixels = np.zeros(0)
        if pixels.shape[-1:] != (2,):
            raise RoomNetError("A pixel is a pair of numbers, (x, y).")
        region = self.framing.inside
        size = np.array([region.width, region.height])
        is_inside = (np.abs(pixels - (region.x, region.y) - (size - 1) / 2) <= size / 2 + 0.5).all(-1)
        if len(outside := pixels[~is_inside]):
            photo = f"{size[0]}×{size[1]} photo" + f" at ({region.x}, {region.y})" * bool(self.framing.region)
            raise RoomNetError(f"(x, y) = {tuple(outside[0].tolist())} is outside the {photo}.")
        return pixels

    def _nearer(self, pixels: Pixels) -> Float[np.ndarray, "*pixels"]:
        if self.visible.depth is None:
            raise RoomNetError("This model gives no depth, so only the empty room can be measured.")
        ratios, size = self._depth_ratios, photos.size_of(self._depth_ratios)
        cells = np.round(rescale(pixels, self.layout.size, size)).clip(0, np.subtract(size, 1)).astype(int)
        # A corner of the room is meant as itself, even behind furniture.
        corners = np.concatenate([piece.polygon for piece in self.shell.pieces])
        is_corner = np.abs(pixels[..., None, :] - corners).max(-1).min(-1) <= 1
        return np.where(is_corner, 1, ratios[cells[..., 1], cells[..., 0]])

    @functools.cached_property
    def _depth_ratios(self) -> Float[np.ndarray, "height width"]:
        """The depth of what is visible, over that of the empty room."""
        assert self.visible.depth is not None
        size = photos.size_of(self.visible.depth)
        ratios = self.visible.depth / self.shell.depth_map(size)
        # People click on a thing's outline, and mean the thing and not what is behind it.
        nearest = cv2.erode(ratios, np.ones((2 * round(_AIM * np.hypot(*size)) + 1,) * 2, np.uint8))
        return np.where(nearest < 0.95 * ratios, nearest, ratios)
