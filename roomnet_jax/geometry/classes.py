"""What a pixel can show."""

import enum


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
