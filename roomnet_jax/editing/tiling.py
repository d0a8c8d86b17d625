"""Draws flat pictures into the room, in perspective and at their true size."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.editing.mattes import Mask, distance_to
from roomnet_jax.geometry.camera import Camera, rescaling
from roomnet_jax.geometry.directions import plane_axes, unit
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo, size_of

_LARGEST_TEXTURE = 2048
_BLOCK = 256  # pixels a side, drawn with one level of detail
_SHADOWS = (0.28, 2), (0.3, 9)
"""The darkness and the blur of a close shadow and of a broad one."""

Window = tuple[slice, slice]


def draw(shell: Shell, planes: Sequence[int], texture: Photo, width: float, angle: float, wanted: Mask) -> Photo:
    """A picture whose wanted pixels are tiled, each on the nearest plane. `width` is in the shell's units."""
    size = size_of(wanted)
    levels = [photos.shrink(texture, _LARGEST_TEXTURE)]
    while min(levels[-1].shape[:2]) >= 4:
        levels.append(photos.shrink(levels[-1], max(levels[-1].shape[:2]) // 2))
    to_rays = shell.camera.pixel_to_ray @ rescaling(size, shell.camera.size)
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    height = width * texture.shape[0] / texture.shape[1]

    picture, ids = np.zeros((*size[::-1], 3), np.uint8), shell.plane_ids(size)
    owners = np.argmin([distance_to(ids == plane) for plane in planes], axis=0) if len(planes) > 1 else 0
    for number, plane in enumerate(planes):
        normal, distance = shell.planes[plane, :3], shell.planes[plane, 3]
        axes = np.array([[cos, sin], [-sin, cos]]) @ plane_axes(normal) / ((width,), (height,))
        to_tiles = np.vstack([axes, -normal / distance]) @ to_rays
        own = wanted & (owners == number)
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


class Card(NamedTuple):
    """An upright rectangle that stands on the floor. Its sides are vectors in the room."""

    foot: Float[np.ndarray, "3"]
    across: Float[np.ndarray, "3"]
    down: Float[np.ndarray, "3"]

    @classmethod
    def facing(cls, camera: Camera, foot: Float[np.ndarray, "3"], width: float, height_to_width: float) -> Card:
        across, down = plane_axes(unit(camera.rotation[:, 2] * (1, 0, 1))) * width
        return cls(foot, across, down * height_to_width)

    def draw(
        self, rgba: np.ndarray, to_rays: np.ndarray, size: tuple[int, int]
    ) -> tuple[Window, np.ndarray, np.ndarray]:
        """The window that it fills in a picture of this (width, height), and its pixels and their depth there."""
        to_picture = np.linalg.inv(to_rays)
        shown_width = np.linalg.norm(self.across) * np.linalg.norm(to_picture[0]) / (to_picture @ self.foot)[2]
        premultiplied = cv2.cvtColor(np.ascontiguousarray(rgba), cv2.COLOR_RGBA2mRGBA)
        small = photos.shrink(premultiplied, max(2, round(1.2 * shown_width * max(rgba.shape[:2]) / rgba.shape[1])))
        window, layer = _projected(
            small, self.foot - self.across / 2 - self.down, self.across, self.down, to_picture, size
        )

        normal = np.cross(self.across, self.down)
        a, b, c = (normal @ to_rays / (normal @ self.foot)).astype(np.float32)
        rows, columns = (np.arange(each.start, each.stop, dtype=np.float32) for each in window)
        depth = 1 / np.maximum(a * columns + (b * rows[:, None] + c), 1e-6)
        return window, cv2.cvtColor(layer, cv2.COLOR_mRGBA2RGBA) if layer.size else layer, depth

    def base(self, rgba: np.ndarray) -> Card:
        """The part of the card above what stands on the floor, such as a plant's pot."""
        left, _, width, _ = cv2.boundingRect(np.ascontiguousarray(rgba[-max(1, len(rgba) // 4) :, :, 3]))
        shift = (left + width / 2) / rgba.shape[1] - 0.5
        return self._replace(foot=self.foot + shift * self.across, across=self.across * width / rgba.shape[1])

    def shadow(self, to_rays: np.ndarray, size: tuple[int, int]) -> tuple[Window, np.ndarray]:
        """How much darker the floor is, in a window of the picture. The object reaches back by half of its width."""
        towards_camera = np.cross(self.across, (0, 1, 0))
        footprint = np.zeros((96, 128), np.float32)
        footprint[32:64, 32:96] = 1
        shadow = sum(darkness * cv2.GaussianBlur(footprint, (0, 0), blur) for darkness, blur in _SHADOWS)
        corner = self.foot - self.across - towards_camera
        return _projected(shadow, corner, 2 * self.across, 1.5 * towards_camera, np.linalg.inv(to_rays), size)


def _projected(
    picture: Any,
    corner: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    to_picture: np.ndarray,
    size: tuple[int, int],
) -> tuple[Window, np.ndarray]:
    """A flat picture with this top left corner and these sides, drawn in the window of the view that holds it."""
    corners = (corner + np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) @ (across, down)) @ to_picture.T
    pixels = corners[:, :2] / np.maximum(corners[:, 2:], 1e-6)
    (left, top), (right, bottom) = np.clip([pixels.min(0) - 2, pixels.max(0) + 3], 0, size).astype(int).tolist()
    window = np.s_[top:bottom, left:right]
    if right == left or bottom == top:
        return window, picture[:0]
    steps = np.c_[across, down] / size_of(picture)
    to_window = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ to_picture
    homography = to_window @ np.c_[steps, corner + steps.sum(1) / 2]
    return window, cv2.warpPerspective(picture, homography, (right - left, bottom - top))
