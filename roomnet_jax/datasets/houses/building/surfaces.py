"""The walls with their trim, the floor and the ceiling, once the openings are known."""

import itertools

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room, Wall
from roomnet_jax.datasets.houses.frames import WORLD, Span, moved, widened
from roomnet_jax.datasets.houses.materials import Material
from roomnet_jax.geometry.classes import Class

ABOVE_ANY_CEILING = 7


def add_surfaces(room: Room) -> None:
    _walls(room)
    width, depth = room.size + 0.3
    room.scene.quad(WORLD, [(-0.3, 0, -0.3), (width, 0, -0.3), (width, 0, depth), (-0.3, 0, depth)], room.floor)
    _ceiling(room)
    if room.dice.chance(0.05 if room.is_level else 0.25):
        _beams(room)


def cover(room: Room, wall: Wall, x: Span, y: Span, thickness: float, material: Material) -> None:
    """Covers a rectangle of a wall, but for its holes."""
    xs = np.unique(np.clip([*x, *(end for hole in wall.holes for end in hole.x)], *x))
    ys = np.unique(np.clip([*y, *(end for hole in wall.holes for end in hole.y)], *y))
    for column, row in itertools.product(itertools.pairwise(xs), itertools.pairwise(ys)):
        across, up = sum(column) / 2, sum(row) / 2
        if any(hole.x[0] < across < hole.x[1] and hole.y[0] < up < hole.y[1] for hole in wall.holes):
            continue
        if thickness:
            room.scene.box(wall.frame, column, row, (0, thickness), material)
        else:
            room.scene.panel(wall.frame, column, row, 0, material)


def _walls(room: Room) -> None:
    dice, materials = room.dice, room.materials
    skirting = dice.between(0.06, 0.17) if dice.chance(7 / 8) else 0
    cornice = dice.between(0.05, 0.14) if room.is_level and dice.chance(0.35) else 0
    dado = dice.between(0.8, 1.35)
    wainscot = dice.pick(materials.paint(), room.trim) if dice.chance(0.12) else None
    if room.kind == "bathroom" and dice.chance(0.45):
        wainscot, dado = materials.cladding("tiles"), dice.pick(dado, dado, 2.1, ABOVE_ANY_CEILING)

    for wall in room.walls:
        whole, paint = (0, wall.length), room.paint
        if dice.chance(0.09):  # An accent wall.
            paint = materials.paint() if dice.chance(0.55) else materials.cladding("bricks", "boards", "tiles")
        cover(room, wall, whole, (0, ABOVE_ANY_CEILING), 0, paint)
        for hole in wall.holes:
            lining = room.trim if hole.is_cased else paint
            reveal = widened(hole.x, 0.01), widened(hole.y, 0.01), (-room.thickness, -0.0005)
            room.scene.border(wall.frame, *reveal, 0.01, lining, foot=hole.y[0] > 0)
        if skirting:
            cover(room, wall, whole, (0, skirting), 0.014, room.trim)
        if wainscot:
            cover(room, wall, whole, (0, dado), 0.005, wainscot)
            cover(room, wall, whole, (dado - 0.05, dado), 0.016, wainscot if room.kind == "bathroom" else room.trim)
        if cornice:
            _cornice(room, wall, cornice)


def _cornice(room: Room, wall: Wall, size: float) -> None:
    profile = [(size, 0), (size, 0.012), (0.45 * size, 0.3 * size), (0.012, 0.8 * size), (0, 0.8 * size)]
    before, after = _mitre(room, wall, -1), _mitre(room, wall, 1)
    grid = [
        [(before * out, room.height - drop, out), (wall.length - after * out, room.height - drop, out)]
        for drop, out in profile
    ]
    room.scene.sheet(wall.frame, np.array(grid), room.trim, smooth=False)


def _mitre(room: Room, wall: Wall, step: int) -> float:
    """How much shorter a moulding is at a corner, for each metre that it stands out."""
    neighbour = room.walls[(room.walls.index(wall) + step) % len(room.walls)].frame[:3, 0]
    turn = np.arctan2(step * neighbour @ wall.frame[:3, 2], neighbour @ wall.frame[:3, 0])
    return float(np.tan(turn / 2))


def _ceiling(room: Room) -> None:
    dice, scene, (width, depth) = room.dice, room.scene, room.size
    if room.is_level and room.size.min() > 3.3 and dice.chance(0.09):  # A tray ceiling.
        rise, rim = dice.between(0.15, 0.35), dice.between(0.4, 0.7)
        facing_down = moved(WORLD, 0, room.height, 0, pitch=np.pi / 2)
        scene.border(facing_down, (0, width), (0, depth), (-rise, 0), rim, room.ceiling)
        scene.box(WORLD, (0, width), (room.height + rise, room.height + rise + 0.1), (0, depth), room.ceiling)
        return
    for plane in room.roof:
        corners = [(x, plane @ (x, z, 1), z) for x, z in ((0, 0), (width, 0), (width, depth), (0, depth))]
        scene.quad(WORLD, corners, room.ceiling)


def _beams(room: Room) -> None:
    """They run down the slope, if there is one."""
    wood = room.materials.joinery(Class.CEILING, white=0.4)
    drop, spacing = room.dice.between(0.1, 0.22), room.dice.between(0.8, 1.4)
    axis = 1 if room.roof[:, 0].any() else 0
    sideways, lengthways = np.eye(2)[axis], np.eye(2)[1 - axis] * room.size
    section = (-0.06, 0), (-0.06, drop), (0.06, drop), (0.06, 0)
    for plane, place in itertools.product(room.roof, np.arange(spacing / 2, room.size[axis], spacing)):
        grid = []
        for offset, below in section:
            start = (place + offset) * sideways
            grid.append([(x, plane @ (x, z, 1) - below, z) for x, z in (start, start + lengthways)])
        room.scene.sheet(WORLD, np.array(grid), wood, smooth=False)
