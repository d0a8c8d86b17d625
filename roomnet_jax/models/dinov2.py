"""DINOv2 (Oquab et al. 2023), the frozen encoder of the shipped model."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float, UInt8

PATCH = 14
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Attention(nn.Module):
    """Multi-head self-attention."""

    heads: int

    @nn.compact
    def __call__(self, x: Float[Array, "batch tokens width"]) -> Float[Array, "batch tokens width"]:
        batch, tokens, width = x.shape
        query, key, value = (
            nn.Dense(width, name=name)(x).reshape(batch, tokens, self.heads, -1).swapaxes(1, 2)
            for name in ("query", "key", "value")
        )
        weights = nn.softmax((query * query.shape[-1] ** -0.5) @ key.swapaxes(2, 3))
        return nn.Dense(width, name="out")((weights @ value).swapaxes(1, 2).reshape(x.shape))


class Block(nn.Module):
    """A pre-norm transformer block with a learned scale on each branch."""

    heads: int
    expansion: int = 4

    @nn.compact
    def __call__(self, x: Float[Array, "batch tokens width"]) -> Float[Array, "batch tokens width"]:
        width = x.shape[-1]
        y = Attention(self.heads, name="attention")(nn.LayerNorm(name="norm1")(x))
        x += y * self.param("scale1", nn.initializers.ones, (width,))
        y = nn.Dense(self.expansion * width, name="fc1")(nn.LayerNorm(name="norm2")(x))
        y = nn.Dense(width, name="fc2")(nn.gelu(y, approximate=False))
        return x + y * self.param("scale2", nn.initializers.ones, (width,))


class DinoV2(nn.Module):
    """Returns the patch tokens after each of the blocks in `taps` (counted from 1), normalised and joined."""

    width: int
    heads: int
    taps: tuple[int, ...]

    @nn.compact
    def __call__(self, images: UInt8[Array, "batch size size 3"]) -> Float[Array, "batch rows columns features"]:
        x = (images / 255 - jnp.array(_IMAGENET_MEAN)) / jnp.array(_IMAGENET_STD)
        x = nn.Conv(self.width, (PATCH, PATCH), strides=PATCH, padding="VALID", name="patches")(x)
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
