"""A saved model, from photo to result."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from PIL import Image

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import photos, weights
from roomnet_jax.formats.photos import Photo
from roomnet_jax.formats.result import Result
from roomnet_jax.geometry.room import Room
from roomnet_jax.inference import decoders, saved_model
from roomnet_jax.inference.estimate import Estimate, combine
from roomnet_jax.inference.head_normals import HeadNormals
from roomnet_jax.inference.pipeline import Pipeline
from roomnet_jax.inference.saved_model import ModelSpec
from roomnet_jax.models.encoder import Encoder
from roomnet_jax.models.roomnet import Architecture, Outputs, RoomNet

PathLike = str | os.PathLike[str]
_WORKING_SIZE = 1280  # Twice what the line detector needs.


class Predictor:
    """Load one with `Predictor.load()`, then call it on each photo."""

    def __init__(
        self,
        spec: ModelSpec,
        variables: dict[str, Any],
        encode: Callable[[Any], Any] | None = None,
        normals: HeadNormals | Pipeline | None = None,
    ) -> None:
        self.spec = spec
        self._variables = jax.device_put(variables)
        self._encode = encode
        self._normals = normals

    @classmethod
    def load(cls, model: PathLike | None = None, encoder: PathLike | None = None) -> "Predictor":
        """`model` is a training run's folder. It takes the place of the shipped layout model or the shipped normals.

        `encoder` is a folder with DINOv2's weights.
        """
        location = Path(model or weights.SHIPPED)
        kind = weights.kind_of(location)
        spec, variables = saved_model.load(location if kind == weights.LAYOUT else weights.SHIPPED)
        normals: HeadNormals | Pipeline | None
        if kind == weights.PIPELINE:
            normals = Pipeline.load(location)
        else:
            head = HeadNormals.load(location) if kind == weights.HEAD else HeadNormals.load()
            normals = head if head.fits(spec) else None
        folder = Path(encoder) if encoder else None
        return cls(spec, variables, Encoder(spec.encoder, spec.input_size, folder) if spec.encoder else None, normals)

    def __call__(self, photo: PathLike | np.ndarray | Image.Image, decoder: str | None = None) -> Result:
        """`photo` is a path, a Pillow image, or an RGB array. `decoder` is "box", "refined" or "argmax"."""
        decoder = decoder or self.spec.decoder
        if decoder not in decoders.DECODERS:
            raise RoomNetError(f"There is no decoder called {decoder}. There are: {', '.join(decoders.DECODERS)}.")
        path = os.fspath(photo) if isinstance(photo, str | os.PathLike) else None
        pixels = photos.as_photo(photo) if path is None else photos.read_photo(Path(path))
        size = pixels.shape[1], pixels.shape[0]
        small = photos.shrink(pixels, _WORKING_SIZE)
        estimate = self.estimate(small)
        room = functools.cache(lambda: decoders.fit_box(estimate, small, size))
        maps = {}
        if self._normals:
            maps = (
                self._normals(small) if isinstance(self._normals, Pipeline) else self._normals(small, estimate, room())
            )
        if decoder == "box":
            return Result.of(pixels, path, room().layout(), room(), maps)
        return Result.of(
            pixels, path, decoders.keypoint_layout(estimate, size, refine=decoder == "refined"), None, maps
        )

    def room(self, photo: Photo) -> Room:
        return decoders.fit_box(self.estimate(photo), photo, (photo.shape[1], photo.shape[0]))

    def outputs(self, photo: Photo) -> Outputs:
        """The network's raw outputs at every time step, for the photo and its mirror image."""
        return self._run(photo)[1]

    def estimate(self, photo: Photo) -> Estimate:
        inputs, outputs = self._run(photo)
        return jax.device_get(_last_step(outputs))._replace(features=inputs if self._encode else None)

    def _run(self, photo: Photo) -> tuple[Any, Outputs]:
        pair = squares(photo, self.spec.input_size)
        inputs = self._encode(pair) if self._encode else pair
        aspect = np.full(2, photo.shape[1] / photo.shape[0], np.float32)
        return inputs, _apply(self.spec.architecture, self._variables, inputs, aspect)


def squares(photo: Photo, side: int) -> np.ndarray:
    """The squashed photo and its mirror image."""
    square = photos.resize(photo, (side, side))
    return np.stack([square, square[:, ::-1]])


@functools.partial(jax.jit, static_argnums=0)
def _apply(architecture: Architecture, variables: dict[str, Any], inputs: Any, aspect: Any) -> Any:
    return RoomNet(architecture).apply(variables, inputs, aspect)


@jax.jit
def _last_step(outputs: Outputs) -> Estimate:
    return combine(jax.tree.map(lambda steps: steps[-1], outputs))
