"""A small U-Net that corrects the scene network's chances of each material, and says where the photo's true edges are.

The chances are then spread as far as those edges by a domain transform, as in Chen et al. (2016).
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array

from roomnet_jax.geometry.materials import Material
from roomnet_jax.layers import HE, Maps, doubled, space_to_depth

_MULTIPLES = (2, 3, 4, 6, 8)
"""Of the width, at each halving of the picture."""
_PASSES = 2
_COMPARED = (Material.PAINT, Material.FLOOR, Material.CEILING)
_CELL, _CELLS = 16, 5
"""A material's usual colour is taken over this many cells of this many pixels."""


class Refiner(nn.Module):
    """`photos` run from 0 to 255, and `chances` from 0 to 1. Their side is a multiple of 32. Returns logits."""

    width: int

    @nn.compact
    def __call__(self, photos: Maps, chances: Maps) -> Maps:
        light = jnp.log(photos + 12.0)
        detail = jnp.concatenate(
            [_steps(light), *(_unlikeness(light, chances[..., each, None]) for each in _COMPARED)], -1
        )
        colours = 2 * (light - jnp.log(130.0))
        x = jnp.concatenate([space_to_depth(detail, 2), _pooled(jnp.concatenate([colours, 2 * chances], -1), 2)], -1)

        skips = []
        for level, multiple in enumerate(_MULTIPLES):
            x = _Block()(nn.Dense(multiple * self.width)(space_to_depth(x, 2) if level else x))
            skips.append(x)
        for skip in skips[-2::-1]:
            x = _Block()(skip + doubled(nn.Dense(skip.shape[-1])(x)))

        x = nn.leaky_relu(doubled(nn.Dense(self.width)(nn.RMSNorm()(x))) + nn.Dense(self.width)(detail), 0.1)
        heads = nn.Dense(len(Material) + 2 * _PASSES, kernel_init=nn.initializers.zeros)(x)
        logits, edginess = jnp.split(heads, [len(Material)], axis=-1)
        logits = 3 * logits + jnp.log(chances + 0.01)
        for number in range(2 * _PASSES):
            axis = 1 + number % 2
            change = jnp.abs(light - jnp.roll(light, 1, axis)).mean(-1, keepdims=True)
            distance = jnp.exp(3 * edginess[..., number, None].clip(-2, 2)) * (0.1 + 10 * change)
            logits = _spread(logits, jnp.exp(-distance), axis)
        return logits


def _spread(values: Maps, carried: Maps, axis: int) -> Maps:
    """Each pixel takes a share of the one before it along the axis, and then of the one after it."""

    def step(last: Array, line: tuple[Array, Array]) -> tuple[Array, Array]:
        own, share = line
        return (own + share * (last - own),) * 2

    values, carried = jnp.moveaxis(values, axis, 0), jnp.moveaxis(carried, axis, 0)
    _, values = jax.lax.scan(step, values[0], (values, carried))
    _, values = jax.lax.scan(step, values[-1], (values, jnp.roll(carried, -1, 0)), reverse=True)
    return jnp.moveaxis(values, 0, axis)


class _Block(nn.Module):
    @nn.compact
    def __call__(self, x: Maps) -> Maps:
        y = nn.relu(nn.Conv(x.shape[-1], (3, 3), kernel_init=HE)(nn.RMSNorm()(x)))
        return x + nn.Conv(x.shape[-1], (3, 3))(y) / 2


def _steps(light: Maps) -> Maps:
    """White trim on a white wall is a step of a few grey levels, so small steps are magnified."""
    padded = jnp.pad(light.mean(-1, keepdims=True), ((0, 0), (1, 1), (1, 1), (0, 0)), mode="edge")
    steps = [padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2], padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]]
    return jnp.arcsinh(40 * jnp.concatenate(steps, -1)) / 2


def _unlikeness(light: Maps, chance: Maps) -> Maps:
    """How far each pixel is from a material's usual colour nearby: in brightness, and in hue."""
    sums = _pooled(jnp.concatenate([light, jnp.ones_like(chance)], -1) * (chance**4 + 1e-4), _CELL)
    sums += 0.1 * nn.avg_pool(sums, (_CELLS, _CELLS), padding="SAME")
    usual = jax.image.resize(sums[..., :3] / sums[..., 3:], light.shape, "linear")
    brightness: Array = (light - usual).mean(-1, keepdims=True)
    hue = jnp.abs(light - usual - brightness).sum(-1, keepdims=True)
    return jnp.arcsinh(jnp.concatenate([10 * brightness, 20 * hue], -1)) / 2


def _pooled(x: Maps, factor: int) -> Maps:
    return nn.avg_pool(x, (factor, factor), (factor, factor))
