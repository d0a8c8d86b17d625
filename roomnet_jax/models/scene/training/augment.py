"""Other light, colour, sharpness and noise, and now and then a patch such as a watermark. It runs on the device."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

Image = Float[Array, "side side 3"]


def augment(image: Image, key: Array) -> Image:
    """From 0 to 255, and back."""
    image /= 255
    for change, own_key in zip((_recolour, _refocus, _add_noise, _add_patch), jax.random.split(key, 4), strict=True):
        image = change(image, own_key)
    return 255 * image.clip(0, 1)


def _recolour(image: Image, key: Array) -> Image:
    chance_key, key = jax.random.split(key)
    saturation, mixing, gamma, exposure, tint = jnp.split(jax.random.normal(key, (15,)), (1, 10, 11, 12))
    grey = image.mean(-1, keepdims=True)
    colour = (image - grey) * jnp.exp(0.25 * saturation) * jax.random.bernoulli(chance_key, 0.95)
    image = grey + colour @ (jnp.eye(3) + 0.15 * mixing.reshape(3, 3))
    return image.clip(1e-4, 1) ** jnp.exp(0.22 * gamma) * jnp.exp(0.1 * exposure + 0.04 * tint)


def _refocus(image: Image, key: Array) -> Image:
    strength, choice = jax.random.uniform(key, (2,))
    steps = jnp.arange(len(image))
    kernel = jax.nn.softmax(-0.5 * ((steps[:, None] - steps) / (0.5 + 1.3 * strength**2)) ** 2)
    soft = jnp.einsum("ij,jkc,lk->ilc", kernel, image, kernel)
    return jnp.select([choice < 0.3, choice < 0.5], [soft, 1.8 * image - 0.8 * soft], image)


def _add_noise(image: Image, key: Array) -> Image:
    chance_key, key = jax.random.split(key)
    strength, choice = jax.random.uniform(chance_key, (2,))
    return image + (choice < 0.3) * 0.03 * strength * jax.random.normal(key, image.shape)


def _add_patch(image: Image, key: Array) -> Image:
    choice, x, y, width, height, *colour = jax.random.uniform(key, (8,))
    steps = jnp.linspace(0, 1, len(image))
    inside = (jnp.abs(steps - x) < 0.14 * width) & (jnp.abs(steps - y) < 0.08 * height)[:, None]
    return jnp.where(inside[..., None] & (choice < 0.15), 0.3 * image + 0.7 * jnp.array(colour), image)
