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
_BROAD, _COVERINGS = 160, [Material.PAINT, Material.CLADDING]
"""One wall often has blots of both. On a small picture the refiner sees a blot whole, and merges it with the rest."""
_BLUR = 4.0
"""In pixels. It says that the first guess is least sure at its outlines."""


def refined(photo: Photo, materials: Ids, location: Path | None = None) -> Float[np.ndarray, "side side materials"]:
    """From a first guess at each pixel's material, the chance of each over the photo squashed to a square."""
    location = location or SHIPPED
    width, variables = _load(location, location.stat().st_mtime_ns)
    ids = photos.resize_ids(materials, (_SIDE, _SIDE))
    guess = cv2.GaussianBlur(np.eye(len(Material), dtype=np.float32)[ids], (0, 0), _BLUR)

    def look(chances: np.ndarray, side: int) -> np.ndarray:
        square = photos.resize(photo, (side, side))
        return np.asarray(_apply(variables, square, cv2.resize(chances, (side, side)), width=width))

    if (ids == Material.CLADDING).any():
        broad = cv2.resize(look(look(look(guess, _BROAD), _BROAD), _BROAD)[..., _COVERINGS] + 1e-4, (_SIDE, _SIDE))
        guess[..., _COVERINGS] = guess[..., _COVERINGS].sum(-1, keepdims=True) * broad / broad.sum(-1, keepdims=True)
    return look(guess, _SIDE)


@functools.lru_cache(maxsize=2)
def _load(location: Path, saved_at: int) -> tuple[int, Any]:
    with model_files.loading(location, model_files.REFINER) as (description, variables):
        return description[model_files.REFINER], variables


@compilation.jit(on_cpu=True)
def _apply(variables: Any, photo: Any, chances: Any, width: int) -> Any:
    from roomnet_jax.editing.refiner.network import Refiner  # Here, since a stored trace needs no Flax.

    logits: Any = Refiner(width).apply(variables, photo[None], chances[None])
    return jax.nn.softmax(logits[0])
