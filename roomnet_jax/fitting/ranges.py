"""How far away each column's wall is, by its edge with the floor, its edge with the ceiling, and the model's depth.

`floor` and `ceiling` are distances from the camera, and set the unit of length.
"""

import numpy as np

from roomnet_jax.fitting.columns import Columns, PerColumn

_DEPTH_AS_SLOPE = 0.12
"""The model's depth tells a wall's range as well as an edge does that lies this far from the horizon."""


def depth_offset(columns: Columns, floor: float, default: float) -> float:
    """What the model's log ranges exceed the floor's by."""
    return median(columns.log_range - _by_edge(-floor, columns.floor_slope), default)


def ceiling_heights(columns: Columns, floor: float, offset: float) -> PerColumn:
    """Above the camera."""
    by_floor = _by_edge(-floor, columns.floor_slope)
    return columns.ceiling_slope * np.exp(np.where(np.isnan(by_floor), columns.log_range - offset, by_floor))


def log_ranges(columns: Columns, floor: float, ceiling: float, offset: float) -> PerColumn:
    by_floor, by_ceiling = _by_edge(-floor, columns.floor_slope), _by_edge(ceiling, columns.ceiling_slope)
    by_depth = columns.log_range - offset
    # The farther an edge is from the horizon, the better it tells the range.
    floor_slope = np.where(np.isnan(by_floor), 0, columns.floor_slope)
    ceiling_slope = np.where(np.isnan(by_ceiling), 0, columns.ceiling_slope)
    weights = np.square([floor_slope, ceiling_slope, np.full(len(by_depth), _DEPTH_AS_SLOPE)])
    return np.average(np.nan_to_num([by_floor, by_ceiling, by_depth]), axis=0, weights=weights)


def median(values: np.ndarray, default: float) -> float:
    """Of those that are known, if there are enough."""
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) >= 4 else default


def _by_edge(height: float, slopes: PerColumn) -> PerColumn:
    """NaN where the edge is not in view, or is too near the horizon to tell."""
    is_usable = np.isfinite(height) & (slopes * np.sign(height) > 0.02)
    return np.log(np.divide(height, slopes, out=np.full(len(slopes), np.nan), where=is_usable))
