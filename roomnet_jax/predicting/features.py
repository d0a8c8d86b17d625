"""Numbers that betray a wrong layout: where the network is unsure, and where its maps and the fitted room disagree."""

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.fitting.box import Fit
from roomnet_jax.fitting.shells import unexplained
from roomnet_jax.fitting.soft_room import FOCAL
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.evidence import PictureSummary, SceneEvidence
from roomnet_jax.geometry.maps import RoomMaps, shell_maps
from roomnet_jax.geometry.shell import Shell

_GRID = 48


def of_picture(summary: PictureSummary) -> Float[np.ndarray, " features"]:
    chance = np.clip(summary.turns.sum(), 1e-4, 1 - 1e-4)
    return np.r_[summary.embedding, np.log(chance / (1 - chance)), summary.barrel]


def of_layout(evidence: SceneEvidence, fit: Fit, shell: Shell) -> dict[str, float]:
    """The fit's own cost is left out: it is lowest for views with little in them."""
    predicted = RoomMaps(*map(_pooled, evidence.room))
    fitted = shell_maps(shell, _GRID, blur=0.6)
    furniture, normals = _pooled(evidence.furniture), directions.unit(_pooled(evidence.normals))
    beyond = _pooled(evidence.depth) - shell.depth_offset(evidence.room_depth) - np.log(shell.depth_map((_GRID,) * 2))

    on_edge = fitted.edges.sum(-1)
    is_far_from_edge = cv2.dilate(fitted.edges.astype(np.float32), np.ones((5, 5))) < 0.3
    bare = (1 - furniture) ** 2
    shares = {
        "unexplained": unexplained(evidence, shell),
        "classes differ": np.abs(predicted.classes - fitted.classes).mean(),
        "classes unsure": 1 - predicted.classes.max(-1).mean(),
        "normals unsure": np.maximum(_length(fitted.normals) - _length(predicted.normals), 0).mean(),
        "mirror differs": evidence.mirror_disagreement,
        "stray wall edges": np.mean(predicted.edges[..., 1] * is_far_from_edge[..., 1]),
        "stray level edges": np.mean(predicted.edges[..., ::2] * is_far_from_edge[..., ::2]),
        "bare normals differ": np.mean(bare * (_length(normals - fitted.normals) > 0.6)),
        "bare depth differs": np.mean(bare * np.abs(beyond)),
        "edges unseen": np.mean(np.maximum(fitted.edges - predicted.edges, 0)),
        "edges hidden": np.mean(on_edge * furniture),
        "lens unsure": evidence.camera.error[FOCAL],
        "lens differs": abs(evidence.camera.mean[FOCAL] - fit.parameters[FOCAL]) + 0.02,
    }
    support = ((fitted.edges * predicted.edges).sum((0, 1)) + 2) / (np.square(fitted.edges).sum((0, 1)) + 2)
    return {name: float(np.log(value + 0.002)) for name, value in shares.items()} | {
        "floor edge support": support[0],
        "wall edge support": support[1],
        "ceiling edge support": support[2],
        "edge length": on_edge.mean(),
        "furniture": furniture.mean(),
        "focal length": float(fit.parameters[FOCAL]),
    }


def _pooled(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, (_GRID, _GRID), interpolation=cv2.INTER_AREA)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)
