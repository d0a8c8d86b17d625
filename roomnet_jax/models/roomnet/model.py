"""A trained RoomNet: from a photo to its layout."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
import numpy as np
import scipy

from roomnet_jax import compilation
from roomnet_jax.geometry.evidence import KeypointEvidence
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.room_types import MIRRORED_CHANNELS
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.roomnet import spec as specs
from roomnet_jax.models.roomnet.decoding import keypoint_layout
from roomnet_jax.models.roomnet.network import Architecture, Outputs, RoomNet
from roomnet_jax.models.roomnet.spec import DECODERS, ModelSpec


@dataclasses.dataclass(frozen=True, eq=False)
class RoomNetModel:
    spec: ModelSpec
    variables: dict[str, Any] = dataclasses.field(repr=False)
    network: type[RoomNet] = dataclasses.field(default=RoomNet, kw_only=True)

    @classmethod
    def load(cls, location: Path) -> RoomNetModel:
        spec, variables = specs.load(location)
        return cls(spec, jax.device_put(variables))

    @property
    def decoders(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.spec.decoder, *DECODERS)))

    def __call__(self, photo: Photo, mirror: bool = False) -> KeypointEvidence:
        """The paper's test always adds the mirror image."""
        plain, mirrored = (last_step(self.forward(photo, mirrored)) for mirrored in (False, True))
        return KeypointEvidence(decode(plain, mirrored, photos.size_of(photo)))

    def forward(self, photo: Photo, mirrored: bool = False) -> Any:
        """The network's outputs at every time step, for a batch of one."""
        return jax.device_get(
            _apply(self.variables, self.square(photo, mirrored), shape=self.spec.architecture, network=self.network)
        )

    def square(self, photo: Photo, mirrored: bool) -> np.ndarray:
        square = photos.resize(photo, (self.spec.input_size,) * 2)[None]
        return square[:, :, ::-1] if mirrored else square


def last_step(outputs: Any) -> Any:
    return jax.tree.map(lambda steps: steps[-1, 0], outputs)


def type_chances(plain: Any, mirrored: Any) -> np.ndarray:
    return scipy.special.softmax([plain.type_logits, mirrored.type_logits], -1).mean(0)


def decode(plain: Any, mirrored: Any, size: tuple[int, int]) -> dict[str, Layout]:
    """Each keypoint decoder's layout, from the last outputs for a photo and for its mirror image."""
    heatmaps = (plain.heatmaps + mirrored.heatmaps[:, ::-1, MIRRORED_CHANNELS]) / 2
    room_type = int(type_chances(plain, mirrored).argmax())
    return {name: keypoint_layout(heatmaps, room_type, size, name == "refined") for name in ("refined", "argmax")}


@compilation.jit(Outputs)
def _apply(variables: dict[str, Any], images: Any, shape: Architecture, network: type[RoomNet]) -> Any:
    return network(shape).apply(variables, images)
