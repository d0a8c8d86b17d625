"""A trained network's labels for photos. They are kept on disk, so an interrupted run carries on where it stopped."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy

from roomnet_jax import files, model_files, photos
from roomnet_jax.photos import Photo
from roomnet_jax.scene.model import SceneModel

_MAPS = ("room_classes", "room_edges", "room_normals", "room_depth", "normals", "depth")


class Teacher:
    def __init__(self, location: Path, cache: Path) -> None:
        self._model = SceneModel.load(location)
        self._folder = cache / files.digest(model_files.file_of(location))[:16]

    def label(self, photo: Photo) -> Callable[[], dict[str, np.ndarray]]:
        """Returns a function that reads the labels."""
        path = (
            self._folder
            / f"{hashlib.sha256(repr(photo.shape).encode() + photo.tobytes()).hexdigest()[:32]}.safetensors"
        )
        if not path.exists():
            with files.replacing(path) as partial:
                safetensors.numpy.save_file(self._labels(photo), partial)
        return functools.partial(safetensors.numpy.load_file, path)

    def _labels(self, photo: Photo) -> dict[str, np.ndarray]:
        said = self._model.outputs(photo)
        # The only views with a known wide lens are those of panoramas, which are soft. So a blurred copy has a say.
        soft = self._model.outputs(cv2.GaussianBlur(photos.shrink(photo, 448), (0, 0), 1.2))
        labels = {name: said[name].astype(np.float16) for name in _MAPS}
        labels["classes"] = np.round(255 * said["classes"]).astype(np.uint8)
        labels["camera"] = (2 * said["camera"] + soft["camera"]) / 3
        return {name: np.ascontiguousarray(each) for name, each in labels.items()}
