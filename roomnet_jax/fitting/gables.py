"""Finds a sloping ceiling by its rake: the edge that climbs a gable wall from the top of a corner.

The network has seen only drawn slopes. On a real one it keeps the ceiling level, and is vague along the gable.
"""

import dataclasses
import itertools
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.fitting.lines import Segments
from roomnet_jax.geometry.evidence import SceneEvidence
from roomnet_jax.geometry.maps import RoomMaps, shell_maps
from roomnet_jax.geometry.shell import NOWHERE, PlaneId, Planes, Shell

_SLOPES = np.tan(np.radians([7, 50]))
# In shares of the picture's diagonal.
_NEAR_CORNER, _ON_LINE, _SHORTEST = 0.02, 0.006, 0.06
_CLEAR_EDGE = 0.4
"""Where the network's level edge along a wall is this strong, the wall is no gable."""


class Rake(NamedTuple):
    length: float
    """Of the segments along it, as a share of the picture's diagonal."""
    eaves: int
    """The wall that the ceiling rises from."""
    plane: Float[np.ndarray, "4"]


def with_gables(evidence: SceneEvidence, box: Shell, shell: Shell, segments: Segments) -> tuple[SceneEvidence, Shell]:
    """The shell under the slope that its box's gables show, and the evidence to match. Without one, both stay."""
    if shell.is_sloped or (planes := _ceiling_planes(evidence, box, segments)) is None:
        return evidence, shell
    sloped = shell.with_ceiling(planes)
    return (_corrected(evidence, sloped), sloped) if sloped.is_sloped else (evidence, shell)


def _ceiling_planes(evidence: SceneEvidence, level: Shell, segments: Segments) -> Planes | None:
    """One plane, or two that meet at a ridge."""
    if evidence.room is None or evidence.room_depth is None or not level.polygons_of(PlaneId.CEILING):
        return None
    rakes = []
    for pair in itertools.pairwise(level.walls):
        for gable, eaves in (pair, pair[::-1]):
            rake = _rake(level, segments, gable, eaves)
            if rake and rake.length > _SHORTEST and _edge_strength(evidence.room, level, gable) < _CLEAR_EDGE:
                rakes.append(rake)
    if not rakes:
        return None
    first, *others = sorted(rakes, key=lambda rake: -rake.length)
    facing = [each.plane for each in others if level.planes[each.eaves, :3] @ level.planes[first.eaves, :3] < -0.9]
    return np.array([first.plane, *facing, NOWHERE][:2])


def _rake(level: Shell, segments: Segments, gable: int, eaves: int) -> Rake | None:
    """The line that most segments lie along, of those that rise from the corner of these two walls."""
    faces = level.planes[[gable, eaves, PlaneId.CEILING]]
    if abs(faces[0, :3] @ faces[1, :3]) > 0.01 or not len(segments):
        return None
    corner, inwards = np.linalg.solve(faces[:, :3], -faces[:, 3]), faces[1, :3]
    diagonal = np.hypot(*level.camera.size)
    start = level.camera.project(corner[None])[0]

    ends = level.points(segments, gable) - corner
    runs, rises = ends @ inwards, ends[..., 1]
    slopes = np.diff(rises)[:, 0] / (np.diff(runs)[:, 0] + 1e-12)
    is_near = np.abs(_offsets(segments, start[None])[:, 0]) < _NEAR_CORNER * diagonal
    is_above = (runs.mean(1) > 0) & (rises.mean(1) > 0)
    chosen = np.flatnonzero(is_near & is_above & (_SLOPES[0] < slopes) & (slopes < _SLOPES[1]))
    if not len(chosen):
        return None

    rising = segments[chosen]
    lengths = np.linalg.norm(rising[:, 1] - rising[:, 0], axis=1)
    misses = np.abs(_offsets(rising, rising.reshape(-1, 2))).reshape(len(rising), -1, 2).max(-1)
    supports = (misses < _ON_LINE * diagonal) @ lengths
    best = chosen[supports.argmax()]
    normal = (slopes[best] * inwards - (0, 1, 0)) / np.hypot(slopes[best], 1)
    distance = -normal @ (corner + ends[best].mean(0))
    return Rake(supports.max() / diagonal, eaves, np.append(normal, distance)) if distance > 0 else None


def _offsets(segments: Segments, points: Float[np.ndarray, "points 2"]) -> Float[np.ndarray, "segments points"]:
    """From each segment's line to each point."""
    along = segments[:, 1] - segments[:, 0]
    across = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
    return across @ points.T - (across * segments[:, 0]).sum(1, keepdims=True)


def _edge_strength(said: RoomMaps, level: Shell, wall: int) -> float:
    """Of the network's ceiling edge, along the top of a wall that is taken to be level."""
    size = said.edges.shape[1::-1]
    ids, kernel = level.plane_ids(size), np.ones((3, 3), np.uint8)
    on_top = (ids == wall) & (cv2.dilate((ids == PlaneId.CEILING).astype(np.uint8), kernel) > 0)
    return float(np.median(cv2.dilate(said.edges[..., 2], kernel)[on_top])) if on_top.any() else 1


def _corrected(evidence: SceneEvidence, shell: Shell) -> SceneEvidence:
    """Wherever the network thought of a ceiling, the fitted planes take the place of its maps."""
    grid, size = len(evidence.room_depth), evidence.depth.shape[::-1]
    above = (10 * evidence.room.classes[..., 2]).clip(0, 1)
    bare = cv2.resize(above, size) * (1 - cv2.resize(evidence.furniture, size))
    offset = shell.depth_offset(evidence.room_depth)

    def mixed(said: np.ndarray, fitted: np.ndarray, share: np.ndarray) -> np.ndarray:
        return (said + share.reshape(*share.shape, *[1] * (said.ndim - 2)) * (fitted - said)).astype(np.float32)

    room = shell_maps(shell, grid, evidence.blur)
    return dataclasses.replace(
        evidence,
        room=RoomMaps(*(mixed(said, fitted, above) for said, fitted in zip(evidence.room, room, strict=True))),
        room_depth=mixed(evidence.room_depth, np.log(shell.depth_map((grid, grid))) + offset, above),
        normals=mixed(evidence.normals, shell.normal_map(size), bare),
        depth=mixed(evidence.depth, np.log(shell.depth_map(size)) + offset, bare),
    )
