"""What a picture alone tells of a room's size: its depth by the network, and the heights that things usually have."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.geometry.reconstruction import FittedRoom, ScaleEstimate
from roomnet_jax.geometry.room import Face
from roomnet_jax.measuring.scale import has_floor


class _Usual(NamedTuple):
    metres: float
    spread: float
    """The standard deviation of its logarithm, as a fit measures it."""

    def cue(self, heights: np.ndarray) -> ScaleEstimate:
        return ScaleEstimate(self.metres / heights, self.spread)


CAMERA = _Usual(1.4, 0.17)
CEILING = _Usual(2.55, 0.12)
DOOR = _Usual(2.05, 0.1)
DEPTH_SPREAD = 0.1
_SHARED_SPREAD = 0.06
"""The network learnt from rooms of the usual sizes, so the cues err together, and gain less from each other."""


def estimate(room: FittedRoom, evidence: SceneEvidence | None) -> ScaleEstimate | None:
    found = cues(room, evidence)
    return combined(list(found.values())) if found else None


def combined(found: list[ScaleEstimate]) -> ScaleEstimate:
    """The mean of what each cue says, weighted by how little it varies."""
    logs = np.log([cue.metres_per_unit for cue in found])
    spreads = np.array([cue.spread for cue in found])
    weights = spreads**-2
    for _ in range(3):  # A hall's ceiling or a cupboard's door is no usual one, so a cue far from the rest counts less.
        misses = (logs[:, 0] - np.average(logs[:, 0], weights=weights)) / spreads
        weights = spreads**-2 / (1 + misses**2 / 4)
    spread = float(np.hypot(weights.sum() ** -0.5, _SHARED_SPREAD))
    return ScaleEstimate(np.exp(np.average(logs, axis=0, weights=weights)), spread)


def cues(room: FittedRoom, evidence: SceneEvidence | None) -> dict[str, ScaleEstimate]:
    """Each cue that the photo has, on its own."""
    found = {"depth": _by_depth(room, evidence)} if evidence else {}
    if not has_floor(room.boxes[0].layout()):
        return found
    floor, ceiling = room.distances[:, Face.FLOOR], room.distances[:, Face.CEILING]
    found["camera"] = CAMERA.cue(floor)
    if np.isfinite(ceiling[0]):
        found["ceiling"] = CEILING.cue(floor + ceiling)
    if evidence and len(tops := _door_tops(room, evidence)):
        heights = room.deviated(tops)[..., 1].mean(1) + floor
        found["door"] = DOOR.cue(np.maximum(heights, 1e-3))
    return found


def _by_depth(room: FittedRoom, evidence: SceneEvidence) -> ScaleEstimate:
    mean_log_depths = np.array([np.log(box.depth_map((8, 8)), dtype=float).mean() for box in room.boxes])
    offsets = room.shell.depth_offset(evidence.room_depth) - (mean_log_depths - mean_log_depths[0])
    return ScaleEstimate(evidence.metres_per_unit(offsets), DEPTH_SPREAD)


def _door_tops(room: FittedRoom, evidence: SceneEvidence) -> Float[np.ndarray, "columns 3"]:
    """In each column, the top of a door that has wall above it and that runs down to the floor."""
    is_door: np.ndarray = (evidence.classes[..., Class.DOOR - 1] > 0.5).astype(np.uint8)
    is_door = cv2.morphologyEx(is_door, cv2.MORPH_OPEN, np.ones((15, 5), np.uint8))
    columns = np.flatnonzero(is_door.any(0))
    top = is_door[:, columns].argmax(0)
    bottom = len(is_door) - 1 - is_door[::-1, columns].argmax(0)

    def on_room(rows: np.ndarray) -> np.ndarray:
        return room.shell.points(rescale(np.c_[columns, rows], is_door.shape[::-1], room.shell.camera.size))

    tops, feet = on_room(top - 0.5), on_room(bottom + 0.5)
    floor = room.boxes[0].distances[Face.FLOOR]
    has_wall_above = (top > 3) & (evidence.classes[np.maximum(top - 3, 0), columns, Class.WALL - 1] > 0.5)
    reaches_floor = feet[:, 1] + floor < 0.15 * (tops[:, 1] + floor)
    is_whole = has_wall_above & reaches_floor
    return tops[is_whole] if is_whole.sum() >= 5 else tops[:0]
