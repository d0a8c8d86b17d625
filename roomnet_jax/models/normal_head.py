"""The shipped fusion head: it sharpens RoomNet's coarse normals on the photo, and settles them on the fitted box."""

from types import ModuleType
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from roomnet_jax.geometry.directions import unit
from roomnet_jax.models.dinov2 import Block
from roomnet_jax.models.layers import HE, Maps, unfold

_PULL = 20.0  # How sharply a normal picks its nearest Manhattan direction.


class Evidence(NamedTuple):
    """The head's inputs, for a photo squashed to a square. RoomNet's maps have a side of `grid`."""

    photo: Any
    """(8 grid, 8 grid, 3), from 0 to 255."""
    coarse: Any
    """(grid, grid, 3): the visible normals. They are short where the mirrored pass disagrees."""
    context: Any
    """(grid, grid, 10): furniture, then the empty room's classes, edges and normals."""
    layout: Any
    """(4 grid, 4 grid, 3): the fitted box's normals."""
    axes: Any
    """(3, 3): the box's directions."""
    features: Any
    """(grid / 2, grid / 2, channels): the frozen encoder's."""

    def mirrored(self, features: Any) -> "Evidence":
        """For the mirror image, which has features of its own."""
        signs = np.array([-1, 1, 1], np.float16)
        context = self.context[:, ::-1] * np.r_[np.ones(7, np.float16), signs]
        coarse, layout = self.coarse[:, ::-1] * signs, self.layout[:, ::-1] * signs
        return Evidence(self.photo[:, ::-1], coarse, context, layout, self.axes * signs, features)


class Choice(NamedTuple):
    """What the head says about each pixel. The last two are logits, with one channel."""

    free: Any
    """A normal that heeds no constraint."""
    on_axis: Any
    on_layout: Any


def blend(choice: Choice, layout: Any, axes: Any, xp: ModuleType = np) -> Any:
    """The final normals. It works at any size, so an enlarged `choice` still gives sharp edges and flat walls."""

    def towards(normals: Any, other: Any, logit: Any) -> Any:
        return normals + (1 + xp.tanh(logit)) / 2 * (other - normals)

    free = unit(choice.free, xp)
    return unit(towards(towards(free, _aligned(free, axes, xp), choice.on_axis), layout, choice.on_layout), xp)


def _aligned(normals: Any, axes: Any, xp: ModuleType) -> Any:
    """The softmax-weighted mean of the six directions along the axes."""
    cosines = normals @ axes.T
    return unit((xp.exp(_PULL * (cosines - 0.6)) - xp.exp(-_PULL * (cosines + 0.6))) @ axes, xp)


class NormalHead(nn.Module):
    """A small U-Net. `widths` are its channels at 2, 1 and 1/2 times the grid, and its output has 4 times the grid."""

    widths: tuple[int, ...]
    train: bool = False

    @nn.compact
    def __call__(self, evidence: Evidence) -> Choice:
        photo, coarse, context, layout, axes, features = jax.tree.map(lambda leaf: leaf.astype(jnp.float32), evidence)
        fine_width, width, wide_width = self.widths

        def convolve(x: Maps, width: int) -> Maps:
            return nn.relu(nn.Conv(width, (3, 3), kernel_init=HE)(x))

        photo = _fold(photo / 64 - 2, 4)
        brightness = photo.reshape(*photo.shape[:3], -1, 3).mean(3)
        detail = 4 * (photo - jnp.tile(brightness, 16))
        fine = convolve(
            nn.Dense(fine_width)(jnp.concatenate([detail, brightness, layout[:, ::2, ::2]], -1)), fine_width
        )

        flat = nn.avg_pool(layout, (4, 4), (4, 4))
        aligned = jax.vmap(lambda normals, axes: _aligned(normals, axes, jnp))(unit(coarse, jnp), axes)
        differences = [other - coarse for other in (flat, aligned)] + [flat - context[..., -3:]]
        distances = [3 * jnp.sqrt(jnp.square(each).sum(-1, keepdims=True) + 1e-4) for each in differences]
        x = nn.Dense(width)(jnp.concatenate([_fold(fine, 2), 2 * coarse, context, *differences, *distances], -1))
        x = convolve(x, width)
        features = nn.Dropout(0.1, broadcast_dims=(1, 2), deterministic=not self.train)(features)
        wide = nn.Dense(wide_width)(features) + nn.Dense(wide_width)(_fold(x, 2))
        for _ in range(2):
            wide += nn.Dense(wide_width)(convolve(nn.Dense(wide_width // 2)(nn.LayerNorm()(wide)), wide_width // 2))
            wide = Block(heads=2, expansion=2)(jax.lax.collapse(wide, 1, 3)).reshape(wide.shape)
        wide = nn.LayerNorm()(wide)
        x = convolve(x + unfold(nn.Dense(4 * width)(wide), 2), width)
        fine = convolve(fine + unfold(nn.Dense(4 * fine_width)(x), 2), fine_width)

        last = unfold(nn.Dense(4 * 14, kernel_init=nn.initializers.normal(0.01))(fine), 2)
        weights, correction, on_axis, on_layout = jnp.split(last, (9, 12, 13), axis=-1)
        return Choice(_enlarge(coarse, weights) + 0.5 * correction, on_axis, on_layout)


def _enlarge(coarse: Maps, logits: Maps) -> Array:
    """Each fine pixel is a mixture of the 3×3 coarse cells about it. With logits of 0 it is a Gaussian blur."""
    batch, rows, columns, _ = coarse.shape
    padded = jnp.pad(coarse, ((0, 0), (1, 1), (1, 1), (0, 0)), mode="edge")
    near = jnp.stack([padded[:, y : y + rows, x : x + columns] for y in range(3) for x in range(3)], axis=3)
    nearness = -2 * np.square((np.arange(4)[:, None] - 1.5) / 4 - np.arange(-1, 2))
    prior = (nearness[:, None, :, None] + nearness[None, :, None, :]).reshape(16, 9)
    weights = nn.softmax(2 * _fold(logits, 4).reshape(batch, rows, columns, 16, 9) + prior)
    return unfold((weights @ near).reshape(batch, rows, columns, -1), 4)


def _fold(x: Maps, factor: int) -> Maps:
    """Moves each square of pixels into the channels of one."""
    batch, rows, columns, _ = x.shape
    x = x.reshape(batch, rows // factor, factor, columns // factor, factor, -1)
    return x.swapaxes(2, 3).reshape(batch, rows // factor, columns // factor, -1)
