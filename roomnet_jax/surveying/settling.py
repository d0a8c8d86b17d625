"""Moves the walls, the ceiling and the cameras together, until every view's edges and corners lie on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from roomnet_jax.fitting.columns import Columns, PerColumn
from roomnet_jax.geometry.camera import read_at
from roomnet_jax.surveying import outline
from roomnet_jax.surveying.least_squares import Term
from roomnet_jax.surveying.poses import Poses, place, rays
from roomnet_jax.surveying.ring import Ring
from roomnet_jax.surveying.views import View, bearing_of, elevation_of, ray_of, wrapped

# The standard deviations of what the network says. They were chosen on validation rooms.
_EDGE_ERROR, _PER_STRENGTH = np.radians(6), 3.7
"""Of an edge that the network does not mark at all, and how fast its logarithm falls as the mark gets stronger."""
_HIDDEN_ERROR = np.radians(0.5)
_SLOPE_ERROR = np.radians(1.5)
_CORNER_ERROR = np.radians(0.5)
_DEPTH_ERROR = 0.1
_EVERY, _COLUMN_WEIGHT = 3, 0.12
"""Neighbouring columns err together."""
_CORNER_REACH, _CLEAR_CORNER = np.radians(4), 0.3
_ON_WALL = np.radians(2.5)
_ENOUGH_EDGE = 15  # points
_SLANT_SPREAD = np.radians(4)
_TOLERANCES = np.geomspace(4, 2, 6).tolist()


class Settled(NamedTuple):
    ring: Ring
    misfit: float
    """From 0 to 1: roughly, the share of the floor's and the ceiling's edges that lie on no wall."""
    has_floor: bool
    has_ceiling: bool
    """Whether enough of its edge is in view to measure by."""


class _Points(NamedTuple):
    """Places in the pictures that lie on a wall."""

    view: Int[np.ndarray, " points"]
    wall: Int[np.ndarray, " points"]
    from_centre: Float[np.ndarray, "points 2"]
    value: Float[np.ndarray, " points"]
    """An edge's standard deviation, or the network's log range in metres."""


def settle(
    poses: Poses, columns: Sequence[Columns], bearings: Sequence[PerColumn], ring: Ring, is_sloped: bool
) -> Settled:
    """`bearings` are those of each view's columns from the middle of the turn."""
    add, views = poses.unknowns.add, poses.views
    is_slanted = np.abs(np.sin(2 * ring.headings)) > 1e-6
    walls = np.c_[add(ring.headings, is_slanted * _SLANT_SPREAD), add(np.log(ring.distances), 0.3)]
    floor, ceiling = add(-1, 0), add(ring.ceiling, 0.2)

    found = [_points(*each, ring, is_sloped) for each in zip(range(len(views)), views, columns, bearings, strict=True)]
    on_floor, on_ceiling, by_depth = (
        _Points(*map(np.concatenate, zip(*kind, strict=True))) for kind in zip(*found, strict=True)
    )
    edges = _edges(poses, walls, floor, on_floor), _edges(poses, walls, ceiling, on_ceiling)
    terms = [*poses.terms, *edges, _depths(poses, walls, by_depth), _corners(poses, walls, ring, columns)]
    poses.unknowns.solve(terms, _TOLERANCES)

    values = poses.unknowns.values
    headings, log_distances = values[walls.T]
    ring = ring._replace(headings=headings, distances=np.exp(log_distances), ceiling=max(float(values[ceiling]), 0.1))
    misses = np.concatenate([term.misses(values[term.unknowns.T])[0] for term in edges])
    misses *= np.r_[on_floor.value, on_ceiling.value] / _ON_WALL
    misfit = float(np.mean(misses**2 / (misses**2 + 1))) if len(misses) else 1
    return Settled(ring, misfit, len(on_floor.view) >= _ENOUGH_EDGE, len(on_ceiling.view) >= _ENOUGH_EDGE)


def _points(
    number: int, view: View, columns: Columns, bearings: PerColumn, ring: Ring, is_sloped: bool
) -> tuple[_Points, _Points, _Points]:
    """On the floor's edge, on the ceiling's, and at eye level."""
    is_used = (np.arange(len(bearings)) % _EVERY == 0) & (columns.corner < 0.3) & (columns.wall_area > 1e-4)
    walls = ring.wall_at(bearings)

    def pixels(slopes: np.ndarray) -> np.ndarray:
        return view.camera.pixels_and_depths(ray_of(columns.bearings, np.nan_to_num(slopes)))[0]

    def points(slopes: np.ndarray, values: np.ndarray) -> _Points:
        kept = is_used & np.isfinite(slopes)
        return _Points(np.full(kept.sum(), number), walls[kept], view.from_centre(pixels(slopes)[kept]), values[kept])

    def on_edge(slopes: np.ndarray, marks: np.ndarray, further_error: float) -> _Points:
        strength, is_hidden = (
            read_at(each, pixels(slopes)[None], view.camera.size)[0] for each in (marks, view.evidence.furniture)
        )
        return points(
            slopes, _EDGE_ERROR * np.exp(-_PER_STRENGTH * strength) + is_hidden * _HIDDEN_ERROR + further_error
        )

    return (
        on_edge(columns.floor_slope, view.evidence.room.edges[..., 0], 0),
        on_edge(columns.ceiling_slope, view.evidence.room.edges[..., 2], is_sloped * _SLOPE_ERROR),
        points(np.zeros(len(walls)), columns.log_range + view.evidence.camera.mean[0]),
    )


def _range(pose: np.ndarray, wall: np.ndarray, ray: np.ndarray) -> np.ndarray:
    """Along the floor, from each camera to its wall."""
    heading, log_distance = wall
    distance = np.exp(log_distance) - (place(pose) * ray_of(heading)).sum(-1)
    return np.maximum(distance, 0.02) / np.maximum(np.cos(bearing_of(ray) - heading), 0.05)


def _edges(poses: Poses, walls: np.ndarray, level: np.ndarray, points: _Points) -> Term:
    def misses(values: np.ndarray) -> np.ndarray:
        pose, wall, height = values[:8], values[8:10], values[10]
        ray = rays(pose, points.from_centre)
        return (elevation_of(ray) - np.arctan2(height - place(pose)[:, 1], _range(pose, wall, ray)))[
            None
        ] / points.value

    unknowns = np.c_[poses.of_view[points.view], walls[points.wall], np.full(len(points.view), level)]
    return Term(unknowns, misses, _COLUMN_WEIGHT)


def _depths(poses: Poses, walls: np.ndarray, points: _Points) -> Term:
    def misses(values: np.ndarray) -> np.ndarray:
        pose, wall, log_metres = values[:8], values[8:10], values[10:].sum(0)
        return (np.log(_range(pose, wall, rays(pose, points.from_centre))) + log_metres - points.value)[
            None
        ] / _DEPTH_ERROR

    unknowns = np.c_[poses.of_view[points.view], walls[points.wall], poses.of_depth[points.view]]
    return Term(unknowns, misses, _COLUMN_WEIGHT)


def _corners(poses: Poses, walls: np.ndarray, ring: Ring, columns: Sequence[Columns]) -> Term:
    """Where two walls meet, each view's nearest upright edge should lie on their corner."""
    unknowns, seen_at = [], []
    for number, (view, own) in enumerate(zip(poses.views, columns, strict=True)):
        for left, right, (x, z) in outline.meetings(ring):
            away = wrapped(own.bearings - bearing_of(np.array([x, 0, z]) - view.position))
            pull = own.corner * (np.abs(away) < _CORNER_REACH)
            if pull.max() > _CLEAR_CORNER and pull[[0, -1]].max() == 0:
                ray = ray_of(np.average(own.bearings, weights=pull**3))
                seen_at.append(view.from_centre(view.camera.pixels_and_depths(ray)[0]))
                unknowns.append(np.r_[poses.of_view[number], walls[left], walls[right]])
    from_centre = np.reshape(seen_at, (-1, 2))

    def misses(values: np.ndarray) -> np.ndarray:
        pose, (first, near, second, far) = values[:8], values[8:]
        corners = np.insert(outline.crossing(first, np.exp(near), second, np.exp(far)), 1, 0, axis=-1)
        return wrapped(bearing_of(rays(pose, from_centre)) - bearing_of(corners - place(pose)))[None] / _CORNER_ERROR

    return Term(np.array(unknowns, int).reshape(-1, 12), misses)
