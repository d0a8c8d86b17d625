"""The targets and the losses of the dense outputs."""

from typing import Any, NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from roomnet_jax.datasets.example import FURNITURE, Example
from roomnet_jax.geometry.maps import RoomMaps, room_maps, soft_surfaces
from roomnet_jax.io.photos import resize_ids
from roomnet_jax.models.frozen.network import DenseOutputs
from roomnet_jax.models.roomnet.loss import PerPhoto


class DenseTargets(NamedTuple):
    """Each `*_valid` map is a weight from 0 to 1 for every cell."""

    room: RoomMaps
    room_valid: RoomMaps
    normals: Any
    """Of what is visible. Their length is their weight."""
    furniture: Any
    furniture_valid: Any


def targets(example: Example, grid: int) -> DenseTargets:
    """In half precision, since a run keeps thousands of them in memory."""

    def pooled(labels: np.ndarray) -> np.ndarray:
        return cv2.resize(labels.astype(np.float32), (grid, grid), interpolation=cv2.INTER_AREA)

    ids = resize_ids(example.surfaces, (4 * grid, 4 * grid))
    if example.layout:  # The layout fills the gaps between a mask's polygons.
        ids = np.where(ids > 0, ids, example.layout.draw((4 * grid, 4 * grid)))
    shares = soft_surfaces(ids, grid)
    known = shares.sum(-1)
    normals = example.room.surface_normals() if example.room else np.zeros((5, 3))
    room = room_maps(shares / np.maximum(known, 1e-6)[..., None], normals)
    valid = RoomMaps(known**2, *(np.full_like(known, label is not None) for label in (example.layout, example.room)))

    labelled = pooled(example.furniture > 0)
    furniture = pooled(example.furniture == FURNITURE) / np.maximum(labelled, 1e-6)
    maps = DenseTargets(room, valid, pooled(example.normals), furniture, labelled)
    return jax.tree.map(lambda leaf: leaf.astype(np.float16), maps)


def losses(outputs: DenseOutputs, targets: DenseTargets) -> dict[str, PerPhoto]:
    """Means over all cells, in which a cell without a label counts as 0."""
    targets = jax.tree.map(lambda leaf: leaf.astype(jnp.float32), targets)
    room, truth, valid = outputs.room, targets.room, targets.room_valid
    per_cell = {
        "classes": optax.softmax_cross_entropy(room.classes, truth.classes) * valid.classes,
        "edges": optax.sigmoid_binary_cross_entropy(room.edges, truth.edges).sum(-1) * valid.edges,
        "room_normals": direction_loss(room.normals, truth.normals) * valid.normals,
        "normals": direction_loss(outputs.normals, targets.normals),
        "furniture": optax.sigmoid_binary_cross_entropy(outputs.furniture, targets.furniture) * targets.furniture_valid,
    }
    return {name: loss.mean((1, 2)) for name, loss in per_cell.items()}


def direction_loss(predicted: Array, truth: Array) -> Array:
    """The chord between two directions, which is near their angle, weighted by the length of `truth`."""

    def length(vectors: Array, least: float) -> Array:
        return jnp.sqrt(jnp.square(vectors).sum(-1, keepdims=True) + least**2)

    chord = predicted / length(predicted, 0.03) - truth / length(truth, 1e-4)
    return (length(chord, 0.01) * jnp.linalg.norm(truth, axis=-1, keepdims=True))[..., 0]
