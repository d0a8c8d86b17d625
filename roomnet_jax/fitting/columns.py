"""The empty room's maps, summed along upright lines. With the camera known, the walls vary along one axis."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.camera import Camera, read_at
from roomnet_jax.geometry.evidence import SceneEvidence

_COLUMNS, _ROWS = 128, 128
_STEEPEST = np.radians(75)

PerColumn = Float[np.ndarray, " columns"]


class Columns(NamedTuple):
    """A slope is a ray's rise over its run. Where an edge is not in view, its slope is NaN."""

    bearings: PerColumn
    """To the right of the world's -z."""
    wall_area: PerColumn
    """As a share of the picture."""
    facing: Float[np.ndarray, "columns 2"]
    """The wall's normal in x and z."""
    corner: PerColumn
    """From 0 to 1: how surely one wall ends here."""
    floor_slope: PerColumn
    ceiling_slope: PerColumn
    log_range: PerColumn
    """Of the wall along the floor, by the model's depth, on the model's own scale."""
    top_slope: PerColumn
    """Of the picture's own border."""


def read_columns(evidence: SceneEvidence, camera: Camera) -> Columns | None:
    """None for a view that comes near to straight up or down, where the upright lines meet."""
    corners = polygons.frame(*camera.size)
    border = np.linspace(corners, np.roll(corners, 1, axis=0), 16).reshape(-1, 2)
    x, y, z = outermost = camera.pixel_to_ray @ np.c_[border, np.ones(len(border))].T
    turns, rises = camera.angles_across(outermost.T), np.arctan2(y, np.hypot(x, z))
    if np.abs(rises).max() > _STEEPEST or np.abs(turns).max() > 1.5:
        return None

    bearings = _middles(turns.min(), turns.max(), _COLUMNS) - camera.yaw
    slopes = _middles(np.tan(rises.min()), np.tan(rises.max()), _ROWS)
    rays = np.dstack(np.broadcast_arrays(np.sin(bearings), slopes[:, None], -np.cos(bearings)))
    pixels, depth = camera.pixels_and_depths(rays)
    inside = camera.from_border(pixels) >= 0
    area = inside / depth**3 / (inside / depth**3).sum()

    def read(values: np.ndarray) -> np.ndarray:
        return read_at(values, pixels, camera.size)

    floor, wall, ceiling = cv2.split(read(evidence.room.classes) * inside[..., None])
    sure_wall = wall**3 + 1e-9 * inside + 1e-15

    def on_wall(values: np.ndarray) -> np.ndarray:
        return np.average(values, axis=0, weights=sure_wall)

    step = slopes[1] - slopes[0]
    bottom, top = slopes[inside.argmax(0)] - step / 2, slopes[::-1][inside[::-1].argmax(0)] + step / 2
    normals = read(evidence.room.normals) @ camera.rotation.T
    has_wall = wall.max(0) > 0.7
    return Columns(
        bearings=bearings,
        wall_area=(wall * area).sum(0),
        facing=np.c_[on_wall(normals[..., 0]), on_wall(normals[..., 2])],
        corner=on_wall(read(evidence.room.edges[..., 1])),
        floor_slope=np.where(has_wall & (floor.max(0) > 0.8), bottom + step * floor.sum(0), np.nan),
        ceiling_slope=np.where(has_wall & (ceiling.max(0) > 0.8), top - step * ceiling.sum(0), np.nan),
        log_range=on_wall(read(evidence.room_depth) - np.log(depth)),
        top_slope=top,
    )


def _middles(low: float, high: float, count: int) -> np.ndarray:
    return low + (np.arange(count) + 0.5) * (high - low) / count
