"""A vanity, a bath or a shower, a toilet and towels."""

import numpy as np

from roomnet_jax.datasets.houses.building.room import Room
from roomnet_jax.datasets.houses.building.surfaces import cover
from roomnet_jax.datasets.houses.building.windows import hang_curtain
from roomnet_jax.datasets.houses.frames import WORLD, Frame, Span, around, in_world, moved, parts, widened
from roomnet_jax.datasets.houses.furnishing import clutter, hangings
from roomnet_jax.datasets.houses.furnishing.cabinets import Style, cabinet
from roomnet_jax.datasets.houses.furnishing.placing import against_wall, stand
from roomnet_jax.datasets.houses.materials import Material, Optics
from roomnet_jax.datasets.houses.scene import BALL
from roomnet_jax.geometry.classes import Class

_BATH_WIDTH, _SCREEN_TOP = 0.76, 1.95


def add_bathroom(room: Room) -> None:
    dice = room.dice
    china = room.materials.plain(Class.FIXTURE, "white", gloss=1, roughness=0.03)
    if dice.chance(0.2):
        stand(room, "basin", least=(0, 0.65, 0))
    else:
        _vanity(room, china)
    if dice.chance(0.15):
        stand(room, "bath")
    else:
        _bath_or_shower(room, china)
    stand(room, "toilet")
    for _ in range(dice.pick(0, 1, 2)):
        _towel(room)
    if dice.chance(0.4):
        clutter.rug(room, moved(WORLD, room.size[0] / 2, 0, room.size[1] / 2), 0.4, (-0.25, 0.25))


def basin(room: Room, frame: Frame, material: Material) -> None:
    """A raised rim and a tap. The frame is on the worktop, at the wall."""
    rim = room.dice.pick(0.015, 0.015, 0.11)
    profile = [(0.01, 0.002), (0.12, 0.004), (0.18, rim), (0.2, rim), (0.2 - 0.6 * rim, 0)]
    room.scene.lathe(moved(frame, z=0.3), profile, material)
    metal, top = room.materials.metal(Class.FIXTURE), room.dice.between(0.12, 0.35)
    room.scene.box(frame, around(0, 0.012), (0, top), (0.06, 0.085), metal)
    room.scene.box(frame, around(0, 0.012), (top - 0.025, top), (0.085, 0.22), metal)


def _vanity(room: Room, china: Material) -> None:
    dice, scene = room.dice, room.scene
    width = dice.between(0.6, min(2.2, room.size.max() - 0.9))
    if (frame := against_wall(room, width, 2.05, 0.55, gap=0)) is None:
        return
    x, fronts = around(0, width / 2), dice.pick("both", "both", "doors", "drawers")
    cabinet(room, frame, x, (dice.pick(0, 0.1, 0.3), 0.82), 0.53, Style.random(room, Class.STORAGE), fronts)
    top = room.materials.textured(Class.STORAGE, dice.pick("stone", "plaster"), 0.8, gloss=1, roughness=0.05)
    scene.box(frame, widened(x, 0.01), (0.82, 0.86), (0, 0.56), top)
    scene.box(frame, x, (0.86, 0.96), (0, 0.025), top)
    for place in parts(x, 1 if width < 1.4 else 2):
        basin(room, moved(frame, sum(place) / 2, 0.861), china)
    clutter.scatter(room, frame, x, 0.86, (0, 0.25), headroom=0.3)

    half = width / 2 * dice.pick(1, 0.95, 0.7)
    hangings.framed(room, frame, around(0, half), (dice.between(0.97, 1.15), dice.between(1.8, 2.05)), hangings.MIRROR)
    for along in np.linspace(-half / 2, half / 2, dice.pick(0, 2, 3, 4)):
        scene.cushion(frame, around(along, 0.05), (2.06, 2.18), (0.04, 0.14), room.materials.bulb(3), 0.9)
        scene.lamp(in_world(frame, along, 2, 0.25), 0.15)


def _bath_or_shower(room: Room, china: Material) -> None:
    dice, scene = room.dice, room.scene
    spot = room.spot(dice.between(1.4, 1.8), (0, 0.6))
    if not spot or not room.claim(spot.wall.frame, spot.x, (0, _BATH_WIDTH + 0.02)):
        return
    wall, x = spot
    wall.taken.append((x, (0, 2.1)))
    tiles, tiled = room.materials.cladding("tiles", "tiles", "stone"), (0, dice.pick(1.0, 1.9, 2.1, 2.4))
    cover(room, wall, x, tiled, 0.02, tiles)
    for end in x:
        if min(end, wall.length - end) < 0.05:  # It is in a corner.
            scene.box(wall.frame, around(end, 0.02), tiled, (0, _BATH_WIDTH + 0.02), tiles)

    is_bath = dice.chance(0.65)
    rim = dice.between(0.4, 0.56) if is_bath else 0.1
    along, across = np.meshgrid(np.linspace(-1, 1, 44), np.linspace(-1, 1, 30))
    inside = ((0.86 - (along**6 + across**4) ** 0.2) / 0.2).clip(0, 1)
    y = rim * (1 - 0.8 * inside**2 * (3 - 2 * inside))
    scene.sheet(wall.frame, np.dstack([np.interp(along, (-1, 1), x), y, (across + 1) / 2 * _BATH_WIDTH]), china)
    apron = china if dice.chance(0.65) else tiles.labelled(Class.FIXTURE)
    scene.border(moved(wall.frame, pitch=np.pi / 2), x, (0, _BATH_WIDTH), (0.002 - rim, 0), 0.01, apron)

    if not is_bath or dice.chance(0.25):
        _screen(room, wall.frame, x, rim)
    elif dice.chance(0.65):
        drawn = x[0], x[0] + (x[1] - x[0]) * dice.between(0.25, 1)
        hang_curtain(room, wall.frame, drawn, (0.15, _SCREEN_TOP), 0.82, room.materials.cloth(Class.CURTAIN, 0.5))
        scene.box(wall.frame, x, (_SCREEN_TOP, _SCREEN_TOP + 0.025), (0.81, 0.835), room.materials.metal(Class.OTHER))


def _screen(room: Room, frame: Frame, x: Span, rim: float) -> None:
    room.scene.panel(frame, x, (rim, _SCREEN_TOP), 0.74, Material(Class.OTHER, optics=Optics.CLEAR))
    metal, width = room.materials.metal(Class.OTHER), room.dice.pick(0.005, 0.025)
    for pane in parts(x, 2):
        room.scene.border(frame, pane, (rim, _SCREEN_TOP), (0.73, 0.75), width, metal)


def _towel(room: Room) -> None:
    dice = room.dice
    y = around(dice.between(1, 1.2), 0.27)
    if spot := room.spot(0.6, y):
        wall, x = spot
        wall.taken.append((x, y))
        room.scene.box(wall.frame, x, (y[1] - 0.04, y[1] - 0.02), (0.03, 0.06), room.materials.metal(Class.OTHER))
        hung, cloth = (x[0] + 0.08, x[0] + dice.between(0.35, 0.55)), room.materials.cloth(Class.OTHER, 0.15)
        room.scene.cushion(wall.frame, hung, y, (0.02, 0.08), cloth, 0.15, 0.02 * dice.waves(BALL, 4))
