"""Equirectangular panoramas: 360° across and 180° down, with the world's -z in the middle."""

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.io.photos import Photo


def rays_at(places: Float[np.ndarray, "points 2"]) -> Float[np.ndarray, "points 3"]:
    """From fractions of the panorama's size."""
    longitude, latitude = (places[:, 0] - 0.5) * 2 * np.pi, (0.5 - places[:, 1]) * np.pi
    return np.c_[np.sin(longitude) * np.cos(latitude), np.sin(latitude), -np.cos(longitude) * np.cos(latitude)]


def sample(panorama: Photo, rays: Float[np.ndarray, "rows columns 3"]) -> Photo:
    x, y, z = cv2.split(rays.astype(np.float32))
    height, width = panorama.shape[:2]
    column = (np.arctan2(x, -z) / (2 * np.pi) + 0.5) * width - 0.5
    row = (0.5 - np.arctan2(y, np.hypot(x, z)) / np.pi) * height - 0.5
    return cv2.remap(panorama, column, row, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
