"""A person's changes to a survey's corners and openings."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.plans import Opening
from roomnet_jax.surveying.room import WholeRoom

_SHORTEST, _FARTHEST = 0.02, 100  # metres
_ROUNDING = 0.002  # metres; the numbers of `room.json` may come back rounded
_MOST_OPENINGS = 100
_KINDS = {"door": Class.DOOR, "window": Class.WINDOW}


def with_corners(room: WholeRoom, corners: Any, metres_per_unit: float) -> WholeRoom:
    """Each opening stays where it is along its wall, as far as the wall still reaches."""
    try:
        points = np.array(corners, float)
    except TypeError, ValueError:
        points = np.zeros(0)
    if points.shape != room.corners.shape or not (np.abs(points) < _FARTHEST).all():
        raise RoomNetError(f"Give all {len(room.corners)} corners, each as (x, z) in metres.")
    moved = dataclasses.replace(room, corners=points / metres_per_unit)
    is_simple = (shapely.LinearRing if room.is_closed else shapely.LineString)(points).is_simple
    if (
        not is_simple
        or moved.lengths.min() * metres_per_unit < _SHORTEST
        or (room.is_closed and polygons.area(points) <= 0)
    ):
        raise RoomNetError("That would make walls cross or vanish.")

    openings = []
    for each in room.openings:
        start, end = moved.walls[each.wall]
        ends = room.on_wall(each.wall, np.array([each.start, each.end]), 0)[:, ::2]
        length = moved.lengths[each.wall]
        low, high = ((ends - start) @ (end - start) / length).clip(0, length).tolist()
        openings += [each._replace(start=low, end=high)] * bool((high - low) * metres_per_unit > _SHORTEST)
    return dataclasses.replace(moved, openings=tuple(openings))


def with_openings(room: WholeRoom, openings: Any, metres_per_unit: float) -> WholeRoom:
    if not isinstance(openings, Sequence) or len(openings) > _MOST_OPENINGS:
        raise RoomNetError(f"The openings are a list of up to {_MOST_OPENINGS}.")
    slack = _ROUNDING / metres_per_unit
    checked = tuple(_opening(room, each, metres_per_unit) for each in openings)
    for number, one in enumerate(checked):
        for other in checked[:number]:
            across, up = (min(one[high], other[high]) - max(one[high - 1], other[high - 1]) for high in (3, 5))
            if one.wall == other.wall and min(across, up) > slack:
                raise RoomNetError(f"Two openings would overlap in wall {one.wall + 1}.")
    return dataclasses.replace(room, openings=checked)


def _opening(room: WholeRoom, fields: Any, metres_per_unit: float) -> Opening:
    try:
        wall, kind, *metres = fields
        start, end, bottom, top = (float(each) / metres_per_unit for each in metres)
        opening = Opening(range(1, len(room.walls) + 1).index(wall), _KINDS[kind], start, end, bottom, top)
    except TypeError, ValueError, KeyError:
        raise RoomNetError(
            f"An opening is (a wall's id, 'door' or 'window', start, end, bottom, top), not {fields!r}."
        ) from None
    slack, length = _ROUNDING / metres_per_unit, float(room.lengths[opening.wall])
    if not (-slack < start < end - slack < length and -slack < bottom < top - slack < room.height):
        raise RoomNetError(f"That {kind} would not fit in wall {wall}.")
    return opening._replace(start=max(start, 0), end=min(end, length), bottom=max(bottom, 0), top=min(top, room.height))
