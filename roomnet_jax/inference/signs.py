"""Numbers that betray a wrong layout: where the network is unsure, and where its outputs and the box disagree."""

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry.fitting import Fit
from roomnet_jax.geometry.maps import room_maps, soft_surfaces
from roomnet_jax.inference.decoders import keypoint_layout
from roomnet_jax.inference.estimate import Estimate

DISAGREEMENTS = 12
"""How many of the signs, from the first, are disagreements. The rest describe the view."""


def signs(estimate: Estimate, fit: Fit) -> dict[str, float]:
    """The disagreements along edges are shares of those edges, so a view with little in it gains nothing."""
    assert estimate.room is not None
    room, said, grid = fit.room, estimate.room, len(estimate.furniture)
    layout = room.layout()
    ids = layout.draw((2 * grid, 2 * grid))
    box = room_maps(soft_surfaces(ids, grid), room.surface_normals())
    bare, on_edge = 1 - estimate.furniture, box.edges.sum(-1)
    off_box = np.linalg.norm(estimate.normals - box.normals, axis=-1)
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
        "keypoints differ": np.mean(keypoint_layout(estimate, fit.size, True).draw(ids.shape) != ids),
    }
    return {name: float(np.log(value + 0.002)) for name, value in small.items()} | {
        "floor edge support": support[0],
        "wall edge support": support[1],
        "ceiling edge support": support[2],
        "edges hidden": (on_edge * estimate.furniture).sum() / (on_edge.sum() + 1),
        "edge length": on_edge.mean(),
        "furniture": estimate.furniture.mean(),
        "type agrees": 0 if layout.type is None else estimate.type_probabilities[layout.type],
        "focal length": fit.parameters[0],
    }


def scene(estimate: Estimate) -> Float[np.ndarray, " features"]:
    """What the picture is of: the mean of the encoder's features."""
    return estimate.features[0].mean((0, 1), dtype=np.float32)
