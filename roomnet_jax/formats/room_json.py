"""`room.json`: its records, and what its warnings say. docs/surveying.md describes each key."""

import dataclasses
from typing import Any

import numpy as np
from jaxtyping import Float

from roomnet_jax.formats import layout_json, reasons
from roomnet_jax.formats.layout_json import CameraInfo, ModelInfo, Range

FORMAT_VERSION = 1
NAME = "room.json"

REASONS = {
    "no_outline": "No room's outline could be found.",
    "uncertain": "The room's edges are hidden or unclear, so the plan may be wrong.",
    "open_plan": "The photos do not go all the way round, so the plan is open, and has only the walls that were seen.",
    "unseen_walls": "A wall hides a part of the room. The outline there is a guess, and the room may be larger.",
    "guessed_join": "Some photos share little with the rest, and were placed in the only gap that was left.",
    "no_floor": "The floor's edge is not in view, so heights are estimates. Aim a little lower.",
    "no_ceiling": "The ceiling's edge is not in view, so the room's height is only a usual one. Aim a little higher.",
    "photos_left_out": "Some photos were left out.",
    "sloped_ceiling": "The ceiling slopes. The height is the walls' mean, and the ceiling is larger than is given.",
    "unusual_size": reasons.ALARMS["unusual_size"],
    "corrected": "A person has corrected the plan.",
}

LEFT_OUT = {
    "not_a_room": reasons.DOUBTS["not_a_room"],
    "panorama": "This looks like a panorama, but not one of the full 360° by 180°, which is twice as wide as high.",
    "distorted_lens": "Its lens bends straight lines.",
    "steep": "It looks too steeply up or down.",
    "unjoined": "It could not be joined to the others. It may be of another room, or overlap them too little.",
}


@dataclasses.dataclass(frozen=True)
class Opening:
    kind: str
    start_m: float
    end_m: float
    """Along its wall, from the wall's first corner."""
    bottom_m: float
    top_m: float
    width_m: float
    width_range_m: Range
    height_m: float
    height_range_m: Range
    area_m2: float
    area_range_m2: Range


@dataclasses.dataclass(frozen=True)
class Wall:
    id: int
    """From 1."""
    length_m: float
    length_range_m: Range
    area_m2: float
    area_range_m2: Range
    net_area_m2: float
    net_area_range_m2: Range
    seen: float
    """The share of its length that a picture shows."""
    openings: tuple[Opening, ...]


@dataclasses.dataclass(frozen=True, eq=False)
class PanoramaCamera:
    world_to_camera: Float[np.ndarray, "4 4"]
    """The camera looks at the middle of the panorama."""
    pitch_deg: float
    roll_deg: float
    yaw_deg: float
    height_m: float
    height_range_m: Range


@dataclasses.dataclass(frozen=True, eq=False)
class PhotoInfo:
    path: str | None
    width: int | None = None
    height: int | None = None
    camera: CameraInfo | PanoramaCamera | None = None
    left_out: str | None = None
    """Why, if it was."""


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class RoomRecord:
    """An open plan has no sizes of the whole room, but for its height."""

    model: ModelInfo | None
    corners: Float[np.ndarray, "corners 2"] | None = None
    closed: bool = False
    height_m: float | None = None
    height_range_m: Range | None = None
    floor_area_m2: float | None = None
    floor_area_range_m2: Range | None = None
    perimeter_m: float | None = None
    perimeter_range_m: Range | None = None
    skirting_m: float | None = None
    skirting_range_m: Range | None = None
    wall_area_m2: float | None = None
    wall_area_range_m2: Range | None = None
    net_wall_area_m2: float | None = None
    net_wall_area_range_m2: Range | None = None
    walls: tuple[Wall, ...] = ()
    photos: tuple[PhotoInfo, ...]
    scale: str
    confidence: float
    warnings: tuple[str, ...]
    reasons: tuple[str, ...]

    @property
    def notes(self) -> list[str]:
        """What someone who has only the plan or the quote should know."""
        return [*self.reasons, *[reasons.ESTIMATED] * (self.scale == "picture")]

    def is_cut_short(self, wall: Wall) -> bool:
        """An open plan's first and last walls go on out of view."""
        return not self.closed and wall.id in (1, len(self.walls))

    def to_dict(self) -> dict[str, Any]:
        """The content of `room.json`."""
        return layout_json.to_dict(self, RoomRecord, FORMAT_VERSION)

    def to_json(self) -> str:
        return layout_json.to_text(self.to_dict())
