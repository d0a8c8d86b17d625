"""The whole room's files. Each follows from its address alone, which lists the user's changes in order."""

import threading
from collections.abc import Mapping
from typing import Annotated

import msgspec

from roomnet_jax.errors import RoomNetError
from roomnet_jax.page.options import check_names, reading
from roomnet_jax.surveying.findings import Picture
from roomnet_jax.surveying.result import Survey

_MOST_CHANGES = 500
_EVIDENCE_BYTES = 5 * 10**6  # of each view


class Change(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """With no field, it goes back to the pictures' own scale."""

    corners: tuple[tuple[float, float], ...] | None = None
    openings: tuple[tuple[int, str, float, float, float, float], ...] | None = None
    wall_length: tuple[int, float] | None = None
    room_height: float | None = None
    camera_height: float | None = None

    def apply(self, survey: Survey) -> Survey:
        lengths = {name: getattr(self, name) for name in ("wall_length", "room_height", "camera_height")}
        if self.corners is None and self.openings is None:
            return survey.rescaled(**lengths)
        if any(each is not None for each in lengths.values()):
            raise RoomNetError("A change gives a length or corrects the plan, and not both.")
        return survey.corrected(corners=self.corners, openings=self.openings)


_Changes = Annotated[tuple[Change, ...], msgspec.Meta(max_length=_MOST_CHANGES)]


def bytes_of(picture: Picture) -> int:
    views = [picture.shot.view] if picture.shot else picture.views
    panorama = picture.panorama.image.nbytes if picture.panorama else 0
    return panorama + sum(view.photo.nbytes + _EVIDENCE_BYTES for view in views)


class CachedSurvey:
    """A survey, and what each of the last changes made of it."""

    def __init__(self, survey: Survey) -> None:
        self._steps: list[tuple[Change | None, Survey]] = [(None, survey)]
        self._lock = threading.Lock()

    def file(self, name: str, query: Mapping[str, str]) -> bytes | None:
        check_names(query, ("changes", "units"))
        with reading():
            changes = msgspec.json.decode(query.get("changes", "[]"), type=_Changes)
        survey = self._after(changes)
        if name == "plan.svg":
            return survey.to_svg(query.get("units", "metres")).encode()
        make = survey.contents().get(name)
        return make() if make else None

    def _after(self, changes: tuple[Change, ...]) -> Survey:
        with self._lock:
            steps = self._steps
            for count, change in enumerate(changes, start=1):
                if count == len(steps) or steps[count][0] != change:
                    steps[count:] = [(change, change.apply(steps[count - 1][1]))]
            return steps[len(changes)][1]
