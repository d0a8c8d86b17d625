"""From the fitted box to the room's true walls and ceiling. The box stays the answer where it explains as much."""

import cv2
import numpy as np

from roomnet_jax.geometry import room as faces
from roomnet_jax.geometry.evidence import Evidence, Grid
from roomnet_jax.geometry.fit import ceilings
from roomnet_jax.geometry.fit.box import Fit
from roomnet_jax.geometry.fit.columns import Columns, PerColumn, read_columns
from roomnet_jax.geometry.fit.walls import Walls, fit_walls
from roomnet_jax.geometry.shell import CEILING, FIRST_WALL, NOWHERE, SECOND_CEILING, Shell

_DEPTH_AS_SLOPE = 0.12
"""The model's depth tells a wall's range as well as an edge does that lies this far from the horizon."""
_GAIN = 0.008
"""How much less of the picture more walls must leave unexplained than the box does."""


def fit_shell(evidence: Evidence, fit: Fit) -> Shell | None:
    """None where the box is the answer."""
    camera, (floor, ceiling, *_) = fit.room.camera, fit.room.distances
    if evidence.room_depth is None or not (columns := read_columns(evidence, camera)) or not columns.wall_area.any():
        return None
    box, is_sloped = Shell.of_box(fit.room), ceilings.slopes(evidence)

    # Every length is put on the scale of the floor, or else of the box.
    by_floor = _log_range(-floor, columns.floor_slope)
    offset = _median(columns.log_range - by_floor, depth_offset(evidence.room_depth, box))
    by_depth = columns.log_range - offset
    rises = columns.ceiling_slope * np.exp(np.where(np.isnan(by_floor), by_depth, by_floor))
    ceiling = _median(rises, ceiling)
    by_ceiling = _log_range(np.nan if is_sloped else ceiling, columns.ceiling_slope)
    weights = np.nan_to_num([columns.floor_slope + 0 * by_floor, columns.ceiling_slope + 0 * by_ceiling]) ** 2
    weights = np.r_[weights, np.full((1, len(by_depth)), _DEPTH_AS_SLOPE**2)]
    log_range = np.average(np.nan_to_num([by_floor, by_ceiling, by_depth]), axis=0, weights=weights)

    walls = fit_walls(columns, log_range)
    if walls.is_box and not is_sloped:
        return None
    planes = np.array(
        [NOWHERE, (0, 1, 0, floor), (0, -1, 0, ceiling if ceiling > 0 else np.inf), NOWHERE, *walls.planes]
    )
    if is_sloped:
        planes[CEILING:FIRST_WALL] = ceilings.fit_planes(evidence, camera, _eaves(columns, walls), offset)
    if not (planes[:, 3] > 0).all():
        return None
    shell = Shell.of_walls(camera, planes, walls.partings.tolist(), walls.is_box)
    return shell if is_sloped or unexplained(evidence, shell) < unexplained(evidence, box) - _GAIN else None


def nearest_box(fit: Fit, shell: Shell) -> Fit:
    """The fit with each wall on the largest true wall that faces its way, and its ceiling at the true one's lowest."""
    distances = list(fit.room.distances)
    areas = np.bincount(shell.plane_ids((48, 48)).ravel(), minlength=len(shell.planes))
    for face in range(faces.LEFT, faces.BACK + 1):
        facing = areas * (shell.planes[:, :3] @ faces.FACE_NORMALS[face] > 0.999)
        if facing.any() and np.isfinite(distances[face]):
            distances[face] = shell.planes[facing.argmax(), 3]
    heights = [
        shell.points(polygon, plane)[:, 1] for plane, polygon in shell.pieces if plane in (CEILING, SECOND_CEILING)
    ]
    if heights and (lowest := np.concatenate(heights).min()) > 0:
        distances[faces.CEILING] = lowest
    return fit.with_distances(distances)


def unexplained(evidence: Evidence, shell: Shell) -> float:
    """Roughly, the share of the picture where the model's maps say otherwise."""
    assert evidence.room is not None
    size = evidence.room.normals.shape[1::-1]
    misses = np.square(evidence.room.normals - shell.normal_map(size)).sum(-1) / 2
    if evidence.room_depth is not None:
        errors = evidence.room_depth - np.log(shell.depth_map(size))
        misses += 4 * np.square(errors - np.median(errors))
    return float(np.minimum(misses, 1).mean())


def depth_offset(room_depth: Grid, shell: Shell) -> float:
    """What a model's depth of the empty room exceeds the log depth of a fitted one by."""
    small = cv2.resize(room_depth, (24, 24), interpolation=cv2.INTER_AREA)
    return float(np.median(small - np.log(shell.depth_map((24, 24)))))


def _log_range(height: float, slopes: PerColumn) -> PerColumn:
    """NaN where the edge is not in view, or is too near the horizon to tell."""
    is_usable = np.isfinite(height) & (slopes * np.sign(height) > 0.02)
    return np.log(np.divide(height, slopes, out=np.full(len(slopes), np.nan), where=is_usable))


def _median(values: PerColumn, default: float) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) >= 4 else default


def _eaves(columns: Columns, walls: Walls) -> np.ndarray:
    own = np.searchsorted(walls.partings, columns.bearings)
    ranges = walls.distances[own] / np.maximum(np.cos(columns.bearings - walls.headings[own]), 0.05)
    points = np.c_[np.sin(columns.bearings), columns.ceiling_slope, -np.cos(columns.bearings)] * ranges[:, None]
    return points[np.isfinite(columns.ceiling_slope)]
