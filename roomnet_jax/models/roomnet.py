"""RoomNet (Lee et al. 2017): a stem, then an encoder-decoder that is run for several time steps."""

import dataclasses
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.geometry.room_types import NUM_CHANNELS, ROOM_TYPES
from roomnet_jax.models.layers import HE, ConvBlock, Maps, Step, Valid
from roomnet_jax.models.pooling import max_pool, unpool
from roomnet_jax.models.stems import FeatureStem, Kept, SegNetStem

Memory = dict[str, list[Maps]]


@dataclasses.dataclass(frozen=True)
class Architecture:
    """The defaults are the paper's full model: its Figure 3, recurrent for three steps."""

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
    """At 0 there is no encoder-decoder, and the heads read the stem."""
    memory: bool = True
    feedback: bool = False
    stacked: bool = False
    """Each step has weights of its own, and reads the decoder before it in place of the stem."""
    skips: bool = False

    # Beyond the paper.
    attention_width: int = 0
    """Above 0, the input is a frozen encoder's features, and `FeatureStem` takes the place of `stem`."""
    attention_depth: int = 0
    attention_heads: int = 2
    rotary: bool = False
    residual: bool = False
    """The heads read the sum of the decoder and the stem, so those of a run without steps are a good start."""
    pooled_type: bool = False
    """The type head reads the mean of the cells, so the network can run at another size than it was trained at."""
    dense_head: int = 0
    """Above 0, the width of a head that gives `DenseOutputs`."""


class DenseOutputs(NamedTuple):
    """Classes, edges and furniture are logits. The normals are not normalised."""

    room: RoomMaps
    normals: Any
    furniture: Any


class Outputs(NamedTuple):
    """`RoomNet` puts the time step first, before the batch."""

    heatmaps: Float[Array, "*batch rows columns 48"]
    type_logits: Float[Array, "*batch 11"]
    dense: DenseOutputs | None


class EncoderDecoder(nn.Module):
    """One time step: the dashed block of Figure 3, and the heads."""

    shape: Architecture
    train: bool

    @nn.compact
    def __call__(self, x: Maps, previous: Memory, valid: Valid, step: Step) -> tuple[Memory, Outputs]:
        shape, inputs = self.shape, x
        dropout = nn.Dropout(shape.dropout, deterministic=not self.train)
        now: Memory = {}

        def block(name: str, x: Maps) -> Maps:
            steps = 1 if shape.stacked else shape.steps
            layers = ConvBlock(getattr(shape, name), self.train, steps, shape.memory and steps > 1, name=name)
            now[name] = layers(x, valid, step, previous.get(name))
            return now[name][-1]

        def head(name: str, x: Array, widths: tuple[int, ...], outputs: int) -> Array:
            for layer, width in enumerate(widths):
                dense = nn.Dense(width, dtype=x.dtype, kernel_init=HE, name=f"{name}{layer}")
                x = nn.relu(dense(x))
            # Starting near zero spares the first steps the work of unlearning noise in every cell.
            return nn.Dense(outputs, kernel_init=nn.initializers.normal(0.001), name=name)(x)

        if shape.feedback:
            [heatmaps] = previous.get("heatmaps", [jnp.zeros((*x.shape[:-1], NUM_CHANNELS))])
            x = jnp.concatenate([x, heatmaps.astype(x.dtype)], axis=-1)

        bottleneck = x
        if shape.steps:
            x, places4 = max_pool(enc4 := block("enc4", x))
            x, places5 = max_pool(enc5 := block("enc5", dropout(x)))
            bottleneck = dropout(x)
            x = unpool(bottleneck, places5)
            x = unpool(dropout(block("dec5", x + enc5 if shape.skips else x)), places4)
            x = block("dec4", x + enc4 if shape.skips else x)
            x = x + inputs if shape.residual else x

        summary = bottleneck.mean((1, 2)) if shape.pooled_type else bottleneck.reshape(len(x), -1)
        type_logits = head("type", summary, shape.type_head, len(ROOM_TYPES))
        now["heatmaps"] = [head("heatmaps", x, (shape.heatmap_head,), NUM_CHANNELS)]
        dense = None
        if shape.dense_head:
            maps = head("dense", jnp.concatenate([x, inputs], axis=-1), (shape.dense_head,), 13)
            classes, edges, room_normals, normals, furniture = jnp.split(maps, (3, 6, 9, 12), axis=-1)
            dense = DenseOutputs(RoomMaps(classes, edges - 3, room_normals), normals, furniture[..., 0])
        return now, Outputs(now["heatmaps"][0], type_logits, dense)


class RoomNet(nn.Module):
    """`inputs` are pixels from 0 to 255, or a frozen encoder's features. `aspect` is the photo's width / height."""

    shape: Architecture
    train: bool = False
    dtype: Any = jnp.float32
    remat: bool = False

    @nn.compact
    def __call__(
        self, inputs: Maps, aspect: Float[Array, " batch"], valid: Valid | None = None, kept: Kept | None = None
    ) -> Outputs:
        shape = self.shape
        valid = jnp.ones(len(inputs), bool) if valid is None else valid
        x = inputs.astype(self.dtype)
        if shape.attention_width:
            sizes = shape.attention_width, shape.attention_depth, shape.attention_heads, shape.rotary, shape.dec4[-1]
            x = FeatureStem(*sizes, shape.dropout, self.train, name="stem")(x, aspect, kept).astype(self.dtype)
        else:
            x = SegNetStem(shape.stem, shape.dropout, self.train, self.remat, name="stem")(x, valid)
        encoder_decoder = nn.remat(EncoderDecoder) if self.remat else EncoderDecoder

        # The first step stands outside the scan, because it has no w_previous term to compute.
        core = encoder_decoder(shape, self.train, name="core")
        memory, first = core(x, {}, valid, 0)
        outputs = [jax.tree.map(lambda leaf: leaf[None], first)]
        if shape.stacked:
            for number in range(1, shape.steps):
                following = encoder_decoder(shape, self.train, name=f"core{number}")
                memory, later = following(memory["dec4"][-1], {}, valid, 0)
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
