"""Fits a camera and a box to soft maps and line segments, by least squares.

The fit scores a bank of random rooms, refines the best few on a coarse grid, and settles the winner on the full grid.
"""

import dataclasses
import functools
from typing import NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from roomnet_jax import compilation
from roomnet_jax.geometry import soft_room, vanishing
from roomnet_jax.geometry.camera import cell_centres
from roomnet_jax.geometry.lines import NO_SEGMENTS, Segments
from roomnet_jax.geometry.maps import BLUR, RoomMaps, soft_surfaces
from roomnet_jax.geometry.room import FRONT, LEFT, Room
from roomnet_jax.geometry.room_types import Surface
from roomnet_jax.geometry.soft_room import DISTANCES, FOCAL, YAW, Parameters

# A phone's main camera, level, in an ordinary room. It decides only what the evidence leaves open.
_PRIOR_MEAN = np.array([np.log(0.72), 0, -0.1, 0, 0.3, 0.3, 0.8, 1.2, 0.8])
_PRIOR_SPREAD = np.array([0.25, 3, 0.5, 0.07, 5, 5, 5, 5, 5])

_BANK_SIZE, _STARTS, _MAX_SEGMENTS = 1500, 4, 256
_TINY, _COARSE = 8, 16  # cells a side
_COARSE_STEPS, _FULL_STEPS = 6, 7


@dataclasses.dataclass(frozen=True)
class Weights:
    """How much each kind of evidence counts. The defaults were chosen on validation rooms."""

    classes: float = 1.3
    edges: float = 1.3
    normals: float = 0.65
    hidden: float = 0.7
    """The share of its weight that a cell loses behind furniture."""
    segments: float = 0.02
    prior: float = 0.0005


@dataclasses.dataclass(frozen=True, eq=False)
class Fit:
    parameters: Parameters
    size: tuple[int, int]
    cost: float
    curvature: Float[np.ndarray, "9 9"]
    """A small step s adds s·curvature·s to the cost."""
    free: Float[np.ndarray, "9"]
    """0 for a parameter that was given, and 1 for the others."""

    @functools.cached_property
    def room(self) -> Room:
        return soft_room.seen_part(soft_room.to_room(self.parameters, self.size))


class _Grid(NamedTuple):
    """Evidence on a grid. Its channels are the five faces' shares, or the nine of `RoomMaps`."""

    points: Float[Array, "2 cells"]
    softness: Float[Array, "2"]
    target: Float[Array, "channels cells"]
    weight: Float[Array, "channels cells"]
    prior_weight: Float[Array, "9"]
    """0 for a parameter that stays as it starts."""


class _Lines(NamedTuple):
    middles: Float[Array, "segments 2"]
    directions: Float[Array, "segments 2"]
    weight: Float[Array, " segments"]


def fit_to_maps(
    maps: RoomMaps,
    size: tuple[int, int],
    segments: Segments = NO_SEGMENTS,
    weights: Weights | None = None,
    focal: float | None = None,
    furniture: Float[np.ndarray, "rows columns"] | None = None,
) -> Fit:
    """The room that best explains a network's maps for a picture of this (width, height). `focal` is in pixels."""
    weights = weights or Weights()
    target = np.concatenate(maps, axis=-1)
    trust = np.ones(target.shape[:2]) if furniture is None else 1 - weights.hidden * furniture
    weight = trust[..., None] * np.repeat([weights.classes, weights.edges, weights.normals], 3)
    return _fit(target, weight, size, segments, weights, focal)


def fit_to_mask(
    ids: UInt8[np.ndarray, "rows columns"],
    size: tuple[int, int],
    segments: Segments = NO_SEGMENTS,
    focal: float | None = None,
) -> Fit:
    """The room that best explains surface ids, with 0 for unknown, that cover a picture of this (width, height)."""
    shares = soft_surfaces(ids, grid=40)
    known = shares.sum(-1, keepdims=True)
    shares /= np.maximum(known, 1e-6)
    two_walls = not (ids == Surface.FRONT_WALL).any()
    # Two walls are called left and right, but one of them is the box's front.
    orders = ([0, 1, 2, 4, 3], [0, 1, 3, 2, 4]) if two_walls else ([0, 1, 2, 3, 4],)
    weight, weights = np.broadcast_to(known**2, shares.shape), Weights(segments=0.002, prior=0.0001)
    fits = (_fit(shares[..., order], weight, size, segments, weights, focal) for order in orders)
    return min(fits, key=lambda fit: fit.cost)


def _fit(
    target: np.ndarray,
    weight: np.ndarray,
    size: tuple[int, int],
    segments: Segments,
    weights: Weights,
    focal: float | None,
) -> Fit:
    centre, diagonal = (np.array(size) - 1) / 2, np.hypot(*size)
    bank, free = _bank().copy(), np.ones(len(_PRIOR_MEAN))
    if focal:
        bank[:, FOCAL], free[FOCAL] = np.log(focal / diagonal), 0

    def grid(cells: int) -> _Grid:
        points = (cell_centres(*size, cells, cells)[..., :2].reshape(-1, 2) - centre).T / diagonal
        pool = cv2.resize(np.eye(len(target)), (len(target), cells), interpolation=cv2.INTER_AREA)
        pooled = [(pool @ np.moveaxis(a, -1, 0) @ pool.T).reshape(-1, cells**2) for a in (target, weight)]
        if cells < len(target) and len(pooled[1]) == 9:
            pooled[1][3:6] = 0  # Pooling washes the edges out.
        # A logistic step of scale 1.18 σ is the nearest to a Gaussian blur of σ.
        softness = 1.18 * np.hypot(BLUR / len(target), 0.29 * (1 / cells - 1 / len(target))) * np.array(size) / diagonal
        fields = points, softness, pooled[0], np.sqrt(pooled[1]) / cells, np.sqrt(weights.prior) / _PRIOR_SPREAD * free
        return _Grid(*(np.asarray(field, np.float32) for field in fields))  # type: ignore[arg-type]

    ends = np.zeros((_MAX_SEGMENTS, 2, 2))
    ends[: len(segments)] = (segments[:_MAX_SEGMENTS] - centre) / diagonal
    spans = ends[:, 1] - ends[:, 0]
    lengths = np.linalg.norm(spans, axis=1)
    fields = ends.mean(1), spans / np.maximum(lengths, 1e-9)[:, None], np.sqrt(weights.segments * lengths)
    lines = _Lines(*(np.asarray(field, np.float32) for field in fields))  # type: ignore[arg-type]

    parameters, cost, curvature = jax.device_get(_solve(bank, grid(_TINY), grid(_COARSE), grid(len(target)), lines))
    return Fit(parameters.astype(float), size, float(cost), curvature.astype(float), free)


@functools.cache
def _bank() -> Float[np.ndarray, "rooms 9"]:
    rng = np.random.default_rng(0)
    spread = np.array([0.3, 0, 0.22, 0.02, 0.15, 0.4, 0.7, 0.5, 0.7])
    bank = rng.normal(_PRIOR_MEAN, spread, (_BANK_SIZE, len(spread)))
    bank[:, YAW] = rng.uniform(-np.pi / 4, np.pi / 4, _BANK_SIZE)
    bank[:, [DISTANCES + LEFT, DISTANCES + FRONT + 1]] -= 0.2
    return bank.astype(np.float32)


def _map_residuals(parameters: Parameters, grid: _Grid) -> Float[Array, "channels cells"]:
    rendered = soft_room.shares(parameters, grid.points, grid.softness)
    if len(grid.target) != len(rendered):
        rendered = soft_room.maps(parameters, rendered)
    return (rendered - grid.target) * grid.weight


def _line_residuals(parameters: Parameters, lines: _Lines, tolerance: Array) -> Float[Array, " segments"]:
    """How far each segment is from pointing at a vanishing point. Beyond `tolerance`, a sine, the cost levels off."""
    focal = jnp.exp(parameters[FOCAL])
    sines = vanishing.sines(soft_room.rotation(parameters), focal, lines.middles, lines.directions, jnp)
    axis = jnp.abs(sines).argmin(1)
    sine = jnp.take_along_axis(sines, axis[:, None], 1)[:, 0]
    # Furniture may stand at any angle to the walls, but it stands upright, so verticals count for more.
    return lines.weight * jnp.where(axis == 1, 1.5, 1) * sine / jnp.sqrt(sine**2 + tolerance**2)


def _refine(start: Parameters, grid: _Grid, lines: _Lines, tolerances: np.ndarray) -> tuple[Array, Array, Array]:
    """One Levenberg-Marquardt step for each tolerance. Returns the parameters, their cost and its curvature."""

    def step(state: tuple[Parameters, Array], tolerance: Array) -> tuple[tuple[Parameters, Array], tuple[Array, Array]]:
        def residuals(at: Parameters) -> Array:
            prior = grid.prior_weight * (at - _PRIOR_MEAN)
            return jnp.concatenate([_map_residuals(at, grid).ravel(), _line_residuals(at, lines, tolerance), prior])

        parameters, damping = state
        now, linear = jax.linearize(residuals, parameters)
        jacobian = jax.vmap(linear)(jnp.diag(jnp.sign(grid.prior_weight)))
        curvature = jacobian @ jacobian.T
        moved = parameters - jnp.linalg.solve(curvature + damping * jnp.eye(len(parameters)), jacobian @ now)
        old, new = now @ now, jnp.sum(residuals(moved) ** 2)
        better = new < old
        state = jnp.where(better, moved, parameters), damping * jnp.where(better, 0.3, 6)
        return state, (jnp.where(better, new, old), curvature)

    (parameters, _), (costs, curvatures) = jax.lax.scan(step, (start, jnp.float32(0.02)), jnp.float32(tolerances))
    return jnp.asarray(parameters), costs[-1], curvatures[-1]


def _costs(candidates: Float[Array, "rooms 9"], grid: _Grid) -> Float[Array, " rooms"]:
    prior = jnp.sum((grid.prior_weight * (candidates - _PRIOR_MEAN)) ** 2, 1)
    return prior + jax.vmap(lambda parameters: jnp.sum(_map_residuals(parameters, grid) ** 2))(candidates)


def _sweep_distances(start: Parameters, grid: _Grid) -> Parameters:
    """Tries each face nearer and farther, since a face that is out of view has no gradient to bring it in."""

    def sweep(parameters: Parameters, face: Array) -> tuple[Parameters, None]:
        candidates = jnp.asarray(parameters) + np.linspace(-2.5, 2.5, 41)[:, None] * face
        return candidates[_costs(candidates, grid).argmin()], None

    return jax.lax.scan(sweep, start, jnp.eye(len(start))[DISTANCES:])[0]


@compilation.jit()
def _solve(bank: Array, tiny: _Grid, coarse: _Grid, full: _Grid, lines: _Lines) -> tuple[Array, Array, Array]:
    def explore(start: Parameters) -> tuple[Array, Array, Array]:
        return _refine(start, coarse, lines, np.radians(np.geomspace(10, 3, _COARSE_STEPS)))

    with jax.default_matmul_precision("highest"):
        found, costs, _ = jax.lax.map(explore, bank[jax.lax.top_k(-_costs(bank, tiny), _STARTS)[1]])
        best = _sweep_distances(found[costs.argmin()], coarse)
        return _refine(best, full, lines, np.radians(np.geomspace(3, 1, _FULL_STEPS)))
