"""The compiled part of the fit: its residuals, and the search for their least sum of squares.

It scores a bank of random rooms, refines the best few on a coarse grid, and settles the winner on the full grid.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from roomnet_jax import compilation
from roomnet_jax.fitting import soft_room, vanishing
from roomnet_jax.fitting.soft_room import CENTRE, DISTANCES, FOCAL, Parameters

_STARTS = 4
_COARSE_TOLERANCES = np.radians(np.geomspace(10, 3, 6))
_FULL_TOLERANCES = np.radians(np.geomspace(3, 1, 7))


class Cells(NamedTuple):
    """Evidence on a grid. Its channels are the five faces' shares, or the nine of `RoomMaps` and the log depth."""

    points: Any
    """(2, cells)"""
    softness: Any
    """(2,): the width of an edge, across and down."""
    target: Any
    """(channels, cells)"""
    weight: Any
    """(channels, cells)"""


class Lines(NamedTuple):
    middles: Any
    directions: Any
    weight: Any


class Prior(NamedTuple):
    mean: Any
    weight: Any
    """0 for a parameter that stays as it starts."""


@compilation.jit(on_cpu=True)
def solve(
    bank: Float[Array, "rooms 11"], grids: tuple[Cells, Cells, Cells], lines: Lines, prior: Prior
) -> tuple[Array, Array, Array]:
    """The parameters, their cost and its hessian. `grids` go from the coarsest to the finest."""
    tiny, coarse, full = grids
    with jax.default_matmul_precision("highest"):
        starts = bank[jax.lax.top_k(-_costs(bank, tiny, prior), _STARTS)[1]]
        found, costs, _ = jax.lax.map(lambda start: _refine(start, coarse, lines, prior, _COARSE_TOLERANCES), starts)
        best = _sweep_distances(found[costs.argmin()], coarse, prior)
        return _refine(best, full, lines, prior, _FULL_TOLERANCES)


def _map_residuals(parameters: Parameters, cells: Cells) -> Float[Array, "channels cells"]:
    shares = soft_room.shares(parameters, cells.points, cells.softness)
    if len(cells.target) == len(shares):
        return (shares - cells.target) * cells.weight
    # The depth tells the room's shape. Its scale is not the fit's business.
    depth = soft_room.log_depth(parameters, cells.points)
    weight = jnp.square(cells.weight[-1])
    depth -= (depth - cells.target[-1]) @ weight / (weight.sum() + 1e-12)
    return (jnp.concatenate([soft_room.maps(parameters, shares), depth[None]]) - cells.target) * cells.weight


def _line_residuals(parameters: Parameters, lines: Lines, tolerance: Array) -> Float[Array, " segments"]:
    """How far each segment is from pointing at a vanishing point. Beyond `tolerance`, a sine, the cost levels off."""
    focal, middles = jnp.exp(parameters[FOCAL]), lines.middles - parameters[CENTRE]
    sines = vanishing.sines(soft_room.rotation(parameters), focal, middles, lines.directions, jnp)
    axis = jnp.abs(sines).argmin(1)
    sine = jnp.take_along_axis(sines, axis[:, None], 1)[:, 0]
    # Furniture may stand at any angle to the walls, but it stands upright, so verticals count for more.
    return lines.weight * jnp.where(axis == 1, 1.5, 1) * sine / jnp.sqrt(sine**2 + tolerance**2)


def _refine(
    start: Parameters, cells: Cells, lines: Lines, prior: Prior, tolerances: np.ndarray
) -> tuple[Array, Array, Array]:
    """One Levenberg-Marquardt step for each tolerance."""
    free = jnp.diag(jnp.sign(prior.weight))

    def step(state: tuple[Parameters, Array], tolerance: Array) -> tuple[tuple[Parameters, Array], tuple[Array, Array]]:
        def residuals(at: Parameters) -> Array:
            parts = _map_residuals(at, cells), _line_residuals(at, lines, tolerance), prior.weight * (at - prior.mean)
            return jnp.concatenate([part.ravel() for part in parts])

        parameters, damping = state
        now, linear = jax.linearize(residuals, parameters)
        jacobian = jax.vmap(linear)(free)
        hessian = jacobian @ jacobian.T
        moved = parameters - _solve_positive(hessian + damping * jnp.eye(len(parameters)), jacobian @ now)

        old_cost, new_cost = now @ now, jnp.sum(residuals(moved) ** 2)
        better = new_cost < old_cost
        state = jnp.where(better, moved, parameters), damping * jnp.where(better, 0.3, 6)
        return state, (jnp.where(better, new_cost, old_cost), hessian)

    (parameters, _), (costs, hessians) = jax.lax.scan(step, (start, jnp.float32(0.02)), jnp.float32(tolerances))
    return jnp.asarray(parameters), costs[-1], hessians[-1]


def _solve_positive(matrix: Array, vector: Array) -> Array:
    """Gauss-Jordan elimination. `jnp.linalg.solve` would import SciPy's LAPACK, which takes longer than a photo."""

    def eliminate(pivot: Array, rows: Array) -> Array:
        row = rows[pivot] / rows[pivot, pivot]
        return (rows - rows[:, pivot, None] * row).at[pivot].set(row)

    return jax.lax.fori_loop(0, len(vector), eliminate, jnp.column_stack([matrix, vector]))[:, -1]


def _costs(candidates: Float[Array, "rooms 11"], cells: Cells, prior: Prior) -> Float[Array, " rooms"]:
    of_maps = jax.vmap(lambda parameters: jnp.sum(_map_residuals(parameters, cells) ** 2))(candidates)
    return of_maps + jnp.sum((prior.weight * (candidates - prior.mean)) ** 2, 1)


def _sweep_distances(start: Parameters, cells: Cells, prior: Prior) -> Parameters:
    """Tries each face nearer and farther, since a face that is out of view has no gradient to bring it in."""

    def sweep(parameters: Parameters, face: Array) -> tuple[Parameters, None]:
        candidates = jnp.asarray(parameters) + np.linspace(-2.5, 2.5, 41)[:, None] * face
        return candidates[_costs(candidates, cells, prior).argmin()], None

    return jax.lax.scan(sweep, start, jnp.eye(len(start))[DISTANCES:])[0]
