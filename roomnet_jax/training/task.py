"""All that the training loop knows about what it trains."""

from pathlib import Path
from typing import Any, NamedTuple, Protocol

import grain
import numpy as np
from jaxtyping import Array

Variables = dict[str, Any]
"""Flax's collections: `params`, and `batch_stats`."""


class Validation(NamedTuple):
    error: float
    """One figure to compare runs by. The less, the better."""
    scalars: dict[str, float]
    pictures: dict[str, np.ndarray]


class Task(Protocol):
    samples: grain.MapDataset[Any]
    """Each is a tree of arrays. The loop shuffles and stacks them."""
    epoch_size: int

    def initialise(self, key: Array) -> Variables:
        """It is not compiled as a whole, since trained weights to start from would be compiled in as constants."""

    def loss(self, variables: Variables, batch: Any, valid: Array, key: Array) -> tuple[dict[str, Array], Variables]:
        """The loss's terms for each sample, and the updated collections. Rows that are not `valid` are padding."""

    def validate(self, variables: Variables) -> Validation: ...

    def export(self, variables: Variables, folder: Path) -> None: ...
