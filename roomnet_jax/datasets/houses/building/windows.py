"""Windows and glazed doors, with their blinds and curtains."""

import dataclasses
import itertools

import numpy as np

from roomnet_jax.datasets.houses.building.outlines import BAY_WALLS
from roomnet_jax.datasets.houses.building.room import Hole, Room, Spot
from roomnet_jax.datasets.houses.frames import Frame, Span, around, moved, parts, widened
from roomnet_jax.datasets.houses.materials import Material
from roomnet_jax.geometry.classes import Class

_THRESHOLD = 0.06  # the sill of a glazed door


@dataclasses.dataclass(frozen=True)
class Style:
    """What a set of matching windows have in common."""

    width: float
    sill: float
    top: float
    has_blind: bool
    has_curtains: bool
    rows: int
    panes: int
    """Each way, in one sash."""
    sash_width: float

    @property
    def kind(self) -> Class:
        return Class.WINDOW if self.sill > _THRESHOLD else Class.DOOR


def add_windows(room: Room) -> None:
    dice = room.dice
    sets = dice.pick(0, 1, 1) if room.is_wet or room.kind == "hall" else dice.pick(1, 1, 2)
    for _ in range(sets):
        style = _style(room)
        for _ in range(dice.pick(1, 1, 2, 3)):
            if spot := room.spot(style.width, (style.sill, style.top), 0.12):
                _window(room, spot, style)


def hang_curtain(room: Room, frame: Frame, x: Span, y: Span, z: float, cloth: Material) -> None:
    """It may be gathered towards x[0]."""
    dice, width = room.dice, abs(x[1] - x[0])
    along, down = np.meshgrid(np.linspace(0, 1, 20 + int(90 * width)), np.linspace(0, 1, 10))
    phase = along * width * dice.between(30, 60) + 1.3 * dice.waves(np.dstack([4 * along * width, down / 2]), 1.5)
    tightness = dice.pick(0, 0, 0.1, 0.6) if y[1] - y[0] > 1 else 0
    gathered = 1 - tightness * np.exp(-(((down - 0.65) / 0.35) ** 2))
    pleats = (0.015 + 0.025 * down) * np.sin(phase)
    grid = np.dstack([x[0] + (x[1] - x[0]) * along * gathered, y[1] + (y[0] - y[1]) * down, z + pleats])
    room.scene.sheet(frame, grid, cloth)


def _style(room: Room) -> Style:
    dice = room.dice
    sills = [(1.05, 1.3)] if room.is_wet else [(0.5, 1.1), (0.5, 1.1), (0.7, 1), (_THRESHOLD, _THRESHOLD)]
    widths = [(0.6, 1.4)] if room.is_wet else [(0.6, 1.1), (0.9, 1.9), (1.5, 2.8)]
    return Style(
        width=dice.between(*dice.pick(*widths)),
        sill=dice.between(*dice.pick(*sills)),
        top=dice.between(1.95, max(2.05, room.height - 0.25)),
        has_blind=dice.chance(0.43),
        has_curtains=dice.chance(0.43),
        rows=dice.pick(1, 2),
        panes=dice.pick(1, 1, 2, 3),
        sash_width=dice.between(0.025, 0.06),
    )


def glaze_bay(room: Room) -> None:
    style = dataclasses.replace(_style(room), sill=room.dice.between(0.45, 0.9), has_curtains=False)
    for wall in (room.walls[number] for number in BAY_WALLS):
        if wall.length > 0.6 and room.headroom(wall.frame, (0, wall.length)) > style.top + 0.12:
            _window(room, Spot(wall, (0.13, wall.length - 0.13)), style)


def _window(room: Room, spot: Spot, style: Style) -> None:
    dice, scene, casing = room.dice, room.scene, room.casing
    (wall, x), y = spot, (style.sill, style.top)
    frame, glass = wall.frame, -min(room.thickness, 0.16)
    wall.holes.append(Hole(x, y, style.kind, casing > 0))
    wall.taken.append((widened(x, 0.1), (style.sill, style.top + 0.1)))

    scene.panel(frame, x, y, glass, room.view_outdoors(style.kind), crop=around(dice.between(0.3, 0.7), 0.3))
    scene.daylight(frame, x, y, 0.22 if style.has_blind or style.has_curtains else 0.02, room.daylight / 2)
    _sashes(room, frame, x, glass, style)
    if casing:
        outer = max(style.sill - casing, 0), style.top + casing
        scene.border(frame, widened(x, casing), outer, (0, 0.018), casing, room.trim)
    if style.kind == Class.WINDOW and dice.chance(0.7):
        scene.box(frame, widened(x, casing + 0.02), (style.sill - 0.025, style.sill + 0.004), (glass, 0.05), room.trim)
    if style.has_blind:
        _blind(room, frame, x, glass, style)
    if style.has_curtains:
        _curtains(room, spot, style)


def _sashes(room: Room, frame: Frame, x: Span, glass: float, style: Style) -> None:
    dice, scene = room.dice, room.scene
    sash = room.trim.labelled(style.kind) if dice.chance(0.85) else room.materials.metal(style.kind)
    columns = parts(x, max(1, round((x[1] - x[0]) / dice.between(0.6, 1.2))))
    for column, row in itertools.product(columns, parts((style.sill, style.top), style.rows)):
        scene.border(frame, column, row, (glass, glass + 0.04), style.sash_width, sash)
        for (across, _), (up, _) in zip(parts(column, style.panes)[1:], parts(row, style.panes)[1:], strict=True):
            scene.box(frame, around(across, 0.008), row, (glass, glass + 0.02), sash)
            scene.box(frame, column, around(up, 0.008), (glass, glass + 0.019), sash)


def _blind(room: Room, frame: Frame, x: Span, glass: float, style: Style) -> None:
    dice = room.dice
    glow = dice.between(0.05, 0.25) * min(room.daylight, 2)
    slat = room.materials.plain(style.kind, dice.pick("white", "white", "white", "wood"), glow=glow)
    bottom = dice.pick(style.sill, style.sill, dice.between(style.sill, style.top))
    is_roller = dice.chance(0.25)
    room.scene.box(frame, x, (bottom if is_roller else style.top - 0.06, style.top), around(glass + 0.07, 0.02), slat)
    if not is_roller:
        spacing, tilt = dice.pick(0.03, 0.05, 0.07), dice.between(0.1, 1.35)
        for y in np.arange(bottom + 0.03, style.top, spacing):
            tilted = moved(frame, 0, y, glass + 0.07, pitch=tilt)
            room.scene.box(tilted, widened(x, -0.01), (0, 0.003), around(0, spacing / 2), slat)


def _curtains(room: Room, spot: Spot, style: Style) -> None:
    dice, (wall, x) = room.dice, spot
    rod = min(style.top + dice.between(0.08, 0.3), room.headroom(wall.frame, x) - 0.05)
    left = max(x[0] - dice.between(0.1, 0.35), 0)
    right = min(x[1] + dice.between(0.1, 0.35), wall.length)
    hem = dice.pick(0.03, 0.03, max(style.sill - 0.15, 0.03))
    wall.taken.append(((left, right), (max(hem, 0.85), rod)))

    glow = dice.pick(0, 0.1, 0.3) * min(room.daylight, 2)
    cloth = dataclasses.replace(room.materials.cloth(Class.CURTAIN), glow=glow)
    metal = room.materials.metal(Class.OTHER)
    room.scene.box(wall.frame, widened((left, right), 0.05), (rod, rod + 0.02), (0.08, 0.1), metal)
    has_valance = dice.chance(0.25)
    if has_valance:
        hang_curtain(room, wall.frame, (left, right), (rod - dice.between(0.25, 0.45), rod + 0.03), 0.15, cloth)
    if not has_valance or dice.chance(0.5):
        drawn = (right - left) * (0.5 if dice.chance(1 / 3) else dice.between(0.15, 0.35))
        hang_curtain(room, wall.frame, (left, left + drawn), (hem, rod), 0.1, cloth)
        hang_curtain(room, wall.frame, (right, right - drawn), (hem, rod), 0.1, cloth)
