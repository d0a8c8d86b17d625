"""The 3×3 convolution. On a CPU, wide layers use Winograd's F(4×4, 3×3), which needs a quarter of the products.

Its results differ from the plain sum's by about 0.001% of their range.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from roomnet_jax import compilation
from roomnet_jax.layers import Maps

Kernel = Float[Array, "3 3 inputs outputs"]

_INPUT = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
_KERNEL = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], np.float32) / 24
_OUTPUT = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32)
_WIDE = 32  # channels. Narrower layers gain nothing.


def convolve(x: Maps, kernel: Kernel) -> Maps:
    """With zero padding. Accelerators choose their own method, and bfloat16 is too coarse for Winograd's."""
    gains = min(kernel.shape[2:]) >= _WIDE and x.shape[1] % 4 == x.shape[2] % 4 == 0
    if gains and x.dtype == jnp.float32 and compilation.platform() == "cpu":
        return winograd(x, kernel)
    layout = "NHWC", "HWIO", "NHWC"
    return jax.lax.conv_general_dilated(x, kernel.astype(x.dtype), (1, 1), "SAME", dimension_numbers=layout)


@jax.custom_vjp
def winograd(x: Maps, kernel: Kernel) -> Maps:
    return _from_tiles(_tiles(x), kernel)


def _tiles(x: Maps) -> Float[Array, "6 6 batch rows/4 columns/4 channels"]:
    """The transform of each 6×6 patch, one axis at a time."""
    x = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
    for axis in (-2, -3):
        parts = [jax.lax.slice_in_dim(x, start, x.shape[axis] - 5 + start, 4, x.ndim + axis) for start in range(6)]
        x = jnp.stack([sum(w * part for w, part in zip(row, parts, strict=True) if w) for row in _INPUT])
        x = jax.lax.optimization_barrier(x)  # Fused, the first axis would be worked out again for every use.
    return x


def _from_tiles(tiles: Array, kernel: Kernel) -> Maps:
    batch, rows, columns, inputs = tiles.shape[2:]
    kernels = (np.kron(_KERNEL, _KERNEL) @ _after(tiles, kernel).reshape(9, -1)).reshape(36, inputs, -1)
    y = np.kron(_OUTPUT, _OUTPUT) @ (tiles.reshape(36, -1, inputs) @ kernels).reshape(36, -1)
    y = y.reshape(4, 4, batch, rows, columns, -1).transpose(2, 3, 0, 4, 1, 5)
    return y.reshape(batch, 4 * rows, 4 * columns, -1)


def _gradients(saved: tuple[Maps, Kernel], dy: Maps) -> tuple[Maps, Kernel]:
    """The tiles are made again, since they take more than twice the memory of their input."""
    x, kernel = saved
    [to_kernel] = jax.vjp(functools.partial(_from_tiles, _tiles(_after(dy, x))), kernel)[1](dy)
    return winograd(_after(to_kernel, dy), kernel[::-1, ::-1].swapaxes(2, 3)), to_kernel


def _after(earlier: Array, x: Array) -> Array:
    """`x`, made to wait for `earlier`. Left to choose the order, XLA holds gigabytes of transforms at once."""
    return x + 0 * earlier[(0,) * earlier.ndim]


winograd.defvjp(lambda x, kernel: (winograd(x, kernel), (x, kernel)), _gradients)
