"""The calibration of a RoomNet on a frozen encoder: three linear models, on its features and on 17 numbers."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy

from roomnet_jax import model_files
from roomnet_jax.geometry.fit.box import Fit
from roomnet_jax.geometry.maps import room_maps, soft_surfaces
from roomnet_jax.results.reasons import NO_ROOM, TRUSTED, Verdict, verdict


def load(location: Path, model: Path) -> Callable[..., Verdict] | None:
    """None if it was made for other weights than those of `model`."""
    with model_files.loading(model, model_files.kind_of(model)) as (_, variables):
        digest = model_files.digest(variables)
    with model_files.loading(location, model_files.ROOMNET_CONFIDENCE) as (description, matrices):
        return functools.partial(_assess, matrices) if description[model_files.ROOMNET_CONFIDENCE] == digest else None


def _assess(matrices: dict[str, np.ndarray], evidence: Any, guarded: Any, fit: Fit, shell: Any) -> Verdict:
    """Each matrix has its bias in its last row."""
    features, room_type = np.append(_features(evidence, fit), 1), fit.room.layout().type
    kinds = scipy.special.softmax(np.append(evidence.embedding, 1) @ matrices["scene"])
    is_box = scipy.special.expit(-features @ matrices["not_a_box"])
    offset = matrices["good_by_type"][-1 if room_type is None else room_type]
    is_good = scipy.special.expit(features @ matrices["good"] + offset)
    if kinds[0] < TRUSTED:
        confidence, doubt = kinds[0] * is_good, NO_ROOM[kinds[1:].argmax()]
    else:
        confidence, doubt = min(is_box, is_good) if is_box < TRUSTED else is_good, "uncertain"
    return verdict(confidence, doubt)


def _features(evidence: Any, fit: Fit) -> list[Any]:
    room, said, grid = fit.room, evidence.room, len(evidence.furniture)
    layout = room.layout()
    ids = layout.draw((2 * grid, 2 * grid))
    box = room_maps(soft_surfaces(ids, grid), room.surface_normals())
    bare, on_edge = 1 - evidence.furniture, box.edges.sum(-1)
    off_box = np.linalg.norm(evidence.normals - box.normals, axis=-1)
    room_off_box = np.linalg.norm(said.normals - box.normals, axis=-1)
    near_edge = cv2.dilate(box.edges.astype(np.float32), np.ones((5, 5)))
    support = (box.edges * said.edges).sum((0, 1)) + 2
    support /= np.square(box.edges).sum((0, 1)) + 2
    small = {
        "classes differ": np.abs(said.classes - box.classes).mean(),
        "classes unsure": 1 - said.classes.max(-1).mean(),
        "normals differ": room_off_box.mean(),
        "walls differ": np.mean(room_off_box > 0.5),
        "bare surfaces differ": np.mean(bare**2 * (off_box > 0.6)),
        "bare walls differ": np.mean(bare**2 * (off_box > 0.6) * (box.classes[..., 1] > 0.99)),
        "stray wall edges": np.mean(said.edges[..., 1] * (near_edge[..., 1] < 0.3)),
        "stray level edges": np.mean(said.edges[..., ::2] * (near_edge[..., ::2] < 0.3)),
        "keypoints differ": np.mean(evidence.layouts["refined"].draw(ids.shape) != ids),
    }
    hidden = (on_edge * evidence.furniture).sum() / (on_edge.sum() + 1)
    type_agrees = 0 if layout.type is None else evidence.type_chances[layout.type]
    view = hidden, on_edge.mean(), evidence.furniture.mean(), type_agrees, fit.parameters[0]
    return [*np.log(np.array(list(small.values())) + 0.002), *support, *view]
