"""What an edit tells apart: the classes in fewer groups, with a wall split by its finish."""

import enum

import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.geometry.classes import Class, Finish

Chances = UInt8[np.ndarray, "rows columns materials"]
"""Of each material, in 255ths. They cover the photo at a size of their own."""


class Material(enum.IntEnum):
    PAINT = 0
    TRIM = 1
    CLADDING = 2
    FLOOR = 3
    CEILING = 4
    RUG = 5
    FRAMED = 6
    """A door, a window, a picture or a mirror."""
    LOOSE = 7


OF_FINISH = {each: Material[each.name] for each in Finish}
_OF_CLASS = {Class.WALL: Material.PAINT, Class.FLOOR: Material.FLOOR, Class.CEILING: Material.CEILING}
_OF_CLASS |= {Class.RUG: Material.RUG}
_OF_CLASS |= dict.fromkeys((Class.DOOR, Class.WINDOW, Class.PICTURE, Class.MIRROR), Material.FRAMED)
OF_CLASS = np.array([_OF_CLASS.get(each, Material.LOOSE) for each in range(256)], np.uint8)  # type: ignore[call-overload]
"""For each id of `classes.png`."""


def of_ids(
    classes: UInt8[np.ndarray, "height width"], finishes: np.ndarray | None
) -> UInt8[np.ndarray, "height width"]:
    """Without finishes, every wall is taken for painted."""
    materials = OF_CLASS[classes]
    return (
        materials if finishes is None else np.where((classes == Class.WALL) & (finishes > 0), finishes - 1, materials)
    )


def of_chances(classes: Float[np.ndarray, "rows columns 16"], finishes: Float[np.ndarray, "rows columns 3"]) -> Chances:
    chances = classes @ np.eye(len(Material), dtype=np.float32)[OF_CLASS[list(Class)]]
    chances[..., : len(Finish)] = chances[..., Material.PAINT, None] * finishes
    return np.round(255 * chances).astype(np.uint8)
