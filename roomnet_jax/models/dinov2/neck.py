"""A few narrow attention blocks on an encoder's features. They learn where things lie in a room."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from roomnet_jax.layers import Maps, depth_to_space
from roomnet_jax.models.dinov2.attention import Attend, written_out
from roomnet_jax.models.dinov2.network import Block

Kept = Int[Array, "batch patches"]
"""Some of each photo's patches, counted along the rows."""


class Neck(nn.Module):
    """Adds to each patch where it lies in the unsquashed photo, shares context by attention, and doubles the grid."""

    width: int
    depth: int
    heads: int
    rotary: bool
    output_width: int
    dropout: float
    train: bool
    attend: Attend = written_out

    @nn.compact
    def __call__(self, features: Maps, aspect: Float[Array, " batch"], kept: Kept | None = None) -> Maps:
        """With `kept` it sees those patches alone, and its output is laid out as by `pick`."""
        batch, side = features.shape[:2]
        places = _places(side, aspect)
        angles = jnp.tile(_angles(side, self.width // self.heads // 4), (batch, 1, 1, 1))
        if kept is not None:
            features, places, angles = (pick(each, kept, side) for each in (features, places, angles))
        x = nn.Dropout(self.dropout, broadcast_dims=(1, 2), deterministic=not self.train)(features)
        x = nn.Dense(self.width, name="project")(x) + nn.Dense(self.width, name="place")(places)
        x, angles = jax.lax.collapse(x, 1, 3), jax.lax.collapse(angles, 1, 3)
        for number in range(self.depth):
            block = Block(self.heads, expansion=3, attend=self.attend, name=f"block{number}")
            x = block(x, angles if self.rotary else None)
        x = nn.Dense(4 * self.output_width, name="upsample")(nn.LayerNorm(name="norm")(x))
        return depth_to_space(x.reshape(*features.shape[:3], -1), 2)


def pick(maps: Array, kept: Kept, side: int) -> Array:
    """The cells under the kept patches, out of `side` × `side`, with each patch's square below the one before."""
    batch, cells, channels = len(maps), maps.shape[1] // side, maps.shape[3:]
    squares = maps.reshape(batch, side, cells, side, cells, *channels)
    return squares[jnp.arange(batch)[:, None], kept // side, :, kept % side].reshape(batch, -1, cells, *channels)


def _angles(size: int, count: int) -> Float[np.ndarray, "size size count"]:
    """Waves across the photo, each finer than the last and at the golden angle to it. They are alike at any size."""
    axis, turns = np.arange(size) / size, 2.4 * np.arange(count)
    waves = np.geomspace(1.6, 26, count) * np.array([np.cos(turns), np.sin(turns)])
    return np.stack(np.meshgrid(axis, axis), axis=-1) @ waves


def _places(size: int, aspect: Float[Array, " batch"]) -> Maps:
    axis = np.linspace(-1, 1, size)
    square = np.stack(np.meshgrid(axis, axis), axis=-1)
    angles = (square[..., None] * np.pi / 2 * np.array([1, 2, 4, 8])).reshape(size, size, -1)
    stretch = jnp.log(aspect).clip(-1, 1)[:, None, None, None]
    parts = 2 * square * jnp.exp(stretch * np.array([0.5, -0.5])), 3 * stretch, np.sin(angles), np.cos(angles)
    return jnp.concatenate([jnp.broadcast_to(p, (len(aspect), size, size, p.shape[-1])) for p in parts], axis=-1)
