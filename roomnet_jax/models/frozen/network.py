"""RoomNet's recurrent block with what the paper does not have: an attention stem, and dense outputs."""

import dataclasses
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.geometry.room_types import NUM_CHANNELS, ROOM_TYPES
from roomnet_jax.layers import Maps
from roomnet_jax.models.dinov2.neck import Kept, Neck
from roomnet_jax.models.roomnet.layers import Valid
from roomnet_jax.models.roomnet.network import Architecture, EncoderDecoder, RoomNet, Stem, head


@dataclasses.dataclass(frozen=True)
class FrozenArchitecture(Architecture):
    attention_width: int = 0
    """Above 0, the input is a frozen encoder's features, and `Neck` takes the place of `stem`."""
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


class FrozenOutputs(NamedTuple):
    heatmaps: Float[Array, "*batch rows columns 48"]
    type_logits: Float[Array, "*batch 11"]
    dense: DenseOutputs | None


class _EncoderDecoder(EncoderDecoder):
    shape: FrozenArchitecture

    @nn.nowrap
    def heads(self, stem: Maps, bottleneck: Maps, decoded: Maps) -> FrozenOutputs:
        shape = self.shape
        x = decoded + stem if shape.residual and shape.steps else decoded
        summary = bottleneck.mean((1, 2)) if shape.pooled_type else jax.lax.collapse(bottleneck, 1)
        dense = None
        if shape.dense_head:
            maps = head("dense", jnp.concatenate([x, stem], axis=-1), (shape.dense_head,), 13)
            classes, edges, room_normals, normals, furniture = jnp.split(maps, (3, 6, 9, 12), axis=-1)
            dense = DenseOutputs(RoomMaps(classes, edges - 3, room_normals), normals, furniture[..., 0])
        return FrozenOutputs(
            heatmaps=head("heatmaps", x, (shape.heatmap_head,), NUM_CHANNELS),
            type_logits=head("type", summary, shape.type_head, len(ROOM_TYPES)),
            dense=dense,
        )


class FrozenRoomNet(RoomNet):
    """`aspect` is each photo's width over its height."""

    shape: FrozenArchitecture

    @nn.compact
    def __call__(
        self, inputs: Maps, valid: Valid | None = None, aspect: Any = None, kept: Kept | None = None
    ) -> FrozenOutputs:
        shape, x = self.shape, inputs.astype(self.dtype)
        valid = jnp.ones(len(inputs), bool) if valid is None else valid
        if shape.attention_width:
            sizes = shape.attention_width, shape.attention_depth, shape.attention_heads, shape.rotary, shape.dec4[-1]
            x = Neck(*sizes, shape.dropout, self.train, name="stem")(x, aspect, kept).astype(self.dtype)
        else:
            x = Stem(shape.stem, shape.dropout, self.train, self.remat, name="stem")(x, valid)
        return self.recur(_EncoderDecoder, x, valid)
