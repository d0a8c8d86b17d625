"""Moves a fitted box onto the photo's own edges, as far as the maps that it was fitted to allow."""

import dataclasses

import numpy as np
from jaxtyping import Float

from roomnet_jax.fitting import soft_room
from roomnet_jax.fitting.box import Fit
from roomnet_jax.fitting.edges.strips import Places

_DOUBT = 0.1  # How often a strip shows some other edge than the room's.
_BLURS = np.geomspace(12, 2, 10)  # columns
_DAMPING = 0.1  # Scaling the whole room moves no edge, so without this the step could be of any size.


def sharpen(fit: Fit, places: Places, chances: Float[np.ndarray, "places offsets"], weight: float = 0.02) -> Fit:
    """`chances` are of the true edge lying at each whole offset across a place, with the middle one's at 0.

    Expectation-maximisation with a shrinking blur finds the small step that makes the edges likeliest. `weight` is
    what one strip's log-likelihood counts for beside the fit's own cost.
    """
    steps = 1e-4 * np.diag(fit.free)
    slopes = np.stack([_offsets(fit.parameters + step, fit.size, places) for step in steps], axis=1) / 1e-4
    # Beyond a strip's ends, the edge is as likely as it was before looking.
    odds = np.pad((1 - _DOUBT) * chances * chances.shape[1] + _DOUBT, ((0, 0), (32, 32)), constant_values=1)
    offsets = np.arange(odds.shape[1]) - (odds.shape[1] - 1) / 2
    weight *= places.spacing
    stiffness, step = 2 * fit.hessian + _DAMPING * np.eye(len(steps)), np.zeros(len(steps))
    for blur in _BLURS:
        misses = offsets - (slopes @ step)[:, None]
        belief = odds * np.exp(-np.square(misses / blur) / 2) + 1e-30
        belief /= belief.sum(1, keepdims=True)
        pull = (belief * misses).sum(1)
        information = np.maximum(1 - ((belief * misses**2).sum(1) - pull**2) / blur**2, 0.25)
        share = weight / blur**2
        step += np.linalg.solve(
            stiffness + share * (slopes.T * information) @ slopes, share * pull @ slopes - stiffness @ step
        )
    return dataclasses.replace(fit, parameters=fit.parameters + step)


def _offsets(parameters: np.ndarray, size: tuple[int, int], places: Places) -> Float[np.ndarray, " places"]:
    """How many columns from each place its edge lies."""
    planes = soft_room.to_room(parameters, size).inverse_depths()
    lines = planes[places.faces[:, 0]] - planes[places.faces[:, 1]]
    return -((lines[:, :2] * places.middles).sum(1) + lines[:, 2]) / (lines[:, :2] * places.across).sum(1)
