"""A bed, with its bedding and its nightstands."""

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.frames import Frame, Span, around, moved, widened
from roomnet_jax.datasets.houses.furnishing import cabinets, clutter, lighting
from roomnet_jax.datasets.houses.furnishing.placing import against_wall, stand
from roomnet_jax.datasets.houses.materials import Material
from roomnet_jax.datasets.houses.models import Size
from roomnet_jax.datasets.houses.scene import BALL
from roomnet_jax.geometry.classes import Class


def add_bed(room: Room) -> None:
    dice, scene, materials = room.dice, room.scene, room.materials
    if dice.chance(0.2):
        stand(room, "bed")
        return
    size = width, top, length = dice.pick(1, 1.4, 1.55, 1.55, 1.9), dice.between(0.45, 0.75), dice.between(1.95, 2.1)
    has_nightstands = dice.chance(0.75)
    if (frame := against_wall(room, width + (1.2 if has_nightstands else 0), 0.5, length)) is None:
        return
    x = around(0, width / 2)

    wood = materials.joinery(Class.BED, white=0.2) if dice.chance(0.7) else materials.cloth(Class.BED, patterned=0.1)
    is_slatted = dice.chance(0.3)
    _bed_end(room, frame, x, 0.3 if dice.chance(1 / 3) else dice.between(0.9, 1.5), wood, is_slatted)
    if dice.chance(0.35):
        _bed_end(room, moved(frame, z=length), x, top + dice.between(-0.2, 0.3), wood, is_slatted)
    base = dice.pick(wood, materials.cloth(Class.BED))
    scene.box(frame, widened(x, -0.01), (dice.pick(0, 0.15), top - 0.24), (0.05, length - 0.02), base)
    cabinets.table(room, frame, (width, 0.2, length), wood)
    scene.cushion(frame, x, (top - 0.28, top - 0.01), (0.06, length - 0.01), materials.cloth(Class.BED, 0.1), 0.12)

    hang = dice.between(0.2, top - 0.03)
    _cover(room, frame, size, (dice.between(0.1, 0.6), length + hang), hang, lift=0)
    if dice.chance(0.4):  # A throw.
        _cover(room, frame, size, (dice.between(1.2, 1.5), dice.between(1.7, 1.95)), hang, lift=0.03)
    for row in range(dice.pick(1, 2, 3)):
        _pillows(room, frame, width, top, row)
    if has_nightstands:
        _nightstands(room, frame, width)
    if dice.chance(0.25):
        clutter.rug(room, frame, width / 2 + 0.4, (0.8, length + 0.6))


def _bed_end(room: Room, frame: Frame, x: Span, height: float, wood: Material, is_slatted: bool) -> None:
    scene = room.scene
    scene.border(frame, widened(x, 0.03), (0, height), (0, 0.07), room.dice.between(0.04, 0.09), wood, foot=False)
    scene.box(frame, x, (0.15, 0.3 if is_slatted else height - 0.03), (0.01, 0.05), wood)
    if is_slatted:
        for left in np.arange(x[0] + 0.08, x[1] - 0.05, 0.11):
            scene.box(frame, (left, left + 0.035), (0.2, height - 0.03), (0.02, 0.04), wood)


def _cover(room: Room, frame: Frame, size: Size, along: Span, hang: float, lift: float) -> None:
    """A cloth that lies on the mattress, and falls in folds where it reaches past it."""
    dice, (width, top, length) = room.dice, size
    x, z = np.meshgrid(np.linspace(*around(0, width / 2 + hang), 70), np.linspace(*along, 25 if lift else 70))
    flat = np.dstack([x, z])
    supported = flat.clip((0.05 - width / 2, 0), (width / 2 - 0.05, length - 0.07))
    overhang = np.linalg.norm(flat - supported, axis=-1) + 1e-9
    outwards = (flat - supported) / overhang[..., None]

    folds = dice.waves(supported + flat / 4, 13)
    rounding = (0.085 + lift) * np.sin(np.minimum(overhang / 0.1, np.pi / 2))
    plan = supported + outwards * (rounding + overhang * (0.07 + 0.045 * folds))[..., None]
    wrinkles = dice.between(0.002, 0.011) * dice.waves(flat, 4) - dice.between(0, 0.007) * np.abs(dice.waves(flat, 9))
    if dice.chance(0.3):  # Quilting.
        wrinkles += dice.between(0, 0.012) * np.abs(np.sin(8 * x) * np.sin(8 * z)) ** 0.5
    y = top + 0.035 + lift + wrinkles - (np.hypot(overhang, 0.07) - 0.07)
    grid = np.dstack([plan[..., 0], y.clip(0.01), plan[..., 1]])
    room.scene.sheet(frame, grid, room.materials.cloth(Class.BED, patterned=0.5))


def _pillows(room: Room, frame: Frame, width: float, top: float, row: int) -> None:
    dice, cloth = room.dice, room.materials.cloth(Class.BED)
    count = dice.pick(1, 2, 3) if row == 2 else 2 if width > 1.2 else 1
    height = dice.between(0.35, 0.55)
    lean = dice.between(0.25, 0.7) if row or dice.chance(0.6) else 1.3
    each = min(width / count, 0.85) * (0.95 - 0.17 * row)
    out = 0.1 + height * np.sin(lean) + 0.15 * row
    for middle in (np.arange(count) - (count - 1) / 2) * each:
        leaning = moved(frame, middle, top + 0.04, out, dice.between(-0.12, 0.12), -lean)
        lumps = 0.035 * dice.waves(BALL, 4)
        room.scene.cushion(leaning, around(0, each / 2), (0, height), (-0.06, 0.1), cloth, 0.55, lumps)


def _nightstands(room: Room, frame: Frame, width: float) -> None:
    dice = room.dice
    style, height = cabinets.Style.random(room, Class.TABLE), dice.between(0.5, 0.72)
    for x in around(0, width / 2 + 0.36):
        if dice.chance(0.15):
            continue
        beside = moved(frame, x)
        if dice.chance(0.75):
            cabinets.chest(room, beside, (0.46, height, 0.4), style)
        else:
            cabinets.table(room, beside, (0.45, height, 0.42), style.wood, top=0.03, leg=0.035)
        if dice.chance(0.75):
            lighting.table_lamp(room, moved(beside, 0, height, 0.2))
        else:
            clutter.scatter(room, beside, (-0.2, 0.2), height, (0, 0.4))
