"""The calibration of a RoomNet on a frozen encoder: three linear models, on its features and on 17 numbers."""

import dataclasses
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy
from jaxtyping import Float

from roomnet_jax.fitting.box import Fit
from roomnet_jax.fitting.room import RoomFit
from roomnet_jax.formats.reasons import NO_ROOM, TRUSTED, Verdict, verdict
from roomnet_jax.geometry.evidence import Model
from roomnet_jax.geometry.maps import room_maps, soft_surfaces
from roomnet_jax.io import model_files, photos
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.frozen.model import FrozenEvidence, FrozenModel, combine
from roomnet_jax.models.roomnet.model import type_chances


@dataclasses.dataclass(frozen=True, eq=False)
class _Evidence(FrozenEvidence):
    type_chances: Float[np.ndarray, "11"]
    embedding: Float[np.ndarray, " features"]
    """The mean of the encoder's features."""


@dataclasses.dataclass(frozen=True, eq=False)
class CalibratedModel:
    model: FrozenModel
    matrices: dict[str, np.ndarray]
    """Each has its bias in its last row."""

    @property
    def decoders(self) -> tuple[str, ...]:
        return self.model.decoders

    def __call__(self, photo: Photo, mirror: bool = False) -> _Evidence:
        passes = self.model.passes(photo)
        return _Evidence(
            **vars(combine(passes, photos.size_of(photo), mirror)),
            type_chances=type_chances(passes.plain, passes.mirrored),
            embedding=passes.features.astype(np.float32).mean((0, 1, 2)),
        )

    def assess(self, evidence: Any, shipped: Any, fit: RoomFit) -> Verdict:
        features = np.append(_features(evidence, fit.box), 1)
        room_type = fit.box.room.layout().type
        kinds = scipy.special.softmax(np.r_[evidence.embedding, 1] @ self.matrices["scene"])
        is_box = scipy.special.expit(-features @ self.matrices["not_a_box"])
        offset = self.matrices["good_by_type"][-1 if room_type is None else room_type]
        is_good = scipy.special.expit(features @ self.matrices["good"] + offset)
        if kinds[0] < TRUSTED:
            return verdict(kinds[0] * is_good, NO_ROOM[kinds[1:].argmax()])
        return verdict(min(is_box, is_good) if is_box < TRUSTED else is_good, "uncertain")


def load(location: Path, model_file: Path, model: Model) -> CalibratedModel | None:
    """None if it was made for other weights than the model's."""
    with model_files.loading(model_file, model_files.kind_of(model_file)) as (_, variables):
        digest = model_files.digest(variables)
    with model_files.loading(location, model_files.ROOMNET_CONFIDENCE) as (description, matrices):
        is_for_model = description[model_files.ROOMNET_CONFIDENCE] == digest
        return CalibratedModel(model, matrices) if is_for_model and isinstance(model, FrozenModel) else None


def _features(evidence: _Evidence, fit: Fit) -> list[Any]:
    room, predicted, grid = fit.room, evidence.room, len(evidence.furniture)
    layout = room.layout()
    ids = layout.draw((2 * grid, 2 * grid))
    box = room_maps(soft_surfaces(ids, grid), room.surface_normals())
    bare, on_edge = 1 - evidence.furniture, box.edges.sum(-1)
    off_box = np.linalg.norm(evidence.normals - box.normals, axis=-1)
    room_off_box = np.linalg.norm(predicted.normals - box.normals, axis=-1)
    near_edge = cv2.dilate(box.edges.astype(np.float32), np.ones((5, 5)))
    support = (box.edges * predicted.edges).sum((0, 1)) + 2
    support /= np.square(box.edges).sum((0, 1)) + 2
    small = {
        "classes differ": np.abs(predicted.classes - box.classes).mean(),
        "classes unsure": 1 - predicted.classes.max(-1).mean(),
        "normals differ": room_off_box.mean(),
        "walls differ": np.mean(room_off_box > 0.5),
        "bare surfaces differ": np.mean(bare**2 * (off_box > 0.6)),
        "bare walls differ": np.mean(bare**2 * (off_box > 0.6) * (box.classes[..., 1] > 0.99)),
        "stray wall edges": np.mean(predicted.edges[..., 1] * (near_edge[..., 1] < 0.3)),
        "stray level edges": np.mean(predicted.edges[..., ::2] * (near_edge[..., ::2] < 0.3)),
        "keypoints differ": np.mean(evidence.layouts["refined"].draw(ids.shape) != ids),
    }
    hidden = (on_edge * evidence.furniture).sum() / (on_edge.sum() + 1)
    type_agrees = 0 if layout.type is None else evidence.type_chances[layout.type]
    view = hidden, on_edge.mean(), evidence.furniture.mean(), type_agrees, fit.parameters[0]
    return [*np.log(np.array(list(small.values())) + 0.002), *support, *view]
