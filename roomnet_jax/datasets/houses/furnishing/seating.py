"""Sofas, dining tables and desks, with what stands round them."""

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.frames import Frame, around, moved, parts, widened
from roomnet_jax.datasets.houses.furnishing import cabinets, clutter
from roomnet_jax.datasets.houses.furnishing.placing import against_wall, on_floor, stand
from roomnet_jax.datasets.houses.models import Size
from roomnet_jax.datasets.houses.scene import BALL
from roomnet_jax.geometry.classes import Class


def add_sofa(room: Room) -> None:
    dice = room.dice
    is_free_standing = dice.chance(0.3)
    frame = stand(room, "sofa", is_free_standing) if dice.chance(0.45) else _drawn_sofa(room, is_free_standing)
    if frame is None:
        return
    if dice.chance(0.45):
        clutter.rug(room, frame, dice.between(0.9, 1.5), (0.6, dice.between(2, 3)))
    if dice.chance(0.7) and room.claim(frame, (-0.5, 0.5), (1.3, 1.9)):
        _table(room, moved(frame, z=1.3), "coffee table", (dice.between(0.8, 1.2), 0.43, 0.6))


def add_dining_table(room: Room) -> None:
    dice = room.dice
    width, depth = dice.between(1, 2), dice.between(0.8, 1.05)
    if (space := on_floor(room, width, depth + 0.8)) is None:
        return
    frame = moved(space, z=0.4)
    width, _, depth = _table(room, frame, "table", (width, 0.75, depth))
    if chair := room.models.choose("chair", least=(0, 0.7, 0)):
        count = max(1, int(width / 0.6))
        for x in (np.arange(count) - (count - 1) / 2) * 0.6:
            chair.put(room.scene, _facing_table(room, frame, x, depth))
            chair.put(room.scene, moved(frame, x, 0, -dice.between(0.25, 0.45), dice.between(-0.2, 0.2)))


def add_desk(room: Room) -> None:
    dice = room.dice
    width, depth = dice.between(1, 2), dice.between(0.6, 0.75)
    frame = against_wall(room, width, 0.76, depth + 0.4) if dice.chance(0.7) else on_floor(room, width, depth + 0.6)
    if frame is None:
        return
    _, height, depth = _table(room, frame, "desk", (width, 0.75, depth))
    if dice.chance(0.7) and (screen := room.models.choose("television", most=(0.8, 0.7, 0.5))):
        screen.put(room.scene, moved(frame, dice.between(-0.2, 0.2), height, 0.05))
    if chair := room.models.choose("chair", least=(0, 0.7, 0)):
        chair.put(room.scene, _facing_table(room, frame, 0, depth))


def _facing_table(room: Room, table: Frame, x: float, depth: float) -> Frame:
    return moved(table, x, 0, depth + room.dice.between(0.25, 0.5), np.pi + room.dice.between(-0.3, 0.3))


def _table(room: Room, frame: Frame, role: str, size: Size) -> Size:
    """A drawn table of this size, or a model of about its height, with things on it. Returns the size that it has."""
    dice = room.dice
    model = room.models.choose(role, least=(0.5, size[1] - 0.12, 0.4), most=(2, size[1] + 0.08, 1.2))
    if model and dice.chance(0.5):
        size = model.size
        model.put(room.scene, frame)
    else:
        wood = room.materials.joinery(Class.TABLE, white=0.2)
        cabinets.table(room, frame, size, wood, top=dice.between(0.025, 0.09), leg=dice.between(0.03, 0.08))
    clutter.scatter(room, frame, around(0, size[0] / 2), size[1], (0, size[2]))
    return size


def _drawn_sofa(room: Room, is_free_standing: bool) -> Frame | None:
    dice, scene = room.dice, room.scene
    seats = dice.pick(1, 2, 2, 3, 3)
    x = around(0, seats * dice.between(0.28, 0.36))
    arm, back, softness = dice.rng.uniform((0.1, 0.72, 0.15), (0.28, 0.98, 0.5))
    width = 2 * (x[1] + arm)
    frame = on_floor(room, width, 0.95) if is_free_standing else against_wall(room, width, back, 0.95)
    if frame is None:
        return None

    cloth = room.materials.cloth(Class.SEAT, patterned=0.15)
    scene.cushion(frame, widened(x, arm / 2), (0.05, 0.32), (0.02, 0.9), cloth, 0.1)
    scene.cushion(frame, widened(x, arm / 2), (0.05, back - 0.07), (0, 0.22), cloth, softness / 2)
    for side in ((x[0] - arm, x[0]), (x[1], x[1] + arm)):
        scene.cushion(frame, side, (0.05, 0.62), (0.02, 0.92), cloth, 0.8 * softness)
    backrest = moved(frame, 0, 0.44, 0.24, pitch=-0.22)
    for seat in parts(x, seats):
        lumps = dice.waves(BALL, 4)
        scene.cushion(frame, seat, (0.29, 0.47), (0.2, 0.95), cloth, softness, 0.015 * lumps)
        scene.cushion(backrest, seat, (0, back - 0.42), (0, 0.2), cloth, softness + 0.1, 0.025 * lumps)
        if dice.chance(0.5):  # A loose cushion.
            leaning = moved(frame, sum(seat) / 2, 0.46, 0.55, dice.between(-0.5, 0.5), -0.4)
            cover = room.materials.cloth(Class.SEAT, patterned=0.5)
            scene.cushion(leaning, (-0.21, 0.21), (0, 0.4), (-0.06, 0.07), cover, 0.55, 0.03 * lumps)
    return frame
