"""A picture of the heatmaps at each time step, as in the paper's Figure 5."""

import colorsys

import numpy as np

from roomnet_jax.geometry.room_types import MAX_KEYPOINTS, ROOM_TYPES
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.roomnet.network import Outputs

_TILE = (160, 160)
_COLOURS = np.array([colorsys.hsv_to_rgb(point / MAX_KEYPOINTS, 1, 255) for point in range(MAX_KEYPOINTS)])


def draw_heatmaps(photo: Photo, outputs: Outputs) -> Photo:
    """The photo, then each step's heatmaps for the type that it predicts, with one colour for each keypoint."""
    tiles = [photo]
    for heatmaps, logits in zip(np.asarray(outputs.heatmaps)[:, 0], np.asarray(outputs.type_logits)[:, 0], strict=True):
        kind = ROOM_TYPES[logits.argmax()]
        tiles.append((heatmaps[..., kind.channels].clip(0) @ _COLOURS[: kind.size]).clip(0, 255).astype(np.uint8))
    return np.hstack([photos.resize(tile, _TILE) for tile in tiles])
