"""A room's walls, floor, ceiling, depth and normals from one photo: `roomnet_jax.predict("photo.jpg")`."""

import functools
import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roomnet_jax.errors import RoomNetError

if TYPE_CHECKING:
    from roomnet_jax.editing.touch_ups import Add, Remove
    from roomnet_jax.io.photos import PathLike, Source
    from roomnet_jax.models.normals.networks import NormalNetwork, Stage
    from roomnet_jax.models.roomnet.decoding import keypoint_layout
    from roomnet_jax.models.roomnet.heatmaps import draw_heatmaps
    from roomnet_jax.models.roomnet.loss import gaussians, keypoint_loss, keypoint_targets, type_loss
    from roomnet_jax.models.roomnet.network import Architecture, RoomNet
    from roomnet_jax.models.roomnet.pooling import max_pool, unpool
    from roomnet_jax.predicting.predictor import Predictor
    from roomnet_jax.results.result import Result
    from roomnet_jax.surveying.result import Survey

__version__ = "0.3.0"
_ON_FIRST_USE = {
    "editing.touch_ups": ("Add", "Remove"),
    "models.roomnet.network": ("Architecture", "RoomNet"),
    "models.roomnet.pooling": ("max_pool", "unpool"),
    "models.roomnet.loss": ("gaussians", "keypoint_loss", "keypoint_targets", "type_loss"),
    "models.roomnet.decoding": ("keypoint_layout",),
    "models.roomnet.heatmaps": ("draw_heatmaps",),
    "models.normals.networks": ("NormalNetwork", "Stage"),
}
__all__ = [
    "Add",
    "Architecture",
    "NormalNetwork",
    "Remove",
    "RoomNet",
    "RoomNetError",
    "Stage",
    "__version__",
    "draw_heatmaps",
    "gaussians",
    "keypoint_layout",
    "keypoint_loss",
    "keypoint_targets",
    "load",
    "load_network",
    "load_result",
    "max_pool",
    "predict",
    "survey",
    "type_loss",
    "unpool",
]


def __getattr__(name: str) -> Any:
    for module, names in _ON_FIRST_USE.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load(
    model: "PathLike | None" = None, encoder: "PathLike | None" = None, *, accelerator: bool = False
) -> "Predictor":
    """A predictor to call on each photo. `model` is a training run's folder, or "mred" for the paper's network.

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
    lengths = {"camera_height": camera_height, "room_height": room_height, "wall_distance": wall_distance}
    return _predictor(model, encoder)(photo, decoder, distance=distance, fov=fov, mirror=mirror, **lengths)


def survey(
    source: "Source | Sequence[Source]",
    *,
    wall_length: tuple[int, float] | None = None,
    camera_height: float | None = None,
    room_height: float | None = None,
    wall_distance: float | None = None,
    distance: Any = None,
    fov: float | None = None,
    model: "PathLike | None" = None,
) -> "Survey":
    """The whole room in a 360° panorama, or in a folder or a list of photos that were taken while turning.

    One length may set the scale, as for `predict`, or `wall_length` as (a wall's id, metres).
    """
    from roomnet_jax.measuring.given import Given
    from roomnet_jax.surveying.scale import Known
    from roomnet_jax.surveying.surveyor import Surveyor

    known = Known(Given(camera_height, room_height, wall_distance, distance, fov), wall_length)
    return Surveyor(_predictor(model, None))(source, known)


def load_result(folder: "PathLike", photo: "Source | None" = None) -> "Result":
    """The result that `roomnet predict` saved in a folder. Give `photo` if it has moved since."""
    from roomnet_jax.results.saved import read_result

    return read_result(Path(folder), photo)


def load_network(run: "PathLike", network: "type[RoomNet] | None" = None) -> tuple[Any, dict[str, Any]]:
    """The Flax module of a run of either paper, and its variables. `network` is the class that its config named."""
    from roomnet_jax.models.library import load_network

    return load_network(Path(run), network)


def _predictor(model: "PathLike | None", encoder: "PathLike | None") -> "Predictor":
    from roomnet_jax.io import buckets, model_files

    location = Path(model) if model else None
    saved_at = model_files.file_of(location).stat().st_mtime_ns if location else 0
    if location and not buckets.is_remote(location) and location.exists():
        location = location.resolve()
    return _load_once(location, Path(encoder) if encoder else None, saved_at)


@functools.lru_cache(maxsize=2)
def _load_once(model: Path | None, encoder: Path | None, saved_at: int) -> "Predictor":
    """`saved_at` is here so that a run which has saved a newer model is loaded again."""
    return load(model, encoder)
