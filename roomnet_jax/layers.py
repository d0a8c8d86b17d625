"""The few pieces that all of the networks share."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

Maps = Float[Array, "batch rows columns channels"]

HE = nn.initializers.variance_scaling(2, "fan_in", "normal")


def space_to_depth(x: Maps, factor: int) -> Maps:
    """Moves each square of cells into the channels of one."""
    batch, rows, columns, _ = x.shape
    x = x.reshape(batch, rows // factor, factor, columns // factor, factor, -1)
    return x.swapaxes(2, 3).reshape(batch, rows // factor, columns // factor, -1)


def depth_to_space(x: Maps, factor: int) -> Maps:
    """Spreads each cell's channels over a square of finer cells."""
    batch, rows, columns, _ = x.shape
    x = x.reshape(batch, rows, columns, factor, factor, -1)
    return x.swapaxes(2, 3).reshape(batch, rows * factor, columns * factor, -1)


def doubled(x: Maps) -> Maps:
    """Bilinear enlargement. `jax.image.resize` does it with dense matrices, which takes far longer."""
    for axis in (1, 2):
        padded = jnp.pad(x, [(int(each == axis),) * 2 for each in range(x.ndim)], mode="edge")
        before, after = (jax.lax.slice_in_dim(padded, start, start + x.shape[axis], axis=axis) for start in (0, 2))
        halves = jnp.stack([0.75 * x + 0.25 * before, 0.75 * x + 0.25 * after], axis=axis + 1)
        x = jax.lax.collapse(halves, axis, axis + 2)
    return x
