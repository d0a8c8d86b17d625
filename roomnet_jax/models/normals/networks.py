"""The global, local and fusion networks of Wang, Fouhey and Gupta (2015). All three read 55×55 pixels."""

import dataclasses
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from roomnet_jax.layers import HE, Maps
from roomnet_jax.models.normals.edges import Edge
from roomnet_jax.models.normals.windows import CENTRE

COARSE = 20
"""The side of the global network's output."""
RECEPTIVE_FIELD, FIRST_CENTRE, STRIDE = 31, 5, 4
"""Of the fourth convolution's cells, in input pixels. A strided trunk's field is 2 less."""


@dataclasses.dataclass(frozen=True)
class Stage:
    """One network. The defaults are the published sizes."""

    name: str
    """global, local or fusion."""
    words: int = 40
    inputs: tuple[str, ...] = ("photo",)
    """The three-channel maps that it reads."""
    trunk: tuple[int, ...] = (64, 192, 384, 256)
    hidden: int = 4096
    layouts: int = 300
    dropout: float = 0.5
    # These two depart from the slides, for networks that a CPU trains.
    strided: bool = False
    """The first convolution has a stride of 2, in place of its pooling."""
    always_hidden: bool = False
    """The global network has hidden layers too."""


class Logits(NamedTuple):
    normals: Float[Array, "batch side side words"]
    classes: Float[Array, "batch classes"] | None
    """The global network's layout, or the local network's edge."""
    conv4: Float[Array, "batch 12 12 channels"]


class Trunk(nn.Module):
    widths: tuple[int, ...]
    strided: bool = False

    @nn.compact
    def __call__(self, x: Maps) -> Maps:
        def convolve(x: Maps, name: str, width: int, size: int = 3, stride: int = 1, padding: str = "SAME") -> Maps:
            return nn.relu(nn.Conv(width, (size, size), stride, padding, dtype=x.dtype, kernel_init=HE, name=name)(x))

        first, second, third, fourth = self.widths
        if self.strided:  # Without the outermost pixels, its cells lie where the pooled ones do.
            x = convolve(x[:, 1:-1, 1:-1], "conv1", first, 5, 2, "VALID")
        else:
            x = pool(convolve(x, "conv1", first, 5, 1, "VALID"))
        x = normalise_responses(x)
        x = normalise_responses(pool(convolve(x, "conv2", second)))
        # The two groups are written out, since `feature_group_count` trains several times slower on a CPU.
        groups = [
            convolve(convolve(half, f"conv3{group}", third // 2), f"conv4{group}", fourth // 2)
            for group, half in zip("ab", jnp.split(x, 2, axis=-1), strict=True)
        ]
        return jnp.concatenate(groups, axis=-1)


def pool(x: Maps) -> Maps:
    """The maximum of each 3×3 square at stride 2, for a map whose sides are odd. `nn.max_pool` is slower on a CPU."""
    x = jnp.maximum(jnp.maximum(x[:, :-1:2], x[:, 1::2]), x[:, 2::2])
    return jnp.maximum(jnp.maximum(x[:, :, :-1:2], x[:, :, 1::2]), x[:, :, 2::2])


def normalise_responses(x: Maps, size: int = 5, alpha: float = 1e-4, beta: float = 0.75) -> Maps:
    """Local response normalisation across channels, as in Caffe."""
    channels = jnp.arange(x.shape[-1])
    near = (jnp.abs(channels[:, None] - channels) <= size // 2).astype(x.dtype)
    return x * jnp.exp(-beta * jnp.log1p(alpha / size * jnp.square(x) @ near))


class NormalNetwork(nn.Module):
    """Inputs run from -1 to 1."""

    stage: Stage
    train: bool = False
    dtype: Any = jnp.float32

    @nn.compact
    def __call__(self, windows: Float[Array, "batch 55 55 channels"]) -> Logits:
        stage, dropout = self.stage, nn.Dropout(self.stage.dropout, deterministic=not self.train)
        conv4 = Trunk(stage.trunk, stage.strided, name="trunk")(windows.astype(self.dtype))
        features = jax.lax.collapse(conv4, 1)

        def output(name: str, size: int) -> Array:
            x = features
            if stage.name != "global" or stage.always_hidden:
                x = nn.relu(nn.Dense(stage.hidden, dtype=self.dtype, kernel_init=HE, name=f"{name}_hidden")(x))
            last = nn.Dense(size, dtype=self.dtype, kernel_init=nn.initializers.normal(0.001), name=name)
            return last(dropout(x)).astype(jnp.float32)

        side = COARSE if stage.name == "global" else CENTRE
        normals = output("normals", side * side * stage.words).reshape(-1, side, side, stage.words)
        classes = {"global": stage.layouts, "local": len(Edge)}.get(stage.name)
        return Logits(normals, output("classes", classes) if classes else None, conv4)
