"""Lamps and ceiling lights."""

import itertools

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.frames import WORLD, Frame, around, in_world, moved
from roomnet_jax.datasets.houses.materials import Material
from roomnet_jax.datasets.houses.scene import Beam
from roomnet_jax.geometry.classes import Class

_FITTINGS = {"hanging": 0.25, "model": 0.15, "dome": 0.3, "downlights": 0.3}


def light_ceiling(room: Room) -> None:
    dice, scene = room.dice, room.scene
    is_on = room.daylight < 1 or not scene.lights or dice.chance(0.65)
    power = room.size.prod() / 14 * np.exp(dice.between(-0.7, 1)) if is_on else 0
    bulb = room.materials.bulb(4 if is_on else 0)
    rose = _on_ceiling(room, dice.rng.normal(0.5, 0.04, 2))

    fitting = dice.rng.choice(list(_FITTINGS), p=list(_FITTINGS.values()))
    model = room.models.choose("pendant", most=(1.6, rose[1, 3] - 1.75, 1.6), glow=0.6 if is_on else 0)
    if fitting == "downlights":
        for place in itertools.product((0.25, 0.75), repeat=2):
            frame = _on_ceiling(room, np.array(place))
            scene.lathe(frame, [(0.001, -0.006), (0.06, -0.006), (0.07, 0.04)], bulb)
            scene.lamp(in_world(frame, 0, -0.08, 0), power / 2, 0.05, Beam.DOWNWARD)
    else:
        if fitting == "hanging" and room.kind in ("bedroom", "living"):
            drop = _fan(room, rose, bulb)
        elif fitting == "hanging":
            drop = pendant(room, rose, bulb, dice.between(0.2, 0.65))
        elif fitting == "model" and model:
            _, drop, depth = model.size
            model.put(scene, moved(rose, 0, -drop, -depth / 2))
        else:
            drop = 0.2
            scene.cushion(rose, around(0, 0.17), (-0.12, 0.08), around(0, 0.17), bulb, 0.9)
        scene.lamp(in_world(rose, 0, -drop - 0.12, 0), power, 0.15)

    if dice.chance(0.4):  # A vent.
        grille = room.materials.textured(Class.OTHER, "tiles", 0.1, "white")
        frame = _on_ceiling(room, dice.rng.uniform(0.15, 0.85, 2))
        scene.box(frame, around(0, 0.15), (-0.012, 0.05), around(0, 0.08), grille)


def pendant(room: Room, rose: Frame, bulb: Material, drop: float) -> float:
    """One shade, or a chandelier. Returns how far below the ceiling it reaches."""
    dice, scene, metal = room.dice, room.scene, room.materials.metal(Class.OTHER)
    scene.lathe(rose, [(0.007, -drop), (0.007, -0.03), (0.06, -0.03), (0.06, 0.03)], metal)
    arms = dice.pick(1, 1, 3, 5, 6)
    reach, radius = (0, dice.between(0.06, 0.25)) if arms == 1 else (0.28, 0.06)
    shade = [(radius, -0.12), (0.8 * radius, -0.04), (0.02, 0.04)]
    for angle in np.arange(arms) * 2 * np.pi / arms:
        arm = moved(rose, 0, -drop, 0, angle)
        scene.box(arm, (0, reach), (0, 0.015), around(0, 0.007), metal)
        scene.lathe(moved(arm, reach), shade, bulb if radius < 0.17 else metal)
    return drop + 0.15


def table_lamp(room: Room, frame: Frame) -> None:
    dice = room.dice
    if dice.chance(0.3) and (model := room.models.choose("lamp", most=(0.5, 0.8, 0.5))):
        model.put(room.scene, moved(frame, z=-model.size[2] / 2))
    else:
        shaded_lamp(room, frame, dice.between(0.45, 0.75))


def shaded_lamp(room: Room, frame: Frame, height: float) -> None:
    dice, scene, materials = room.dice, room.scene, room.materials
    neck = height - dice.between(0.18, 0.28)
    stem = [(0.1, 0), (0.09, 0.02), (0.012, 0.04), (0.012, neck)]
    if height < 1 and dice.chance(0.6):  # An urn.
        stem = [(0.06, 0), (dice.between(0.03, 0.1), 0.3 * neck), (dice.between(0.02, 0.08), 0.7 * neck), stem[-1]]
    scene.lathe(frame, stem, dice.pick(materials.metal(Class.OTHER), materials.plain(Class.OTHER, "any", gloss=1)))

    is_on, radius = dice.chance(0.6), dice.between(0.12, 0.21)
    tint = 0.95, dice.between(0.82, 0.95), dice.between(0.65, 0.9)
    shade = Material(Class.OTHER, tint, glow=dice.between(0.3, 1.5) if is_on else 0)
    scene.lathe(frame, [(radius, neck), (radius * dice.between(0.5, 1), height)], shade)
    if is_on:
        scene.lamp(in_world(frame, 0, (neck + height) / 2, 0), dice.between(0.1, 0.7), 0.05)
        scene.lamp(in_world(frame, 0, height + 0.08, 0), dice.between(0.02, 0.12), 0.1)


def _fan(room: Room, rose: Frame, bulb: Material) -> float:
    dice, scene, materials = room.dice, room.scene, room.materials
    housing = materials.metal(Class.OTHER) if dice.chance(0.6) else materials.plain(Class.OTHER, "white")
    blade, drop = materials.joinery(Class.OTHER), dice.between(0.2, 0.4)
    motor = [(0.001, -drop - 0.1), (0.11, -drop - 0.05), (0.13, 0.05 - drop), (0.015, 0.09 - drop)]
    scene.lathe(rose, [*motor, (0.015, -0.05), (0.07, 0.03)], housing)
    scene.cushion(rose, around(0, 0.12), (-drop - 0.2, -drop - 0.06), around(0, 0.12), bulb, 0.9)
    blades = dice.pick(3, 4, 5, 5)
    for angle in dice.between(0, 2) + np.arange(blades) * 2 * np.pi / blades:
        scene.cushion(
            moved(rose, 0, -drop, 0, angle, 0.2), (0.14, 0.65), around(0, 0.004), around(0, 0.065), blade, 0.4
        )
    return drop + 0.25


def _on_ceiling(room: Room, shares: np.ndarray) -> Frame:
    x, z = shares * room.size
    return moved(WORLD, x, room.ceiling_at(x, z), z)
