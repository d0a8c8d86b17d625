"""SegNet's 2×2 max-pooling that remembers where each maximum was, and the unpooling that puts it back there."""

import jax.numpy as jnp
from jaxtyping import Array, Float, Int8


def max_pool(x: Float[Array, "batch 2*h 2*w c"]) -> tuple[Float[Array, "batch h w c"], Int8[Array, "batch h w c"]]:
    """The maxima, and their places from 0 to 3 in reading order. A tie goes to the first, and so does its gradient."""
    batch, height, width, channels = x.shape
    windows = x.reshape(batch, height // 2, 2, width // 2, 2, channels)
    best = windows[:, :, 0, :, 0]
    places = jnp.zeros(best.shape, jnp.int8)
    for place in (1, 2, 3):
        candidate = windows[:, :, place // 2, :, place % 2]
        wins = candidate > best
        best, places = jnp.where(wins, candidate, best), jnp.where(wins, place, places)
    return best, places


def unpool(x: Float[Array, "batch h w c"], places: Int8[Array, "batch h w c"]) -> Float[Array, "batch 2*h 2*w c"]:
    batch, height, width, channels = x.shape
    chosen = places[:, :, None, :, None] == jnp.arange(4, dtype=jnp.int8).reshape(2, 1, 2, 1)
    return jnp.where(chosen, x[:, :, None, :, None], 0).reshape(batch, 2 * height, 2 * width, channels)
