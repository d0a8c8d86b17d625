"""From examples to what a network is trained on: their views, and targets on its output grid."""

import functools
from typing import Any, NamedTuple

import cv2
import grain
import jax
import numpy as np

from roomnet_jax.datasets.example import FURNITURE, Example
from roomnet_jax.datasets.views import view
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.maps import RoomMaps, room_maps, soft_surfaces
from roomnet_jax.geometry.room_types import MAX_KEYPOINTS


class DenseTargets(NamedTuple):
    """Each `*_valid` map is a weight from 0 to 1 for every cell."""

    room: RoomMaps
    room_valid: RoomMaps
    normals: Any
    """Of what is visible. Their length is their weight."""
    furniture: Any
    furniture_valid: Any


class KeypointTargets(NamedTuple):
    type: Any
    """-1 where it is unknown, or none of the 11."""
    keypoints: Any
    """(8, 2) in cells, padded with zeros."""


def all_views(examples: grain.MapDataset[Example], count: int) -> grain.MapDataset[Example]:
    """`count` views of each example. They depend on the example's position alone, so their features can be cached."""

    read = functools.lru_cache(maxsize=4)(examples.__getitem__)  # One example's views are often made in a row.

    def make(index: int) -> Example:
        position, number = divmod(index, count)
        example = read(position)
        assert example is not None
        # A single view is mirrored for every other example.
        return view(example, number if count > 1 else position % 2, np.random.default_rng([position, number]))

    return grain.MapDataset.range(len(examples) * count).map(make)


def keypoint_targets(example: Example, grid: int) -> KeypointTargets:
    room_type, keypoints = -1, np.zeros((MAX_KEYPOINTS, 2), np.float32)
    if (layout := example.layout) and layout.type is not None and layout.keypoints is not None:
        room_type = layout.type
        keypoints[: len(layout.keypoints)] = rescale(layout.keypoints, layout.size, (grid, grid))
    return KeypointTargets(np.int32(room_type), keypoints)


def dense_targets(example: Example, grid: int) -> DenseTargets:
    """In half precision, since a run keeps thousands of them in memory."""

    def pooled(labels: np.ndarray) -> np.ndarray:
        return cv2.resize(labels.astype(np.float32), (grid, grid), interpolation=cv2.INTER_AREA)

    ids = cv2.resize(example.surfaces, (4 * grid, 4 * grid), interpolation=cv2.INTER_NEAREST_EXACT)
    if example.layout:  # The layout fills the gaps between a mask's polygons.
        ids = np.where(ids > 0, ids, example.layout.draw((4 * grid, 4 * grid)))
    shares = soft_surfaces(ids, grid)
    known = shares.sum(-1)
    normals = example.room.surface_normals() if example.room else np.zeros((5, 3))
    room = room_maps(shares / np.maximum(known, 1e-6)[..., None], normals)
    valid = RoomMaps(known**2, *(np.full_like(known, label is not None) for label in (example.layout, example.room)))

    labelled = pooled(example.furniture > 0)
    furniture = pooled(example.furniture == FURNITURE) / np.maximum(labelled, 1e-6)
    targets = DenseTargets(room, valid, pooled(example.normals), furniture, labelled)
    return jax.tree.map(lambda leaf: leaf.astype(np.float16), targets)
