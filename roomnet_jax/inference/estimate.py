"""What the network says about one photo, alone or averaged with what it says about the mirror image."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.geometry.room_types import MIRRORED_CHANNELS
from roomnet_jax.models.roomnet import Outputs


class Estimate(NamedTuple):
    """`room`, `normals` and `furniture` are None for a model without dense outputs."""

    heatmaps: Any
    type_probabilities: Any
    room: RoomMaps | None = None
    normals: Any = None
    """Of what is visible, in camera space."""
    furniture: Any = None
    """The probability that furniture hides the room."""
    features: Any = None
    """A frozen encoder's, for each pass."""


def combine(outputs: Outputs) -> Estimate:
    """`outputs` are one time step's, for a batch of the photo alone, or of the photo and then its mirror image."""

    def mean(pair: Any, channels: Any = slice(None), signs: Any = 1) -> Any:
        return pair[0] if len(pair) == 1 else (pair[0] + pair[1, :, ::-1][..., channels] * signs) / 2

    def mean_direction(pair: Any) -> Any:
        return mean(pair / (jnp.linalg.norm(pair, axis=-1, keepdims=True) + 1e-6), signs=np.array([-1, 1, 1]))

    keypoints = mean(outputs.heatmaps, MIRRORED_CHANNELS), jax.nn.softmax(outputs.type_logits).mean(0)
    if outputs.dense is None:
        return Estimate(*keypoints)
    (classes, edges, room_normals), normals, furniture = outputs.dense
    room = RoomMaps(mean(jax.nn.softmax(classes)), mean(jax.nn.sigmoid(edges)), mean_direction(room_normals))
    return Estimate(*keypoints, room, mean_direction(normals), mean(jax.nn.sigmoid(furniture)))
