"""Polygons in a picture. All run clockwise on the screen, so the inside is on the right hand of each side."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, UInt8

Points = Float[np.ndarray, "points 2"]
Point = Float[np.ndarray, "2"]


def frame(width: int, height: int) -> Points:
    """The outline of the whole picture."""
    return np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5


def rectangle(low: Any, high: Any) -> Points:
    """Clockwise from the top left."""
    (left, top), (right, bottom) = low, high
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def area(polygon: Points) -> float:
    following = np.roll(polygon, -1, axis=0)
    return float(np.sum(polygon[:, 0] * following[:, 1] - polygon[:, 1] * following[:, 0]) / 2)


def clip(polygon: Points, line: Float[np.ndarray, "3"]) -> Points:
    """The part of a convex polygon where line·(x, y, 1) is not negative."""
    side = polygon @ line[:2] + line[2]
    kept = []
    for this in range(len(polygon)):
        last = this - 1
        if side[last] * side[this] < 0:
            kept.append(polygon[last] + (polygon[this] - polygon[last]) * side[last] / (side[last] - side[this]))
        if side[this] >= 0:
            kept.append(polygon[this])
    return np.reshape(kept, (-1, 2))


def is_shared(polygon: Points, other: Points) -> Bool[np.ndarray, " points"]:
    """Which of a polygon's corners the other has too: two for neighbours."""
    return np.abs(polygon[:, None] - other).max(-1).min(-1) < 1e-6


def exit_point(start: Point, through: Point, width: int, height: int) -> Point:
    """Where the ray from `start` through another point leaves the picture."""
    low, _, high, _ = frame(width, height)
    direction = through - start
    moves = np.abs(direction) > 1e-9
    reach = (np.where(direction > 0, high, low) - start)[moves] / direction[moves]
    return np.clip(start + direction * (reach.min() if moves.any() else 0), low, high)


def border_position(point: Point, width: int, height: int) -> float:
    """How far round the border a point lies: 0 at the top-left corner, 1 at the top-right, and so on up to 4."""
    x, y = (point + 0.5) / (width, height)
    side = int(np.argmin([y, 1 - x, 1 - y, x]))
    return side + (x, y, 1 - x, 1 - y)[side]


def corners_between(start: Point, end: Point, width: int, height: int) -> list[Point]:
    """The picture's corners that a clockwise walk along the border passes."""
    first, last = (border_position(point, width, height) for point in (start, end))
    last += 4 * (last < first)
    return [frame(width, height)[corner % 4] for corner in range(8) if first < corner < last]


def fill(polygon: Points, width: int, height: int) -> Bool[np.ndarray, "height width"]:
    """The pixels whose centres are inside. Unlike OpenCV's and Pillow's, neighbouring polygons share no pixel."""
    crossings = np.zeros((height, width + 1), bool)
    for rows, columns in _crossings(polygon, width, height):
        crossings[rows, columns] ^= True
    return np.logical_xor.accumulate(crossings[:, :width], axis=1)


def tile(convex: Sequence[Points], ids: Sequence[int], width: int, height: int) -> UInt8[np.ndarray, "height width"]:
    """Each pixel's id, for convex polygons that cover the picture. It agrees with `fill`, and is far faster."""
    starts, owners = [], []
    for polygon, own in zip(convex, ids, strict=True):
        left, right = np.full(height, np.inf), np.full(height, -np.inf)
        for rows, columns in _crossings(polygon, width, height):
            left[rows], right[rows] = np.minimum(left[rows], columns), np.maximum(right[rows], columns)
        rows = np.flatnonzero(right > left)
        starts.append(rows * width + left[rows].astype(int))
        owners.append(np.full(len(rows), own, np.uint8))
    order = np.argsort(first := np.concatenate(starts))
    lengths = np.diff(first[order][1:], prepend=0, append=width * height)
    return np.repeat(np.concatenate(owners)[order], lengths).reshape(height, width)


def depth_inside(convex: Points, points: Float[np.ndarray, "*points 2"]) -> Float[np.ndarray, "*points"]:
    """How far each point is from the nearest side. It is negative outside."""
    sides = np.roll(convex, -1, axis=0) - convex
    lengths = np.linalg.norm(sides, axis=1)
    inwards, starts = (sides[:, ::-1] * (-1, 1))[lengths > 1e-9] / lengths[lengths > 1e-9, None], convex[lengths > 1e-9]
    return (points @ inwards.T - (starts * inwards).sum(1)).min(-1)


def _crossings(polygon: Points, width: int, height: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each side, the rows that it crosses, and the first column to its right in each."""
    for side in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        (x0, y0), (x1, y1) = sorted(side, key=lambda point: point[1])
        rows = np.arange(max(np.ceil(y0), 0), min(np.ceil(y1), height)).astype(int)
        yield rows, np.ceil(x0 + (rows - y0) * (x1 - x0) / (y1 - y0)).clip(0, width).astype(int)
