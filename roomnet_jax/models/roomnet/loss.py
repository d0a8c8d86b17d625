"""Equation 1 and its targets. Each loss takes one time step's outputs, and gives one number for each photo."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.room_types import CHANNEL_POINT, CHANNEL_TYPE, MAX_KEYPOINTS

PerPhoto = Float[Array, " batch"]
_BACKGROUND = 0.01  # The paper does not say where a Gaussian ends. This is 3 σ from its centre.


class KeypointTargets(NamedTuple):
    type: Any
    """-1 where it is unknown, or none of the 11."""
    keypoints: Any
    """(8, 2) in cells, padded with zeros."""


def keypoint_targets(layout: Layout | None, grid: int) -> KeypointTargets:
    room_type, keypoints = -1, np.zeros((MAX_KEYPOINTS, 2), np.float32)
    if layout and layout.type is not None and layout.keypoints is not None:
        room_type = layout.type
        keypoints[: len(layout.keypoints)] = rescale(layout.keypoints, layout.size, (grid, grid))
    return KeypointTargets(np.int32(room_type), keypoints)


def gaussians(keypoints: Float[Array, "batch 8 2"], grid: int, sigma: float = 5) -> Float[Array, "batch grid grid 48"]:
    """G_k of equation 1, with peaks of 1. Only the channels of the keypoints' own type mean anything."""
    offsets = jnp.arange(grid)[:, None, None] - keypoints[:, None, CHANNEL_POINT]
    profiles = jnp.exp(-jnp.square(offsets) / (2 * sigma**2))
    return profiles[:, None, :, :, 0] * profiles[:, :, None, :, 1]


def keypoint_loss(
    heatmaps: Float[Array, "batch grid grid 48"],
    target: Float[Array, "batch grid grid 48"],
    room_type: Int[Array, " batch"],
    background_weight: float = 0.2,
) -> PerPhoto:
    """Equation 1's first term as Caffe computes it: half the sum of squares, over the true type's channels alone."""
    weight = jnp.where(target < _BACKGROUND, background_weight, 1)
    own_channels = room_type[:, None] == CHANNEL_TYPE
    return jnp.sum(jnp.sum(weight * jnp.square(heatmaps - target), (1, 2)) * own_channels, 1) / 2


def type_loss(logits: Float[Array, "batch 11"], room_type: Int[Array, " batch"]) -> PerPhoto:
    """Equation 1's second term, before its weight λ. It is 0 for a photo whose type is -1."""
    return -(jax.nn.log_softmax(logits) * jax.nn.one_hot(room_type, logits.shape[-1])).sum(-1)
