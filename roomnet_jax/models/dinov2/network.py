"""The vision transformer."""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, UInt8

from roomnet_jax.models.dinov2.attention import Attend, written_out

Tokens = Float[Array, "batch tokens width"]
Angles = Float[Array, "batch tokens pairs"]

PATCH = 14
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def normalise(images: Float[Array, "*pixels 3"]) -> Float[Array, "*pixels 3"]:
    """From RGB between 0 and 255 to what DINOv2 was trained on."""
    return (images / 255 - jnp.array(_IMAGENET_MEAN)) / jnp.array(_IMAGENET_STD)


class Attention(nn.Module):
    """Multi-head self-attention. With `angles` it is rotary (Su et al. 2021): it knows how two tokens lie."""

    heads: int
    dense: Callable[..., nn.Module] = nn.Dense
    attend: Attend = written_out

    @nn.compact
    def __call__(self, x: Tokens, angles: Angles | None = None) -> Tokens:
        batch, tokens, width = x.shape
        query, key, value = (
            self.dense(width, name=name)(x).reshape(batch, tokens, self.heads, -1).swapaxes(1, 2)
            for name in ("query", "key", "value")
        )
        if angles is not None:
            query, key = _turn(query, angles), _turn(key, angles)
        mixed = self.attend(query, key, value)
        return self.dense(width, name="out")(mixed.swapaxes(1, 2).reshape(x.shape))


def _turn(x: Float[Array, "batch heads tokens channels"], angles: Angles) -> Array:
    """Turns one pair of channels by each angle, and leaves the others."""
    first, second, others = jnp.split(x, (angles.shape[-1], 2 * angles.shape[-1]), axis=-1)
    cos, sin = jnp.cos(angles)[:, None], jnp.sin(angles)[:, None]
    return jnp.concatenate([first * cos - second * sin, first * sin + second * cos, others], axis=-1)


class Block(nn.Module):
    """A pre-norm transformer block with a learned scale on each branch."""

    heads: int
    expansion: int = 4
    drop_path: float = 0.0
    """The chance that a picture skips a branch, for training."""
    approximate_gelu: bool = False
    dense: Callable[..., nn.Module] = nn.Dense
    """With the precision that the products should have."""
    attend: Attend = written_out

    @nn.compact
    def __call__(self, x: Tokens, angles: Angles | None = None) -> Tokens:
        width = x.shape[-1]
        drop = nn.Dropout(self.drop_path, broadcast_dims=(1, 2), deterministic=False)

        y = nn.LayerNorm(name="norm1")(x)
        y = Attention(self.heads, self.dense, self.attend, name="attention")(y, angles)
        x += drop(y) * self.param("scale1", nn.initializers.ones, (width,))

        y = nn.LayerNorm(name="norm2")(x)
        y = self.dense(self.expansion * width, name="fc1")(y)
        y = self.dense(width, name="fc2")(jax.nn.gelu(y, self.approximate_gelu))
        return x + drop(y) * self.param("scale2", nn.initializers.ones, (width,))


class DinoV2(nn.Module):
    """Returns the patch tokens after each of the blocks in `taps` (counted from 1), normalised and joined."""

    width: int
    heads: int
    taps: tuple[int, ...]

    @nn.compact
    def __call__(self, images: UInt8[Array, "batch size size 3"]) -> Float[Array, "batch rows columns features"]:
        x = nn.Conv(self.width, (PATCH, PATCH), strides=PATCH, padding="VALID", name="patches")(normalise(images))
        batch, rows, columns, _ = x.shape
        initial = nn.initializers.normal(0.02)
        x += self.param("positions", initial, x.shape[1:])
        class_token = jnp.broadcast_to(self.param("class_token", initial, (self.width,)), (batch, 1, self.width))
        x = jnp.concatenate([class_token, x.reshape(batch, -1, self.width)], axis=1)

        norm = nn.LayerNorm(name="norm")
        tapped = []
        for depth in range(1, max(self.taps) + 1):
            x = Block(self.heads, name=f"block{depth}")(x)
            if depth in self.taps:
                tapped.append(norm(x[:, 1:]))
        return jnp.concatenate(tapped, axis=-1).reshape(batch, rows, columns, -1)
