"""A room's walls, floor, ceiling and normals from one photo: `roomnet_jax.predict("photo.jpg")`."""

import functools
import os
from typing import TYPE_CHECKING, Any

from roomnet_jax.errors import RoomNetError

if TYPE_CHECKING:
    from roomnet_jax.formats.result import Result
    from roomnet_jax.inference.predictor import PathLike, Predictor

__all__ = ["RoomNetError", "load", "predict"]


def load(model: "PathLike | None" = None, encoder: "PathLike | None" = None) -> "Predictor":
    """A predictor to call on each photo. `model` is a training run's folder; the default is the shipped model."""
    from roomnet_jax.inference.predictor import Predictor  # Here, so that `roomnet --help` need not wait for JAX.

    return Predictor.load(model, encoder)


_load_once = functools.cache(load)


def predict(
    photo: Any,
    *,
    camera_height: float | None = None,
    room_height: float | None = None,
    wall_distance: float | None = None,
    fov: float | None = None,
    decoder: str | None = None,
    mirror: bool = False,
    encoder: "PathLike | None" = None,
) -> "Result":
    """The shipped model's result for a path, a Pillow image or an RGB array. The model loads on the first call.

    One of the three lengths, in metres, may set the scale. `fov` is the field of view across the photo, in degrees.
    With `mirror`, the box is fitted to the mirror image too, which takes twice the time and is a little truer.
    """
    predictor = _load_once(encoder=os.fspath(encoder) if encoder else None)
    lengths = {"camera_height": camera_height, "room_height": room_height, "wall_distance": wall_distance}
    return predictor(photo, decoder, fov=fov, mirror=mirror, **lengths)
