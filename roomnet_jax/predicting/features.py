"""Numbers that betray a wrong layout: where the network is unsure, and where its maps and the fitted room disagree."""

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry import directions
from roomnet_jax.geometry.evidence import Evidence, Impression
from roomnet_jax.geometry.fit.box import Fit
from roomnet_jax.geometry.fit.shells import depth_offset, unexplained
from roomnet_jax.geometry.fit.soft_room import FOCAL
from roomnet_jax.geometry.maps import RoomMaps, shell_maps
from roomnet_jax.geometry.shell import Shell

_GRID = 48


def of_picture(impression: Impression) -> Float[np.ndarray, " features"]:
    chance = np.clip(impression.turns.sum(), 1e-4, 1 - 1e-4)
    return np.r_[impression.embedding, np.log(chance / (1 - chance)), impression.barrel]


def of_layout(evidence: Evidence, fit: Fit, shell: Shell) -> dict[str, float]:
    """`evidence` is the scene network's. The fit's own cost is left out: it is lowest for views with little in them."""
    assert evidence.room is not None and evidence.room_depth is not None and evidence.camera is not None
    said = RoomMaps(*map(_pooled, evidence.room))
    fitted = shell_maps(shell, _GRID, blur=0.6)
    furniture, normals = _pooled(evidence.furniture), directions.unit(_pooled(evidence.normals))
    beyond = _pooled(evidence.depth) - depth_offset(evidence.room_depth, shell) - np.log(shell.depth_map((_GRID,) * 2))

    on_edge = fitted.edges.sum(-1)
    is_far_from_edge = cv2.dilate(fitted.edges.astype(np.float32), np.ones((5, 5))) < 0.3
    bare = (1 - furniture) ** 2
    shares = {
        "unexplained": unexplained(evidence, shell),
        "classes differ": np.abs(said.classes - fitted.classes).mean(),
        "classes unsure": 1 - said.classes.max(-1).mean(),
        "normals unsure": np.maximum(_length(fitted.normals) - _length(said.normals), 0).mean(),
        "mirror differs": evidence.mirror_disagreement,
        "stray wall edges": np.mean(said.edges[..., 1] * is_far_from_edge[..., 1]),
        "stray level edges": np.mean(said.edges[..., ::2] * is_far_from_edge[..., ::2]),
        "bare normals differ": np.mean(bare * (_length(normals - fitted.normals) > 0.6)),
        "bare depth differs": np.mean(bare * np.abs(beyond)),
        "edges unseen": np.mean(np.maximum(fitted.edges - said.edges, 0)),
        "edges hidden": np.mean(on_edge * furniture),
        "lens unsure": evidence.camera.error[FOCAL],
        "lens differs": abs(evidence.camera.mean[FOCAL] - fit.parameters[FOCAL]) + 0.02,
    }
    support = ((fitted.edges * said.edges).sum((0, 1)) + 2) / (np.square(fitted.edges).sum((0, 1)) + 2)
    return {name: float(np.log(value + 0.002)) for name, value in shares.items()} | {
        "floor edge support": support[0],
        "wall edge support": support[1],
        "ceiling edge support": support[2],
        "edge length": on_edge.mean(),
        "furniture": furniture.mean(),
        "focal length": float(fit.parameters[FOCAL]),
    }


def _pooled(values: np.ndarray | None) -> np.ndarray:
    assert values is not None
    return cv2.resize(values, (_GRID, _GRID), interpolation=cv2.INTER_AREA)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)
