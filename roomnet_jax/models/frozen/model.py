"""A trained RoomNet on a frozen encoder: from a photo to its keypoints and its dense maps."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import scipy

from roomnet_jax import compilation
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.evidence import DenseEvidence, KeypointEvidence
from roomnet_jax.geometry.maps import BLUR, RoomMaps
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.dinov2.encoder import Encoder, EncoderSpec
from roomnet_jax.models.dinov2.network import PATCH
from roomnet_jax.models.frozen.network import DenseOutputs, FrozenArchitecture, FrozenOutputs, FrozenRoomNet
from roomnet_jax.models.roomnet import spec as specs
from roomnet_jax.models.roomnet.model import RoomNetModel, decode, last_step
from roomnet_jax.models.roomnet.spec import ModelSpec

_MIRROR = np.array([-1, 1, 1], np.float32)


@dataclasses.dataclass(frozen=True)
class FrozenSpec(ModelSpec):
    architecture: FrozenArchitecture
    encoder: EncoderSpec | None = None
    """Without one, it has the paper's stem."""

    @property
    def stride(self) -> int:
        return PATCH // 2 if self.encoder else super().stride


@dataclasses.dataclass(frozen=True, eq=False)
class FrozenEvidence(KeypointEvidence, DenseEvidence):
    pass


class Passes(NamedTuple):
    """The network's input for a photo, and its last outputs for the photo and for its mirror image."""

    features: np.ndarray
    plain: FrozenOutputs
    mirrored: FrozenOutputs


@dataclasses.dataclass(frozen=True, eq=False)
class FrozenModel(RoomNetModel):
    encode: Callable[[Any], Any] | None = None

    @classmethod
    def load(cls, location: Path, encoder_folder: Path | None = None) -> FrozenModel:
        spec, variables = specs.load(location, FrozenSpec)
        encode = Encoder(spec.encoder, spec.input_size, encoder_folder) if spec.encoder else None
        return cls(spec, jax.device_put(variables), encode)

    def __call__(self, photo: Photo, mirror: bool = False) -> KeypointEvidence:
        """The keypoints always take in the mirror image. On an encoder, the dense maps wait for `mirror`."""
        return combine(self.passes(photo), photos.size_of(photo), mirror or not self.encode)

    def forward(self, photo: Photo, mirrored: bool = False) -> Any:
        return self._run(photo, mirrored)[1]

    def passes(self, photo: Photo) -> Passes:
        features, plain = self._run(photo, mirrored=False)
        return Passes(features, last_step(plain), last_step(self.forward(photo, mirrored=True)))

    def _run(self, photo: Photo, mirrored: bool) -> tuple[np.ndarray, Any]:
        square = self.square(photo, mirrored)
        inputs = self.encode(square) if self.encode else square
        aspect = np.array([photo.shape[1] / photo.shape[0]], np.float32)
        return jax.device_get((inputs, _apply(self.variables, inputs, aspect, shape=self.spec.architecture)))


def is_frozen_variant(location: Path) -> bool:
    """Whether a saved RoomNet has anything that the paper's does not."""
    frozen, _ = specs.load(location, FrozenSpec)
    papers, _ = specs.load(location)
    return frozen != FrozenSpec(FrozenArchitecture(**vars(papers.architecture)), papers.input_size, papers.decoder)


def combine(passes: Passes, size: tuple[int, int], mirror_maps: bool) -> KeypointEvidence:
    layouts = decode(passes.plain, passes.mirrored, size)
    if not (passes.plain.dense and passes.mirrored.dense):
        return KeypointEvidence(layouts)
    maps = _dense_maps(passes.plain.dense)
    if mirror_maps:
        signs = 1, 1, _MIRROR, _MIRROR, 1
        unmirrored = [
            each[:, ::-1] * sign for each, sign in zip(_dense_maps(passes.mirrored.dense), signs, strict=True)
        ]
        maps = [(first + second) / 2 for first, second in zip(maps, unmirrored, strict=True)]
    *room, normals, furniture = maps
    return FrozenEvidence(RoomMaps(*room), BLUR, normals, furniture, layouts)


def _dense_maps(dense: DenseOutputs) -> list[np.ndarray]:
    (classes, edges, room_normals), normals, furniture = dense
    room = scipy.special.softmax(classes, -1), scipy.special.expit(edges), directions.unit(room_normals)
    return [*room, directions.unit(normals), scipy.special.expit(furniture)]


@compilation.jit(FrozenOutputs, DenseOutputs, RoomMaps)
def _apply(variables: dict[str, Any], inputs: Any, aspect: Any, shape: FrozenArchitecture) -> Any:
    return FrozenRoomNet(shape).apply(variables, inputs, aspect=aspect)
