"""Repaints walls, and keeps their light and shade."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import ImageColor

from roomnet_jax.editing import mattes
from roomnet_jax.editing.canvas import WORKING_SIZE, Canvas, are_walls
from roomnet_jax.editing.light import Light, lit, lit_level, luminance
from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import colours, photos
from roomnet_jax.io.photos import Photo, size_of
from roomnet_jax.measuring.surfaces import Choice, planes_of
from roomnet_jax.measuring.world import World

Colour = str | Sequence[int]


def repaint(world: World, onto: photos.Source | None, colour: Colour, walls: Choice | None) -> Photo:
    canvas = Canvas.of(world, onto)
    planes = list(world.shell.walls) if walls is None else planes_of(world.shell, walls)
    paint = colours.to_linear(_rgb(colour)[None, None])[0, 0]
    small = colours.to_linear(photos.shrink(canvas.view, WORKING_SIZE))
    size = size_of(small)
    matte = canvas.matte(planes, size)
    bare = canvas.is_bare(planes, size) & (matte > 0.95)

    # All walls set the level, so that a wall has the same shade whether it is painted alone or with the others.
    all_walls = canvas.is_bare(world.shell.walls, size) if are_walls(planes) else bare
    original = colours.to_linear(photos.resize(world.found.view, size))
    level = lit_level(small, bare) / lit_level(original, bare) * lit_level(original, all_walls)
    old_paint = mattes.local_mean(small, bare, reach=0.004 * np.hypot(*size))
    old_paint = cv2.resize(old_paint, size_of(canvas.view))
    matte = canvas.enlarged(matte)

    def painted(rows: slice, light: Light) -> Light:
        # At an edge, a pixel is part wall. Only that part changes, so no rim of the old colour is left.
        alpha = matte[rows, :, None]
        wall = old_paint[rows] + (light - old_paint[rows]) * alpha**4
        return light + alpha * (lit(paint, luminance(wall) / level) - wall)

    return canvas.relit(painted)


def _rgb(colour: Any) -> np.ndarray:
    try:
        if isinstance(colour, str):
            text = colour.strip()
            is_bare_hex = len(text) == 6 and text.lower() not in ImageColor.colormap
            colour = ImageColor.getrgb(f"#{text}" if is_bare_hex else text)[:3]
        values = np.array(colour, float)
        if values.shape == (3,) and (values == values.round().clip(0, 255)).all():
            return values.astype(np.uint8)
    except (TypeError, ValueError):
        pass
    raise RoomNetError(f"A colour is a name, #rrggbb, or three whole numbers from 0 to 255, not {colour!r}.")
