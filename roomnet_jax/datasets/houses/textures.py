"""A bank of tiling textures, drawn at random: plaster, wood, boards, tiles, stone, cloth and patterns."""

import colorsys
import dataclasses
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.datasets.houses.dice import Dice
from roomnet_jax.io.photos import Photo

SIDE = 256
Texture = UInt8[np.ndarray, "side side 3"]
"""In sRGB. Its first row is its bottom."""
Field = Float[np.ndarray, "side side"]
Drawing = Float[np.ndarray, "side side 3"]

_Y, _X = np.mgrid[:SIDE, :SIDE] / SIDE

# The ranges of hue, saturation and value.
_WHITE = (0, 1), (0, 0.04), (0.86, 0.96)
_CREAM = (0.09, 0.14), (0.03, 0.14), (0.86, 0.95)
_BEIGE = (0.06, 0.13), (0, 0.3), (0.6, 0.95)
_GREY = (0, 1), (0, 0.15), (0.12, 0.7)
_DARK = (0, 1), (0, 0.35), (0.06, 0.45)
_BROWN = (0.02, 0.11), (0.25, 0.62), (0.25, 0.75)
_TIMBER = (0.035, 0.1), (0.35, 0.72), (0.2, 0.82)
_WEATHERED = (0.06, 0.11), (0.05, 0.35), (0.25, 0.85)
_PASTEL = (0, 1), (0.05, 0.35), (0.55, 0.92)
_STRONG = (0, 1), (0.2, 0.85), (0.27, 0.9)
_LEAF = (0.17, 0.36), (0.3, 0.8), (0.2, 0.7)
_PALETTES: dict[str, list[Any]] = {
    "white": [_WHITE] * 3 + [_CREAM],
    "wood": [_TIMBER] * 5 + [_WEATHERED],
    "paint": [_BEIGE] * 4 + [_WHITE] * 2 + [_PASTEL] * 2 + [_STRONG],
    "neutral": [_BEIGE] * 4 + [_WHITE, _GREY, _BROWN],
    "cloth": [_BEIGE] * 2 + [_WHITE] * 2 + [_DARK, _BROWN, _STRONG],
    "any": [_WHITE, _BEIGE, _DARK, _STRONG, _STRONG],
    "leaf": [_LEAF],
}


@dataclasses.dataclass(frozen=True, eq=False)
class Bank:
    textures: UInt8[np.ndarray, "count side side 3"]
    kinds: dict[str, range]


def draw_bank(first: Sequence[Texture], pictures: Sequence[Photo], count: int) -> Bank:
    """`count` textures of each kind, after the `first`.

    `pictures` are of anything but rooms. They hang in frames, and the green ones show through windows.
    """
    dice = Dice(np.random.default_rng(0))
    drawers = _plaster, _weave, _wood, _boards, _stone, _tiles, _bricks
    kinds = {draw.__name__[1:]: [_texture(draw(dice)) for _ in range(count)] for draw in drawers}
    kinds["pattern"] = [_texture(_pattern(dice)) for _ in range(3 * count)]
    photos = [cv2.resize(each, (SIDE, SIDE), interpolation=cv2.INTER_AREA)[::-1] for each in pictures]
    kinds["picture"] = photos or kinds["pattern"]
    kinds["outdoors"] = list(filter(_is_green, photos)) or [_texture(_foliage(dice)) for _ in range(count)]

    textures, ranges = list(first), {}
    for name, drawn in kinds.items():
        ranges[name] = range(len(textures), len(textures) + len(drawn))
        textures += drawn
    return Bank(np.array(textures), ranges)


def colour(dice: Dice, palette: str) -> Float[np.ndarray, "3"]:
    """In sRGB, from 0 to 1."""
    hue, saturation, value = (dice.between(*each) for each in dice.pick(*_PALETTES[palette]))
    return np.array(colorsys.hsv_to_rgb(hue, saturation, value))


def _texture(drawing: Drawing) -> Texture:
    return (255 * drawing.clip(0, 1)).astype(np.uint8)


def _is_green(picture: Texture) -> bool:
    red, green, blue = np.moveaxis(picture, -1, 0)
    return bool(np.mean((green > 1.03 * red) & (green > 1.1 * blue)) > 0.12)


def _noise(dice: Dice, power: float, stretch: float = 1) -> Field:
    """It tiles, and has a spread of 1. A higher power is smoother, and a stretch draws it out along x."""
    frequency = np.hypot(np.fft.rfftfreq(SIDE) * stretch, np.fft.fftfreq(SIDE)[:, None]) + 0.006
    field = np.fft.irfft2(np.fft.rfft2(dice.rng.normal(size=(SIDE, SIDE))) / frequency**power)
    return (field - field.mean()) / field.std()


def _shaded(base: np.ndarray, shade: Field) -> Drawing:
    return base * (1 + shade[..., None])


def _bond(dice: Dice, columns: int, rows: int, shift: float | None) -> tuple[Field, Field]:
    """A random number for each cell, and each texel's distance from a joint. With no `shift`, rows slip at random."""
    row = (_Y * rows).astype(int)
    x = _X * columns + (dice.rng.random(rows)[row] if shift is None else shift * row)
    across = np.minimum(x % 1, 1 - x % 1) / columns
    down = np.minimum(_Y * rows % 1, 1 - _Y * rows % 1) / rows
    values = dice.rng.normal(size=(rows, columns))
    return values[row, x.astype(int) % columns], np.minimum(across, down) * SIDE


def _plaster(dice: Dice) -> Drawing:
    return _shaded(np.full(3, 0.96), dice.between(0, 0.015) * _noise(dice, dice.between(0, 1.5)))


def _weave(dice: Dice) -> Drawing:
    threads = dice.between(0.02, 0.09) * _noise(dice, dice.between(0, 0.6))
    return _shaded(np.full(3, 0.88), threads + dice.between(0, 0.04) * _noise(dice, 1.6))


def _wood(dice: Dice) -> Drawing:
    grain = _noise(dice, dice.between(0.8, 1.4), 14) + 0.4 * np.sin(7 * _noise(dice, 2.5, 6))
    return _shaded(colour(dice, "wood"), dice.between(0.03, 0.11) * grain).swapaxes(0, 1)


def _boards(dice: Dice) -> Drawing:
    board, from_joint = _bond(dice, dice.pick(1, 2), dice.pick(*range(8, 24)), None)
    shade = dice.between(0.02, 0.14) * board + dice.between(0.03, 0.1) * _noise(dice, 1, 12)
    shade -= dice.between(0.05, 0.4) * (from_joint < 0.6)
    drawing = _shaded(colour(dice, "wood"), shade)
    return drawing if dice.chance(0.5) else drawing.swapaxes(0, 1)


def _stone(dice: Dice) -> Drawing:
    base = colour(dice, "neutral")
    if dice.chance(0.45):  # Granite.
        spots = dice.between(0.08, 0.3) * _noise(dice, dice.between(0.2, 0.9))
        return _shaded(0.85 * base, spots) + 0.03 * _noise(dice, 1)[..., None] * (1, 0.4, -0.3)
    shade = dice.between(0.01, 0.07) * _noise(dice, 1.3)
    if dice.chance(0.45):  # Marble.
        shade -= dice.between(0, 0.3) * np.exp(-9 * np.abs(_noise(dice, 2, dice.between(1, 3))))
    return _shaded(base, shade)


def _tiles(dice: Dice) -> Drawing:
    rows = dice.pick(2, 4, 4, 6, 8, 12)
    tile, from_joint = _bond(dice, rows // 2, rows, 0.5) if dice.chance(0.35) else _bond(dice, rows, rows, 0)
    if dice.chance(0.07):  # A chequerboard.
        tile = -8.0 * (((_X * rows).astype(int) + (_Y * rows).astype(int)) % 2)
    base = _stone(dice) if dice.chance(0.55) else colour(dice, dice.pick("white", "white", "neutral", "paint"))
    drawing = _shaded(base, (dice.pick(0.01, 0.03, 0.06, 0.13) * tile).clip(-0.85, 1))
    grout = drawing.mean((0, 1)) * dice.pick(0.55, 0.75, 0.85, 1.15)
    in_joint = (dice.between(0.9, 2.2) - from_joint).clip(0, 1)
    return drawing + (grout - drawing) * in_joint[..., None]


def _bricks(dice: Dice) -> Drawing:
    shift = 0.5 if dice.chance(0.7) else None
    brick, from_joint = _bond(dice, dice.pick(3, 4, 5), dice.pick(8, 10, 12, 14), shift)
    clay = np.array([0.58, 0.32, 0.24]) * dice.rng.normal(1, 0.1, 3)
    base = dice.pick(clay, colour(dice, "neutral"))
    drawing = _shaded(base, dice.between(0.03, 0.16) * brick + 0.08 * _noise(dice, 0.8))
    is_mortar = from_joint + 0.4 * _noise(dice, 1) < 1.6
    return np.where(is_mortar[..., None], dice.between(0.25, 0.75), drawing)


def _pattern(dice: Dice) -> Drawing:
    """For cloth, wallpaper and rugs."""
    base = colour(dice, "cloth")
    colours = np.array([base, *(colour(dice, "cloth") for _ in range(3))])
    palette = base + dice.between(0.15, 1) * (colours - base)
    count = dice.pick(4, 8, 16, 32)
    stripes = dice.rng.integers(0, dice.pick(2, 3, 4), count)[(_X * count).astype(int)]
    match dice.rng.choice(["stripes", "checks", "ornament", "blots"], p=[0.22, 0.14, 0.39, 0.25]):
        case "stripes":
            drawing = palette[stripes]
        case "checks":
            drawing = (palette[stripes] + palette[stripes.T]) / 2
        case kind:
            field = _noise(dice, dice.between(1.2, 2.8))
            if kind == "ornament":
                field = field + field[::-1] + field[:, ::-1] + field[::-1, ::-1]
            drawing = palette[np.digitize(field / field.std(), np.sort(dice.rng.normal(0.4, 0.7, 3)))]
    return _shaded(drawing, 0.03 * _noise(dice, 0.3))


def _foliage(dice: Dice) -> Drawing:
    is_sky = _Y + 0.15 * _noise(dice, 1.4) > dice.between(0.4, 0.9)
    return np.where(is_sky[..., None], (0.8, 0.88, 0.98), _shaded(colour(dice, "leaf"), 0.3 * _noise(dice, 0.9)))
