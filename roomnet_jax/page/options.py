"""The options in the query of a call's address."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

from roomnet_jax.editing.touch_ups import Add, Remove, TouchUp
from roomnet_jax.errors import RoomNetError
from roomnet_jax.io.photos import Photo
from roomnet_jax.measuring.given import Given
from roomnet_jax.page.store import Store
from roomnet_jax.results.result import Result

_MOST_EDITS, _MOST_STROKES = 50, 200

Surfaces = tuple[int | str, ...] | int | str


class Stroke(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    points: tuple[tuple[float, float], ...]
    radius: float | None = None
    add: bool = True

    def touch_up(self) -> TouchUp:
        return (Add if self.add else Remove)(self.points, self.radius)


Strokes = Annotated[tuple[Stroke, ...], msgspec.Meta(max_length=_MOST_STROKES)]


class Paint(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    colour: str | tuple[int, int, int]
    walls: Surfaces | None = None
    finishes: tuple[str, ...] | str = "paint"
    strokes: Strokes = ()

    def apply(self, result: Result, store: Store, picture: Photo) -> Photo:
        touch_ups = [each.touch_up() for each in self.strokes]
        return result.repaint(self.colour, self.walls, picture, finishes=self.finishes, touch_ups=touch_ups)


class Texture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    texture: str
    width: float
    surface: Surfaces = "floor"
    angle: float = 0
    strokes: Strokes = ()

    def apply(self, result: Result, store: Store, picture: Photo) -> Photo:
        texture, touch_ups = store.get(self.texture, np.ndarray), [each.touch_up() for each in self.strokes]
        return result.retexture(texture, self.width, self.surface, self.angle, picture, touch_ups=touch_ups)


class Cutout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    cutout: str
    pixel: tuple[float, float]
    width: float

    def piece(self, store: Store) -> tuple[np.ndarray, tuple[float, float], float]:
        return store.get(self.cutout, np.ndarray), self.pixel, self.width


Edit = Paint | Texture | Cutout
_Edits = Annotated[list[dict[str, Any]], msgspec.Meta(max_length=_MOST_EDITS)]
_NUMBERS = ("camera_height", "room_height", "wall_distance", "fov")


@dataclasses.dataclass(frozen=True)
class Options:
    given: Given
    points: tuple[float, ...]
    edits: tuple[Edit, ...]
    units: str

    @classmethod
    def parse(cls, query: Mapping[str, str]) -> Options:
        check_names(query, (*_NUMBERS, "distance", "points", "edits", "name", "units"))
        with reading():
            numbers = {name: float(query[name].replace(",", ".")) for name in _NUMBERS if name in query}
            points = tuple(map(float, query["points"].split(","))) if "points" in query else ()
            edits = tuple(map(_edit, msgspec.json.decode(query.get("edits", "[]"), type=_Edits)))
        distance = query["distance"].split(",") if "distance" in query else None
        return cls(Given(**numbers, distance=distance), points, edits, query.get("units", "metres"))


def check_names(query: Mapping[str, str], names: tuple[str, ...]) -> None:
    if unknown := query.keys() - set(names):
        raise RoomNetError(f"There is no option called {min(unknown)}.")


@contextlib.contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise RoomNetError(f"An option cannot be read: {error}") from None


def _edit(fields: dict[str, Any]) -> Edit:
    """Each kind is known by its first field."""
    kind: Any = Texture if "texture" in fields else Cutout if "cutout" in fields else Paint
    return msgspec.convert(fields, kind)
