"""The two ways into RoomNet's recurrent block: from pixels as in the paper, or from a frozen encoder's features."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from roomnet_jax.models.dinov2 import Block
from roomnet_jax.models.layers import ConvBlock, Maps, Valid, unfold
from roomnet_jax.models.pooling import max_pool


class SegNetStem(nn.Module):
    """enc1 to enc3 of the paper's Figure 3, each followed by pooling: 320×320 pixels become 40×40 cells."""

    blocks: tuple[tuple[int, ...], ...]
    dropout: float
    train: bool
    remat: bool

    @nn.compact
    def __call__(self, x: Maps, valid: Valid) -> Maps:
        block = nn.remat(ConvBlock) if self.remat else ConvBlock
        x = x / 127.5 - 1
        for number, widths in enumerate(self.blocks, start=1):
            x, _ = max_pool(block(widths, self.train, name=f"enc{number}")(x, valid)[-1])
        return nn.Dropout(self.dropout, deterministic=not self.train)(x)


class FeatureStem(nn.Module):
    """Adds to each patch where it lies in the unsquashed photo, shares context by attention, and doubles the grid."""

    width: int
    depth: int
    output_width: int
    dropout: float
    train: bool

    @nn.compact
    def __call__(self, features: Maps, aspect: Float[Array, " batch"]) -> Maps:
        batch, rows, columns, _ = features.shape
        x = nn.Dropout(self.dropout, broadcast_dims=(1, 2), deterministic=not self.train)(features)
        x = nn.Dense(self.width, name="project")(x) + nn.Dense(self.width, name="place")(_places(rows, aspect))
        x = x.reshape(batch, rows * columns, self.width)
        for number in range(self.depth):
            x = Block(heads=2, expansion=3, name=f"block{number}")(x)
        x = nn.Dense(4 * self.output_width, name="upsample")(nn.LayerNorm(name="norm")(x))
        return unfold(x.reshape(batch, rows, columns, -1), 2)


def _places(size: int, aspect: Float[Array, " batch"]) -> Maps:
    axis = np.linspace(-1, 1, size)
    square = np.stack(np.meshgrid(axis, axis), axis=-1)
    angles = (square[..., None] * np.pi / 2 * np.array([1, 2, 4, 8])).reshape(size, size, -1)
    stretch = jnp.log(aspect).clip(-1, 1)[:, None, None, None]
    parts = 2 * square * jnp.exp(stretch * np.array([0.5, -0.5])), 3 * stretch, np.sin(angles), np.cos(angles)
    return jnp.concatenate([jnp.broadcast_to(p, (len(aspect), size, size, p.shape[-1])) for p in parts], axis=-1)
