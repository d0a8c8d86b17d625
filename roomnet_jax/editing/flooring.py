"""Lays a texture on the floor or on walls, and keeps their shadows."""

import numbers

import cv2
import numpy as np

from roomnet_jax.editing import mattes, tiling
from roomnet_jax.editing.canvas import WORKING_SIZE, Canvas, check_width
from roomnet_jax.editing.light import Light, lit, lit_level, luminance
from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import colours, photos
from roomnet_jax.io.photos import Photo, size_of
from roomnet_jax.measuring.surfaces import Choice, planes_of
from roomnet_jax.measuring.world import World


def retexture(
    world: World, onto: photos.Source | None, texture: photos.Source, width: float, surface: Choice, angle: float
) -> Photo:
    world.check_metres()
    canvas, planes = Canvas.of(world, onto), planes_of(world.shell, surface)
    check_width(width, "texture")
    if not (isinstance(angle, numbers.Real) and np.isfinite(float(angle))):
        raise RoomNetError(f"The angle is a number of degrees, not {angle!r}.")

    small = colours.to_linear(photos.shrink(canvas.view, WORKING_SIZE))
    matte = canvas.matte(planes, size_of(small))
    bare = canvas.is_bare(planes, size_of(small)) & (matte > 0.9)
    shading = cv2.resize(_shading(luminance(small) / lit_level(small, bare), bare), size_of(canvas.view))
    matte = canvas.enlarged(matte)
    tile = photos.read(texture).pixels
    tiled = tiling.draw(world.shell, planes, tile, width / world.unit, angle, size_of(canvas.view))

    def covered(rows: slice, light: Light) -> Light:
        return light + matte[rows, :, None] * (lit(colours.to_linear(tiled[rows]), shading[rows]) - light)

    return canvas.relit(covered)


def _shading(brightness: np.ndarray, mask: mattes.Mask) -> np.ndarray:
    """Shadows and pools of light, without the old surface's pattern."""
    reach = 0.012 * np.hypot(*mask.shape)
    filled = np.where(mask, brightness, mattes.local_mean(brightness, mask, reach))
    levels = (120 * np.sqrt(filled.clip(0, 4))).astype(np.uint8)  # A wide median needs 8 bits.
    without_joints = cv2.medianBlur(levels, 2 * round(reach / 2) + 3)
    return mattes.local_mean(np.square(without_joints / np.float32(120)), mask, reach / 2) ** 0.8
