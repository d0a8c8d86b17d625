"""A fitted kitchen: runs of units along the walls, and an island."""

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room, Wall
from roomnet_jax.datasets.houses.building.surfaces import ABOVE_ANY_CEILING, cover
from roomnet_jax.datasets.houses.frames import Span, around, moved, widened
from roomnet_jax.datasets.houses.furnishing import bathrooms, lighting, seating
from roomnet_jax.datasets.houses.furnishing.cabinets import Style, cabinet
from roomnet_jax.datasets.houses.furnishing.clutter import scatter
from roomnet_jax.datasets.houses.furnishing.placing import on_floor
from roomnet_jax.datasets.houses.materials import Material
from roomnet_jax.geometry.classes import Class

_WORKTOP = 0.88, 0.92
_WIDTHS = {"fridge": (0.7, 0.92), "stove": (0.6, 0.76), "washer": (0.6, 0.6)}
_TALL = ("fridge", "stove")
"""These need the wall above them."""


def add_kitchen(room: Room) -> None:
    dice, kitchen = room.dice, _Kitchen(room)
    is_open_plan = room.kind == "open plan"
    longest = sorted(room.walls, key=lambda wall: -wall.length * dice.between(0.6, 1))
    for wall in longest[: dice.pick(1, 2) if is_open_plan else dice.pick(2, 3)]:
        share = dice.between(0.4, 0.65) if is_open_plan else dice.pick(1, 1, dice.between(0.6, 1))
        kitchen.fit_run(wall, share * wall.length)
    if dice.chance(0.65):
        kitchen.add_island()
    if dice.chance(0.4):
        seating.add_dining_table(room)


class _Kitchen:
    def __init__(self, room: Room) -> None:
        dice, materials = room.dice, room.materials
        self.room, self.style = room, Style.random(room, Class.STORAGE)
        stuff = dice.pick("stone", "stone", "stone", "wood", "plaster")
        size, roughness = dice.between(0.5, 1.5), dice.between(0.02, 0.2)
        self.worktop = materials.textured(Class.STORAGE, stuff, size, gloss=1, roughness=roughness)
        self.splashback = materials.cladding("tiles", "tiles", "tiles", "stone") if dice.chance(0.6) else None
        self.wall_units = dice.between(1.35, 1.5), min(dice.between(2.05, 2.5), room.height)
        self.has_soffit = dice.chance(0.25)
        self.enamel = dice.pick(
            Material(Class.OTHER, (0.72, 0.72, 0.73), metal=0.65, roughness=0.25),
            materials.plain(Class.OTHER, "white", gloss=1),
            Material(Class.OTHER, (0.1, 0.1, 0.1), gloss=1.3, roughness=0.06),
        )
        self.still_needed = ["fridge", "stove", "washer", "sink"]

    def fit_run(self, wall: Wall, length: float) -> None:
        dice, left = self.room.dice, 0.0
        while left < length - 0.25:
            is_clear_of_corners = 0.6 < left < wall.length - 1.3
            is_special = self.still_needed and is_clear_of_corners and dice.chance(0.45)
            kind = dice.pick(*self.still_needed) if is_special else "cabinet"
            right = left + dice.between(*_WIDTHS.get(kind, (0.45, 0.95)))
            if right > wall.length - 0.26:
                right = wall.length
            if wall.is_free((left, right), (0, 0.93)):
                self._fit_unit(wall, (left, right), kind)
            left = right

    def _fit_unit(self, wall: Wall, x: Span, kind: str) -> None:
        room = self.room
        low, high = self.wall_units
        is_clear_above = wall.is_free(x, self.wall_units) and room.headroom(wall.frame, x) >= high - 0.01
        if kind in _TALL and not is_clear_above:
            kind = "sink"
        self.still_needed = [each for each in self.still_needed if each != kind]
        room.occupy(wall.frame, x, (0, 0.75 if kind == "fridge" else 0.65))
        wall.taken.append((x, (0, _WORKTOP[1])))

        self._base_unit(wall, x, kind)
        if self.splashback:
            cover(room, wall, x, (_WORKTOP[1], low + 0.25 if kind == "stove" else low), 0.008, self.splashback)
        else:
            room.scene.box(wall.frame, x, (_WORKTOP[1], 1.02), (0, 0.02), self.worktop)
        if is_clear_above and (kind != "cabinet" or room.dice.chance(0.9)):
            wall.taken.append((x, (_WORKTOP[1], high)))
            self._wall_unit(wall, x, kind)

    def _base_unit(self, wall: Wall, x: Span, kind: str) -> None:
        room, frame, dice = self.room, wall.frame, self.room.dice
        if kind == "fridge":
            style = Style(self.enamel.labelled(Class.STORAGE), self.style.metal, "flat", 0.25)
            cabinet(room, frame, widened(x, -0.01), (0.65, 1.76), 0.75, style)
            cabinet(room, frame, widened(x, -0.01), (0.03, 0.65), 0.75, style)
            return
        if kind == "stove":
            self._stove(wall, x)
            return
        if kind == "washer":
            self._appliance(wall, x, _WORKTOP[0])
        else:
            cabinet(room, frame, x, (0.1, _WORKTOP[0]), 0.6, self.style, dice.pick("both", "both", "doors", "drawers"))
            room.scene.box(frame, x, (0, 0.1), (0, 0.52), self.style.wood)
        # Worktops overlap in a corner, where equal heights would flicker.
        room.scene.box(frame, x, (_WORKTOP[0], _WORKTOP[1] + dice.between(0, 1e-3)), (0, 0.635), self.worktop)
        if kind == "sink":
            bathrooms.basin(room, moved(frame, sum(x) / 2, _WORKTOP[1] + 0.001), room.materials.metal(Class.FIXTURE))
        else:
            scatter(room, frame, x, _WORKTOP[1], (0, 0.45), headroom=0.42)

    def _appliance(self, wall: Wall, x: Span, height: float) -> None:
        self.room.scene.box(wall.frame, widened(x, -0.005), (0.05, height), (0, 0.61), self.enamel)
        self.room.scene.box(wall.frame, widened(x, -0.06), (0.7, 0.725), (0.63, 0.66), self.enamel)

    def _stove(self, wall: Wall, x: Span) -> None:
        room, glass = self.room, self.room.materials.screen()
        if room.dice.chance(0.3) and (model := room.models.choose("appliance", most=(x[1] - x[0] + 0.08, 1.2, 0.8))):
            model.put(room.scene, moved(wall.frame, sum(x) / 2))
            return
        self._appliance(wall, x, 0.91)
        room.scene.box(wall.frame, widened(x, -0.1), (0.3, 0.62), (0.6, 0.615), glass)
        room.scene.box(wall.frame, widened(x, -0.02), (0.9, 0.925), (0.08, 0.58), glass)
        room.scene.box(wall.frame, x, (0.9, room.dice.pick(0.93, 1.12)), (0, 0.08), self.enamel)

    def _wall_unit(self, wall: Wall, x: Span, kind: str) -> None:
        room, frame, (low, high) = self.room, wall.frame, self.wall_units
        if kind == "stove" and room.dice.chance(0.35) and (hood := room.models.choose("hood", most=(1, 1.3, 0.7))):
            hood.put(room.scene, moved(frame, sum(x) / 2, 1.55))
            return
        cabinet(room, frame, x, (1.8 if kind in _TALL else low, high), 0.33, self.style)
        if kind == "stove":  # A microwave, or a slim hood.
            bottom = room.dice.pick(1.4, 1.65)
            room.scene.box(frame, x, (bottom, 1.8), (0, 0.4), self.enamel)
            room.scene.box(
                frame, (x[0] + 0.04, x[1] - 0.18), (bottom + 0.04, 1.73), (0.4, 0.405), room.materials.screen()
            )
        if self.has_soffit:
            room.scene.box(frame, x, (high, ABOVE_ANY_CEILING), (0, 0.36), room.paint)

    def add_island(self) -> None:
        room, dice = self.room, self.room.dice
        width, depth = dice.between(1, 2.4), dice.between(0.65, 1.1)
        if (space := on_floor(room, width + 0.8, depth + 1.2)) is None:
            return
        frame, x = moved(space, z=0.6), around(0, width / 2)
        style = self.style if dice.chance(0.7) else Style.random(room, Class.STORAGE)
        cabinet(room, frame, x, (0, _WORKTOP[0]), depth, style, "both")
        room.scene.box(frame, widened(x, 0.04), _WORKTOP, (-dice.pick(0.03, 0.28), depth + 0.04), self.worktop)
        scatter(room, frame, x, _WORKTOP[1], (0, depth))
        for along in np.linspace(-width / 3, width / 3, dice.pick(0, 0, 2, 3)):
            ceiling = room.headroom(frame, (along, along), depth / 2)
            lighting.pendant(room, moved(frame, along, ceiling, depth / 2), room.materials.bulb(1.5), ceiling - 1.85)
        if dice.chance(0.6) and (stool := room.models.choose("stool", least=(0, 0.6, 0))):
            for along in np.arange(x[0] + 0.3, x[1] - 0.2, 0.6):
                stool.put(room.scene, moved(frame, along, 0, -0.55, dice.between(-0.3, 0.3)))
