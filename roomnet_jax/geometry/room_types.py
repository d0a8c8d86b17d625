"""The 11 LSUN room types. Channels, mirroring and drawing all derive from the table in this file."""

import dataclasses
import enum
from typing import NamedTuple

import numpy as np


class Surface(enum.IntEnum):
    """The ids in `surfaces.png`. Two walls are left and right; one alone is the front."""

    FLOOR = 1
    CEILING = 2
    LEFT_WALL = 3
    FRONT_WALL = 4
    RIGHT_WALL = 5


class Edge(NamedTuple):
    """A line between two keypoints, with the surface on each hand of someone who follows it across the picture."""

    start: int
    end: int
    right: Surface
    left: Surface


@dataclasses.dataclass(frozen=True)
class RoomType:
    """One row of the table. Keypoints count from 0."""

    edges: tuple[Edge, ...]
    mirror_order: tuple[int, ...]
    first_channel: int

    @property
    def size(self) -> int:
        return len(self.mirror_order)

    @property
    def channels(self) -> slice:
        """Where this type's keypoints are among the heatmaps."""
        return slice(self.first_channel, self.first_channel + self.size)

    def is_corner(self, point: int) -> bool:
        """Whether three surfaces meet at `point`. Every other keypoint is where an edge leaves the picture."""
        return sum(point in (edge.start, edge.end) for edge in self.edges) == 3


# Points count from 1 here, as LSUN numbers them. "12CL" runs from point 1 to point 2, with the Ceiling on its right
# and the Left wall on its left. F is the floor, M the middle (front) wall and R the right wall.
_TABLE = (
    # edges, order of the points after mirroring
    ("12CL 34LF 56FR 78RC 13LM 35FM 57RM 71CM", "78563412"),  # 0: three walls, floor, ceiling
    ("12ML 13LF 14FM 45RM 46FR", "456123"),  # 1: three walls, floor
    ("12CL 13LM 14MC 45RC 46MR", "456123"),  # 2: three walls, ceiling
    ("12CL 13LR 14RC", "1432"),  # 3: two walls, ceiling
    ("12LF 13RL 14FR", "1432"),  # 4: two walls, floor
    ("12CL 13RC 14LR 45LF 46FR", "132465"),  # 5: two walls, floor, ceiling
    ("12MC 34FM", "2143"),  # 6: one wall, floor, ceiling
    ("12LM 34MR", "3412"),  # 7: three walls
    ("12MC", "21"),  # 8: one wall, ceiling
    ("12FM", "21"),  # 9: one wall, floor
    ("12LR", "12"),  # 10: two walls
)


def _read_table() -> tuple[RoomType, ...]:
    surface = dict(zip("FCLMR", Surface, strict=True))
    types: list[RoomType] = []
    for words, order in _TABLE:
        edges = tuple(Edge(int(w[0]) - 1, int(w[1]) - 1, surface[w[2]], surface[w[3]]) for w in words.split())
        types.append(RoomType(edges, tuple(int(point) - 1 for point in order), sum(t.size for t in types)))
    return tuple(types)


ROOM_TYPES = _read_table()
MAX_KEYPOINTS = max(t.size for t in ROOM_TYPES)
CHANNEL_TYPE = np.array([index for index, t in enumerate(ROOM_TYPES) for _ in range(t.size)])
CHANNEL_POINT = np.array([point for t in ROOM_TYPES for point in range(t.size)])
MIRRORED_CHANNELS = np.array([t.first_channel + point for t in ROOM_TYPES for point in t.mirror_order])
NUM_CHANNELS = len(CHANNEL_TYPE)
