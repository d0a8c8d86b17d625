"""A trained scene network: from a photo to its evidence."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from roomnet_jax import compilation
from roomnet_jax.geometry.classes import OWN_SURFACE
from roomnet_jax.geometry.evidence import CameraEstimate, PictureSummary, SceneEvidence
from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.io import model_files, photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.scene.batching import Batcher
from roomnet_jax.models.scene.shape import EDGE_BLUR, Architecture

_BATCH = 8  # photos, on an accelerator
_UPRIGHT_AFTER = np.array([0, 3, 2, 1])
"""For each number of anticlockwise quarter turns that would right a picture, its place in `KINDS`."""
_LEAST_CAMERA_ERROR = np.array([0.03, 0.005, 0.005, 0.005, 0.003])
"""The network learnt its expected error on pictures that it was trained on, so it is too sure of itself."""
_MIRROR_SIGNS = {"normals": (-1, 1, 1), "room_normals": (-1, 1, 1), "camera": (1, -1, 1, 1, -1)}

Arrays = dict[str, np.ndarray]


class SceneModel:
    decoders = ("box",)

    def __init__(self, shape: Architecture, params: Any) -> None:
        self.shape, self.params = shape, jax.device_put(params)
        self._batcher = Batcher(self._forward, 1 if compilation.platform() == "cpu" else _BATCH)

    @classmethod
    def load(cls, location: Path = model_files.SHIPPED) -> "SceneModel":
        with model_files.loading(location, model_files.SCENE) as (description, variables):
            return cls(Architecture(**description[model_files.SCENE]), variables["params"])

    def save(self, folder: Path, quantise: bool = False) -> None:
        description = {model_files.SCENE: dataclasses.asdict(self.shape)}
        model_files.save(folder, description, {"params": self.params}, quantise=quantise)

    def __call__(self, photo: Photo, mirror: bool = False) -> SceneEvidence:
        """It always adds the mirror image, since the confidence rests on how far the two disagree."""
        maps = self.outputs(photo)
        return SceneEvidence(
            room=RoomMaps(maps["room_classes"], maps["room_edges"], maps["room_normals"]),
            blur=EDGE_BLUR,
            room_depth=maps["room_depth"],
            normals=maps["normals"],
            depth=maps["depth"],
            classes=maps["classes"],
            finishes=maps.get("finishes"),
            furniture=1 - maps["classes"][..., np.subtract(OWN_SURFACE, 1)].sum(-1),
            mirror_disagreement=float(maps["disagreement"]),
            camera=CameraEstimate(maps["camera"], np.hypot(maps["camera_error"], _LEAST_CAMERA_ERROR)),
            summary=PictureSummary(maps["kind"][_UPRIGHT_AFTER], float(maps["barrel"]), maps["embedding"]),
        )

    def outputs(self, photo: Photo) -> Arrays:
        """The network's own, with chances in place of logits, as the mean over the photo and its mirror image."""
        square = photos.resize(photo, (self.shape.input_size,) * 2)
        return self._batcher((square, np.float32(np.clip(photo.shape[1] / photo.shape[0], 1 / 3, 3))))

    def _forward(self, inputs: tuple[np.ndarray, np.ndarray]) -> Arrays:
        return jax.device_get(_forward(self.params, *inputs, shape=self.shape))


@compilation.jit()
def _forward(params: Any, images: Any, aspect: Any, shape: Architecture) -> dict[str, Any]:
    from roomnet_jax.models.scene.network import (
        SceneNetwork,  # Here, since a command with a stored trace needs no Flax.
    )

    both = jnp.concatenate([images, images[:, :, ::-1]])
    outputs: Any = SceneNetwork(shape).apply({"params": params}, both, jnp.tile(aspect, 2))
    maps = outputs._asdict()
    room = maps.pop("room")
    if (finishes := maps.pop("finishes")) is not None:
        maps["finishes"] = jax.nn.softmax(finishes)
    maps |= {
        "room_classes": jax.nn.softmax(room.classes),
        "room_edges": jax.nn.sigmoid(room.edges),
        "room_normals": room.normals,
        "classes": jax.nn.softmax(outputs.classes),
        "camera_error": jnp.exp(outputs.camera_error),
        "kind": jax.nn.softmax(outputs.kind),
    }
    plain = {name: each[: len(images)] for name, each in maps.items()}
    mirrored = {name: _unmirrored(name, each[len(images) :]) for name, each in maps.items()}
    disagreement = jnp.linalg.norm(plain["room_normals"] - mirrored["room_normals"], axis=-1).mean((1, 2))
    return {name: (plain[name] + mirrored[name]) / 2 for name in maps} | {"disagreement": disagreement}


def _unmirrored(name: str, values: Any) -> Any:
    if name == "kind":  # A mirror swaps clockwise with anticlockwise.
        return values[:, np.r_[_UPRIGHT_AFTER, -1]]
    return (values[:, :, ::-1] if values.ndim > 2 else values) * np.array(_MIRROR_SIGNS.get(name, 1))
