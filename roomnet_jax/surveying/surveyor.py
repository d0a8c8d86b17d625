"""The one way that a room's pictures travel: each is looked at alone, and then one room is fitted to them all."""

import dataclasses
import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import jax

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.photo_search import find_photos
from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.scene.model import SceneModel
from roomnet_jax.predicting.predictor import Predictor
from roomnet_jax.surveying import findings
from roomnet_jax.surveying.findings import Picture
from roomnet_jax.surveying.result import Survey, make_survey
from roomnet_jax.surveying.scale import Known


@dataclasses.dataclass(frozen=True)
class Surveyor:
    predictor: Predictor
    on_view: Callable[[], object] = lambda: None
    """It is called each time that the network has seen a view."""

    def __post_init__(self) -> None:
        if not isinstance(self.predictor.model, SceneModel):
            raise RoomNetError("A survey needs the shipped model, or a run of configs/scene.py.")

    def __call__(self, sources: photos.Source | Sequence[photos.Source], known: Known) -> Survey:
        """`sources` are a panorama, a folder or a list of photos."""
        listed = _listed(sources)
        findings.check_count(len(listed))
        look = functools.partial(self.look_at, fov=known.given.fov)
        if len(listed) == 1:
            return self.survey([look(listed[0])], known)
        return self.survey([findings.or_left_out(look, each, _path_of(each)) for each in listed], known)

    def look_at(self, source: photos.Source, fov: float | None = None) -> Picture:
        with jax.default_device(self.predictor.device):
            return findings.look_at(source, self._network, self.predictor.assess, fov)

    def survey(self, pictures: Sequence[Picture], known: Known) -> Survey:
        return make_survey(findings.find_room(pictures), known, self.predictor.info)

    def _network(self, photo: Photo) -> SceneEvidence:
        evidence = self.predictor.model(photo)
        assert isinstance(evidence, SceneEvidence)
        self.on_view()
        return evidence


def _path_of(source: object) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def _listed(sources: photos.Source | Sequence[photos.Source]) -> Sequence[photos.Source]:
    if isinstance(sources, list | tuple):
        if not sources:
            raise RoomNetError("Give a panorama, a folder, or a list of photos.")
        return sources
    if (path := _path_of(sources)) is None or not Path(path).is_dir():
        return [sources]  # type: ignore[list-item]
    found, problems = find_photos([Path(path)])
    if problems:
        raise RoomNetError(problems[0])
    return [each.photo for each in found]
