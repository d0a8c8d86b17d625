"""What a pixel can show."""

import enum

import cv2
import numpy as np
from jaxtyping import Bool, UInt8


class Class(enum.IntEnum):
    """The ids of `classes.png`. A network's channel is the id less 1."""

    WALL = 1
    FLOOR = 2
    CEILING = 3
    DOOR = 4
    WINDOW = 5
    CURTAIN = 6
    PICTURE = 7
    MIRROR = 8
    RUG = 9
    BED = 10
    SEAT = 11
    TABLE = 12
    STORAGE = 13
    FIXTURE = 14
    PERSON = 15
    OTHER = 16


class Finish(enum.IntEnum):
    """What a wall is covered in: the ids of `finishes.png`. A network's channel is the id less 1."""

    PAINT = 1
    """Or paper."""
    TRIM = 2
    """Skirting, cornices and casings."""
    CLADDING = 3
    """Tile, brick or boards."""


BARE = (Class.WALL, Class.FLOOR, Class.CEILING)
FLAT = (*BARE, Class.PICTURE, Class.RUG)
"""What lies in the plane of a wall, the floor or the ceiling."""
OWN_SURFACE = (*BARE, Class.DOOR, Class.WINDOW)
"""The room's own surface, which `visible.png` marks. Everything else hides it."""
CLASS_OF_SURFACE = np.array([0, Class.FLOOR, Class.CEILING] + [Class.WALL] * 253, np.uint8)
"""For each id of `surfaces.png` or `walls.png`."""


def is_any(ids: UInt8[np.ndarray, "height width"], wanted: tuple[int, ...]) -> Bool[np.ndarray, "height width"]:
    return cv2.LUT(ids, np.isin(np.arange(256), wanted).astype(np.uint8)).view(bool)
