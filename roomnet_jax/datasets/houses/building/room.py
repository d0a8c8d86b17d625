"""A room under construction: its shape, its decoration, and the space that is still free."""

import dataclasses
from typing import NamedTuple

import cv2
import numpy as np

from roomnet_jax.datasets.houses.building import outlines
from roomnet_jax.datasets.houses.dice import Dice
from roomnet_jax.datasets.houses.frames import WORLD, Frame, Span, in_world, moved, widened
from roomnet_jax.datasets.houses.library import Library
from roomnet_jax.datasets.houses.materials import Material, Materials, Optics
from roomnet_jax.datasets.houses.models import Models
from roomnet_jax.datasets.houses.scene import Scene
from roomnet_jax.geometry.classes import Class, Finish

CELLS_PER_METRE = 20
_LONGEST = 10  # metres
_SIDES = {
    "bedroom": (2.9, 6),
    "living": (3.4, 8),
    "kitchen": (2.6, 6),
    "bathroom": (1.7, 4),
    "office": (2.8, 9),
    "dining": (3, 6),
    "open plan": (5, 9.5),
}
_WITH_BAYS = ("bedroom", "living", "dining", "open plan")


class Hole(NamedTuple):
    x: Span
    y: Span
    kind: Class
    """A door or a window."""
    is_cased: bool


@dataclasses.dataclass(eq=False)
class Wall:
    frame: Frame
    length: float
    is_outer: bool
    """It lies on the outline's bounding box, so there is space behind it."""
    holes: list[Hole] = dataclasses.field(default_factory=list)
    taken: list[tuple[Span, Span]] = dataclasses.field(default_factory=list)

    def is_free(self, x: Span, y: Span) -> bool:
        is_on_wall = x[0] >= -1e-6 and x[1] <= self.length + 1e-6
        return is_on_wall and not any(_overlap(x, across) and _overlap(y, up) for across, up in self.taken)


class Spot(NamedTuple):
    wall: Wall
    x: Span


class Room:
    def __init__(self, kind: str, dice: Dice, library: Library, textures: dict[str, range]) -> None:
        self.kind, self.dice = kind, dice
        self.materials = Materials(dice, textures)
        self.models = Models(library, dice, self.materials)
        self.scene = Scene(
            lamp_colour=np.exp(dice.between(-0.05, 0.4) * np.array([0.5, 0, -1])),
            sky_colour=np.exp(dice.between(-0.05, 0.2) * np.array([-1, 0, 1])),
        )
        self._choose_shape()
        self._choose_decoration()

    def _choose_shape(self) -> None:
        dice = self.dice
        if self.kind == "hall":
            self.size = dice.rng.uniform((1.1, 3.5), (2.4, 9))
        else:
            least, most = np.log(_SIDES[self.kind])
            self.size = np.exp(dice.rng.uniform(least, most, size=2))
        self.has_bay = self.kind in _WITH_BAYS and self.size.min() > 3.4 and dice.chance(0.1)
        self.corners = (outlines.with_bay if self.has_bay else outlines.notched)(dice, *self.size)
        self.height = dice.pick(2.44, 2.44, 2.5, 2.6, 2.74, dice.between(2.25, 2.9), dice.between(2.6, 3.5))
        self.roof = outlines.roof(dice, self.size, self.height)
        self.thickness = dice.between(0.1, 0.28)
        self.walls = [self._wall(*ends) for ends in zip(self.corners, np.roll(self.corners, -1, 0), strict=True)]

        self.free_floor = _covered(self.corners)
        self.standing_room = self.free_floor.copy()

    def _choose_decoration(self) -> None:
        dice, materials = self.dice, self.materials
        is_night = dice.chance(1 / 6)
        self.daylight = np.exp(dice.between(0, 2)) * (0.02 if is_night else 1)
        self._outdoors = materials.texture("outdoors")
        self.clutter = dice.pick(0.3, 0.6, 1, 1, 2, 3.5)
        self.knick_knacks = [self.models.choose("small") for _ in range(14)]

        self.paint = materials.paint()
        self.floor = materials.flooring(self.is_wet)
        self.casing = dice.between(0.04, 0.12) if dice.chance(0.75) else 0
        if dice.chance(0.78):
            self.trim = materials.plain(Finish.TRIM, "white", gloss=0.6)
        else:
            self.trim = materials.joinery(Finish.TRIM, white=0)
        if dice.chance(0.8):
            self.ceiling = materials.textured(Class.CEILING, "plaster", 0.6, "white")
        elif dice.chance(0.5):
            self.ceiling = self.paint.labelled(Class.CEILING)
        else:
            self.ceiling = materials.textured(Class.CEILING, *dice.pick(("boards", 2), ("tiles", 3)))

    def _wall(self, start: np.ndarray, end: np.ndarray) -> Wall:
        along_x, along_z = end - start
        frame = moved(WORLD, start[0], 0, start[1], yaw=-np.arctan2(along_z, along_x))
        on_bounds = np.isclose(start, end) & (np.isclose(start, 0) | np.isclose(start, self.size))
        return Wall(frame, float(np.hypot(along_x, along_z)), bool(on_bounds.any()))

    @property
    def is_wet(self) -> bool:
        return self.kind in ("kitchen", "bathroom")

    @property
    def is_level(self) -> bool:
        return not self.roof[:, :2].any()

    def ceiling_at(self, x: float, z: float) -> float:
        return float((self.roof @ (x, z, 1)).min())

    def headroom(self, frame: Frame, x: Span, z: float = 0) -> float:
        return min(self.ceiling_at(*in_world(frame, end, 0, z)[::2]) for end in x)

    def view_outdoors(self, label: Class = Class.WINDOW) -> Material:
        tint = self.scene.sky_colour / self.scene.sky_colour.max()
        return Material(label, tint, self._outdoors, size=0, glow=self.daylight, optics=Optics.DAYLIGHT)

    def claim(self, frame: Frame, x: Span, z: Span) -> bool:
        """Takes a rectangle of the floor if it is free, and says whether it was."""
        corners = _footprint(frame, x, z)
        if corners.min() < 0 or not self.free_floor[_covered(corners)].all():
            return False
        self.occupy(frame, x, z)
        return True

    def occupy(self, frame: Frame, x: Span, z: Span, is_solid: bool = True) -> None:
        """Takes a rectangle of the floor in any case. A camera may stand on one that is not solid."""
        covered = _covered(_footprint(frame, x, z))
        self.free_floor[covered] = False
        if is_solid:
            self.standing_room[covered] = False

    def spot(self, width: float, y: Span, margin: float = 0, outer: bool = False) -> Spot | None:
        """A free rectangle on a wall, or on an `outer` one. It is often in the middle, or in a corner."""
        walls = [wall for wall in self.walls if wall.length >= width + 2 * margin and (wall.is_outer or not outer)]
        for _ in range(12 if walls else 0):
            wall = self.dice.pick(*walls)
            share = self.dice.between(0, 1) if self.dice.chance(0.5) else self.dice.pick(0, 0.5, 0.5, 1)
            start = margin + share * (wall.length - width - 2 * margin)
            x = start, start + width
            if wall.is_free(widened(x, margin), y) and self.headroom(wall.frame, x) > y[1] + margin:
                return Spot(wall, x)
        return None


def _overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _footprint(frame: Frame, x: Span, z: Span) -> np.ndarray:
    """A little smaller than the rectangle, so that neighbours can touch."""
    (left, right), (back, front) = widened(x, -0.05), (z[0] + 0.07, z[1] - 0.05)
    corners = (left, back), (right, back), (right, front), (left, front)
    return np.array([in_world(frame, across, 0, out)[::2] for across, out in corners])


def _covered(corners: np.ndarray) -> np.ndarray:
    cells = np.zeros((_LONGEST * CELLS_PER_METRE,) * 2, np.uint8)
    return cv2.fillPoly(cells, [(corners * CELLS_PER_METRE).astype(np.int32)], [1]) > 0
