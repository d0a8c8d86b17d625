"""The layout task's losses. Each takes one time step's outputs, and gives one number for each photo."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int

from roomnet_jax.datasets.samples import DenseTargets
from roomnet_jax.geometry.room_types import CHANNEL_POINT, CHANNEL_TYPE
from roomnet_jax.models.roomnet import DenseOutputs

PerPhoto = Float[Array, " batch"]
_BACKGROUND = 0.01  # The paper does not say where a Gaussian ends. This is 3 σ from its centre.


def gaussians(keypoints: Float[Array, "batch 8 2"], grid: int, sigma: float) -> Float[Array, "batch grid grid 48"]:
    """G_k of equation 1, with peaks of 1. Only the channels of the keypoints' own type mean anything."""
    offsets = jnp.arange(grid)[:, None, None] - keypoints[:, None, CHANNEL_POINT]
    profiles = jnp.exp(-jnp.square(offsets) / (2 * sigma**2))
    return profiles[:, None, :, :, 0] * profiles[:, :, None, :, 1]


def keypoint_loss(
    heatmaps: Float[Array, "batch grid grid 48"],
    target: Float[Array, "batch grid grid 48"],
    room_type: Int[Array, " batch"],
    background_weight: float,
) -> PerPhoto:
    """Equation 1's first term as Caffe computes it: half the sum of squares, over the true type's channels alone."""
    weight = jnp.where(target < _BACKGROUND, background_weight, 1)
    own_channels = room_type[:, None] == CHANNEL_TYPE
    return jnp.sum(jnp.sum(weight * jnp.square(heatmaps - target), (1, 2)) * own_channels, 1) / 2


def type_loss(logits: Float[Array, "batch 11"], room_type: Int[Array, " batch"]) -> PerPhoto:
    """Equation 1's second term, before its weight λ. It is 0 for a photo whose type is -1."""
    return optax.softmax_cross_entropy_with_integer_labels(logits, jnp.maximum(room_type, 0)) * (room_type >= 0)


def dense_losses(outputs: DenseOutputs, targets: DenseTargets) -> dict[str, PerPhoto]:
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
