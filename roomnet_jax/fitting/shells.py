"""From the fitted box to the room's true walls and ceiling. The box stays the answer where it explains as much."""

import numpy as np

from roomnet_jax.fitting import ceilings
from roomnet_jax.fitting.box import Fit
from roomnet_jax.fitting.columns import Columns, read_columns
from roomnet_jax.fitting.ranges import ceiling_heights, depth_offset, log_ranges, median
from roomnet_jax.fitting.walls import Walls, fit_walls
from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.geometry.room import FACE_NORMALS, Face
from roomnet_jax.geometry.shell import NOWHERE, PlaneId, Shell

_GAIN = 0.008
"""How much less of the picture more walls must leave unexplained than the box does."""


def fit_shell(evidence: SceneEvidence, fit: Fit) -> Shell | None:
    """None where the box is the answer."""
    camera = fit.room.camera
    floor, ceiling, *_ = fit.room.distances
    if not (columns := read_columns(evidence, camera)) or not columns.wall_area.any():
        return None
    box, is_sloped = Shell.of_box(fit.room), ceilings.slopes(evidence)

    # Every length is put on the scale of the floor, or else of the box.
    offset = depth_offset(columns, floor, box.depth_offset(evidence.room_depth))
    ceiling = median(ceiling_heights(columns, floor, offset), ceiling)
    log_range = log_ranges(columns, floor, np.nan if is_sloped else ceiling, offset)

    walls = fit_walls(columns, log_range)
    if walls.is_box and not is_sloped:
        return None
    planes = np.array(
        [NOWHERE, (0, 1, 0, floor), (0, -1, 0, ceiling if ceiling > 0 else np.inf), NOWHERE, *walls.planes]
    )
    if is_sloped:
        planes[PlaneId.CEILING : PlaneId.FIRST_WALL] = ceilings.fit_planes(
            evidence, camera, _eaves(columns, walls), offset
        )
    if not (planes[:, 3] > 0).all():
        return None
    shell = Shell.of_walls(camera, planes, walls.partings.tolist(), walls.is_box)
    return shell if is_sloped or unexplained(evidence, shell) < unexplained(evidence, box) - _GAIN else None


def nearest_box(fit: Fit, shell: Shell) -> Fit:
    """The fit with each wall on the largest true wall that faces its way, and its ceiling at the true one's lowest."""
    distances = list(fit.room.distances)
    areas = np.bincount(shell.plane_ids((48, 48)).ravel(), minlength=len(shell.planes))
    for face in range(Face.LEFT, Face.BACK + 1):
        facing = areas * (shell.planes[:, :3] @ FACE_NORMALS[face] > 0.999)
        if facing.any() and np.isfinite(distances[face]):
            distances[face] = shell.planes[facing.argmax(), 3]
    heights = [
        shell.points(polygon, plane)[:, 1]
        for plane, polygon in shell.pieces
        if plane in (PlaneId.CEILING, PlaneId.SECOND_CEILING)
    ]
    if heights and (lowest := np.concatenate(heights).min()) > 0:
        distances[Face.CEILING] = lowest
    return fit.with_distances(distances)


def unexplained(evidence: SceneEvidence, shell: Shell) -> float:
    """Roughly, the share of the picture where the model's maps say otherwise."""
    size = evidence.room.normals.shape[1::-1]
    misses = np.square(evidence.room.normals - shell.normal_map(size)).sum(-1) / 2
    errors = evidence.room_depth - np.log(shell.depth_map(size))
    misses += 4 * np.square(errors - np.median(errors))
    return float(np.minimum(misses, 1).mean())


def _eaves(columns: Columns, walls: Walls) -> np.ndarray:
    own = np.searchsorted(walls.partings, columns.bearings)
    ranges = walls.distances[own] / np.maximum(np.cos(columns.bearings - walls.headings[own]), 0.05)
    points = np.c_[np.sin(columns.bearings), columns.ceiling_slope, -np.cos(columns.bearings)] * ranges[:, None]
    return points[np.isfinite(columns.ceiling_slope)]
