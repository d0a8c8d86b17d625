"""A straight flight of stairs along a wall, with a balustrade on its open side."""

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.frames import around, moved, widened
from roomnet_jax.geometry.classes import Class

_FEWEST_STEPS = 8
_LANDING = 0.7
_RAIL_HEIGHT = 0.9


def add_stairs(room: Room) -> None:
    dice, scene, materials = room.dice, room.scene, room.materials
    rise, going, width = dice.rng.uniform((0.17, 0.22, 0.8), (0.2, 0.27, 1.05))
    wall = max(room.walls, key=lambda wall: wall.length * dice.between(0.7, 1))
    count = int(min(room.headroom(wall.frame, (0, wall.length)) / rise, (wall.length - _LANDING) / going))
    run, way = count * going, dice.pick(1, -1)
    x = (wall.length - run, wall.length) if way > 0 else (0, run)
    if count < _FEWEST_STEPS or not room.claim(wall.frame, x, (0, width)):
        return
    wall.taken.append((x, (0, np.inf)))

    trim = room.trim.labelled(Class.OTHER)
    tread = materials.joinery(Class.OTHER, white=0.1) if dice.chance(0.6) else room.floor.labelled(Class.OTHER)
    riser = dice.pick(tread, trim)
    rail = materials.joinery(Class.OTHER, white=0.3)
    baluster = dice.pick(trim, rail, materials.metal(Class.OTHER))
    is_walled_in = dice.chance(0.7)

    foot, railing = x[0] if way > 0 else x[1], width - 0.038
    for step in range(count):
        middle, top = foot + way * (step + 0.5) * going, (step + 1) * rise
        along = around(middle, going / 2)
        scene.box(wall.frame, widened(along, 0.02), (top - 0.035, top), (0, width + 0.02), tread)
        scene.box(wall.frame, along, (max(top - 2 * rise, 0), top - 0.035), (0, width - 0.002), riser)
        if is_walled_in:
            scene.box(wall.frame, along, (0, top - 0.035), (width - 0.05, width), room.paint)
        for place in around(middle, going / 4):
            under_rail = _RAIL_HEIGHT + rise * (0.5 + abs(place - foot) / going)
            scene.box(wall.frame, around(place, 0.012), (top, under_rail), around(railing, 0.012), baluster)
    scene.box(wall.frame, around(foot, 0.045), (0, 1.15), around(railing, 0.045), rail)
    climbing = moved(wall.frame, foot, _RAIL_HEIGHT + rise / 2, railing, way * np.pi / 2, -np.arctan2(rise, going))
    scene.box(climbing, (-0.03, 0.03), (-0.02, 0.03), (0, count * np.hypot(rise, going)), rail)
