"""Matrix products in bfloat16 for a CPU that has it, which takes a sixth off a training step.

XLA has a fast kernel only from bfloat16 to float32 and for some layouts, so Flax's own `dtype` is slower there.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array


def dot_general(x: Array, kernel: Array, *_: Any, **__: Any) -> Array:
    """For `nn.Dense`."""
    return _product(x.reshape(-1, x.shape[-1]), kernel).reshape(*x.shape[:-1], -1)


@jax.custom_vjp
def _product(x: Array, kernel: Array) -> Array:
    return _forward(x, kernel)[0]


def _forward(x: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    rounded = x.astype(jnp.bfloat16), kernel.astype(jnp.bfloat16)
    return jnp.matmul(*rounded, preferred_element_type=jnp.float32), rounded


def _backward(rounded: tuple[Array, Array], dy: Array) -> tuple[Array, Array]:
    (x, kernel), dy = rounded, dy.astype(jnp.bfloat16)
    # Flattened, the transpose is really made. XLA would otherwise choose a layout that it has no fast kernel for.
    transposed = jax.lax.optimization_barrier(x.T.ravel()).reshape(x.shape[::-1])
    dx = jnp.einsum("ik,jk->ij", dy, kernel, preferred_element_type=jnp.float32)
    return dx, jnp.matmul(transposed, dy, preferred_element_type=jnp.float32)


_product.defvjp(_forward, _backward)
