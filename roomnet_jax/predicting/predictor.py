"""The one way that a photo travels: its view, a model's evidence, the fit, the confidence, the result."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from roomnet_jax import photos
from roomnet_jax.edges.model import EdgeModel
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.evidence import Evidence, Model
from roomnet_jax.geometry.fit.box import fit_box
from roomnet_jax.geometry.fit.gables import with_gables
from roomnet_jax.geometry.fit.lines import find_segments
from roomnet_jax.geometry.fit.shells import fit_shell, nearest_box
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.shell import Shell
from roomnet_jax.photos import Photo
from roomnet_jax.predicting import lens
from roomnet_jax.predicting.confidence import Assessor
from roomnet_jax.predicting.surround import find_photo
from roomnet_jax.results.findings import WORKING_SIZE, Findings
from roomnet_jax.results.known import Known
from roomnet_jax.results.result import ModelInfo, Result
from roomnet_jax.results.visible import Visible

_KEYPOINT_DECODERS = ("argmax", "refined")
_UPRIGHT = 0.9
"""A picture is tried the other ways up unless the chance that it is an upright room is above this."""

Amendment = Callable[[Photo, Evidence], Evidence]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """Get one from `roomnet_jax.load`, and call it on each photo."""

    model: Model
    guard: Model | None
    """The shipped network, which stands the photo upright and judges the result, whichever model gave it."""
    edges: EdgeModel
    assess: Assessor
    info: ModelInfo
    device: Any
    amend: Amendment | None = None
    """A model that gives only a part of a result, such as the normals. The rest is the shipped network's."""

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
        known = Known(camera_height, room_height, wall_distance, distance, fov)
        decoder = self.choose_decoder(decoder, known)
        taken = photos.read(photo)
        with jax.default_device(self.device):
            framing, view, guarded = self._find_view(taken.pixels)
            evidence = guarded if guarded and self.model is self.guard else self.model(view, mirror)
            evidence = self.amend(view, evidence) if self.amend else evidence
            segments = find_segments(view, framing.view_size)
            with_focal = functools.partial(fit_box, evidence, framing.view_size, segments)
            fit, fov_source = lens.fit_lens(with_focal, framing, fov, taken.exif)
            fit = self.edges.settle(fit, view, evidence.furniture)

        box = Shell.of_box(fit.room)
        evidence, shell = with_gables(evidence, box, fit_shell(evidence, fit) or box, segments)
        fit = fit if shell is box else nearest_box(fit, shell)
        confidence, warnings = self.assess(evidence, guarded, fit, shell) if guarded else (None, ())
        is_3d = decoder == "box"
        found = Findings(
            photo=taken.pixels,
            framing=framing,
            layout=fit.room.layout() if is_3d else evidence.layouts[decoder].resized(framing.view_size),
            visible=Visible(evidence, view, shell if is_3d else None),
            boxes=(fit.room, *fit.deviations()) if is_3d else (),
            path=taken.path,
            fov_source=fov_source,
            confidence=confidence,
            warnings=warnings,
        )
        return Result.of(found, known, self.info)

    def choose_decoder(self, name: str | None, known: Known) -> str:
        """What is known about the camera or the scale is of use to `box` alone, and makes it the default."""
        decoders = self.model.decoders
        name = name or (decoders[0] if known == Known() else "box")
        if name in _KEYPOINT_DECODERS and name not in decoders:
            raise RoomNetError(
                f"The {name} decoder reads a RoomNet's heatmaps, and this model has none. Leave the decoder out: the "
                "result still has its type and keypoints. Or name a RoomNet run with --model."
            )
        if name not in decoders:
            raise RoomNetError(f"There is no decoder called {name}. There are: {', '.join(decoders)}.")
        if name != "box" and known != Known():
            raise RoomNetError(f"The {name} decoder fits no 3D room, so it cannot use a length or a field of view.")
        return name

    def _find_view(self, picture: Photo) -> tuple[Framing, Photo, Evidence | None]:
        """The upright photo inside the picture, at the working size, with the guard's evidence for it."""
        framing = Framing(photos.size_of(picture), find_photo(picture) if self.guard else None)
        view = photos.shrink(framing.view(picture), WORKING_SIZE)
        if not self.guard:
            return framing, view, None

        evidence = self.guard(view)
        chances = _turns(evidence)
        if chances[0] < _UPRIGHT:
            # The network knows an upright room far better than it knows which way a turned one lies.
            for turns in 1 + np.argsort(-chances[1:]):
                turned = np.ascontiguousarray(np.rot90(view, turns))
                if _turns(other := self.guard(turned))[0] > max(_UPRIGHT, 9 * chances[0] / (1 + 8 * chances[0])):
                    return dataclasses.replace(framing, turns=int(turns)), turned, other
        return framing, view, evidence


def _turns(evidence: Evidence) -> np.ndarray:
    assert evidence.impression is not None
    return evidence.impression.turns
