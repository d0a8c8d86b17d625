"""Draws a layout over its photo."""

import textwrap
from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.polygons import Points
from roomnet_jax.io.photos import Photo

# By surface id, from Okabe and Ito's palette, which colour-blind viewers can tell apart.
_TINTS = np.zeros((256, 1, 3), np.uint8)
_TINTS[1:3, 0] = (230, 159, 0), (86, 180, 233)
_TINTS[3:, 0] = np.resize([(204, 121, 167), (0, 158, 115), (0, 114, 178), (240, 228, 66), (213, 94, 0)], (253, 3))
_FRACTION_BITS = 4


def tint(photo: Photo, ids: Ids, strength: float = 0.3) -> Photo:
    return cv2.addWeighted(photo, 1 - strength, cv2.applyColorMap(ids, _TINTS), strength, 0)


def draw_overlay(photo: Photo, ids: Ids, outlines: Iterable[Points]) -> Photo:
    picture, size = tint(photo, ids), ids.shape[::-1]
    sides = np.concatenate([np.zeros((0, 2, 2)), *(np.stack([p, np.roll(p, -1, axis=0)], axis=1) for p in outlines)])
    from_border = np.minimum(sides.mean(1) + 0.5, np.subtract(size, 0.5) - sides.mean(1)).min(1)
    edges = np.round(sides[from_border > 1e-3] * 2**_FRACTION_BITS).astype(np.int32)
    thickness = max(1, round(max(size) / 400))
    for colour, width in (((0, 0, 0), 2 * thickness), ((255, 255, 255), thickness)):
        cv2.polylines(picture, list(edges), False, colour, width, cv2.LINE_AA, _FRACTION_BITS)
    return picture


def with_banner(picture: Photo, text: str) -> Photo:
    """Writes across the top of the picture, in place."""
    height, width = picture.shape[:2]
    size = max(10, min(width // 32, height // 12))
    lines = textwrap.wrap(text, max(8, round(1.8 * width / size)))
    banner = Image.new("RGB", (width, min(height, round(size * (1.2 * len(lines) + 0.8)))), (160, 30, 20))
    font = ImageFont.load_default(size)
    ImageDraw.Draw(banner).multiline_text((size / 2, size / 3), "\n".join(lines), "white", font, spacing=size // 5)
    picture[: banner.height] = banner
    return picture
