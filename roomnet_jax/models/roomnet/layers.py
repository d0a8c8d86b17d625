"""RoomNet's convolutions: equation 2, with batch normalisation."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int

from roomnet_jax.layers import HE, Maps
from roomnet_jax.models.roomnet.convolution import convolve

Valid = Bool[Array, " batch"]
"""False for the rows that only pad a batch."""
Step = Int[Array, ""] | int


class StepBatchNorm(nn.Module):
    """Batch normalisation that leaves padding out, and keeps running statistics for each time step.

    The scale and the offset are shared through time. The statistics cannot be: the first step has no memory to add.
    """

    steps: int
    train: bool
    momentum: float = 0.9

    @nn.compact
    def __call__(self, x: Maps, valid: Valid, step: Step) -> Maps:
        channels = x.shape[-1]
        means = self.variable("batch_stats", "mean", jnp.zeros, (self.steps, channels))
        variances = self.variable("batch_stats", "variance", jnp.ones, (self.steps, channels))
        mean, variance = jnp.asarray(means.value)[step], jnp.asarray(variances.value)[step]
        if self.train:
            exact, weights = x.astype(jnp.float32), (valid / valid.sum())[:, None]
            mean = (weights * exact.mean((1, 2))).sum(0)
            variance = (weights * jnp.square(exact - mean).mean((1, 2))).sum(0)
            for running, now in ((means, mean), (variances, variance)):
                running.value = running.value.at[step].add((1 - self.momentum) * (now - running.value[step]))
        scale = self.param("scale", nn.initializers.ones, (channels,)) * jax.lax.rsqrt(variance + 1e-5)
        return ((x - mean) * scale + self.param("offset", nn.initializers.zeros, (channels,))).astype(x.dtype)


class ConvBlock(nn.Module):
    """3×3 convolutions with batch normalisation and ReLU. Returns each layer's output: the next step's `previous`.

    With `memory`, each layer is equation 2: h_l(t) = ReLU(w_current * h_l-1(t) + w_previous * h_l(t-1) + b). The first
    step has no `previous`, and b is the normalisation's offset.
    """

    widths: tuple[int, ...]
    train: bool
    steps: int = 1
    memory: bool = False

    @nn.compact
    def __call__(self, x: Maps, valid: Valid, step: Step = 0, previous: list[Maps] | None = None) -> list[Maps]:
        outputs = []
        for layer, width in enumerate(self.widths):
            x = convolve(x, self.param(f"w_current{layer}", HE, (3, 3, x.shape[-1], width)))
            if self.memory:
                w_previous = self.param(f"w_previous{layer}", HE, (3, 3, width, width))
                if previous is not None:
                    x += convolve(previous[layer], w_previous)
            x = nn.relu(StepBatchNorm(self.steps, self.train, name=f"norm{layer}")(x, valid, step))
            outputs.append(x)
        return outputs
