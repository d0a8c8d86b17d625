"""Lays a texture on the floor or on walls, and keeps their shadows."""

import numbers
from collections.abc import Sequence

import cv2
import numpy as np

from roomnet_jax.editing import tiling
from roomnet_jax.editing.canvas import Canvas, check_width
from roomnet_jax.editing.light import GAMMA
from roomnet_jax.editing.masks import Masks
from roomnet_jax.editing.touch_ups import TouchUp
from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo, size_of
from roomnet_jax.measuring.surfaces import Choice, planes_of

_UNSHADED = 170  # The 8-bit level of a shading of 1.


def retexture(
    masks: Masks,
    onto: photos.Source | None,
    texture: photos.Source,
    width: float,
    surface: Choice,
    angle: float,
    touch_ups: Sequence[TouchUp],
) -> Photo:
    world = masks.world
    world.check_metres()
    check_width(width, "texture")
    if not (isinstance(angle, numbers.Real) and np.isfinite(float(angle))):
        raise RoomNetError(f"The angle is a number of degrees, not {angle!r}.")
    canvas = Canvas.of(world.found, onto)
    area = masks.area(planes_of(world.shell, surface), ("paint", "cladding"), touch_ups)
    size = size_of(canvas.view)
    cover = masks.cover(area, size)

    tiled = tiling.draw(world.shell, area.planes, photos.read(texture).pixels, width / world.unit, angle, cover.reach())
    # Light multiplies, and so does its power, which spares decoding every pixel of a large picture.
    shading = cv2.resize(cv2.convertScaleAbs(masks.texture_shading(area) ** (1 / GAMMA), alpha=_UNSHADED), size)
    lit = cv2.multiply(tiled, cv2.cvtColor(shading, cv2.COLOR_GRAY2RGB), scale=1 / _UNSHADED)
    return canvas.with_view(cover.lay(lit, canvas.view))
