"""A small network that marks furniture from the frozen encoder's features.

RoomNet's own furniture map serves the fit. It also learns from Hedau's masks, which count lamps and shelves as wall.
"""

import flax.linen as nn
from jaxtyping import Array, Float

from roomnet_jax.models.layers import Maps, unfold

ENLARGED = 4
"""Output cells to a patch, along each side."""


class FurnitureFinder(nn.Module):
    width: int
    train: bool = False

    @nn.compact
    def __call__(self, features: Maps) -> Float[Array, "batch 4*rows 4*columns"]:
        """Returns logits."""
        x = nn.Dropout(0.2, broadcast_dims=(1, 2), deterministic=not self.train)(features.astype("float32"))
        x = nn.Dense(self.width)(x)
        for _ in range(2):
            x += nn.Dense(self.width)(nn.gelu(nn.Conv(self.width, (3, 3))(nn.LayerNorm()(x))))
        return unfold(nn.Dense(ENLARGED**2)(nn.LayerNorm()(x)), ENLARGED)[..., 0]
