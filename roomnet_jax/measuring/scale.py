"""Turns a fitted room's proportions into metres: by a length that the user gives, or else as the picture suggests."""

import dataclasses
from typing import NamedTuple

import numpy as np

from roomnet_jax.formats.layout_json import Range
from roomnet_jax.geometry import polygons
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.reconstruction import FittedRoom, PerBox, Reconstruction
from roomnet_jax.geometry.room import Face
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.measuring import pixels
from roomnet_jax.measuring.given import Given

UNKNOWN, PICTURE = "unknown", "picture"
_ENOUGH_FLOOR = 0.01  # of the picture

# A size's spread about the truth, in its logarithm. `benchmarks/metres.py` checks the ranges that these give.
_PER_DEVIATION = 4.0
_LEAST_SPREAD = 0.06
_SPREAD_WHEN_WRONG = 0.25
_USUAL_DEVIATION = 0.025  # For a saved result, whose fit is gone.
NINE_IN_TEN = 1.645


class Size(NamedTuple):
    value: float | None = None
    range: Range | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class Scale:
    name: str
    metres_per_unit: PerBox
    spread: float = 0.0
    """The standard deviation of that number's logarithm."""
    wall: Surface | None = None
    confidence: float | None = None
    given: float | None = None
    """The metres that it rests on, which are taken as exact."""

    def measure(self, sizes: PerBox, dimensions: int = 1) -> Size:
        """A length in metres, or an area in square metres.

        The fit's deviations tell what the photo leaves open: the lens in a view square on to a wall, or a hidden edge.
        """
        if self.name == UNKNOWN:
            return Size()
        value, *others = sizes * self.metres_per_unit**dimensions
        is_given = dimensions == 1 and self.given and np.isclose(value, self.given, rtol=1e-9, atol=0)
        deviation = 0 if is_given else _USUAL_DEVIATION
        if others and value:
            deviation = float(np.linalg.norm(np.log(np.maximum(others, 1e-9) / value))) / dimensions
        spread = self.spread
        if deviation > 1e-9:  # Otherwise it is the length that was given.
            doubt = _SPREAD_WHEN_WRONG * (1 - (self.confidence or 0)) ** 0.5
            spread = float(np.linalg.norm([spread, _PER_DEVIATION * deviation, _LEAST_SPREAD, doubt]))
        factor = np.exp(dimensions * min(NINE_IN_TEN * spread, 2))
        return Size(float(value), (float(value / factor), float(value * factor)))


def has_floor(layout: Layout) -> bool:
    """Whether enough of it shows to measure heights from."""
    floor = layout.surfaces.get(Surface.FLOOR)
    return floor is not None and polygons.area(floor) >= _ENOUGH_FLOOR * layout.width * layout.height


def missing_surfaces(layout: Layout, given: Given) -> tuple[str, ...]:
    """Warnings for the floor, and for any other surface that the given length needs and the photo does not show."""
    is_missing = {
        "no_floor": not has_floor(layout),
        "no_ceiling": given.room_height and Surface.CEILING not in layout.surfaces,
        "no_wall": given.wall_distance and max(layout.surfaces) <= Surface.CEILING,
    }
    return tuple(code for code, applies in is_missing.items() if applies)


def choose_scale(found: Reconstruction, room: FittedRoom, given: Given) -> Scale:
    unknown = Scale(UNKNOWN, 1 / room.distances.min(1))
    if given.length:
        scale = dataclasses.replace(_by_length(found, room, given, *given.length) or unknown, given=given.length[1])
    else:
        scale = Scale(PICTURE, *room.picture_scale) if room.picture_scale else unknown
    return dataclasses.replace(scale, confidence=found.confidence)


def _by_length(found: Reconstruction, room: FittedRoom, given: Given, name: str, metres: float) -> Scale | None:
    """None if the photo does not show what the length spans."""
    missing = missing_surfaces(found.layout, given)
    if name == "distance":
        ends = np.reshape(given.distance[:4], (2, 2))
        return Scale(name, metres / room.length(pixels.points(found, room, ends, found.maps.depth is not None)))
    if name == "wall_distance" and "no_wall" not in missing:
        wall = _main_wall(found.layout)
        return Scale(name, metres / room.distances[:, room.boxes[0].faces()[wall]], wall=wall)
    if missing:
        return None
    faces = [Face.FLOOR, Face.CEILING] if name == "room_height" else [Face.FLOOR]
    return Scale(name, metres / room.distances[:, faces].sum(1))


def _main_wall(layout: Layout) -> Surface:
    """The front wall, or else the larger of two."""
    if Surface.FRONT_WALL in layout.surfaces:
        return Surface.FRONT_WALL
    walls = [each for each in layout.surfaces if each > Surface.CEILING]
    return max(walls, key=lambda wall: polygons.area(layout.surfaces[wall]))
