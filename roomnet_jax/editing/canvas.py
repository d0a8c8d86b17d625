"""The picture that an edit is drawn on."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.framing import Framing
from roomnet_jax.geometry.reconstruction import Reconstruction
from roomnet_jax.io import photos
from roomnet_jax.io.photos import Photo, size_of


class Canvas(NamedTuple):
    picture: Photo
    """The photo as it was given, at any size, and perhaps edited already."""
    framing: Framing
    view: Photo
    """The upright photo inside `picture`."""

    @classmethod
    def of(cls, found: Reconstruction, onto: photos.Source | None) -> Canvas:
        picture = found.photo if onto is None else onto
        if not (isinstance(picture, np.ndarray) and picture.dtype == np.uint8 and picture.shape[2:] == (3,)):
            picture = photos.read(picture).pixels  # It would only copy an RGB array, which is slow for a large one.
        framing = found.framing.for_copy(size_of(picture))
        return cls(picture, framing, framing.view(picture))

    def with_view(self, view: Photo) -> Photo:
        if self.framing == Framing(size_of(view)):
            return view
        picture = self.picture.copy()
        picture[self.framing.inside.slices] = np.rot90(view, -self.framing.turns)
        return picture


def check_width(value: Any, name: str) -> None:
    if not (isinstance(value, numbers.Real) and 0.02 <= float(value) <= 20):
        raise RoomNetError(f"The {name}'s width is a number of metres from 0.02 to 20, not {value!r}.")
