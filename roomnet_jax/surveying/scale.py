"""Puts a whole room on a scale, and gives each of its sizes a range."""

import dataclasses
import numbers
from typing import Any, NamedTuple

import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.layout_json import Range
from roomnet_jax.geometry.camera import read_at
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.panoramas import rays_at
from roomnet_jax.measuring import pixels
from roomnet_jax.measuring.given import Given
from roomnet_jax.measuring.scale import NINE_IN_TEN, PICTURE
from roomnet_jax.surveying.findings import Findings, Picture
from roomnet_jax.surveying.room import WholeRoom
from roomnet_jax.surveying.views import ray_of

# Standard deviations of logarithms. `benchmarks/surveys.py` checks the ranges that they give.
_PLAN_SPREAD, _HEIGHT_SPREAD = 0.05, 0.03
"""Of the plan's size and of the room's height, against the camera's."""
_SLOPE_SPREAD, _UNSEEN_SPREAD = 0.08, 0.12
"""What a sloping ceiling adds, and a floor or a ceiling that is not in view."""
_SPREAD_WHEN_WRONG = 0.25
_CORNER_ERROR, _UNSEEN_ERROR = 0.07, 0.4
"""Of a wall's length, in camera heights."""
_LONGEST_WALL = 50  # metres


class Known(NamedTuple):
    given: Given = Given()
    wall_length: Any = None
    """(a wall's id, metres)."""


@dataclasses.dataclass(frozen=True)
class Scale:
    name: str
    metres_per_unit: float
    shared: float
    """The spread that all lengths have in common."""
    along: float
    """The further spread of lengths along the floor."""
    up: float
    exact_wall: int | None = None

    def measure(self, size: float, along: int = 0, up: int = 0, own: float = 0) -> tuple[float, Range]:
        """`along` and `up` count its dimensions. `own` is a spread that it shares with no other size."""
        value = float(size * self.metres_per_unit ** (along + up))
        spread = np.linalg.norm([(along + up) * self.shared, along * self.along, up * self.up, own])
        factor = float(np.exp(min(NINE_IN_TEN * spread, 2)))
        return value, (value / factor, value * factor)


def own_spread(length: float, seen: float = 1) -> float:
    """Of a wall's length, or an opening's."""
    return float((_CORNER_ERROR + (1 - seen) * (_UNSEEN_ERROR - _CORNER_ERROR)) / max(length, 0.1))


def choose_scale(found: Findings, room: WholeRoom, known: Known) -> Scale:
    doubt = _SPREAD_WHEN_WRONG * (1 - found.confidence)
    unseen = _UNSEEN_SPREAD * (not room.has_floor or not room.has_ceiling)
    along = float(np.hypot(_PLAN_SPREAD, doubt))
    up = float(np.linalg.norm([_HEIGHT_SPREAD, doubt / 2, _SLOPE_SPREAD * room.is_sloped, unseen]))
    if known.wall_length is not None:
        wall, metres = _checked_wall(known, room)
        length = float(room.lengths[wall])
        return Scale("wall_length", metres / length, own_spread(length), doubt, float(np.hypot(along, up)), wall)
    if not known.given.length:
        assert found.picture_scale is not None
        return Scale(PICTURE, float(found.picture_scale.metres_per_unit[0]), found.picture_scale.spread, along, up)

    name, metres = known.given.length
    if name == "camera_height":
        return Scale(name, metres, _UNSEEN_SPREAD * (not room.has_floor), along, up)
    if name == "room_height":
        return Scale(name, metres / room.height, 0, float(np.hypot(along, up)), 0)
    first = found.pictures[0]
    if first.left_out:
        raise RoomNetError(f"That length is in the first photo, which was left out. {first.left_out}")
    length = _to_wall(room, first) if name == "wall_distance" else _between(room, first, known.given.distance[:4])
    return Scale(name, metres / length, own_spread(length), along, float(np.hypot(along, up)))


def _checked_wall(known: Known, room: WholeRoom) -> tuple[int, float]:
    if known.given.length:
        raise RoomNetError("One length sets the scale: give a wall's length or another, and not both.")
    try:
        number, metres = known.wall_length
    except TypeError, ValueError:
        raise RoomNetError(f"A wall's length is its id and its metres, not {known.wall_length!r}.") from None
    if number not in range(1, len(room.walls) + 1):
        raise RoomNetError(f"There is no wall {number!r}. The plan has walls 1 to {len(room.walls)}.")
    if not (isinstance(metres, numbers.Real) and 0.1 <= float(metres) <= _LONGEST_WALL):
        raise RoomNetError(f"A wall's length is a number of metres from 0.1 to {_LONGEST_WALL}, not {metres!r}.")
    if not room.is_closed and number in (1, len(room.walls)):
        raise RoomNetError(f"Wall {number} goes on out of view. Give the length of one whose two corners were seen.")
    return int(number) - 1, float(metres)


def _to_wall(room: WholeRoom, picture: Picture) -> float:
    """At a right angle, to the wall in the middle of the picture."""
    view = picture.views[0]
    ahead = -picture.panorama.rotation[2] if picture.panorama else ray_of(np.array(-view.camera.yaw))
    walls = [dataclasses.replace(room, corners=ends, is_closed=False) for ends in room.walls]
    wall = int(np.argmin([each.reach(view.position, ahead[None]) for each in walls]))
    return float(abs((view.position[::2] - room.walls[wall, 0]) @ room.normal(wall)[::2]))


def _between(room: WholeRoom, picture: Picture, ends: tuple[float, ...]) -> float:
    """Between what two pixels of the picture show, furniture included."""
    assert picture.size is not None
    framing = picture.shot.framing if picture.shot else Framing(picture.size)
    places, eye = framing.to_view(pixels.checked(np.reshape(ends, (2, 2)), framing)), picture.views[0].position
    if picture.panorama:
        rays = rays_at((places + 0.5) / picture.size) @ picture.panorama.rotation
    else:
        rays = picture.views[0].camera.rays_through(places)

    points = []
    for ray, to_wall in zip(rays, room.reach(eye, rays), strict=True):
        to_level = ((room.ceiling if ray[1] > 0 else -1) - eye[1]) / (ray[1] or -1e-9)
        view = max(picture.views, key=lambda each: -each.camera.rotation[:, 2] @ ray)
        pixel, evidence = view.camera.project(ray[None])[None], view.evidence
        depth, room_depth, furniture = (
            read_at(each, pixel, view.camera.size).item()
            for each in (evidence.depth, evidence.room_depth, evidence.furniture)
        )
        points.append(ray * min(to_wall, to_level) * np.exp(min(depth - room_depth, 0) * (furniture > 0.5)))
    return float(np.linalg.norm(points[1] - points[0]))
