"""A survey's result: the keys of `room.json`, with calls to rescale it, correct it and export it."""

import dataclasses
from collections.abc import Callable
from typing import Any

from roomnet_jax.errors import RoomNetError
from roomnet_jax.export import glb, quote, whole_plan
from roomnet_jax.formats import room_json
from roomnet_jax.formats.layout_json import ModelInfo
from roomnet_jax.formats.reasons import verdict
from roomnet_jax.formats.room_json import REASONS, RoomRecord
from roomnet_jax.measuring.given import Given
from roomnet_jax.measuring.scale import PICTURE, UNKNOWN
from roomnet_jax.measuring.world import is_unusual
from roomnet_jax.surveying import corrections, sizes, textures
from roomnet_jax.surveying.findings import Findings
from roomnet_jax.surveying.room import WholeRoom
from roomnet_jax.surveying.scale import Known, choose_scale

_WORTH_A_WARNING = 0.15  # metres of wall


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Survey(RoomRecord):
    findings: Findings = dataclasses.field(repr=False)
    known: Known = dataclasses.field(repr=False)
    metres_per_unit: float = dataclasses.field(default=1, repr=False)

    def rescaled(
        self,
        *,
        wall_length: tuple[int, float] | None = None,
        camera_height: float | None = None,
        room_height: float | None = None,
        wall_distance: float | None = None,
        distance: Any = None,
    ) -> Survey:
        """The same room with its metres resting on another length, or with none on the pictures."""
        given = Given(camera_height, room_height, wall_distance, distance)
        return make_survey(self.findings, Known(given, wall_length), self.model)

    def corrected(self, *, corners: Any = None, openings: Any = None) -> Survey:
        """With other `corners`, or with other `openings`, each as (a wall's id, its kind, start, end, bottom, top).

        They are in this survey's metres. A length that was given still holds.
        """
        room = self._room()
        if corners is not None:
            room = corrections.with_corners(room, corners, self.metres_per_unit)
        if openings is not None:
            room = corrections.with_openings(room, openings, self.metres_per_unit)
        return make_survey(self.findings._replace(room=room, is_corrected=True), self.known, self.model)

    def to_svg(self, units: str = "metres") -> str:
        """The text of `plan.svg`. `units` may be "feet"."""
        self._room()
        return whole_plan.to_svg(self, units)

    def to_dxf(self) -> str:
        """The text of `plan.dxf`."""
        self._room()
        return whole_plan.to_dxf(self)

    def to_csv(self) -> str:
        """The text of `quote.csv`."""
        return quote.to_csv(self)

    def to_glb(self) -> bytes:
        """The content of `room.glb`."""
        faces = textures.faces(self._room(), self.findings.pictures[0].panorama, self.metres_per_unit)
        return glb.of_faces(list(faces))

    def contents(self) -> dict[str, Callable[[], bytes]]:
        """For each of its files, a function that makes it."""
        files = {room_json.NAME: lambda: self.to_json().encode()}
        if self.corners is None:
            return files
        return files | {
            "plan.svg": lambda: self.to_svg().encode(),
            "plan.dxf": lambda: self.to_dxf().encode(),
            "quote.csv": lambda: self.to_csv().encode("utf-8-sig"),
            "room.glb": self.to_glb,
        }

    def _room(self) -> WholeRoom:
        if not self.findings.room:
            raise RoomNetError(REASONS["no_outline"])
        return self.findings.room


def make_survey(found: Findings, known: Known, model: ModelInfo | None) -> Survey:
    room, (confidence, doubts) = found.room, verdict(found.confidence, "uncertain")
    applies = {"no_outline": not room, "photos_left_out": any(each.left_out for each in found.pictures)}
    scale = None
    keys: dict[str, Any] = {}
    if room:
        scale = choose_scale(found, room, known)
        keys = sizes.of_room(room, scale) | {"metres_per_unit": scale.metres_per_unit}
        applies |= {
            "uncertain": bool(doubts),
            "open_plan": not room.is_closed,
            "unseen_walls": any(wall.length_m > _WORTH_A_WARNING and not wall.seen for wall in keys["walls"]),
            "guessed_join": found.is_guessed,
            "no_floor": not room.has_floor,
            "no_ceiling": not room.has_ceiling,
            "sloped_ceiling": room.is_sloped,
            "unusual_size": scale.name != PICTURE and is_unusual(keys["height_m"], scale.metres_per_unit),
            "corrected": found.is_corrected,
        }
    warnings = tuple(code for code in REASONS if applies.get(code))
    return Survey(
        model=model,
        photos=tuple(sizes.of_picture(each, scale) for each in found.pictures),
        scale=scale.name if scale else UNKNOWN,
        confidence=confidence,
        warnings=warnings,
        reasons=tuple(REASONS[code] for code in warnings),
        findings=found,
        known=known,
        **keys,
    )
