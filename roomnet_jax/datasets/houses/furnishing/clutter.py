"""Small things on tables and shelves, plants, and rugs."""

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.frames import Frame, Span, around, in_world, moved, widened
from roomnet_jax.datasets.houses.materials import Material
from roomnet_jax.datasets.houses.scene import BALL
from roomnet_jax.geometry.classes import Class

_THINGS = {"model": 0.55, "plant": 0.11, "vase": 0.12, "packet": 0.14, "clothes": 0.08}
_MOST_THINGS = 14
# A leaf's two triangles, along it and across it.
_LEAF_ALONG, _LEAF_ACROSS = np.array([[-1, 0, 1, -1, 1, 0], [0, 1, 0, 0, 0, -1]])[..., None]


def scatter(room: Room, frame: Frame, x: Span, y: float, z: Span, headroom: float = 0.55) -> None:
    """Puts things on a level rectangle."""
    dice = room.dice
    width, depth = x[1] - x[0], z[1] - z[0]
    for _ in dice.times(room.clutter * (0.6 + 3 * width * depth))[:_MOST_THINGS]:
        across, out = x[0] + width * dice.between(0.12, 0.88), z[0] + depth * dice.between(0.2, 0.7)
        _thing(room, moved(frame, across, y, out, dice.between(0, 2 * np.pi)), headroom)


def _thing(room: Room, frame: Frame, headroom: float) -> None:
    dice, scene, materials = room.dice, room.scene, room.materials
    match dice.rng.choice(list(_THINGS), p=list(_THINGS.values())):
        case "model":
            piece = dice.pick(*room.knick_knacks)
            if piece and piece.size[1] < headroom:
                piece.put(scene, moved(frame, z=-piece.size[2] / 2))
        case "plant" if headroom > 0.4:
            plant(room, frame, dice.between(0.2, headroom))
        case "plant" | "vase":
            radii = [*dice.rng.uniform(0.02, 0.07, 4), 0.01]
            heights = np.linspace(0, dice.between(0.08, min(0.35, headroom)), 5)
            scene.lathe(frame, np.c_[radii, heights], materials.plain(Class.OTHER, "any", gloss=1, roughness=0.05))
        case "packet":
            printed = materials.textured(Class.OTHER, "picture", 0.3)
            wrapping = printed if dice.chance(0.4) else materials.plain(Class.OTHER, "any")
            height = min(np.exp(dice.between(-5, -1.3)), headroom)
            scene.box(frame, (-dice.between(0.04, 0.15), 0.08), (0, height), (-dice.between(0.02, 0.1), 0.06), wrapping)
        case "clothes":
            x, y = (-0.15, dice.between(0.05, 0.2)), (-0.03, dice.between(0.05, 0.2))
            scene.cushion(frame, x, y, (-0.1, 0.12), materials.cloth(Class.OTHER), 0.7, 0.14 * dice.waves(BALL, 4))


def plant(room: Room, frame: Frame, height: float) -> None:
    dice, scene, materials = room.dice, room.scene, room.materials
    pot = min(0.35 * height, 0.35)
    profile = np.array([(0.3, 0), (dice.between(0.3, 0.6), 0.5), (dice.between(0.2, 0.5), 1), (0.003, 0.9)])
    scene.lathe(frame, pot * profile, materials.plain(Class.OTHER, "any", gloss=0.6))
    foliage = [Material(Class.OTHER, (0.22, 0.42, 0.14) * dice.rng.uniform(0.6, 1.4, 3)) for _ in range(2)]
    if dice.chance(0.35):  # Flowers.
        foliage.append(materials.plain(Class.OTHER, "any"))
    scene.box(frame, around(0, 0.008), (0, 0.7 * height), around(0, 0.008), foliage[0])

    leaf = dice.between(0.05, 0.2) * height**0.5
    spread = dice.between(0.15, 0.4) * height**0.7
    count = int(min(6 * spread * height / leaf**2, 500)) + 8
    offsets, along, sideways = dice.rng.normal(size=(3, count, 1, 3))
    middles = offsets.clip(-1.7, 1.7) * (spread / 2, (height - pot) / 3.6, spread / 2) + (0, (height + pot) / 2, 0)
    along *= leaf / 2.5
    across = np.cross(along, sideways) * dice.between(0.1, 0.4)
    leaves = middles + along * _LEAF_ALONG + across * _LEAF_ACROSS
    for some, material in zip(np.array_split(leaves, len(foliage)), foliage, strict=True):
        scene.triangles(frame, some, material)


def rug(room: Room, frame: Frame, half_width: float, z: Span) -> None:
    x = around(0, half_width)
    corners = np.array([in_world(frame, across, 0, out)[::2] for across in x for out in z])
    if (corners > 0).all() and (corners < room.size).all():
        border = room.materials.cloth(Class.RUG, patterned=0.65)
        field = room.materials.cloth(Class.RUG, patterned=0.8) if room.dice.chance(0.4) else border
        room.scene.box(frame, x, (0, room.dice.between(0.008, 0.012)), z, border)
        room.scene.box(frame, widened(x, -0.15), (0, 0.0125), widened(z, -0.15), field)
