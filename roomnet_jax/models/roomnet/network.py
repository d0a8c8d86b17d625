"""RoomNet as in the paper's Figure 3: a stem, then an encoder-decoder that is run for several time steps."""

import dataclasses
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from roomnet_jax.geometry.room_types import NUM_CHANNELS, ROOM_TYPES
from roomnet_jax.layers import HE, Maps
from roomnet_jax.models.roomnet.layers import ConvBlock, Step, Valid
from roomnet_jax.models.roomnet.pooling import max_pool, unpool

Memory = dict[str, list[Maps]]
"""What one time step leaves for the next: each layer's output, by block."""


@dataclasses.dataclass(frozen=True)
class Architecture:
    """The defaults are the paper's full model, recurrent for three steps."""

    stem: tuple[tuple[int, ...], ...] = ((64, 64), (128, 128), (256, 256, 256))
    enc4: tuple[int, ...] = (512, 512, 512)
    enc5: tuple[int, ...] = (512, 512, 512)
    dec5: tuple[int, ...] = (512, 512, 512)
    dec4: tuple[int, ...] = (512, 512, 256)
    type_head: tuple[int, ...] = (1024, 512)
    heatmap_head: int = 64
    dropout: float = 0.5

    # The variants of Figure 9.
    steps: int = 3
    memory: bool = True
    feedback: bool = False
    stacked: bool = False
    """Each step has weights of its own, and reads the decoder before it in place of the stem."""
    skips: bool = False


class Outputs(NamedTuple):
    """`RoomNet` puts the time step first, before the batch."""

    heatmaps: Float[Array, "*batch rows columns 48"]
    type_logits: Float[Array, "*batch 11"]


class Stem(nn.Module):
    """enc1 to enc3 of the paper's Figure 3, each followed by pooling: 320×320 pixels become 40×40 cells."""

    blocks: tuple[tuple[int, ...], ...]
    dropout: float
    train: bool
    remat: bool

    @nn.compact
    def __call__(self, x: Maps, valid: Valid) -> Maps:
        block = nn.remat(ConvBlock) if self.remat else ConvBlock
        x = x / 127.5 - 1
        for number, widths in enumerate(self.blocks, start=1):
            x, _ = max_pool(block(widths, self.train, name=f"enc{number}")(x, valid)[-1])
        return nn.Dropout(self.dropout, deterministic=not self.train)(x)


class EncoderDecoder(nn.Module):
    """One time step: the dashed block of Figure 3, and the heads."""

    shape: Architecture
    train: bool

    @nn.compact
    def __call__(self, x: Maps, previous: Memory, valid: Valid, step: Step) -> tuple[Memory, Any]:
        now, bottleneck, decoded = self.encode_and_decode(x, previous, valid, step)
        outputs = self.heads(x, bottleneck, decoded)
        return now | {"heatmaps": [outputs.heatmaps]}, outputs

    @nn.nowrap
    def encode_and_decode(self, x: Maps, previous: Memory, valid: Valid, step: Step) -> tuple[Memory, Maps, Maps]:
        shape, now = self.shape, {}
        dropout = nn.Dropout(shape.dropout, deterministic=not self.train)

        def block(name: str, x: Maps) -> Maps:
            steps = 1 if shape.stacked else shape.steps
            layers = ConvBlock(getattr(shape, name), self.train, steps, shape.memory and steps > 1, name=name)
            now[name] = layers(x, valid, step, previous.get(name))
            return now[name][-1]

        if shape.feedback:
            [heatmaps] = previous.get("heatmaps", [jnp.zeros((*x.shape[:-1], NUM_CHANNELS))])
            x = jnp.concatenate([x, heatmaps.astype(x.dtype)], axis=-1)
        if not shape.steps:  # The heads read the stem.
            return now, x, x

        enc4 = block("enc4", x)
        x, places4 = max_pool(enc4)
        enc5 = block("enc5", dropout(x))
        x, places5 = max_pool(enc5)
        bottleneck = dropout(x)

        x = unpool(bottleneck, places5)
        x = block("dec5", x + enc5 if shape.skips else x)
        x = unpool(dropout(x), places4)
        return now, bottleneck, block("dec4", x + enc4 if shape.skips else x)

    @nn.nowrap
    def heads(self, stem: Maps, bottleneck: Maps, decoded: Maps) -> Any:
        return Outputs(
            heatmaps=head("heatmaps", decoded, (self.shape.heatmap_head,), NUM_CHANNELS),
            type_logits=head("type", jax.lax.collapse(bottleneck, 1), self.shape.type_head, len(ROOM_TYPES)),
        )


def head(name: str, x: Array, widths: tuple[int, ...], outputs: int) -> Array:
    for layer, width in enumerate(widths):
        x = nn.relu(nn.Dense(width, dtype=x.dtype, kernel_init=HE, name=f"{name}{layer}")(x))
    # Starting near zero spares the first steps the work of unlearning noise in every cell.
    return nn.Dense(outputs, kernel_init=nn.initializers.normal(0.001), name=name)(x)


class RoomNet(nn.Module):
    """`images` are pixels from 0 to 255. `valid` is false for rows that only pad a batch."""

    shape: Architecture = Architecture()
    train: bool = False
    dtype: Any = jnp.float32
    remat: bool = False

    @nn.compact
    def __call__(self, images: Maps, valid: Valid | None = None) -> Any:
        return self.run(EncoderDecoder, images, valid)

    @nn.nowrap
    def run(self, kind: type[EncoderDecoder], images: Maps, valid: Valid | None) -> Any:
        valid = jnp.ones(len(images), bool) if valid is None else valid
        stem = Stem(self.shape.stem, self.shape.dropout, self.train, self.remat, name="stem")
        return self.recur(kind, stem(images.astype(self.dtype), valid), valid)

    @nn.nowrap
    def recur(self, kind: type[EncoderDecoder], x: Maps, valid: Valid) -> Any:
        """The outputs of every time step, on the stem's `x`."""
        shape, encoder_decoder = self.shape, nn.remat(kind) if self.remat else kind

        # The first step stands outside the scan, because it has no w_previous term to compute.
        core = encoder_decoder(shape, self.train, name="core")
        memory, first = core(x, {}, valid, 0)
        outputs = [jax.tree.map(lambda leaf: leaf[None], first)]
        if shape.stacked or self.is_mutable_collection("intermediates"):  # A scan cannot add to the first step's.
            for step in range(1, shape.steps):
                if shape.stacked:
                    following = encoder_decoder(shape, self.train, name=f"core{step}")
                    memory, later = following(memory["dec4"][-1], {}, valid, 0)
                else:
                    memory, later = core(x, memory, valid, step)
                outputs.append(jax.tree.map(lambda leaf: leaf[None], later))
        elif shape.steps > 1:
            updated = ["batch_stats"] if self.is_mutable_collection("batch_stats") else []
            scan = nn.scan(
                lambda core, memory, step: core(x, memory, valid, step),
                variable_broadcast=["params"] if updated else True,
                variable_carry=updated,
                split_rngs={"params": False, "dropout": True},
                unroll=shape.steps,
            )
            outputs.append(scan(core, memory, jnp.arange(1, shape.steps))[1])
        return jax.tree.map(lambda *steps: jnp.concatenate(steps), *outputs)
