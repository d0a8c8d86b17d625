"""Shows the network a steeply tilted photo level, since it has seen few others, and turns its answer back."""

from collections.abc import Callable

import cv2
import numpy as np

from roomnet_jax.geometry.camera import rescaling, rotation_matrix
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo, size_of

STEEP = np.radians(15)
_SIDE = 700

Arrays = dict[str, np.ndarray]


def levelled(network: Callable[[Photo], Arrays], photo: Photo, roll: float) -> Arrays:
    """The network's outputs for the photo, from a copy that is turned by its `roll` inside a larger picture."""
    photo = photos.shrink(photo, _SIDE)
    size, turn = np.array(size_of(photo)), rotation_matrix(0, 0, roll)
    in_pixels = turn[:2, :2].T  # A picture's y runs down.
    level_size = np.ceil(np.abs(in_pixels) @ size).astype(int)
    to_level = np.eye(3)
    to_level[:2] = np.c_[in_pixels, (level_size - 1) / 2 - in_pixels @ (size - 1) / 2]
    outputs = network(cv2.warpAffine(photo, to_level[:2], level_size.tolist(), borderMode=cv2.BORDER_REPLICATE))

    def turned_back(values: np.ndarray) -> np.ndarray:
        grid = size_of(values)
        to_cells = rescaling(tuple(level_size), grid) @ to_level @ rescaling(grid, tuple(size))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, to_cells[:2], grid, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    outputs = {name: turned_back(each) if each.ndim > 1 else each for name, each in outputs.items()}
    for name in ("normals", "room_normals"):
        outputs[name] = outputs[name] @ turn.astype(np.float32)
    # Lengths in the picture are fractions of its diagonal, which is now shorter.
    growth = np.linalg.norm(level_size) / np.linalg.norm(size)
    for name in ("depth", "room_depth"):
        outputs[name] = outputs[name] - np.float32(np.log(growth))
    log_focal, *centre, pitch, left_over = outputs["camera"]
    outputs["camera"] = np.r_[log_focal + np.log(growth), growth * in_pixels.T @ centre, pitch, roll + left_over]
    return outputs
