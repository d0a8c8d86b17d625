"""Normals as 8-bit RGB: (n + 1) / 2 × 255."""

from pathlib import Path

import cv2
import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.io.photos import Photo, read_photo


def to_picture(normals: Normals) -> Photo:
    return cv2.convertScaleAbs(np.clip(normals, -1, 1), alpha=127.5, beta=127.501)


def read_normals(path: Path, size: tuple[int, int]) -> Normals:
    """For a photo of this (width, height)."""
    picture = read_photo(path)
    height, width = picture.shape[:2]
    if (width, height) != size:
        raise RoomNetError(f"{path}: it is {width}×{height}, and the photo is {size[0]}×{size[1]}")
    return picture / np.float32(127.5) - 1
