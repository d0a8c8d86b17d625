"""What lies under a pixel of the photo as it was given, in the fitted room's own units."""

import cv2
import numpy as np
import numpy.typing as npt
from jaxtyping import Float

from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.camera import ids_at
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.reconstruction import FittedRoom, Reconstruction
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io import photos

_AIM = 0.004  # of the diagonal; how far a click may miss an edge by

Pixels = Float[np.ndarray, "*pixels 2"]


def points(
    found: Reconstruction, room: FittedRoom, pixel: npt.ArrayLike, visible: bool
) -> Float[np.ndarray, "*pixels 3"]:
    """From the camera to the empty room, or with `visible` to whatever each pixel shows."""
    pixels = found.framing.to_view(checked(pixel, found.framing))
    on_room = room.shell.points(pixels)
    return on_room * _depth_ratios(found, room.shell, pixels)[..., None] if visible else on_room


def visible_depth(found: Reconstruction) -> Float[np.ndarray, "height width"]:
    if found.maps.depth is None:
        raise RoomNetError("This model gives no depth, so only the empty room can be measured.")
    if not found.maps.depth.any():
        raise RoomNetError("This result was saved without its depth, which this needs. Predict the photo again.")
    return found.maps.depth


def checked(pixel: npt.ArrayLike, framing: Framing) -> Pixels:
    try:
        pixels = np.asarray(pixel, float)
    except TypeError, ValueError:
        pixels = np.zeros(0)
    if pixels.shape[-1:] != (2,):
        raise RoomNetError("A pixel is a pair of numbers, (x, y).")
    region = framing.inside
    size = np.array([region.width, region.height])
    from_centre = pixels - (region.x, region.y) - (size - 1) / 2
    outside = pixels[~(np.abs(from_centre) <= size / 2 + 0.5).all(-1)]
    if len(outside):
        place = f" at ({region.x}, {region.y})" if framing.region else ""
        raise RoomNetError(f"(x, y) = {tuple(outside[0].tolist())} is outside the {size[0]}×{size[1]} photo{place}.")
    return pixels


def _depth_ratios(found: Reconstruction, shell: Shell, pixels: Pixels) -> Float[np.ndarray, "*pixels"]:
    """The depth of what is visible, over that of the empty room."""
    size = photos.size_of(found.view)
    ratios = photos.resize_ids(visible_depth(found), size) / shell.depth_map(size)
    # People click on a thing's outline, and mean the thing and not what is behind it.
    reach = round(_AIM * np.hypot(*size))
    nearest = cv2.erode(ratios, np.ones((2 * reach + 1,) * 2, np.uint8))
    ratios = np.where(nearest < 0.95 * ratios, nearest, ratios)

    # A corner of the room is meant as itself, even behind furniture.
    corners = np.concatenate([piece.polygon for piece in shell.pieces])
    is_corner = np.abs(pixels[..., None, :] - corners).max(-1).min(-1) <= 1
    return np.where(is_corner, 1, ids_at(ratios, pixels, found.layout.size))
