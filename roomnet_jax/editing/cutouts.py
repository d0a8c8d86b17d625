"""Reads a picture of an object, with nothing round it."""

import cv2
import numpy as np
from jaxtyping import UInt8

from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import photos

Rgba = UInt8[np.ndarray, "height width 4"]

_LARGEST = 2048
_PLAIN = 14  # levels; how far a plain background strays from its usual colour
_BETWEEN_LEGS = 3


def read(source: photos.Source) -> Rgba:
    """A product photo loses its plain background. Any other opaque picture stays whole."""
    rgba = photos.shrink(photos.read(source, keep_alpha=True).pixels, _LARGEST)
    if rgba[..., 3].min() == 255:
        rgba = _cut_out(rgba)
    left, top, columns, rows = cv2.boundingRect(np.ascontiguousarray(rgba[..., 3]))
    if not columns:
        raise RoomNetError("That picture is wholly transparent.")
    return rgba[top : top + rows, left : left + columns]


def _cut_out(rgba: Rgba) -> Rgba:
    rgb = np.ascontiguousarray(rgba[..., :3])
    border = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
    background = np.median(border, 0)
    unlike = np.abs(rgb - np.float32(background)).max(-1)
    if np.mean(np.abs(border - background).max(1) < _PLAIN) < 0.85 or np.mean(unlike > _PLAIN) < 0.005:
        return rgba

    # The background reaches the border, or else it is enclosed, as between a chair's legs, and matches it exactly.
    count, patches = cv2.connectedComponents((unlike < _PLAIN).astype(np.uint8), connectivity=4)
    areas = np.bincount(patches.ravel(), minlength=count)
    is_background = np.bincount(patches[unlike < _BETWEEN_LEGS], minlength=count) > 0.7 * areas + 10
    is_background[np.r_[patches[0], patches[-1], patches[:, 0], patches[:, -1]]] = True
    is_background[0] = False
    # The outermost pixels are partly background, and would leave a pale rim.
    inside = cv2.erode(255 * (~is_background[patches]).astype(np.uint8), np.ones((3, 3), np.uint8))
    return np.dstack([rgb, cv2.GaussianBlur(inside, (3, 3), 0.6)])
