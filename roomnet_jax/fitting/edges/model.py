"""Runs the edge finder along a fitted box, and settles the box on what it finds."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import cv2
import jax
import numpy as np
from jaxtyping import Float

from roomnet_jax import compilation
from roomnet_jax.fitting import soft_room
from roomnet_jax.fitting.box import Fit
from roomnet_jax.fitting.edges import strips
from roomnet_jax.fitting.edges.sharpening import sharpen
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.io import model_files
from roomnet_jax.io.photos import Photo

_PLACES = 48


@dataclasses.dataclass(frozen=True)
class EdgeModel:
    width: int
    variables: dict[str, Any]

    @classmethod
    def load(cls, location: Path) -> EdgeModel:
        with model_files.loading(location, model_files.EDGES) as (description, variables):
            return cls(description[model_files.EDGES], variables)

    @classmethod
    @functools.cache
    def shipped(cls) -> EdgeModel:
        return cls.load(model_files.SHIPPED / "edges.safetensors")

    def settle(self, fit: Fit, photo: Photo, furniture: Float[np.ndarray, "rows columns"] | None = None) -> Fit:
        """`photo` may be smaller than the one that the fit is for. Edges that lie on `furniture` are not heeded."""
        fit = self._step(fit, photo, furniture, strips.DIAGONAL)
        # A photo with finer detail gets a second, closer look.
        diagonal = min(np.hypot(*photo.shape[:2]), 2 * strips.DIAGONAL)
        return self._step(fit, photo, furniture, diagonal) if diagonal >= 1.5 * strips.DIAGONAL else fit

    def _step(self, fit: Fit, photo: Photo, furniture: np.ndarray | None, diagonal: float) -> Fit:
        places = strips.find_places(soft_room.to_room(fit.parameters, fit.size), _PLACES, diagonal)
        if places is None:
            return fit
        cut = strips.cut_photo(photo, fit.size, places, strips.COLUMNS)
        bare = np.ones(_PLACES, np.float32)
        if furniture is not None:
            x, y = rescale(places.middles, fit.size, furniture.shape[::-1]).astype(np.float32).T
            bare -= cv2.remap(furniture, x[None], y[None], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
        return sharpen(fit, places, np.asarray(_apply(self.variables, cut, places.kinds, bare, width=self.width)))


@compilation.jit(on_cpu=True)
def _apply(variables: dict[str, Any], cut: Any, kinds: Any, bare: Any, width: int) -> Any:
    from roomnet_jax.fitting.edges.network import EdgeFinder  # Here, since a command with a stored trace needs no Flax.

    logits: Any = EdgeFinder(width).apply(variables, cut, kinds)
    return jax.nn.softmax(logits * bare[:, None])
