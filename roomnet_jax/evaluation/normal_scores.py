"""Angular errors of normals, pooled over the valid pixels of all photos."""

import numpy as np
from jaxtyping import Float

from roomnet_jax.geometry import directions
from roomnet_jax.geometry.directions import Normals

MEASURES = ("mean", "median", "within_11.25", "within_22.5", "within_30")
_BINS_PER_DEGREE = 100


def errors(truth: Normals, predicted: Normals) -> Float[np.ndarray, " valid"]:
    """In degrees, at each cell of `truth` that has a normal. Both maps cover the whole photo, at any size."""
    rows, columns = (
        ((np.arange(cells) + 0.5) * side / cells).astype(int)
        for cells, side in zip(truth.shape[:2], predicted.shape[:2], strict=True)
    )
    return directions.angles(truth, predicted[np.ix_(rows, columns)])[truth.any(-1)]


class Pool:
    """Keeps a histogram, so its memory does not grow with the number of photos."""

    def __init__(self) -> None:
        self.photos = 0
        self._counts = np.zeros(180 * _BINS_PER_DEGREE + 1)

    def add(self, angles: Float[np.ndarray, " valid"]) -> None:
        self.photos += 1
        self._counts += np.bincount((angles * _BINS_PER_DEGREE).astype(int), minlength=len(self._counts))

    def summary(self) -> dict[str, float]:
        """The mean and the median in degrees, and the percentages."""
        shares, middles = self._counts / self._counts.sum(), (np.arange(len(self._counts)) + 0.5) / _BINS_PER_DEGREE
        within = [100 * shares[middles < limit].sum() for limit in (11.25, 22.5, 30)]
        values = shares @ middles, middles[np.searchsorted(shares.cumsum(), 0.5)], *within
        return dict(zip(MEASURES, map(float, values), strict=True))
