"""The room's three directions, from the vanishing points of a photo's line segments."""

import functools
import itertools
from types import ModuleType
from typing import Any

import numpy as np
import scipy

from roomnet_jax.fitting.lines import Segments
from roomnet_jax.geometry.camera import rotation_matrix
from roomnet_jax.geometry.directions import Axes

_MOST_SEGMENTS = 128
# The log focal length in diagonals, yaw, pitch and roll of a usual photo. They decide what the lines leave open.
_USUAL, _SPREAD = np.array([np.log(0.72), 0, -0.1, 0]), np.array([0.25, 10, 0.4, 0.07])
_PRIOR_WEIGHT = 0.1


def sines(rotation: Any, focal: Any, middles: Any, directions: Any, xp: ModuleType = np) -> Any:
    """The sine of the angle by which each segment misses each vanishing point, as (..., segments, 3).

    `middles` are measured from the principal point, and `directions` have length 1. Each row of `rotation` is one of
    the world's axes in camera space.
    """
    x, y, z = xp.moveaxis(rotation[..., None, :, :], -1, 0)
    across, down = focal * x + middles[:, :1] * z, -focal * y + middles[:, 1:] * z
    return (directions[:, :1] * down - directions[:, 1:] * across) / xp.sqrt(across**2 + down**2 + 1e-12)


def find_axes(segments: Segments, size: tuple[int, int]) -> Axes:
    """The three perpendicular directions that the most segments run along, in a picture of this (width, height)."""
    ends = (segments[:_MOST_SEGMENTS] - (np.array(size) - 1) / 2) / np.hypot(*size)
    middles, spans = ends.mean(1), ends[:, 1] - ends[:, 0]
    lengths = np.linalg.norm(spans, axis=1)

    def residuals(guess: np.ndarray, rotation: np.ndarray, tolerance: float) -> np.ndarray:
        misses = sines(rotation, np.exp(guess[..., :1, None]), middles, spans / lengths[:, None])
        miss = functools.reduce(np.minimum, np.abs(np.moveaxis(misses, -1, 0)))
        lines = np.sqrt(lengths) * miss / np.hypot(miss, np.radians(tolerance))
        return np.concatenate([lines, _PRIOR_WEIGHT * (guess - _USUAL) / _SPREAD], axis=-1)

    guesses, rotations = _grid()
    best = guesses[np.square(residuals(guesses, rotations, 5)).sum(1).argmin()]
    for tolerance in (4, 1.5):
        fit = scipy.optimize.least_squares(
            lambda guess, t: residuals(guess, rotation_matrix(*guess[1:]), t), best, ftol=1e-4, args=(tolerance,)
        )
        best = fit.x
    return rotation_matrix(*best[1:])


@functools.cache
def _grid() -> tuple[np.ndarray, np.ndarray]:
    angles = np.radians(list(itertools.product(range(-45, 45, 5), range(-35, 30, 5), (-4, 0, 4))))
    guesses = np.array([(focal, *each) for focal in np.log([0.52, 0.72, 1]) for each in angles])
    return guesses, np.array([rotation_matrix(*guess[1:]) for guess in guesses])
