"""Maps of unit vectors in camera space: x right, y up, z towards the viewer."""

from types import ModuleType
from typing import Any

import cv2
import numpy as np
from jaxtyping import Float

Normals = Float[np.ndarray, "*pixels 3"]
Axes = Float[np.ndarray, "3 3"]
"""The room's three Manhattan directions in camera space, one in each row."""


def unit(vectors: Any, xp: ModuleType = np) -> Any:
    """The vectors at length 1. Zero stays zero."""
    x, y, z = xp.split(vectors, 3, axis=-1)  # A sum along so short an axis is slow, in NumPy and in XLA.
    return vectors / xp.sqrt(x * x + y * y + z * z + 1e-12)


def angles(first: Normals, second: Normals) -> Float[np.ndarray, "*pixels"]:
    """In degrees."""
    return np.degrees(np.arccos(np.einsum("...i,...i", unit(first), unit(second)).clip(-1, 1)))


def resize(normals: Normals, size: tuple[int, int]) -> Normals:
    """A map at another (width, height). Its vectors come out short where they disagree or are unknown."""
    method = cv2.INTER_AREA if size[0] < normals.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(np.asarray(normals, np.float32), size, interpolation=method)


def align(normals: Normals, axes: Axes) -> Normals:
    """Each normal, moved to the nearest of the six directions along the axes."""
    directions = np.concatenate([axes, -axes]).astype(np.float32)
    return directions[(normals @ directions.T).argmax(-1)]


def plane_axes(normal: Float[np.ndarray, "3"]) -> Float[np.ndarray, "2 3"]:
    """To the right and down, for someone who faces the plane."""
    # Walls stand upright. A floor has its far end at the top, and a ceiling at the bottom, as in the photo.
    down = np.array([0, 0, np.sign(normal[1])]) if normal[1] else np.array([0, -1, 0])
    down = unit(down - normal * (normal @ down))
    return np.array([np.cross(normal, down), down])
