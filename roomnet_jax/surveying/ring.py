"""Merges every view's columns into one ring round the middle of the turn, and finds the walls along it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.ndimage

from roomnet_jax.fitting import ranges
from roomnet_jax.fitting.columns import Columns, PerColumn
from roomnet_jax.fitting.walls import fit_walls
from roomnet_jax.measuring.picture_scale import CEILING
from roomnet_jax.surveying.views import View, bearing_of, ray_of

_BINS = 360
_STEP = 2 * np.pi / _BINS
_WIDEST_GAP = 6
"""In bins. If more of the turn is missing, the plan stays open."""
_WALL_AREA = 0.006
"""Of each bin, in the shares of a picture that `fit_walls` counts in."""
_SHALLOWEST, _NARROWEST = 0.12, 0.15
"""In camera heights. A smaller step, or a narrower wall, is more often a curtain or a door's leaf than a wall."""
_PARALLEL = np.radians(12)


class Ring(NamedTuple):
    """Wall i runs from bearing `ends[i]` to `ends[i + 1]`. In a closed ring, the last end is a full turn on."""

    headings: np.ndarray
    distances: np.ndarray
    ends: np.ndarray
    is_closed: bool
    ceiling: float
    """Above the camera."""

    def wall_at(self, bearings: np.ndarray) -> np.ndarray:
        turned = self.ends[0] + (bearings - self.ends[0]) % (2 * np.pi)
        return np.searchsorted(self.ends, turned, side="right").clip(1, len(self.headings)) - 1

    @property
    def neighbours(self) -> list[tuple[int, int]]:
        count = len(self.headings)
        return [(left, (left + 1) % count) for left in range(count if self.is_closed else count - 1)]

    def point(self, wall: int, bearing: np.ndarray) -> np.ndarray:
        """As (x, z)."""
        return ray_of(bearing)[::2] * self.distances[wall] / max(np.cos(bearing - self.headings[wall]), 0.05)

    def are_parallel(self, left: int, right: int) -> bool:
        return bool(abs(np.sin(self.headings[left] - self.headings[right])) < np.sin(_PARALLEL))

    def without(self, wall: int) -> Ring:
        """The wall before it takes its place."""
        ends = np.delete(self.ends, wall)
        if wall == 0:
            ends = np.r_[ends[:-1], ends[0] + 2 * np.pi] if self.is_closed else np.r_[self.ends[0], ends[1:]]
        return self._replace(
            headings=np.delete(self.headings, wall), distances=np.delete(self.distances, wall), ends=ends
        )


def find_ring(views: Sequence[View], columns: Sequence[Columns], is_sloped: bool) -> tuple[Ring, list[PerColumn]]:
    """It also returns the bearing of each view's columns from the middle of the turn."""
    floors = [1 + view.position[1] for view in views]
    offsets = [
        ranges.depth_offset(*each) for each in zip(columns, floors, (v.depth_offset for v in views), strict=True)
    ]
    heights = [ranges.ceiling_heights(*each) + each[1] - 1 for each in zip(columns, floors, offsets, strict=True)]
    metres_per_unit = np.median(
        [view.evidence.metres_per_unit(offset) for view, offset in zip(views, offsets, strict=True)]
    )
    # A ceiling that no view shows is a usual one, unless the walls are seen to go higher.
    tops = [
        np.median(own.top_slope * np.exp(own.log_range - offset)) for own, offset in zip(columns, offsets, strict=True)
    ]
    ceiling = ranges.median(np.concatenate(heights), max(CEILING.metres / metres_per_unit - 1, *tops, 0.3))

    points = []
    for view, own, floor, offset in zip(views, columns, floors, offsets, strict=True):
        log_range = ranges.log_ranges(own, floor, np.nan if is_sloped else ceiling + 1 - floor, offset)
        points.append(view.position * (1, 0, 1) + ray_of(own.bearings) * np.exp(log_range)[:, None])
    merged, log_range, is_closed = _merged(columns, points)
    walls, first = fit_walls(merged, log_range), merged.bearings[0]
    ends = np.r_[first, walls.partings, first + 2 * np.pi if is_closed else merged.bearings[-1]]
    ring = Ring(walls.headings, walls.distances, ends, is_closed, ceiling)
    return tidied(ring), [bearing_of(each) for each in points]


def tidied(ring: Ring) -> Ring:
    """Without its slivers, and with walls that nearly continue each other made one."""
    while len(ring.headings) > (4 if ring.is_closed else 1):
        spans = np.diff(ring.ends)
        lengths = [
            np.linalg.norm(ring.point(wall, ring.ends[wall]) - ring.point(wall, ring.ends[wall + 1]))
            for wall in range(len(spans))
        ]
        steps = {
            (left, right): abs(
                (ring.point(left, ring.ends[left + 1]) - ring.point(right, ring.ends[right]))
                @ ray_of(ring.headings[left])[::2]
            )
            for left, right in ring.neighbours
            if np.cos(ring.headings[left] - ring.headings[right]) > np.cos(_PARALLEL)
        }
        if min(lengths) < _NARROWEST:
            ring = ring.without(int(np.argmin(lengths)))
        elif min(steps.values(), default=np.inf) < _SHALLOWEST:
            left, right = min(steps, key=steps.__getitem__)
            wider, headings, distances = (
                left if spans[left] > spans[right] else right,
                ring.headings.copy(),
                ring.distances.copy(),
            )
            headings[left], distances[left] = headings[wider], distances[wider]
            ring = ring._replace(headings=headings, distances=distances).without(right)
        else:
            break
    return ring


def _merged(columns: Sequence[Columns], points: Sequence[np.ndarray]) -> tuple[Columns, PerColumn, bool]:
    """The bins start at the clearest corner, or after the gap in a turn that is not whole."""
    sums = np.zeros((_BINS, 5))
    for own, on_walls in zip(columns, points, strict=True):
        # The network knows least at a picture's sides.
        weight = np.minimum(np.sin(np.linspace(0.1, np.pi - 0.1, len(on_walls))), 0.8) * (0.01 + (own.wall_area > 1e-5))
        values = np.c_[np.ones(len(weight)), np.log(np.linalg.norm(on_walls, axis=1)), own.facing, own.corner]
        np.add.at(sums, np.round(bearing_of(on_walls) / _STEP).astype(int) % _BINS, weight[:, None] * values)
    is_seen = scipy.ndimage.minimum_filter1d(
        scipy.ndimage.maximum_filter1d(sums[:, 0] > 0, _WIDEST_GAP + 1, mode="wrap"), _WIDEST_GAP + 1, mode="wrap"
    )
    sums += 0.01 * scipy.ndimage.gaussian_filter1d(sums, 2, axis=0, mode="wrap")
    means = sums[:, 1:] / (sums[:, :1] + 1e-12)

    if is_seen.all():
        bins = means[:, 3].argmax() + np.arange(_BINS)
    else:
        runs = np.flatnonzero(np.diff(np.tile(is_seen, 2), prepend=False, append=False)).reshape(-1, 2)
        bins = np.arange(*runs[np.diff(runs).argmax()])
    log_range, x, z, corner = means[bins % _BINS].T
    unused = np.full(len(bins), np.nan)
    merged = Columns(
        bins * _STEP, np.full(len(bins), _WALL_AREA), np.c_[x, z], corner, unused, unused, log_range, unused
    )
    return merged, log_range, bool(is_seen.all())
