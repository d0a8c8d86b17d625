"""What hangs on the walls: pictures, mirrors, clocks, shelves, screens and switches."""

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.frames import Frame, Span, around, moved, widened
from roomnet_jax.datasets.houses.furnishing.clutter import scatter
from roomnet_jax.datasets.houses.materials import Material, Optics
from roomnet_jax.geometry.classes import Class

MIRROR = Material(Class.MIRROR, optics=Optics.MIRROR)
_KINDS = {"picture": 0.59, "mirror": 0.11, "screen": 0.02, "round": 0.08, "shelf": 0.07, "model": 0.13}


def add_hanging(room: Room) -> None:
    dice, scene = room.dice, room.scene
    kind = dice.rng.choice(list(_KINDS), p=list(_KINDS.values()))
    width = dice.between(0.6, 1.35) if kind == "screen" else np.exp(dice.between(-1.4, 0.3))
    height = 0.58 * width if kind == "screen" else min(width * dice.between(0.6, 1.4), 1.1)
    model = room.models.choose("hung", most=(1.1, 1.2, 0.5)) if kind == "model" else None
    if model:
        width, height, _ = model.size
    y = around(dice.between(1.45, 1.75), height / 2)
    if not (spot := room.spot(width, y, 0.08)):
        return
    wall, x = spot
    wall.taken.append((x, y))

    if model:
        model.put(scene, moved(wall.frame, sum(x) / 2, y[0]))
    elif kind == "shelf":
        scene.box(wall.frame, x, (y[0], y[0] + 0.03), (0, 0.2), room.materials.joinery(Class.STORAGE))
        scatter(room, wall.frame, x, y[0] + 0.03, (0, 0.2), headroom=0.3)
    elif kind == "round":
        _round(room, moved(wall.frame, sum(x) / 2, sum(y) / 2, pitch=np.pi / 2), min(width, height) / 2)
    elif kind == "screen":
        scene.box(wall.frame, x, y, (0, 0.07), room.materials.screen())
    elif kind == "mirror":
        framed(room, wall.frame, x, y, MIRROR)
    else:
        subject = dice.pick("picture", "picture", "pattern")
        picture = room.materials.textured(Class.PICTURE, subject, 0, gloss=dice.pick(0, 1), roughness=0.02)
        framed(room, wall.frame, x, y, picture)


def add_switches(room: Room) -> None:
    """And sockets."""
    switch = room.models.choose("switch")
    for y in room.dice.rng.choice([0.28, 0.28, 1.15], 6):
        if switch and (spot := room.spot(0.15, (y, y + 0.15), 0.2)):
            switch.put(room.scene, moved(spot.wall.frame, sum(spot.x) / 2, y))


def framed(room: Room, frame: Frame, x: Span, y: Span, face: Material) -> None:
    """A picture or a mirror. Some have no frame."""
    dice, scene = room.dice, room.scene
    is_picture, depth = face.label == Class.PICTURE, dice.between(0.024, 0.04)
    scene.box(frame, x, y, (0, depth - 0.002), room.materials.plain(face.label, "white"))
    mount = 0.2 * min(x[1] - x[0], y[1] - y[0]) if is_picture and dice.chance(0.5) else 0
    scene.panel(frame, widened(x, -mount), widened(y, -mount), depth, face)
    if dice.chance(0.7 if is_picture else 0.5):
        wood = room.materials.joinery(face.label, white=0.2)
        scene.border(frame, widened(x, 0.005), widened(y, 0.005), (0, depth + 0.012), dice.between(0.015, 0.07), wood)


def _round(room: Room, frame: Frame, radius: float) -> None:
    """A clock, a mirror or an ornament, which may have rays. The frame's y points out of the wall."""
    dice, scene = room.dice, room.scene
    face = MIRROR if dice.chance(0.4) else room.materials.plain(Class.OTHER, "white")
    rim = room.materials.joinery(face.label)
    scene.lathe(frame, [(radius, 0), (radius, 0.035), (radius * dice.between(0.75, 0.95), 0.02)], rim)
    if face is MIRROR or dice.chance(0.6):
        scene.lathe(frame, [(0.97 * radius, 0.021), (0.001, 0.021)], face)
    ray = 0.9 * radius if face is MIRROR else 0, 1.25 * radius
    for angle in np.linspace(0, 2 * np.pi, dice.pick(0, 0, 12, 24), endpoint=False):
        scene.box(moved(frame, yaw=angle), ray, (0.005, 0.018), around(0, 0.008), rim)
