"""Cabinets, chests, tables and bookcases."""

import dataclasses
import itertools

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.frames import Frame, Span, around, parts, widened
from roomnet_jax.datasets.houses.furnishing.clutter import scatter
from roomnet_jax.datasets.houses.furnishing.placing import against_wall, stand
from roomnet_jax.datasets.houses.materials import Material
from roomnet_jax.geometry.classes import Class


@dataclasses.dataclass(frozen=True)
class Style:
    wood: Material
    metal: Material
    front: str
    """flat, framed or raised."""
    handle: float
    """Half of its length."""

    @classmethod
    def random(cls, room: Room, label: Class) -> Style:
        front = room.dice.pick("flat", "framed", "framed", "raised")
        return cls(room.materials.joinery(label), room.materials.metal(label), front, room.dice.pick(0.012, 0.06, 0.06))


def cabinet(room: Room, frame: Frame, x: Span, y: Span, depth: float, style: Style, fronts: str = "doors") -> None:
    """`fronts` are "doors", "drawers", or "both" for a drawer over each door."""
    room.scene.box(frame, x, y, (0, depth - 0.02), style.wood)
    columns = parts(x, max(1, round((x[1] - x[0]) / (0.7 if fronts == "drawers" else 0.45))))
    rows = {
        "doors": [y],
        "drawers": parts(y, max(1, round((y[1] - y[0]) / 0.25))),
        "both": [(y[0], y[1] - 0.17), (y[1] - 0.17, y[1])],
    }[fronts]
    for (number, column), row in itertools.product(enumerate(columns), rows):
        _front(room, frame, column, row, depth, style, is_hinged_left=number % 2 == 0)


def _front(room: Room, frame: Frame, x: Span, y: Span, depth: float, style: Style, is_hinged_left: bool) -> None:
    scene, height = room.scene, y[1] - y[0]
    face = widened(x, -0.006), widened(y, -0.006)
    scene.box(frame, *face, (depth - 0.02, depth - 0.008), style.wood)
    if style.front != "flat" and height > 0.2:
        scene.border(frame, *face, (depth - 0.008, depth + 0.002), 0.055, style.wood)
        if style.front == "raised":
            scene.box(frame, widened(x, -0.085), widened(y, -0.085), (depth - 0.008, depth), style.wood)
    if height < 0.35:
        handle = around(sum(x) / 2, style.handle), around(sum(y) / 2, 0.008)
    else:
        edge = x[1] - 0.04 if is_hinged_left else x[0] + 0.04
        handle = around(edge, 0.008), around(np.clip(1.1, *widened(y, -0.1)), style.handle)
    scene.box(frame, *handle, (depth, depth + 0.03), style.metal)


def table(
    room: Room, frame: Frame, size: tuple[float, float, float], wood: Material, top: float = 0.035, leg: float = 0.05
) -> None:
    width, height, depth = size
    room.scene.box(frame, around(0, width / 2), (height - top, height), (0, depth), wood)
    for x, z in itertools.product((0.02 - width / 2, width / 2 - 0.02 - leg), (0.01, depth - 0.04 - leg)):
        room.scene.box(frame, (x, x + leg), (0, height - top), (z, z + leg), wood)


def chest(room: Room, frame: Frame, size: tuple[float, float, float], style: Style) -> None:
    """Of drawers, or if it is tall a wardrobe."""
    width, height, depth = size
    legs = room.dice.pick(0.02, 0.08, 0.2) if height < 1.3 else 0
    fronts = "drawers" if height < 1.4 and room.dice.chance(0.75) else "doors"
    cabinet(room, frame, around(0, width / 2), (legs, height - 0.025), depth, style, fronts)
    table(room, frame, (width + 0.03, height, depth + 0.015), style.wood, top=0.025, leg=0.04)


def add_dresser(room: Room) -> None:
    dice = room.dice
    if dice.chance(0.35):
        stand(room, "storage")
        return
    width, depth = dice.between(0.6, 1.7), dice.between(0.4, 0.58)
    height = dice.between(*dice.pick((0.45, 1.3), (0.7, 1), (1.8, 2.15)))
    if (frame := against_wall(room, width, height, depth)) is None:
        return
    chest(room, frame, (width, height, depth), Style.random(room, Class.STORAGE))
    if height < 1.3 and dice.chance(0.35):  # A television.
        half, screen = dice.between(0.3, 0.65), room.materials.screen()
        room.scene.box(frame, around(0, half), (height + 0.07, height + 0.07 + 1.15 * half), (0.2, 0.24), screen)
        room.scene.box(frame, around(0, 0.1), (height, height + 0.07), (0.15, 0.3), screen)
    else:
        scatter(room, frame, around(0, width / 2), height, (0, depth))


def add_bookcase(room: Room) -> None:
    dice, scene = room.dice, room.scene
    width, depth = dice.between(0.6, 2.2), dice.between(0.26, 0.38)
    height = dice.between(*dice.pick((0.8, 1.3), (1.6, 2.2)))
    if (frame := against_wall(room, width, height, depth)) is None:
        return
    x, wood = around(0, width / 2), room.materials.joinery(Class.STORAGE)
    scene.border(frame, x, (0, height), (0, depth), 0.025, wood)
    if dice.chance(0.75):
        scene.panel(frame, x, (0, height), 0.005, wood)

    covers = [room.materials.plain(Class.OTHER, "any") for _ in range(12)]
    for shelf, above in parts((0.03, height), round(height / dice.between(0.3, 0.42))):
        scene.box(frame, widened(x, -0.02), (shelf, shelf + 0.02), (0, depth - 0.005), wood)
        if dice.chance(0.4):
            scatter(room, frame, x, shelf + 0.02, (0, depth), headroom=above - shelf - 0.03)
            continue
        left, end = x[0] + 0.03, dice.between(-0.1, x[1] - 0.07)
        while left < end:
            right = left + dice.between(0.015, 0.05)
            top = shelf + (above - shelf - 0.02) * dice.between(0.6, 0.95)
            spine = depth * dice.between(0.6, 0.85)
            scene.box(frame, (left, right), (shelf + 0.02, top), (0.02, spine), dice.pick(*covers))
            left = right
