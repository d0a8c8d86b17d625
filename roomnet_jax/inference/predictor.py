"""A saved model, from photo to result."""

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from PIL import Image

from roomnet_jax import compilation
from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import photos, weights
from roomnet_jax.formats.photos import Photo
from roomnet_jax.formats.result import Findings, Result
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.fitting import Fit
from roomnet_jax.geometry.known import Known
from roomnet_jax.geometry.lines import find_segments
from roomnet_jax.geometry.maps import RoomMaps
from roomnet_jax.geometry.room import Room
from roomnet_jax.inference import decoders, saved_model
from roomnet_jax.inference.confidence import Judge
from roomnet_jax.inference.edge_finding import Sharpener
from roomnet_jax.inference.estimate import Estimate, combine
from roomnet_jax.inference.furniture import FurnitureMap
from roomnet_jax.inference.head_normals import HeadNormals
from roomnet_jax.inference.pipeline import Pipeline
from roomnet_jax.inference.saved_model import ModelSpec
from roomnet_jax.models.encoder import Encoder
from roomnet_jax.models.roomnet import Architecture, DenseOutputs, Outputs, RoomNet

PathLike = str | os.PathLike[str]
_WORKING_SIZE = 1280  # Twice what the line detector needs.


class Pass(NamedTuple):
    """The network's input and its outputs at every time step, for a batch of one."""

    inputs: Any
    outputs: Outputs


@dataclasses.dataclass(frozen=True, eq=False)
class Predictor:
    """Load one with `Predictor.load()`, then call it on each photo."""

    spec: ModelSpec
    variables: dict[str, Any] = dataclasses.field(repr=False)
    encode: Callable[[Any], Any] | None = None
    normals: HeadNormals | Pipeline | None = dataclasses.field(default=None, repr=False)
    sharpener: Sharpener | None = dataclasses.field(default=None, repr=False)
    judge: Judge | None = dataclasses.field(default=None, repr=False)
    furniture: FurnitureMap | None = dataclasses.field(default=None, repr=False)

    @classmethod
    def load(cls, model: PathLike | None = None, encoder: PathLike | None = None) -> "Predictor":
        """`model` is a training run's folder, which takes the place of the shipped part of its kind.

        `encoder` is a folder with DINOv2's weights.
        """
        own = {weights.kind_of(Path(model)): Path(model)} if model else {}
        spec, variables = saved_model.load(own.get(weights.LAYOUT, weights.SHIPPED))
        normals: HeadNormals | Pipeline | None
        if weights.PIPELINE in own:
            normals = Pipeline.load(own[weights.PIPELINE])
        else:
            head = HeadNormals.load(own[weights.HEAD]) if weights.HEAD in own else HeadNormals.load()
            normals = head if head.fits(spec) else None
        sharpener = Sharpener.load(own[weights.EDGES]) if weights.EDGES in own else Sharpener.load()
        judge = Judge.load(own[weights.JUDGE]) if weights.JUDGE in own else Judge.beside(own.get(weights.LAYOUT))
        encode = Encoder(spec.encoder, spec.input_size, Path(encoder) if encoder else None) if spec.encoder else None
        furniture = FurnitureMap.load(own[weights.FURNITURE]) if weights.FURNITURE in own else FurnitureMap.load()
        calibrated = judge if judge.layout == weights.digest(variables) else None
        return cls(
            spec,
            jax.device_put(variables),
            encode,
            normals,
            sharpener,
            calibrated,
            furniture if furniture.encoder == spec.encoder else None,
        )

    def __call__(
        self,
        photo: PathLike | np.ndarray | Image.Image,
        decoder: str | None = None,
        *,
        camera_height: float | None = None,
        room_height: float | None = None,
        wall_distance: float | None = None,
        fov: float | None = None,
        mirror: bool = False,
    ) -> Result:
        """`photo` is a path, a Pillow image, or an RGB array. `decoder` is "box", "refined" or "argmax".

        One of the three lengths, in metres, may set the scale. `fov` is the field of view across the photo, in degrees.
        With `mirror`, the box is fitted to the mirror image too, which takes twice the time and is a little truer.
        """
        known = Known(camera_height, room_height, wall_distance, fov)
        decoder = self.choose_decoder(decoder, known)
        path = os.fspath(photo) if isinstance(photo, str | os.PathLike) else None
        pixels, exif_focal = photos.with_focal(photo if path is None else Path(path))
        size = pixels.shape[1], pixels.shape[0]
        small = photos.shrink(pixels, _WORKING_SIZE)
        plain = self.look(small)
        both = functools.cache(lambda: averaged([plain, self.look(small, mirrored=True)]))
        estimate = functools.cache(lambda: averaged([plain])) if self.encode and not mirror else both

        @functools.cache
        def fitted() -> tuple[Fit, str]:
            segments = find_segments(small, size)  # The network is still running.
            fit, source = decoders.fit_lens(estimate(), segments, size, known.focal(size[0]), exif_focal)
            return self._sharpened(fit, small, estimate()), source

        def make_maps() -> dict[str, Normals]:
            if isinstance(self.normals, HeadNormals):
                return self.normals(small, both(), fitted()[0].room)
            return self.normals(small) if self.normals else {}

        room, source = (fitted()[0].room, fitted()[1]) if decoder == "box" else (None, "picture")
        layout = room.layout() if room else decoders.keypoint_layout(both(), size, refine=decoder == "refined")
        furniture = self.furniture(plain.inputs) if self.furniture else estimate().furniture
        confidence, doubt = self.judge(estimate(), fitted()[0]) if self.judge else (None, None)
        return Result.of(Findings(pixels, path, layout, room, source, confidence, doubt, furniture, make_maps), known)

    def choose_decoder(self, name: str | None, known: Known) -> str:
        """What is known about the camera or the scale is of use to `box` alone, and makes it the default."""
        name = name or (self.spec.decoder if known == Known() else "box")
        if name not in decoders.DECODERS:
            raise RoomNetError(f"There is no decoder called {name}. There are: {', '.join(decoders.DECODERS)}.")
        if name != "box" and known != Known():
            raise RoomNetError(f"The {name} decoder fits no 3D room, so it cannot use a length or a field of view.")
        return name

    def look(self, photo: Photo, mirrored: bool = False) -> Pass:
        square = squares(photo, self.spec.input_size)[None, int(mirrored)]
        inputs = self.encode(square) if self.encode else square
        aspect = np.array([photo.shape[1] / photo.shape[0]], np.float32)
        return Pass(inputs, _apply(self.variables, inputs, aspect, architecture=self.spec.architecture))

    def estimate(self, photo: Photo) -> Estimate:
        """From both passes."""
        return averaged([self.look(photo), self.look(photo, mirrored=True)])

    def fit(self, photo: Photo, estimate: Estimate) -> Fit:
        """The `box` decoder's, when nothing is known of the lens."""
        return self._sharpened(decoders.fit_box(estimate, find_segments(photo), photo.shape[1::-1]), photo, estimate)

    def _sharpened(self, fit: Fit, photo: Photo, estimate: Estimate) -> Fit:
        return self.sharpener(fit, photo, estimate.furniture) if self.sharpener else fit

    def room(self, photo: Photo, estimate: Estimate | None = None) -> Room:
        """The box alone, not sharpened."""
        size = photo.shape[1], photo.shape[0]
        return decoders.fit_box(estimate or self.estimate(photo), find_segments(photo), size).room


def averaged(passes: list[Pass]) -> Estimate:
    """The last time step of the pass on the photo, with that on its mirror image if there is one."""
    estimate = jax.device_get(_last_step([each.outputs for each in passes]))
    return estimate._replace(features=[np.asarray(each.inputs)[0] for each in passes])


def squares(photo: Photo, side: int) -> np.ndarray:
    """The squashed photo and its mirror image."""
    square = photos.resize(photo, (side, side))
    return np.stack([square, square[:, ::-1]])


@compilation.jit(Outputs, DenseOutputs, RoomMaps)
def _apply(variables: dict[str, Any], inputs: Any, aspect: Any, architecture: Architecture) -> Any:
    return RoomNet(architecture).apply(variables, inputs, aspect)


@compilation.jit(Estimate)
def _last_step(passes: list[Outputs]) -> Estimate:
    return combine(jax.tree.map(lambda *each: jax.numpy.concatenate([steps[-1] for steps in each]), *passes))
