"""Convex, concave and occluding edges, from depth."""

import enum

import cv2
import numpy as np
from jaxtyping import Float, Int8

from roomnet_jax.geometry.camera import Camera, cell_centres, ray_matrix
from roomnet_jax.geometry.directions import Normals, unit

UNKNOWN = -1
_JUMP, _JUMP_REACH = 0.06, 2  # of the depth, between cells this far to either side
_CREASE, _CREASE_REACH = np.radians(45), 4  # Plane fits round a crease off, so its two sides are read farther apart.


class Edge(enum.IntEnum):
    """The first three are in the order of the slides' colours: red, green and blue."""

    OCCLUDING = 0
    CONCAVE = 1
    CONVEX = 2
    NONE = 3


def edge_labels(
    depth: Float[np.ndarray, "rows columns"], normals: Normals, camera: Camera
) -> Int8[np.ndarray, "rows columns"]:
    """Each cell's `Edge`, or UNKNOWN where there is no depth. Both maps cover the camera's picture."""
    rays = cell_centres(*camera.size, *depth.shape[::-1]) @ ray_matrix(camera.focal, camera.cx, camera.cy).T
    inverse = np.divide(1, depth, out=np.full(depth.shape, np.nan), where=depth > 0)
    points = rays / inverse[..., None]
    normals = np.where(np.linalg.norm(normals, axis=-1, keepdims=True) > 0.5, unit(normals), np.nan)

    jumps, creases, opening = np.zeros(depth.shape, bool), np.zeros(depth.shape, bool), np.zeros(depth.shape)
    for axis in (0, 1):
        # Inverse depth is affine on a plane, so across a crease its slope lies between the slopes of the two sides.
        before, across, after = np.diff([_shifted(inverse, k * _JUMP_REACH, axis) for k in (-3, -1, 1, 3)], axis=0)
        jumps |= np.abs(across - np.median([before, across, after], axis=0)) > _JUMP * inverse

        turn, step = (_shifted(m, _CREASE_REACH, axis) - _shifted(m, -_CREASE_REACH, axis) for m in (normals, points))
        bent = np.linalg.norm(turn, axis=-1) > 2 * np.sin(_CREASE / 2)
        creases |= bent
        opening += np.where(bent, np.sum(turn * unit(step), -1), 0)  # Normals spread apart over a convex edge.

    beside_a_jump = cv2.dilate(jumps.astype(np.uint8), np.ones((2 * _CREASE_REACH + 1,) * 2, np.uint8)) > 0
    cases = [depth <= 0, jumps, beside_a_jump | ~creases, opening > 0]
    return np.select(cases, [UNKNOWN, Edge.OCCLUDING, Edge.NONE, Edge.CONVEX], Edge.CONCAVE).astype(np.int8)


def window_label(labels: Int8[np.ndarray, "rows columns"]) -> int:
    """One label for a patch: its commonest kind of edge, if edges cover a sixth of it."""
    counts = np.bincount(labels[labels != UNKNOWN], minlength=len(Edge))
    if counts.sum() < labels.size / 2:
        return UNKNOWN
    return int(counts[: Edge.NONE].argmax()) if counts[: Edge.NONE].sum() >= labels.size / 6 else Edge.NONE


def _shifted(values: np.ndarray, offset: int, axis: int) -> np.ndarray:
    """Each cell's neighbour at this offset, and NaN beyond the border."""
    padding = [(abs(offset),) * 2 if each == axis else (0, 0) for each in range(values.ndim)]
    padded = np.pad(values, padding, constant_values=np.nan)
    return padded.take(np.arange(values.shape[axis]) + abs(offset) + offset, axis)
