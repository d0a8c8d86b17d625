"""The scene network's sizes, and what its outputs stand for."""

import dataclasses

PATCH = 16
ROOM_STRIDE, VISIBLE_STRIDE = 4, 2
"""Input pixels to a cell of the empty room's maps, and to a cell of the maps of what is visible."""
EDGE_BLUR = 0.9
"""The standard deviation of an edge's blur in the empty room's maps, in cells."""
KINDS = ("upright", "turned anticlockwise", "upside down", "turned clockwise", "not a room")
NOT_A_ROOM = KINDS.index("not a room")


@dataclasses.dataclass(frozen=True)
class Architecture:
    """The default sizes are the shipped network's, whose encoder is DINOv2-small."""

    width: int = 384
    depth: int = 12
    heads: int = 6
    neck_width: int = 128
    neck_depth: int = 6
    decoder_width: int = 32
    input_size: int = 352
    """The side of the square that photos are squashed to."""
    finishes: bool = False
    """Whether it tells paint from trim and cladding, which only rendered houses can teach."""
