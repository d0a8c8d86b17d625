"""The picture that an edit is drawn on, and where the room's bare surfaces lie in it."""

import dataclasses
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from roomnet_jax.editing import mattes
from roomnet_jax.editing.light import Light
from roomnet_jax.editing.mattes import Mask, Matte
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.classes import BARE, Class, is_any
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.geometry.shell import PlaneId
from roomnet_jax.io import colours, photos
from roomnet_jax.io.photos import Photo, size_of
from roomnet_jax.measuring.world import World

WORKING_SIZE = 1000
_SPARED = (Class.WINDOW, Class.CURTAIN, Class.PICTURE, Class.MIRROR, Class.RUG, Class.PERSON)
_BAND_PIXELS = 2**18


@dataclasses.dataclass(frozen=True, eq=False)
class Canvas:
    world: World
    picture: Photo
    """The photo as it was given, at any size, and perhaps edited already."""
    framing: Framing
    view: Photo
    """The upright photo inside `picture`."""
    classes: Ids

    @classmethod
    def of(cls, world: World, onto: photos.Source | None) -> "Canvas":
        found = world.found
        if found.maps.classes is None:
            raise RoomNetError("Editing needs classes, and this result has none. Use the shipped model.")
        picture = found.photo if onto is None else photos.read(onto).pixels
        width, height = size_of(picture)
        own_width, own_height = found.framing.size
        if abs(width / own_width * own_height - height) > 2:
            raise RoomNetError(
                f"A picture of {width}×{height} is not in the shape of the {own_width}×{own_height} photo."
            )
        framing = found.framing.scaled((width, height))
        return cls(world, picture, framing, framing.view(picture), found.maps.classes)

    def is_bare(self, planes: Sequence[int], size: tuple[int, int]) -> Mask:
        ids = self.world.shell.plane_ids(size)
        expected = np.select([ids == PlaneId.FLOOR, ids < PlaneId.FIRST_WALL], [Class.FLOOR, Class.CEILING], Class.WALL)
        return (photos.resize_ids(self.classes, size) == expected) & np.isin(ids, planes)

    def matte(self, planes: Sequence[int], size: tuple[int, int]) -> Matte:
        """Between two walls the edge is the fit's, since their colours are alike and a straight line looks right."""
        shell = self.world.shell
        original = cv2.resize(self.world.found.view, size, interpolation=cv2.INTER_AREA)
        radius = max(1, round(max(size) / 500))
        other_walls = [wall for wall in shell.walls if wall not in planes] if are_walls(planes) else []
        classes = photos.resize_ids(self.classes, size)
        mask = self.is_bare([*planes, *other_walls], size)
        is_bare = is_any(classes, BARE)
        near_fitted_edge = is_bare & (mattes.distance_to(is_bare & ~mask) < 12 * radius)
        refined = mattes.refine(mask, original, is_any(classes, _SPARED), near_fitted_edge)
        matte = mattes.soften(refined, original, radius)
        if not other_walls:
            return matte
        ids = shell.plane_ids(size)
        is_nearer = mattes.distance_to(np.isin(ids, planes)) < mattes.distance_to(np.isin(ids, other_walls))
        return matte * cv2.GaussianBlur(is_nearer.astype(np.float32), (0, 0), 0.6)

    def enlarged(self, matte: Matte) -> Matte:
        return matte if size_of(matte) == size_of(self.view) else mattes.soften(matte, self.view, radius=1)

    def relit(self, change: Callable[[slice, Light], Light]) -> Photo:
        """The picture with its light changed, a few rows at a time, which keeps the sums in the processor's cache."""
        step = max(1, _BAND_PIXELS // self.view.shape[1])
        bands = (slice(top, top + step) for top in range(0, len(self.view), step))
        changed = [colours.from_linear(change(rows, colours.to_linear(self.view[rows]))) for rows in bands]
        return self.with_view(np.concatenate(changed))

    def with_view(self, view: Photo) -> Photo:
        picture = self.picture.copy()
        picture[self.framing.inside.slices] = np.rot90(view, -self.framing.turns)
        return picture


def are_walls(planes: Sequence[int]) -> bool:
    return min(planes, default=0) >= PlaneId.FIRST_WALL


def check_width(value: Any, name: str) -> None:
    if not (isinstance(value, numbers.Real) and 0.02 <= float(value) <= 20):
        raise RoomNetError(f"The {name}'s width is a number of metres from 0.02 to 20, not {value!r}.")
