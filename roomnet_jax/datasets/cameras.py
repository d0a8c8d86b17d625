"""Random cameras, as varied as those that people point at rooms."""

import dataclasses

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.room import Room

_ASPECTS = (4 / 3, 3 / 2, 16 / 9, 1, 3 / 4, 2 / 3, 9 / 16)
_ASPECT_SHARES = (0.38, 0.2, 0.1, 0.05, 0.17, 0.06, 0.04)


def random_aspect(rng: np.random.Generator) -> float:
    """Width over height."""
    return float(rng.choice(_ASPECTS, p=_ASPECT_SHARES))


def random_camera(rng: np.random.Generator, long_side: int) -> Camera:
    """Landscape or portrait, 40° to 110° along the long side, at any yaw; some look up, and some are off-centre."""
    aspect = random_aspect(rng)
    width, height = round(long_side * min(aspect, 1)), round(long_side / max(aspect, 1))
    focal = long_side / 2 / np.tan(np.radians(rng.triangular(40, 72, 110)) / 2)
    pitch = np.radians(rng.normal(-8, 9) if rng.random() < 0.85 else rng.uniform(-35, 30))
    camera = Camera(width, height, focal, (width - 1) / 2, (height - 1) / 2, yaw=rng.uniform(-np.pi, np.pi))
    if rng.random() < 0.15:  # Cropped, or with its verticals straightened as in a property listing.
        cx, cy = camera.cx + rng.normal(0, 0.06) * width, camera.cy + rng.normal(-0.05, 0.1) * height
        return dataclasses.replace(camera, cx=cx, cy=cy, pitch=pitch / 4)
    return dataclasses.replace(camera, pitch=pitch, roll=np.radians(rng.normal(0, 2 if rng.random() < 0.85 else 6)))


def clear_type(room: Room) -> int | None:
    """A view's room type, if it has one and every surface in it has over 2% of the picture."""
    seen = room.face_polygons()
    is_clear = min(map(polygons.area, seen.values())) > 0.02 * room.camera.width * room.camera.height
    return room.layout().type if is_clear and len(seen.keys() - {0, 1}) < 4 else None


def barrel_pixels(size: tuple[int, int], grid: tuple[int, int], barrel: float) -> Float[np.ndarray, "rows columns 2"]:
    """For each cell of a grid over a distorted picture, the pixel that it shows of the straight one.

    A point at radius r shows the one at r (1 - barrel) / (1 - barrel r²), where the corners are at 1.
    """
    x, y = np.meshgrid(
        *(
            ((np.arange(cells, dtype=np.float32) + 0.5) / cells - 0.5) * side
            for side, cells in zip(size, grid, strict=True)
        )
    )
    factor = np.float32(1 - barrel) / (1 - np.float32(4 * barrel / np.square(size).sum()) * (x * x + y * y))
    return cv2.merge([x * factor + (size[0] - 1) / 2, y * factor + (size[1] - 1) / 2])
