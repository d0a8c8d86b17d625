"""The few pieces that all of the networks share."""

import flax.linen as nn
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
