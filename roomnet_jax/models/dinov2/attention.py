"""Scaled dot-product attention, in the form that suits the device."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

Heads = Float[Array, "batch heads tokens channels"]
Attend = Callable[[Heads, Heads, Heads], Heads]
"""From the queries, the keys and the values."""


def written_out(query: Heads, key: Heads, value: Heads) -> Heads:
    """On a CPU this is faster than `jax.nn.dot_product_attention`."""
    logits = jnp.matmul(query * query.shape[-1] ** -0.5, key.swapaxes(2, 3), preferred_element_type=jnp.float32)
    return jax.nn.softmax(logits).astype(value.dtype) @ value


def fused(query: Heads, key: Heads, value: Heads) -> Heads:
    """cuDNN's kernel, in bfloat16, wherever it takes the shapes. It never stores the logits."""
    tokens, channels = query.shape[2:]
    if tokens % 2 or channels % 8:
        return written_out(query, key, value)
    inputs = (each.swapaxes(1, 2).astype(jnp.bfloat16) for each in (query, key, value))
    return jax.nn.dot_product_attention(*inputs, implementation="cudnn").swapaxes(1, 2).astype(value.dtype)


def can_fuse() -> bool:
    """Whether the device is an NVIDIA GPU, from Ampere on."""
    device = jax.local_devices()[0]
    return "NVIDIA" in device.device_kind and float(device.compute_capability) >= 8
