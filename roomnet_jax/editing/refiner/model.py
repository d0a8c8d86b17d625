"""Runs a trained refiner on a photo."""

import functools
from pathlib import Path
from typing import Any

import cv2
import jax
import numpy as np
from jaxtyping import Float

from roomnet_jax import compilation
from roomnet_jax.geometry.materials import Material
from roomnet_jax.geometry.metrics import Ids
from roomnet_jax.io import model_files, photos
from roomnet_jax.io.photos import Photo

SHIPPED = model_files.SHIPPED / "refiner.safetensors"
_SIDE = 576
_BLUR = 4.0
"""In pixels. It says that the first guess is least sure at its outlines."""


def refined(photo: Photo, materials: Ids, location: Path | None = None) -> Float[np.ndarray, "side side materials"]:
    """From a first guess at each pixel's material, the chance of each over the photo squashed to a square."""
    location = location or SHIPPED
    width, variables = _load(location, location.stat().st_mtime_ns)
    square, ids = photos.resize(photo, (_SIDE, _SIDE)), photos.resize_ids(materials, (_SIDE, _SIDE))
    chances = cv2.GaussianBlur(255 * np.eye(len(Material), dtype=np.uint8)[ids], (0, 0), _BLUR)
    return np.asarray(_apply(variables, square, chances, width=width))


@functools.lru_cache(maxsize=2)
def _load(location: Path, saved_at: int) -> tuple[int, Any]:
    with model_files.loading(location, model_files.REFINER) as (description, variables):
        return description[model_files.REFINER], variables


@compilation.jit(on_cpu=True)
def _apply(variables: Any, photo: Any, chances: Any, width: int) -> Any:
    from roomnet_jax.editing.refiner.network import Refiner  # Here, since a stored trace needs no Flax.

    logits: Any = Refiner(width).apply(variables, photo[None], chances[None] / 255)
    return jax.nn.softmax(logits[0])
