"""A trained network's labels for photos. They are kept on disk, so an interrupted run carries on where it stopped."""

import hashlib
from pathlib import Path

import cv2
import numpy as np

from roomnet_jax.datasets import model_labels
from roomnet_jax.io import files, model_files
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.scene.model import SceneModel

_MAPS = ("room_classes", "room_edges", "room_normals", "room_depth", "normals", "depth", "classes", "camera")
_CLEAR_EDGE = 0.5


class Teacher:
    def __init__(self, location: Path, cache: Path) -> None:
        self._model = SceneModel.load(location)
        self._folder = cache / files.digest(model_files.file_of(location))[:20]
        self.is_sharp = self._model.shape.finishes
        """Whether it has learnt from rendered houses. One that has not blurs edges, and takes slopes for level."""

    def label(self, photo: Photo) -> dict[str, np.ndarray]:
        names = (*_MAPS, "finishes") if self.is_sharp else _MAPS
        digest = hashlib.sha256(repr(photo.shape).encode() + photo.tobytes()).hexdigest()[:32]
        path = self._folder / (digest + model_labels.SUFFIX)
        if not path.exists():
            outputs = self._model.outputs(photo)
            model_labels.write(path, photo, {name: outputs[name] for name in names})
        return model_labels.read(path, names).maps


def outside_doubtful_ceiling(labels: dict[str, np.ndarray]) -> np.ndarray:
    """A weight for each cell. It leaves out a ceiling and the walls' tops if their edge is vague, as under a slope."""
    is_ceiling = (labels["room_classes"][..., 2] > 0.5).astype(np.uint8)
    square = np.ones((3, 3), np.uint8)
    on_edge = cv2.morphologyEx(is_ceiling, cv2.MORPH_GRADIENT, square) > 0
    strengths = cv2.dilate(labels["room_edges"][..., 2], square)[on_edge]
    if not strengths.size or np.quantile(strengths, 0.15) > _CLEAR_EDGE:
        return np.ones(is_ceiling.shape, np.float32)
    reach = len(is_ceiling) // 8
    return 1 - cv2.dilate(is_ceiling, np.ones((2 * reach + 1,) * 2, np.uint8)).astype(np.float32)
