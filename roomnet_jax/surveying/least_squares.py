"""Robust least squares for many unknowns, where each measurement depends on only a few of them.

The derivatives are differences, taken for all of a term's measurements at once. So the time grows with the number of
measurements alone, and nothing has to be compiled for each number of photos.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
from jaxtyping import Float, Int

_STEP = 1e-6


class Term(NamedTuple):
    unknowns: Int[np.ndarray, "measurements each"]
    """Those that each measurement depends on."""
    misses: Callable[[Float[np.ndarray, "each measurements"]], Float[np.ndarray, "parts measurements"]]
    """From their values, in standard deviations."""
    weight: Float[np.ndarray, " measurements"] | float = 1
    """Below 1 for measurements that err together."""


class Unknowns:
    def __init__(self) -> None:
        self.values, self._usual, self._spreads = np.zeros(0), np.zeros(0), np.zeros(0)

    def add(self, usual: npt.ArrayLike, spread: npt.ArrayLike) -> Int[np.ndarray, "*shape"]:
        """New unknowns, which start at their usual values. A spread of 0 holds one there. Returns their indices."""
        values, spreads = np.broadcast_arrays(usual, spread)
        indices = len(self.values) + np.arange(values.size).reshape(values.shape)
        self.values, self._usual = np.append(self.values, values), np.append(self._usual, values)
        self._spreads = np.append(self._spreads, spreads)
        return indices

    def solve(self, terms: Sequence[Term], tolerances: Sequence[float]) -> None:
        """One Gauss-Newton step for each tolerance. A miss of more deviations than that counts for less and less."""
        is_free, count = self._spreads > 0, len(self.values)
        stiffness = np.where(is_free, self._spreads, 1) ** -2.0
        for tolerance in tolerances:
            hessian, gradient = np.diag(stiffness), stiffness * (self.values - self._usual)
            for term in terms:
                varies = is_free[term.unknowns].any(0)
                if not varies.any():
                    continue
                own, at = term.unknowns[:, varies], self.values[term.unknowns.T]
                now = term.misses(at)
                slopes = np.array([term.misses(at + step[:, None]) - now for step in _STEP * np.eye(len(at))[varies]])
                slopes = slopes.transpose(2, 0, 1) / _STEP
                trusted = slopes * (term.weight / (1 + np.square(now).sum(0) / tolerance**2))[:, None, None]
                cells = own[:, :, None] * count + own[:, None]
                hessian += np.bincount(cells.ravel(), (trusted @ slopes.mT).ravel(), count**2).reshape(count, count)
                gradient += np.bincount(own.ravel(), (trusted @ now.T[..., None]).ravel(), count)
            self.values[is_free] -= np.linalg.solve(hessian[np.ix_(is_free, is_free)], gradient[is_free])
