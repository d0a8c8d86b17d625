"""How a surface looks, and what it is labelled as."""

import dataclasses
import enum
from typing import Any

from roomnet_jax.datasets.houses.dice import Dice
from roomnet_jax.datasets.houses.textures import colour
from roomnet_jax.geometry.classes import Class, Finish

Label = Class | Finish
"""A finish is that of a wall."""

_METALS = (0.8, 0.8, 0.8), (0.7, 0.7, 0.72), (0.15, 0.13, 0.12), (0.75, 0.62, 0.35)
_CLADDING_SIZES = {"tiles": (0.4, 1.4), "bricks": (0.95, 0.95), "boards": (2, 2), "stone": (1, 1)}


class Optics(enum.IntEnum):
    OPAQUE = 0
    MIRROR = 1
    CLEAR = 2
    DAYLIGHT = 3
    """A window's view. The sun shines through it."""


@dataclasses.dataclass(frozen=True, eq=False)
class Material:
    label: Label
    tint: Any = (1, 1, 1)
    """In sRGB, from 0 to 1."""
    texture: int = -1
    """Its place in the bank, or -1 for none."""
    size: float = 1
    """The texture repeats after this many metres. With 0 it follows the triangles' own coordinates."""
    turn: float = 0
    """Of a texture on a floor."""
    gloss: float = 0
    roughness: float = 0.2
    metal: float = 0
    glow: float = 0
    optics: Optics = Optics.OPAQUE

    def labelled(self, label: Label) -> Material:
        return dataclasses.replace(self, label=label)


class Materials:
    """Draws materials of each usual kind."""

    def __init__(self, dice: Dice, textures: dict[str, range]) -> None:
        self._dice, self._textures = dice, textures

    def plain(self, label: Label, palette: str, **properties: Any) -> Material:
        return Material(label, colour(self._dice, palette), **properties)

    def textured(self, label: Label, kind: str, size: float, palette: str = "", **properties: Any) -> Material:
        tint = colour(self._dice, palette) if palette else (1, 1, 1)
        return Material(label, tint, self.texture(kind), size, **properties)

    def texture(self, kind: str) -> int:
        return self._dice.pick(*self._textures[kind])

    def cloth(self, label: Label, patterned: float = 0.35) -> Material:
        if self._dice.chance(patterned):
            return self.textured(label, "pattern", self._dice.between(0.2, 1.3))
        return self.textured(label, "weave", self._dice.between(0.3, 1), "cloth")

    def joinery(self, label: Label, white: float = 0.35) -> Material:
        dice = self._dice
        shine: dict[str, Any] = {"gloss": dice.between(0, 1), "roughness": dice.between(0.05, 0.3)}
        if dice.chance(white):
            return self.plain(label, "white", **shine)
        if dice.chance(0.07):
            return Material(label, (0.12, 0.11, 0.11), **shine)
        if dice.chance(0.16):
            return self.plain(label, dice.pick("neutral", "paint"), **shine)
        return self.textured(label, "wood", dice.between(0.5, 1.2), **shine)

    def metal(self, label: Label) -> Material:
        return Material(label, self._dice.pick(*_METALS), metal=0.6, roughness=self._dice.between(0.1, 0.35))

    def screen(self) -> Material:
        """Dark glass, as of a television or an oven."""
        return Material(Class.OTHER, (0.07, 0.07, 0.08), gloss=1.5, roughness=0.04)

    def bulb(self, glow: float) -> Material:
        return self.plain(Class.OTHER, "white", glow=glow)

    def paint(self) -> Material:
        dice = self._dice
        if dice.chance(0.08):  # Wallpaper.
            return self.textured(Finish.PAINT, "pattern", dice.between(0.2, 0.9))
        gloss = dice.pick(0, 0, 0.4)
        return self.textured(Finish.PAINT, "plaster", dice.between(0.5, 2), "paint", gloss=gloss, roughness=0.35)

    def cladding(self, *kinds: str) -> Material:
        dice = self._dice
        kind = dice.pick(*kinds)
        size = dice.between(*_CLADDING_SIZES[kind])
        gloss = 1 if kind == "tiles" else 0
        return self.textured(Finish.CLADDING, kind, size, gloss=gloss, roughness=dice.between(0.02, 0.25))

    def flooring(self, is_wet: bool) -> Material:
        dice = self._dice
        kinds = ["tiles"] * 3 + ["boards", "stone"] if is_wet else ["weave"] * 3 + ["boards"] * 4 + ["tiles", "pattern"]
        kind = dice.pick(*kinds)
        if kind == "weave":
            return self.textured(Class.FLOOR, kind, dice.between(0.8, 2), dice.pick("neutral", "neutral", "cloth"))
        return self.textured(
            Class.FLOOR,
            kind,
            dice.between(1.2, 2.4),
            gloss=0 if kind == "pattern" else dice.between(0.1, 1.2),
            roughness=dice.between(0.02, 0.25),
            turn=0.785 if dice.chance(0.2) else 0,
        )
