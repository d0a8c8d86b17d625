"""Doors, closets and doorways, with the room that shows through them."""

import itertools

import numpy as np

from roomnet_jax.datasets.houses.building.room import Hole, Room
from roomnet_jax.datasets.houses.frames import Frame, Span, in_world, moved, parts, widened
from roomnet_jax.datasets.houses.materials import Material, Optics
from roomnet_jax.geometry.classes import Class

_RAILS = [(), (0, 1), (0, 0.42, 1), (0, 0.42, 0.83, 1), (0, 0.42, 0.83, 1)]
"""The heights of a leaf's rails, as shares of its own. A flush leaf has none."""


def add_door(room: Room) -> None:
    dice = room.dice
    kind = dice.pick("shut", "shut", "open", "open", "open", "closet", "wide", "bare")
    width = dice.between(*{"closet": (1.2, 2.2), "wide": (1.2, 2.8)}.get(kind, (0.7, 0.92)))
    top = dice.between(2.05, max(2.06, room.height - 0.2)) if kind == "wide" else dice.pick(2.03, 2.03, 2.0, 2.1)
    is_see_through = kind in ("open", "wide", "bare")
    if not (spot := room.spot(width, (0, top), 0.1, outer=is_see_through)):
        return
    wall, x = spot
    casing = room.casing if kind in ("wide", "bare") else room.casing or 0.055
    wall.holes.append(Hole(x, (0, top), Class.DOOR, casing > 0))
    wall.taken.append((widened(x, casing), (0, top + casing)))
    room.occupy(wall.frame, x, (0, 0.75), is_solid=False)
    if casing:
        room.scene.border(wall.frame, widened(x, casing), (0, top + casing), (0, 0.018), casing, room.trim, foot=False)

    wood = room.trim.labelled(Class.DOOR) if dice.chance(0.75) else room.materials.joinery(Class.DOOR)
    if is_see_through:
        _next_room(room, wall.frame, x)
    if kind == "closet":
        _closet(room, wall.frame, x, top, wood)
    elif kind == "shut":
        _leaf(room, moved(wall.frame, x[0], 0, -dice.between(0.02, 0.09)), width, top, wood, dice.pick(*_RAILS))
    elif kind == "open":
        _open_leaf(room, wall.frame, x, top, wood)


def _closet(room: Room, frame: Frame, x: Span, top: float, wood: Material) -> None:
    is_mirrored, rails = room.dice.chance(0.3), room.dice.pick(*_RAILS)
    for number, (left, right) in enumerate(parts(x, room.dice.pick(2, 2, 4))):
        track = moved(frame, left, 0, -0.07 if number % 2 else -0.05)
        if is_mirrored:
            room.scene.panel(track, (0, right - left), (0, top), 0, Material(Class.DOOR, optics=Optics.MIRROR))
            room.scene.border(track, (0, right - left), (0, top), (0, 0.015), 0.025, wood)
        else:
            _leaf(room, track, right - left, top, wood, rails)


def _open_leaf(room: Room, frame: Frame, x: Span, top: float, wood: Material) -> None:
    dice, width = room.dice, x[1] - x[0]
    opens_inwards = dice.chance(2 / 3)
    angle = dice.between(0.5, 2.4) * (1 if opens_inwards else -1)
    along, yaw = dice.pick((x[0], -angle), (x[1], np.pi + angle))
    hinge = moved(frame, along, 0, 0.02 if opens_inwards else -room.thickness, yaw)
    is_in_own_space = abs(angle - 1.3) < 0.3
    if not opens_inwards or room.claim(hinge, (0.8 * width, width + 0.1), (-0.12, 0.12)) or is_in_own_space:
        _leaf(room, hinge, width, top, wood, dice.pick(*_RAILS))


def _leaf(room: Room, frame: Frame, width: float, top: float, wood: Material, rails: tuple[float, ...]) -> None:
    scene = room.scene
    x, y = (0.003, width - 0.003), (0.008, top - 0.003)
    scene.box(frame, x, y, (-0.012, 0.012), wood)
    if rails:
        scene.border(frame, x, y, (-0.0205, 0.0205), 0.06, wood)
    columns = parts((0.05, width - 0.05), 2 if len(rails) > 3 and width > 0.55 else 1)
    rows = itertools.pairwise(0.06 + (top - 0.12) * share for share in rails)
    for row, column in itertools.product(rows, columns):
        scene.border(frame, column, row, (-0.02, 0.02), 0.055, wood)
        if len(rails) > 2:  # A raised panel.
            scene.box(frame, widened(column, -0.08), widened(row, -0.08), (-0.018, 0.018), wood)
    handle = width - room.dice.pick(0.1, 0.17), width - 0.04
    scene.cushion(frame, handle, (0.95, 1), (-0.07, 0.07), room.materials.metal(Class.DOOR), 0.8)


def _next_room(room: Room, frame: Frame, doorway: Span) -> None:
    dice, scene = room.dice, room.scene
    left, right = doorway[0] - dice.between(0.1, 2), doorway[1] + dice.between(0.1, 2)
    far, near = -dice.between(1.1, 4.5), -room.thickness
    top = max(room.height, 2.5)
    paint = room.paint if dice.chance(0.6) else room.materials.paint()
    walls = (
        (moved(frame, left, 0, far), right - left),
        (moved(frame, left, 0, near, np.pi / 2), near - far),
        (moved(frame, right, 0, far, -np.pi / 2), near - far),
    )
    for wall, length in walls:
        scene.panel(wall, (0, length), (0, top), 0, paint)
        scene.box(wall, (0, length), (0, 0.1), (0, 0.014), room.trim)
        _dress_wall(room, wall, length, 0.6 * min(right - left, near - far))

    floor = room.floor if dice.chance(0.65) else room.materials.flooring(room.is_wet)
    for y, material in ((0.001, floor), (top, room.ceiling)):
        scene.quad(frame, [(left, y, far), (right, y, far), (right, y, near), (left, y, near)], material)
    middle = in_world(frame, (left + right) / 2, top - 0.5, (far + near) / 2)
    scene.lamp(middle, np.exp(dice.between(-1.5, 1.5)), 0.3)


def _dress_wall(room: Room, wall: Frame, length: float, space: float) -> None:
    """With a piece of furniture, a picture, a window, or nothing."""
    dice = room.dice
    role = dice.pick("storage", "sofa", "chair", "plant", "table", "basin", "bed")
    if dice.chance(0.5) and (piece := room.models.choose(role, most=(length, 2.2, space))):
        half = piece.size[0] / 2
        piece.put(room.scene, moved(wall, dice.between(half, max(length - half, half))))
    elif dice.chance(0.4) and length > 1.2:
        face = dice.pick(room.materials.textured(Class.PICTURE, "picture", 0), room.view_outdoors())
        left = dice.between(0, length - 0.9)
        room.scene.panel(wall, (left, left + 0.85), (dice.between(0.9, 1.3), 2), 0.02, face)
