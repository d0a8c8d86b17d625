"""A trained scene network: from a photo to its evidence."""

import dataclasses
from pathlib import Path
from typing import Any

import cv2
import jax
import jax.numpy as jnp
import numpy as np

from roomnet_jax import compilation
from roomnet_jax.geometry import materials
from roomnet_jax.geometry.classes import OWN_SURFACE
from roomnet_jax.geometry.evidence import CameraEstimate, PictureSummary, SceneEvidence
from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.geometry.materials import Chances
from roomnet_jax.io import model_files, photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.scene.batching import Batcher
from roomnet_jax.models.scene.levelling import STEEP, Arrays, levelled
from roomnet_jax.models.scene.shape import EDGE_BLUR, Architecture

_BATCH = 8  # photos, on an accelerator
_UPRIGHT_AFTER = np.array([0, 3, 2, 1])
"""For each number of anticlockwise quarter turns that would right a picture, its place in `KINDS`."""
_LEAST_CAMERA_ERROR = np.array([0.03, 0.005, 0.005, 0.005, 0.003])
"""The network learnt its expected error on pictures that it was trained on, so it is too sure of itself."""
_MIRROR_SIGNS = {"normals": (-1, 1, 1), "room_normals": (-1, 1, 1), "camera": (1, -1, 1, 1, -1)}
_SURE = 0.0165
"""Below this `vagueness`, which holds for about four in five photos across a room, the mirror image is left out."""
_DISAGREEMENT_WHEN_SURE = np.array(0.04)
"""The median on validation photos that need no second pass."""
_A_ROOM = 0.3


class SceneModel:
    decoders = ("box",)

    def __init__(self, shape: Architecture, params: Any) -> None:
        self.shape, self.params = shape, jax.device_put(params)
        self._batcher = Batcher(self._forward, 1 if compilation.platform() == "cpu" else _BATCH)

    @classmethod
    def load(cls, location: Path = model_files.SHIPPED) -> SceneModel:
        with model_files.loading(location, model_files.SCENE) as (description, variables):
            return cls(Architecture(**description[model_files.SCENE]), variables["params"])

    def save(self, folder: Path, quantise: bool = False) -> None:
        description = {model_files.SCENE: dataclasses.asdict(self.shape)}
        model_files.save(folder, description, {"params": self.params}, quantise=quantise)

    def __call__(self, photo: Photo, mirror: bool = False) -> SceneEvidence:
        outputs = self.outputs(photo, always_mirror=mirror)
        if abs(roll := outputs["camera"][4]) > STEEP and outputs["kind"][0] > _A_ROOM:
            level = levelled(self.outputs, photo, roll)
            outputs = level | {name: outputs[name] for name in ("kind", "barrel", "embedding")}
        return evidence_of(outputs)

    def outputs(self, photo: Photo, always_mirror: bool = True) -> Arrays:
        """The network's own, with chances in place of logits, as the mean over the photo and its mirror image.

        The mirror image adds little where the first pass is sure of the room, so it may be left out there.
        """
        square, aspect = _squashed(photo, self.shape.input_size)
        plain = self._batcher((square, aspect))
        if not always_mirror and vagueness(plain) < _SURE:
            return plain | {"disagreement": _DISAGREEMENT_WHEN_SURE}
        return mean_of_passes(plain, self._batcher((square[:, ::-1], aspect)))

    def materials(self, photo: Photo, side: int) -> Chances:
        """From one pass, on a square of this side."""
        square, aspect = _squashed(photo, side)
        outputs = self._forward((square[None], aspect[None]))
        return materials.of_chances(outputs["classes"][0], outputs["finishes"][0])

    def _forward(self, inputs: tuple[np.ndarray, np.ndarray]) -> Arrays:
        return jax.device_get(_forward(self.params, *inputs, shape=self.shape))


def _squashed(photo: Photo, side: int) -> tuple[Photo, np.ndarray]:
    """The square, and the photo's aspect ratio."""
    return photos.resize(photo, (side, side)), np.array(np.clip(photo.shape[1] / photo.shape[0], 1 / 3, 3), np.float32)


def vagueness(maps: Arrays) -> float:
    """The empty room's normals come out short where the network hedges between two surfaces."""
    away_from_edges = 1 - cv2.dilate(maps["room_edges"].max(-1), np.ones((3, 3), np.uint8))
    return float(np.mean(away_from_edges * (1 - np.linalg.norm(maps["room_normals"], axis=-1)).clip(0)))


def mean_of_passes(plain: Arrays, mirrored: Arrays) -> Arrays:
    mirrored = {name: _unmirrored(name, each) for name, each in mirrored.items()}
    disagreement = np.linalg.norm(plain["room_normals"] - mirrored["room_normals"], axis=-1).mean()
    return {name: (plain[name] + mirrored[name]) / 2 for name in plain} | {"disagreement": disagreement}


def evidence_of(maps: Arrays) -> SceneEvidence:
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


@compilation.jit()
def _forward(params: Any, images: Any, aspect: Any, shape: Architecture) -> dict[str, Any]:
    from roomnet_jax.models.scene.network import SceneNetwork  # Here, since a stored trace needs no Flax.

    outputs: Any = SceneNetwork(shape).apply({"params": params}, images, aspect)
    maps = outputs._asdict()
    room = maps.pop("room")
    if (finishes := maps.pop("finishes")) is not None:
        maps["finishes"] = jax.nn.softmax(finishes)
    return maps | {
        "room_classes": jax.nn.softmax(room.classes),
        "room_edges": jax.nn.sigmoid(room.edges),
        "room_normals": room.normals,
        "classes": jax.nn.softmax(outputs.classes),
        "camera_error": jnp.exp(outputs.camera_error),
        "kind": jax.nn.softmax(outputs.kind),
    }


def _unmirrored(name: str, values: np.ndarray) -> np.ndarray:
    if name == "kind":  # A mirror swaps clockwise with anticlockwise.
        return values[np.r_[_UPRIGHT_AFTER, -1]]
    return (values[:, ::-1] if values.ndim > 1 else values) * np.array(_MIRROR_SIGNS.get(name, 1), np.float32)
