"""Draws flat pictures into the room, in perspective and at their true size."""

from collections.abc import Sequence

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry.camera import rescaling
from roomnet_jax.geometry.directions import plane_axes, unit
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo, size_of

_LARGEST_TEXTURE = 2048
_BLOCK = 256  # pixels a side, drawn with one level of detail
_MARGIN = 0.03  # of the picture's diagonal; how far past its surface a texture is drawn, for the matte to choose from


def draw(
    shell: Shell, planes: Sequence[int], texture: Photo, width: float, angle: float, size: tuple[int, int]
) -> Photo:
    """A picture of this (width, height) with the planes tiled. `width` is the texture's, in the shell's units."""
    levels = [photos.shrink(texture, _LARGEST_TEXTURE)]
    while min(levels[-1].shape[:2]) >= 4:
        levels.append(photos.shrink(levels[-1], max(levels[-1].shape[:2]) // 2))
    to_rays = shell.camera.pixel_to_ray @ rescaling(size, shell.camera.size)
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    height = width * texture.shape[0] / texture.shape[1]

    picture, ids = np.zeros((*size[::-1], 3), np.uint8), shell.plane_ids(size)
    reach = np.ones((2 * round(_MARGIN * np.hypot(*size)) + 1,) * 2, np.uint8)
    for plane in planes:
        normal, distance = shell.planes[plane, :3], shell.planes[plane, 3]
        axes = np.array([[cos, sin], [-sin, cos]]) @ plane_axes(normal) / ((width,), (height,))
        to_tiles = np.vstack([axes, -normal / distance]) @ to_rays
        own = cv2.dilate((ids == plane).view(np.uint8), reach).view(bool) & ((ids == plane) | ~np.isin(ids, planes))
        for top in range(0, size[1], step := max(16, min(_BLOCK, size[1] // 24))):
            rows = np.s_[top : top + step]
            if own[rows].any():
                np.copyto(picture[rows], _band(levels, to_tiles, top, own[rows]), where=own[rows, :, None])
    return picture


def _band(levels: list[Photo], to_tiles: np.ndarray, top: int, own: np.ndarray) -> Photo:
    """Each pixel reads the level of the texture whose cells are about its own size, so far tiles do not shimmer."""
    x, y = np.arange(own.shape[1], dtype=np.float32), np.arange(top, top + len(own), dtype=np.float32)[:, None]
    across, down, nearness = (a * x + (b * y + c) for a, b, c in to_tiles.astype(np.float32))
    nearness = np.maximum(nearness, 1e-4)
    u, v = across / nearness, down / nearness
    cells = np.array(size_of(levels[0]), np.float32)
    steps = [
        np.hypot(
            (to_tiles[0, i] - u * to_tiles[2, i]) * cells[0],
            (to_tiles[1, i] - v * to_tiles[2, i]) * cells[1],
            dtype=np.float32,
        )
        for i in (0, 1)
    ]
    detail = np.log2(np.sqrt(np.maximum(*steps) * np.hypot(*steps)) / nearness / 1.5 + 1e-6).clip(0, len(levels) - 1)
    u, v = u - np.floor(u), v - np.floor(v)

    band = np.zeros((*own.shape, 3), np.float32)
    for number in range(int(detail[own].min()), min(int(detail[own].max()) + 2, len(levels))):
        width, height = size_of(levels[number])
        sampled = cv2.remap(
            levels[number], u * width - 0.5, v * height - 0.5, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
        )
        band += sampled * (1 - np.abs(detail - number)).clip(0, 1)[..., None]
    return cv2.convertScaleAbs(band)


def upright(
    rgba: np.ndarray, foot: Float[np.ndarray, "3"], width: float, to_rays: np.ndarray, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """A cut-out that stands at a point and faces the camera, as a layer of this (width, height), and its depth."""
    normal = -unit(to_rays @ (*(np.array(size) / 2), 1) * (1, 0, 1))
    to_picture = np.linalg.inv(to_rays)
    shown_width = width * np.linalg.norm(to_picture[0]) / (to_picture @ foot)[2]
    premultiplied = cv2.cvtColor(np.ascontiguousarray(rgba), cv2.COLOR_RGBA2mRGBA)
    small = photos.shrink(premultiplied, max(2, round(1.2 * shown_width * max(rgba.shape[:2]) / rgba.shape[1])))

    (columns, rows), (right, down) = size_of(small), plane_axes(normal) * width / small.shape[1]
    first_pixel = foot - right * (columns - 1) / 2 - down * (rows - 0.5)
    layer = cv2.warpPerspective(small, to_picture @ np.c_[right, down, first_pixel], size)
    a, b, c = (normal @ to_rays / (normal @ foot)).astype(np.float32)
    nearness = a * np.arange(size[0], dtype=np.float32) + (b * np.arange(size[1], dtype=np.float32)[:, None] + c)
    return cv2.cvtColor(layer, cv2.COLOR_mRGBA2RGBA), 1 / np.maximum(nearness, 1e-6)
