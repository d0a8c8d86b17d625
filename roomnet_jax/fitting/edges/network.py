"""A small network that looks at a strip of the photo, and says where across it the room's edge lies."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from roomnet_jax.fitting.edges.strips import COLUMNS
from roomnet_jax.layers import HE

CHOICES = 48
OFFSETS = np.arange(CHOICES) - (CHOICES - 1) / 2
"""Where the edge may be, in columns from the strip's middle."""


class EdgeFinder(nn.Module):
    """Returns logits over `OFFSETS`. In training all are equally likely, so where the edge is hidden they are level."""

    width: int

    @nn.compact
    def __call__(
        self, strips: Float[Array, "batch 16 64 3"], kinds: Int[Array, " batch"]
    ) -> Float[Array, "batch choices"]:
        x = jnp.log(strips.astype(jnp.float32) + 12)
        steps = jnp.pad(x[:, :, 2:] - x[:, :, :-2], ((0, 0), (0, 0), (1, 1), (0, 0)))
        brightness = steps.mean(-1, keepdims=True)
        # The corner between two plain walls is a step of a few grey levels, so small steps are magnified.
        x = jnp.concatenate([2 * (x - x.mean((1, 2, 3), keepdims=True)), jnp.arcsinh(40 * brightness) / 2], -1)
        x = nn.relu(nn.Conv(self.width // 2, (2, 5), (2, 1), kernel_init=HE)(x))
        x = nn.relu(nn.Conv(self.width, (2, 3), (2, 1), kernel_init=HE)(x))
        x = nn.Dense(self.width)(jnp.concatenate([x.mean(1), x.max(1), x.min(1)], -1))
        x += nn.Embed(3, self.width)(kinds)[:, None]
        for dilation in (1, 2, 4, 8):
            y = nn.LayerNorm()(x)
            y = nn.Conv(self.width, (3,), kernel_dilation=dilation, kernel_init=HE)(y)
            x += nn.Dense(self.width)(nn.relu(y + nn.Dense(self.width)(y.max(1, keepdims=True))))
        margin = (COLUMNS - CHOICES) // 2
        return nn.Dense(1, kernel_init=nn.initializers.zeros)(nn.LayerNorm()(x))[:, margin:-margin, 0]
