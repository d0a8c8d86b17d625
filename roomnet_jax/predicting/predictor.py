"""The one way that a photo travels: its view, a model's evidence, the fit, the confidence, the result."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax

from roomnet_jax.errors import RoomNetError
from roomnet_jax.fitting.edges.model import EdgeModel
from roomnet_jax.fitting.lens import Lens
from roomnet_jax.fitting.room import RoomFit, fit_room
from roomnet_jax.formats.layout_json import ModelInfo
from roomnet_jax.geometry.evidence import Evidence, KeypointEvidence, Model, SceneEvidence
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.reconstruction import WORKING_SIZE, FittedRoom, Reconstruction, VisibleMaps
from roomnet_jax.io import photos
from roomnet_jax.io.photos import DecodedPhoto, Photo
from roomnet_jax.measuring import picture_scale
from roomnet_jax.measuring.given import Given
from roomnet_jax.models.scene.model import SceneModel
from roomnet_jax.predicting.confidence import Assessor
from roomnet_jax.predicting.openings import find_openings
from roomnet_jax.predicting.upright import find_view
from roomnet_jax.predicting.visible import visible_maps
from roomnet_jax.results.result import Result, make_result

_KEYPOINT_DECODERS = ("argmax", "refined")

MapModel = Callable[[Photo, SceneEvidence, VisibleMaps], VisibleMaps]
"""A model that gives only some of the maps, such as the normals. It takes the shipped network's, and replaces those."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """Get one from `roomnet_jax.load`, and call it on each photo."""

    model: Model
    shipped: SceneModel | None
    """It stands the photo upright and judges the result, whichever model gave it. Without it, neither is done."""
    edges: EdgeModel
    assess: Assessor
    info: ModelInfo
    device: Any
    map_model: MapModel | None = None
    refiner: Path | None = None

    def __call__(
        self,
        photo: photos.Source,
        decoder: str | None = None,
        *,
        camera_height: float | None = None,
        room_height: float | None = None,
        wall_distance: float | None = None,
        distance: Any = None,
        fov: float | None = None,
        mirror: bool = False,
    ) -> Result:
        """The arguments are those of `roomnet_jax.predict`."""
        given = Given(camera_height, room_height, wall_distance, distance, fov)
        decoder = self.choose_decoder(decoder, given)
        decoded = photos.read(photo)
        with jax.default_device(self.device):
            found = self._reconstruct(decoded, decoder, fov, mirror)
        return make_result(found, given, decoded.path, self.info)

    def choose_decoder(self, name: str | None, given: Given) -> str:
        """What is given of the camera or the scale is of use to `box` alone, and makes it the default."""
        decoders = self.model.decoders
        name = name or (decoders[0] if given == Given() else "box")
        if name in _KEYPOINT_DECODERS and name not in decoders:
            raise RoomNetError(
                f"The {name} decoder reads a RoomNet's heatmaps, and this model has none. Leave the decoder out: the "
                "result still has its type and keypoints. Or name a RoomNet run with --model."
            )
        if name not in decoders:
            raise RoomNetError(f"There is no decoder called {name}. There are: {', '.join(decoders)}.")
        if name != "box" and given != Given():
            raise RoomNetError(f"The {name} decoder fits no 3D room, so it cannot use a length or a field of view.")
        return name

    def _reconstruct(self, photo: DecodedPhoto, decoder: str, fov: float | None, mirror: bool) -> Reconstruction:
        scene = None
        if self.shipped:
            framing, view, scene = find_view(photo.pixels, functools.partial(self.shipped, mirror=mirror))
        else:
            framing, view = Framing(photos.size_of(photo.pixels)), photos.shrink(photo.pixels, WORKING_SIZE)
        evidence = scene if scene and self.model is self.shipped else self.model(view, mirror)
        fit = fit_room(evidence, view, Lens(framing, fov, photo.exif), self.edges)
        confidence, doubts = self.assess(evidence, scene, fit) if scene else (None, ())

        if isinstance(evidence, KeypointEvidence) and decoder != "box":
            layout = evidence.layouts[decoder].resized(framing.view_size)
            maps = visible_maps(evidence, view, None)
            return Reconstruction(photo.pixels, framing, view, layout, None, maps, confidence, doubts)
        maps = visible_maps(evidence, view, fit.shell)
        room = fitted_room(fit, evidence)
        if self.map_model and scene:
            maps = self.map_model(view, scene, maps)
        layout = fit.box.room.layout()
        return Reconstruction(photo.pixels, framing, view, layout, room, maps, confidence, doubts, self.refiner)


def fitted_room(fit: RoomFit, evidence: Evidence) -> FittedRoom:
    """The fit, with its doors and windows, and its size as far as the picture tells it."""
    scene = evidence if isinstance(evidence, SceneEvidence) else None
    boxes = fit.box.room, *fit.box.deviations()
    room = FittedRoom(fit.shell, boxes, fit.fov_source, find_openings(scene, fit.shell) if scene else ())
    return dataclasses.replace(room, picture_scale=picture_scale.estimate(room, scene))
