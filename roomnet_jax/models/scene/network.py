"""A fine-tuned DINOv2, a neck of narrow attention blocks, and a light decoder that doubles the grid three times."""

import functools
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from roomnet_jax.geometry.classes import Class, Finish
from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.layers import Maps, depth_to_space, doubled, space_to_depth
from roomnet_jax.models.dinov2.attention import Attend, written_out
from roomnet_jax.models.dinov2.neck import Neck
from roomnet_jax.models.dinov2.network import Block, normalise
from roomnet_jax.models.scene.shape import KINDS, PATCH, ROOM_STRIDE, VISIBLE_STRIDE, Architecture

_ROOM_CHANNELS, _VISIBLE_CHANNELS = 10, 4 + len(Class)
_NECK_OUTPUTS = 40
_NEAR_ZERO = nn.initializers.normal(0.002)
_USUAL_CAMERA = (-0.45, 0, 0, 0, 0)


class Outputs(NamedTuple):
    """Directions are in camera space. Lengths in the picture are fractions of its diagonal."""

    room: RoomMaps
    """As if the room were empty. Classes and edges are logits, and the normals are short near an edge."""
    room_depth: Any
    """The empty room's log(metres / focal length). A photo tells that ratio far better than it tells either part."""
    normals: Any
    """Of what is visible. They are not normalised."""
    depth: Any
    """As `room_depth`, of what is visible."""
    classes: Any
    """Logits of each `Class`."""
    finishes: Any
    """Logits of each `Finish`, if the architecture has them."""
    camera: Any
    """The log focal length; the principal point's offset from the centre, right and down; the pitch; the roll."""
    camera_error: Any
    """The log of the mean absolute error that the network expects in each of those five."""
    barrel: Any
    """k, where a point at radius r would lie at r (1 - k) / (1 - k r²) without distortion, and the corners are at 1."""
    kind: Any
    """Logits of `KINDS`."""
    embedding: Any
    """The last class token and the mean of the last patch tokens: what the picture is of."""


class Encoder(nn.Module):
    """Returns the tokens after each quarter of the blocks, normalised. The first token is the class token."""

    shape: Architecture
    drop_path: float
    dense: Any
    attend: Attend
    remat: bool = False

    @nn.compact
    def __call__(self, pixels: Maps, aspect: Float[Array, " batch"]) -> list[Float[Array, "batch tokens width"]]:
        width, depth, side = self.shape.width, self.shape.depth, self.shape.input_size // PATCH
        x = self.dense(width, name="patches")(space_to_depth(pixels, PATCH))
        positions = self.param("positions", nn.initializers.normal(0.02), (side, side, width))
        x = jax.lax.collapse(x + jax.image.resize(positions, x.shape[1:], "cubic"), 1, 3)

        # A class token at each end makes their number even, as fused attention kernels need.
        class_token = jnp.broadcast_to(self.param("class_token", nn.initializers.zeros, (width,)), (len(x), 1, width))
        x = jnp.concatenate([class_token, x, class_token], axis=1)
        x += jnp.log(aspect)[:, None, None] * self.param("aspect", nn.initializers.zeros, (width,))

        block = functools.partial(
            nn.remat(Block) if self.remat else Block,
            self.shape.heads,
            drop_path=self.drop_path,
            approximate_gelu=True,
            dense=self.dense,
            attend=self.attend,
        )
        taps: list[Array] = []
        for number in range(1, depth + 1):
            x = block(name=f"block{number}")(x)
            if number % (depth // 4) == 0:
                taps.append(nn.LayerNorm(name=f"tap{len(taps) + 1}")(x[:, :-1]))
        return taps


class Decoder(nn.Module):
    """Returns the empty room's maps and those of what is visible. Each finer stage corrects the one before it."""

    width: int
    finishes: bool
    dtype: Any

    @nn.compact
    def __call__(self, features: Maps, neck: Maps, pixels: Maps) -> tuple[Maps, Maps]:
        def dense(x: Maps, multiple: int, name: str) -> Maps:
            return nn.Dense(multiple * self.width, dtype=self.dtype, name=name)(x)

        def convolve(x: Maps, multiple: int, name: str) -> Maps:
            return nn.Conv(multiple * self.width, (3, 3), dtype=self.dtype, name=name)(x)

        def head(x: Maps, channels: int, name: str) -> Maps:
            return nn.Dense(channels, dtype=self.dtype, kernel_init=_NEAR_ZERO, name=name)(x).astype(jnp.float32)

        def with_finishes(maps: Maps, x: Maps, name: str) -> Maps:
            """They have heads of their own, so that a network without them can start one with them."""
            return jnp.concatenate([maps, head(x, len(Finish), name)], axis=-1) if self.finishes else maps

        x = nn.gelu(dense(features, 12, "join"))

        x = depth_to_space(dense(x, 16, "coarse_up"), 2) + 0.3 * dense(neck, 4, "coarse_neck")
        y = nn.gelu(convolve(nn.gelu(x), 4, "coarse_conv1"))
        x = nn.gelu(x + convolve(y, 4, "coarse_conv2"))
        coarse = head(x, _ROOM_CHANNELS + _VISIBLE_CHANNELS, "coarse_head")
        coarse += head(nn.relu(nn.Dense(64, name="neck_hidden")(neck)), coarse.shape[-1], "neck_head")
        coarse = with_finishes(coarse, x, "coarse_finishes")

        x = depth_to_space(dense(x, 8, "middle_up"), 2)
        x += 0.3 * convolve(space_to_depth(pixels, ROOM_STRIDE), 2, "middle_photo")
        y = nn.gelu(convolve(nn.gelu(x), 2, "middle_conv1"))
        x = nn.gelu(x + convolve(y, 2, "middle_conv2"))
        middle = head(x, _ROOM_CHANNELS + _VISIBLE_CHANNELS, "middle_head")
        middle = with_finishes(middle, x, "middle_finishes") + doubled(coarse)
        room, visible = jnp.split(middle, [_ROOM_CHANNELS], axis=-1)

        x = depth_to_space(dense(x, 4, "fine_up"), 2)
        x += 0.3 * dense(space_to_depth(pixels, VISIBLE_STRIDE), 1, "fine_photo")
        x = nn.gelu(x + convolve(nn.gelu(x), 1, "fine_conv"))
        fine = with_finishes(head(x, _VISIBLE_CHANNELS, "fine_head"), x, "fine_finishes")
        return room, fine + doubled(visible)


class SceneNetwork(nn.Module):
    """`images` are squashed to a square, in RGB from 0 to 255. `aspect` is each photo's width over its height.

    The square's side may be any multiple of `PATCH`.
    """

    shape: Architecture
    train: bool = False
    drop_path: float = 0.0
    dtype: Any = jnp.float32
    dot_general: Any = None
    """For the encoder's products, in place of JAX's own."""
    attend: Attend = written_out
    remat: bool = False

    @nn.compact
    def __call__(self, images: Maps, aspect: Float[Array, " batch"]) -> Outputs:
        shape, pixels = self.shape, normalise(images).astype(self.dtype)
        dense = functools.partial(nn.Dense, dtype=self.dtype, dot_general=self.dot_general)
        encoder = Encoder(shape, self.drop_path * self.train, dense, self.attend, self.remat, name="encoder")
        taps = encoder(pixels, aspect)

        side = images.shape[1] // PATCH
        features = jnp.concatenate(taps, axis=-1)[:, 1:].reshape(len(images), side, side, -1)
        neck = Neck(
            shape.neck_width, shape.neck_depth, 4, True, _NECK_OUTPUTS, 0.1, self.train, self.attend, name="neck"
        )
        context = neck(features[..., shape.width :], aspect)
        decoder = Decoder(shape.decoder_width, shape.finishes, self.dtype, name="decoder")
        room, visible = decoder(features, context, pixels)

        embedding = jnp.concatenate([taps[-1][:, 0], taps[-1][:, 1:].mean(1)], axis=-1).astype(jnp.float32)
        # The camera shows in where things lie, so the summary reads the neck by quarters of the picture each way.
        places = jax.image.resize(context, (len(images), 4, 4, _NECK_OUTPUTS), "linear").reshape(len(images), -1)
        hidden = nn.gelu(nn.Dense(256, name="summary")(jnp.concatenate([embedding, places], axis=-1)) / 2)
        summary = nn.Dense(11 + len(KINDS), kernel_init=_NEAR_ZERO, name="summary_head")(hidden)

        # The factors and offsets start each output near its usual value, and let all learn at one rate.
        return Outputs(
            room=RoomMaps(classes=2 * room[..., :3], edges=2 * room[..., 3:6] - 4, normals=room[..., 6:9] / 2),
            room_depth=room[..., 9] / 2 + 1.5,
            normals=visible[..., :3] / 2,
            depth=visible[..., 3] / 2 + 1.5,
            classes=2 * visible[..., 4:_VISIBLE_CHANNELS],
            finishes=2 * visible[..., _VISIBLE_CHANNELS:] if shape.finishes else None,
            camera=0.2 * summary[:, :5] + jnp.array(_USUAL_CAMERA),
            camera_error=summary[:, 5:10] - 3,
            barrel=0.2 * summary[:, 10],
            kind=summary[:, 11:],
            embedding=embedding,
        )


def deepened(params: dict[str, Any], amount: float) -> dict[str, Any]:
    """The parameters of a network whose two log depths are larger by this much."""
    head = params["decoder"]["coarse_head"]
    bias = jnp.asarray(head["bias"]).at[jnp.array([9, _ROOM_CHANNELS + 3])].add(2 * amount)
    return params | {"decoder": params["decoder"] | {"coarse_head": head | {"bias": bias}}}
