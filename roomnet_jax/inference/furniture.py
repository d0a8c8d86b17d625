"""A trained furniture finder."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import Float

from roomnet_jax import compilation
from roomnet_jax.formats import weights
from roomnet_jax.models.encoder import EncoderSpec
from roomnet_jax.models.furniture_finder import FurnitureFinder

SHIPPED = weights.SHIPPED / "furniture.safetensors"


@dataclasses.dataclass(frozen=True)
class FurnitureMap:
    width: int
    encoder: EncoderSpec
    variables: dict[str, Any]

    @classmethod
    def load(cls, location: Path = SHIPPED) -> "FurnitureMap":
        with weights.loading(location, weights.FURNITURE) as (description, variables):
            return cls(description[weights.FURNITURE], EncoderSpec(**description["encoder"]), jax.device_put(variables))

    def save(self, folder: Path) -> None:
        weights.save(
            folder, {weights.FURNITURE: self.width, "encoder": dataclasses.asdict(self.encoder)}, self.variables
        )

    def __call__(self, features: Any) -> Float[np.ndarray, "rows columns"]:
        """The chance that furniture hides the room, from the features of a batch of one."""
        return np.asarray(_apply(self.variables, features, width=self.width))[0]


@compilation.jit()
def _apply(variables: dict[str, Any], features: Any, width: int) -> Any:
    logits: Any = FurnitureFinder(width).apply(variables, features)
    return jax.nn.sigmoid(logits)
