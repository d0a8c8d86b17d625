"""Repaints walls, and keeps their light and shade."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import ImageColor

from roomnet_jax.editing.canvas import Canvas
from roomnet_jax.editing.masks import Finishes, Masks
from roomnet_jax.editing.touch_ups import TouchUp
from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import colours, photos
from roomnet_jax.io.photos import Photo, size_of
from roomnet_jax.measuring.surfaces import Choice, planes_of

Colour = str | Sequence[int]


def repaint(
    masks: Masks,
    onto: photos.Source | None,
    colour: Colour,
    walls: Choice | None,
    finishes: Finishes,
    touch_ups: Sequence[TouchUp],
) -> Photo:
    canvas, shell = Canvas.of(masks.world.found, onto), masks.world.shell
    paint = colours.to_linear(_rgb(colour)[None, None])[0, 0]
    area = masks.area(list(shell.walls) if walls is None else planes_of(shell, walls), finishes, touch_ups)
    cover = masks.cover(area, size_of(canvas.view))
    lit = colours.from_linear(cv2.transform(masks.paint_shading(area), paint[:, None]))
    return canvas.with_view(cover.lay(cv2.resize(lit, size_of(canvas.view)), canvas.view))


def _rgb(colour: Any) -> np.ndarray:
    try:
        if isinstance(colour, str):
            text = colour.strip()
            is_bare_hex = len(text) == 6 and text.lower() not in ImageColor.colormap
            colour = ImageColor.getrgb(f"#{text}" if is_bare_hex else text)[:3]
        values = np.array(colour, float)
        if values.shape == (3,) and (values == values.round().clip(0, 255)).all():
            return values.astype(np.uint8)
    except TypeError, ValueError:
        pass
    raise RoomNetError(f"A colour is a name, #rrggbb, or three whole numbers from 0 to 255, not {colour!r}.")
