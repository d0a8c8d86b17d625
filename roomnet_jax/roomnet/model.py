"""A trained RoomNet: from a photo to its evidence."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
import scipy

from roomnet_jax import compilation, photos
from roomnet_jax.dinov2.encoder import Encoder
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.evidence import Evidence
from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.geometry.room_types import MIRRORED_CHANNELS
from roomnet_jax.photos import Photo
from roomnet_jax.roomnet import spec as specs
from roomnet_jax.roomnet.decoding import keypoint_layout
from roomnet_jax.roomnet.frozen.network import DenseOutputs, FrozenArchitecture, FrozenOutputs, FrozenRoomNet
from roomnet_jax.roomnet.network import Architecture, Outputs, RoomNet
from roomnet_jax.roomnet.spec import DECODERS, ModelSpec


@dataclasses.dataclass(frozen=True, eq=False)
class RoomNetModel:
    spec: ModelSpec
    variables: dict[str, Any] = dataclasses.field(repr=False)
    encode: Callable[[Any], Any] | None = None

    @classmethod
    def load(cls, location: Path, encoder_folder: Path | None = None) -> "RoomNetModel":
        spec, variables = specs.load(location)
        encode = Encoder(spec.encoder, spec.input_size, encoder_folder) if spec.encoder else None
        return cls(spec, jax.device_put(variables), encode)

    @property
    def decoders(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.spec.decoder, *DECODERS)))

    def __call__(self, photo: Photo, mirror: bool = False) -> Evidence:
        """The paper's test always adds the mirror image, so only a frozen encoder's dense maps wait for `mirror`."""
        inputs, outputs = self.forward(photo)
        passes = [jax.tree.map(lambda steps: steps[-1, 0], each) for each in (outputs, self.forward(photo, True)[1])]
        evidence = combine(passes, photos.size_of(photo), mirror or not self.encode)
        return dataclasses.replace(
            evidence, embedding=inputs.astype(np.float32).mean((0, 1, 2)) if self.encode else None
        )

    def forward(self, photo: Photo, mirrored: bool = False) -> tuple[np.ndarray, Any]:
        """The network's input, and its outputs at every time step, for a batch of one."""
        square = photos.resize(photo, (self.spec.input_size,) * 2)[None, :, :: -1 if mirrored else 1]
        inputs = self.encode(square) if self.encode else square
        aspect = np.array([photo.shape[1] / photo.shape[0]], np.float32)
        return jax.device_get((inputs, _apply(self.variables, inputs, aspect, shape=self.spec.architecture)))


def combine(passes: list[Any], size: tuple[int, int], mirror_maps: bool = True) -> Evidence:
    """`passes` are the last time step's outputs, for the photo and then for its mirror image."""
    plain, mirrored = passes
    heatmaps = (plain.heatmaps + mirrored.heatmaps[:, ::-1, MIRRORED_CHANNELS]) / 2
    chances = scipy.special.softmax([plain.type_logits, mirrored.type_logits], -1).mean(0)
    layouts = {name: keypoint_layout(heatmaps, int(chances.argmax()), size, name == "refined") for name in DECODERS[1:]}
    if not getattr(plain, "dense", None):
        return Evidence(layouts=layouts, type_chances=chances)

    maps = _dense_maps(plain.dense)
    if mirror_maps:
        signs = 1, 1, np.array([-1, 1, 1], np.float32), np.array([-1, 1, 1], np.float32), 1
        maps = [
            (a + b[:, ::-1] * sign) / 2 for a, b, sign in zip(maps, _dense_maps(mirrored.dense), signs, strict=True)
        ]
    *room, normals, furniture = maps
    return Evidence(RoomMaps(*room), layouts=layouts, type_chances=chances, normals=normals, furniture=furniture)


def _dense_maps(dense: DenseOutputs) -> list[np.ndarray]:
    (classes, edges, room_normals), normals, furniture = dense
    room = scipy.special.softmax(classes, -1), scipy.special.expit(edges), directions.unit(room_normals)
    return [*room, directions.unit(normals), scipy.special.expit(furniture)]


@compilation.jit(Outputs, FrozenOutputs, DenseOutputs, RoomMaps)
def _apply(variables: dict[str, Any], inputs: Any, aspect: Any, shape: Architecture) -> Any:
    if isinstance(shape, FrozenArchitecture):
        return FrozenRoomNet(shape).apply(variables, inputs, aspect=aspect)
    return RoomNet(shape).apply(variables, inputs)
