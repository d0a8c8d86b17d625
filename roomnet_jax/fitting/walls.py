"""Fits as many upright walls as a picture shows, by dynamic programming over its columns."""

from typing import NamedTuple

import numpy as np

from roomnet_jax.fitting.columns import Columns, PerColumn

_HEADINGS = np.radians(np.arange(-180, 180, 5))
_IS_SQUARE = np.arange(-180, 180, 5) % 90 == 0
_NARROWEST = 2  # columns
_GRAZING = 0.08  # the least cosine between a wall's normal and a ray that meets it

# Costs, roughly in shares of the picture. They were chosen on validation rooms.
_WALL_COST = 0.012  # A wall that starts at a clear corner is spared most of it.
_SLANTED_COST = 0.008  # for a wall that is not square to the others
_RANGE_COST = 8.0  # of the squared error in a wall's log range
_MEETING = 3.0  # columns; how far from their parting two walls may cross, and be taken to meet


class Walls(NamedTuple):
    headings: np.ndarray
    """The bearing at which each wall is nearest to the camera."""
    distances: np.ndarray
    partings: np.ndarray
    """The bearing at which each gives way to the next."""

    @property
    def planes(self) -> np.ndarray:
        return np.c_[-np.sin(self.headings), 0 * self.headings, np.cos(self.headings), self.distances]

    @property
    def is_box(self) -> bool:
        turns = np.diff(self.headings) / (np.pi / 2)
        is_square = np.allclose(np.sin(2 * self.headings), 0, atol=1e-6)
        return bool(is_square and np.allclose(turns, 1) and len(turns) < 3)


def fit_walls(columns: Columns, log_range: PerColumn) -> Walls:
    """`log_range` is how far each column's wall is along the floor."""
    # A cell at a corner mixes two walls, and speaks for neither.
    weight = columns.wall_area * (1 - 0.8 * columns.corner) + 1e-7
    cosines = np.cos(columns.bearings - _HEADINGS[:, None])
    log_distance = log_range + np.log(np.maximum(cosines, _GRAZING))
    normals = np.c_[-np.sin(_HEADINGS), np.cos(_HEADINGS)]
    misfacing = np.square(columns.facing - normals[:, None]).sum(-1) / 2 + 1e3 * (cosines < _GRAZING) / weight

    # From running sums, the cost of each run of columns as one wall, at its best heading and distance.
    total, first, second, facing = (
        np.pad(np.cumsum(weight * each, axis=1), ((0, 0), (1, 0)))
        for each in (np.ones_like(cosines), log_distance, log_distance**2, misfacing)
    )
    count, step = len(weight), columns.bearings[1] - columns.bearings[0]
    at_parting = np.r_[0, (columns.corner[1:] + columns.corner[:-1]) / 2]
    best, choices = np.r_[0, np.full(count, np.inf)], [(0, 0)] * (count + 1)
    for stop in range(_NARROWEST, count + 1):
        starts = slice(0, stop - _NARROWEST + 1)
        mass, sum1, sum2, cost = (each[:, stop, None] - each[:, starts] for each in (total, first, second, facing))
        cost += _RANGE_COST * (sum2 - sum1**2 / mass) + _SLANTED_COST * ~_IS_SQUARE[:, None]
        cost += best[starts] + _WALL_COST * (1 - at_parting[starts].clip(0, 0.95))
        best[stop], choices[stop] = cost.min(), divmod(int(cost.argmin()), cost.shape[1])

    runs, stop = [], count
    while stop:
        heading, start = choices[stop]
        distance = np.exp(np.average(log_distance[heading, start:stop], weights=weight[start:stop]))
        runs.append((_HEADINGS[heading], distance, columns.bearings[start] - step / 2, weight[start:stop].sum()))
        stop = start
    headings, distances, starts, masses = np.array(runs[::-1]).T
    return _joined(headings, distances, _on_corners(starts[1:], columns), masses, _MEETING * step)


def _on_corners(partings: np.ndarray, columns: Columns) -> np.ndarray:
    """Each parting, moved between columns to the peak of the corner there."""
    step = columns.bearings[1] - columns.bearings[0]
    pull = (columns.corner**2 + 0.01) * np.exp(-np.square((columns.bearings - partings[:, None]) / (2 * step)) / 2)
    return np.maximum.accumulate(pull @ columns.bearings / pull.sum(1))


def _joined(
    headings: np.ndarray, distances: np.ndarray, partings: np.ndarray, masses: np.ndarray, reach: float
) -> Walls:
    """Moves the walls that nearly meet until they do. A wall with more of the picture moves less."""
    cosines = np.cos(partings - headings[:-1]), np.cos(partings - headings[1:])
    log_cosines = np.log(np.maximum(cosines, _GRAZING / 2))
    gaps = np.diff(np.log(distances)) + log_cosines[0] - log_cosines[1]
    closing = np.abs(np.tan(partings - headings[:-1]) - np.tan(partings - headings[1:]))
    meet = (np.abs(gaps) < reach * closing + 0.05) & (np.abs(np.sin(np.diff(headings))) > 0.1)

    ties = np.diff(np.eye(len(headings)), axis=0)[meet]
    forces = np.linalg.solve(ties / masses @ ties.T, gaps[meet])
    return Walls(headings, distances * np.exp(-(forces @ ties) / masses), partings)
