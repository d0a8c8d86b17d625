"""A room's walls, floor, ceiling, depth and normals from one photo: `roomnet_jax.predict("photo.jpg")`."""

import functools
import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roomnet_jax.errors import RoomNetError

if TYPE_CHECKING:
    from roomnet_jax.editing.touch_ups import Add, Remove
    from roomnet_jax.io.photos import PathLike, Source
    from roomnet_jax.predicting.predictor import Predictor
    from roomnet_jax.results.result import Result

__all__ = ["Add", "Remove", "RoomNetError", "__version__", "load", "load_result", "predict"]
__version__ = "0.3.0"
_ON_FIRST_USE = {"Add": "roomnet_jax.editing.touch_ups", "Remove": "roomnet_jax.editing.touch_ups"}


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_ON_FIRST_USE[name]), name)


def load(
    model: "PathLike | None" = None, encoder: "PathLike | None" = None, *, accelerator: bool = False
) -> "Predictor":
    """A predictor to call on each photo. `model` is a training run's folder; the default is the shipped model.

    `encoder` is a folder with DINOv2's weights, for a model on a frozen encoder. The network runs on the CPU unless
    `accelerator` is set, since a GPU takes longer to compile it than a CPU takes for dozens of photos.
    """
    from roomnet_jax.predicting import loading  # Here, so that `roomnet --help` need not wait for JAX.

    return loading.load(Path(model) if model else None, Path(encoder) if encoder else None, accelerator)


def predict(
    photo: "Source",
    *,
    camera_height: float | None = None,
    room_height: float | None = None,
    wall_distance: float | None = None,
    distance: Any = None,
    fov: float | None = None,
    decoder: str | None = None,
    mirror: bool = False,
    model: "PathLike | None" = None,
    encoder: "PathLike | None" = None,
) -> "Result":
    """The result for a path, bytes, an open file, a Pillow image or an RGB array. The model loads on the first call.

    One length, in metres, may set the scale: one of the first three, or `distance` as (x1, y1, x2, y2, metres).
    `fov` is the field of view across the photo, in degrees. `mirror` always adds the mirror image, which is slower
    and a little truer. `decoder` and `encoder` are for a RoomNet.
    """
    from roomnet_jax.io import buckets, model_files

    location = Path(model) if model else None
    saved_at = model_files.file_of(location).stat().st_mtime_ns if location else 0
    if location and not buckets.is_remote(location):
        location = location.resolve()
    predictor = _load_once(location, Path(encoder) if encoder else None, saved_at)
    lengths = {"camera_height": camera_height, "room_height": room_height, "wall_distance": wall_distance}
    return predictor(photo, decoder, distance=distance, fov=fov, mirror=mirror, **lengths)


def load_result(folder: "PathLike", photo: "Source | None" = None) -> "Result":
    """The result that `roomnet predict` saved in a folder. Give `photo` if it has moved since."""
    from roomnet_jax.results.saved import read_result

    return read_result(Path(folder), photo)


@functools.lru_cache(maxsize=2)
def _load_once(model: Path | None, encoder: Path | None, saved_at: int) -> "Predictor":
    """`saved_at` is here so that a run which has saved a newer model is loaded again."""
    return load(model, encoder)
