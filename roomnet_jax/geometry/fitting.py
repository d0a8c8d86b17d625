"""Fits a camera and a box to soft maps and line segments, by least squares.

The fit scores a bank of random rooms, refines the best few on a coarse grid, and settles the winner on the full grid
and on the segments. Its 11 parameters are the log focal length, the principal point, yaw, pitch and roll, and the log
distances of five faces. Lengths in the picture are fractions of its diagonal, measured from its centre.
"""

import dataclasses
import functools
from typing import NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from roomnet_jax.geometry import polygons, vanishing
from roomnet_jax.geometry.camera import Camera, cell_centres, ray_matrix, rotation_matrix
from roomnet_jax.geometry.lines import NO_SEGMENTS, Segments
from roomnet_jax.geometry.maps import BLUR, RoomMaps, room_maps, soft_surfaces
from roomnet_jax.geometry.room import BACK, FACE_NORMALS, FRONT, LEFT, Room
from roomnet_jax.geometry.room_types import Surface

Parameters = Float[Array, "11"]
_DISTANCES = 6  # where they start among the parameters

# A phone's main camera, level, in an ordinary room. It decides only what the evidence leaves open.
_PRIOR_MEAN = np.array([np.log(0.72), 0, 0, 0, -0.1, 0, 0.3, 0.3, 0.8, 1.2, 0.8])
_PRIOR_SPREAD = np.array([0.25, 0.01, 0.03, 3, 0.5, 0.07, 5, 5, 5, 5, 5])

_BANK_SIZE, _STARTS, _MAX_SEGMENTS = 1500, 6, 256
_SMALLEST_FACE = 0.001  # of the picture; less is below what the maps resolve


@dataclasses.dataclass(frozen=True)
class Weights:
    """How much each kind of evidence counts. The defaults were chosen on validation rooms."""

    edges: float = 1.0
    normals: float = 0.5
    segments: float = 0.02
    prior: float = 0.0005


class _Grid(NamedTuple):
    """Evidence on a grid. Its 14 channels are the five faces' shares, then the `RoomMaps`."""

    points: Float[Array, "cells 3"]
    softness: Float[Array, "2"]
    target: Float[Array, "cells 14"]
    weight: Float[Array, "cells 14"]
    prior_weight: Float[Array, ""]


class _Lines(NamedTuple):
    middles: Float[Array, "segments 2"]
    directions: Float[Array, "segments 2"]
    weight: Float[Array, " segments"]


def fit_to_maps(
    maps: RoomMaps, size: tuple[int, int], segments: Segments = NO_SEGMENTS, weights: Weights | None = None
) -> Room:
    """The room that best explains a network's maps for a picture of this (width, height)."""
    weights = weights or Weights()
    target = np.concatenate([np.zeros((*maps.classes.shape[:2], 5)), *maps], axis=-1)
    weight = np.repeat([0, 1, weights.edges, weights.normals], [5, 3, 3, 3])
    return _fit(target, np.broadcast_to(weight, target.shape), size, segments, weights)[0]


def fit_to_mask(
    ids: UInt8[np.ndarray, "rows columns"], size: tuple[int, int], segments: Segments = NO_SEGMENTS
) -> Room:
    """The room that best explains surface ids, with 0 for unknown, that cover a picture of this (width, height)."""
    shares = soft_surfaces(ids, grid=40)
    known = shares.sum(-1, keepdims=True)
    shares /= np.maximum(known, 1e-6)
    two_walls = not (ids == Surface.FRONT_WALL).any()
    # Two walls are called left and right, but one of them is the box's front.
    orders = ([0, 1, 2, 4, 3], [0, 1, 3, 2, 4]) if two_walls else ([0, 1, 2, 3, 4],)
    padding = ((0, 0), (0, 0), (0, 9))
    weight = np.pad(np.broadcast_to(known**2, shares.shape), padding)
    weights = Weights(segments=0.002, prior=0.0001)
    fits = [_fit(np.pad(shares[..., order], padding), weight, size, segments, weights) for order in orders]
    return min(fits, key=lambda fit: fit[1])[0]


def _fit(
    target: np.ndarray, weight: np.ndarray, size: tuple[int, int], segments: Segments, weights: Weights
) -> tuple[Room, float]:
    centre, diagonal = (np.array(size) - 1) / 2, np.hypot(*size)

    def grid(cells: int) -> _Grid:
        points = (cell_centres(*size, cells, cells).reshape(-1, 3) - (*centre, 0)) / (diagonal, diagonal, 1)
        pooled = [
            cv2.resize(a.astype(np.float32), (cells, cells), interpolation=cv2.INTER_AREA) for a in (target, weight)
        ]
        if cells < len(target):
            pooled[1][..., 8:11] = 0  # Pooling washes the edges out.
        # A logistic step of scale 1.18 σ is the nearest to a Gaussian blur of σ.
        softness = 1.18 * np.hypot(BLUR / len(target), 0.29 * (1 / cells - 1 / len(target))) * np.array(size) / diagonal
        flat_target, flat_weight = (a.reshape(cells**2, -1) for a in pooled)
        fields = points, softness, flat_target, np.sqrt(flat_weight) / cells, np.sqrt(weights.prior)
        return _Grid(*(jnp.asarray(field, jnp.float32) for field in fields))

    ends = np.zeros((_MAX_SEGMENTS, 2, 2))
    ends[: len(segments)] = (segments[:_MAX_SEGMENTS] - centre) / diagonal
    spans = ends[:, 1] - ends[:, 0]
    lengths = np.linalg.norm(spans, axis=1)
    fields = ends.mean(1), spans / np.maximum(lengths, 1e-9)[:, None], np.sqrt(weights.segments * lengths)
    lines = _Lines(*(jnp.asarray(field, jnp.float32) for field in fields))

    solution, cost = _solve(_bank(), grid(10), grid(20), grid(len(target)), lines)
    parameters = np.asarray(solution, float).tolist()
    cx, cy = (centre + diagonal * np.array(parameters[1:3])).tolist()
    camera = Camera(*size, float(diagonal * np.exp(parameters[0])), cx, cy, *parameters[3:_DISTANCES])
    room = Room(camera, (*np.exp(parameters[_DISTANCES:]).tolist(), np.inf))
    least = _SMALLEST_FACE * size[0] * size[1]
    seen = {face for face, polygon in room.face_polygons().items() if polygons.area(polygon) > least}
    return room.keeping(seen).facing_front(), float(cost)


@functools.cache
def _bank() -> Float[np.ndarray, "rooms 11"]:
    rng = np.random.default_rng(0)
    spread = np.array([0.3, 0, 0, 0, 0.22, 0.02, 0.15, 0.4, 0.7, 0.5, 0.7])
    bank = rng.normal(_PRIOR_MEAN, spread, (_BANK_SIZE, len(spread)))
    bank[:, 3] = rng.uniform(-np.pi / 4, np.pi / 4, _BANK_SIZE)
    bank[:, [_DISTANCES + LEFT, _DISTANCES + FRONT + 1]] -= 0.2
    return bank.astype(np.float32)


def _camera(parameters: Parameters) -> tuple[Float[Array, "3 3"], Float[Array, "3 3"]]:
    log_focal, cx, cy, yaw, pitch, roll = parameters[:_DISTANCES]
    return rotation_matrix(yaw, pitch, roll, jnp), ray_matrix(jnp.exp(log_focal), cx, cy, jnp)


def _map_residuals(parameters: Parameters, grid: _Grid) -> Float[Array, " residuals"]:
    """Renders the room softly, from each cell's signed distance to the edges between faces."""
    rotation, rays = _camera(parameters)
    normals = FACE_NORMALS[:BACK] @ rotation
    planes = -normals @ rays * jnp.exp(-parameters[_DISTANCES:, None])
    edges = planes[:, None] - planes[(np.arange(5)[:, None] + np.arange(1, 5)) % 5]
    edges /= jnp.sqrt(jnp.sum((edges[..., :2] * grid.softness) ** 2, -1, keepdims=True) + 1e-12)
    shares = jax.nn.softmax((edges @ grid.points.T).min(1), axis=0).T
    rendered = jnp.concatenate([shares, *room_maps(shares, normals, jnp)], axis=-1)
    prior = grid.prior_weight * (parameters - _PRIOR_MEAN) / _PRIOR_SPREAD
    return jnp.concatenate([((rendered - grid.target) * grid.weight).ravel(), prior])


def _line_residuals(parameters: Parameters, lines: _Lines, tolerance: Array) -> Float[Array, " segments"]:
    """How far each segment is from pointing at a vanishing point. Beyond `tolerance`, a sine, the cost levels off."""
    rotation, _ = _camera(parameters)
    sines = vanishing.sines(rotation, jnp.exp(parameters[0]), lines.middles - parameters[1:3], lines.directions, jnp)
    axis = jnp.abs(sines).argmin(1)
    sine = jnp.take_along_axis(sines, axis[:, None], 1)[:, 0]
    # Furniture may stand at any angle to the walls, but it stands upright, so verticals count for more.
    return lines.weight * jnp.where(axis == 1, 1.5, 1) * sine / jnp.sqrt(sine**2 + tolerance**2)


def _refine(start: Parameters, grid: _Grid, lines: _Lines, tolerances: np.ndarray) -> tuple[Parameters, Array]:
    """One Levenberg-Marquardt step for each tolerance. Returns the parameters and their cost."""

    def step(state: tuple[Parameters, Array], tolerance: Array) -> tuple[tuple[Parameters, Array], Array]:
        def residuals(at: Parameters) -> Array:
            return jnp.concatenate([_map_residuals(at, grid), _line_residuals(at, lines, tolerance)])

        parameters, damping = state
        now, linear = jax.linearize(residuals, parameters)
        jacobian = jax.vmap(linear)(jnp.eye(len(parameters)))
        moved = parameters - jnp.linalg.solve(
            jacobian @ jacobian.T + damping * jnp.eye(len(parameters)), jacobian @ now
        )
        old, new = jnp.sum(now**2), jnp.sum(residuals(moved) ** 2)
        better = new < old
        state = jnp.where(better, moved, parameters), damping * jnp.where(better, 0.3, 6)
        return state, jnp.where(better, new, old)

    (parameters, _), costs = jax.lax.scan(step, (start, jnp.float32(0.02)), jnp.float32(tolerances))
    return parameters, costs[-1]


def _costs(candidates: Float[Array, "rooms 11"], grid: _Grid) -> Float[Array, " rooms"]:
    return jax.vmap(lambda parameters: jnp.sum(_map_residuals(parameters, grid) ** 2))(candidates)


def _sweep_distances(start: Parameters, grid: _Grid) -> Parameters:
    """Tries each face nearer and farther, since a face that is out of view has no gradient to bring it in."""

    def sweep(parameters: Parameters, face: Array) -> tuple[Parameters, None]:
        candidates = parameters + np.linspace(-2.5, 2.5, 41)[:, None] * face
        return candidates[_costs(candidates, grid).argmin()], None

    return jax.lax.scan(sweep, start, jnp.eye(len(start))[_DISTANCES:])[0]


@jax.jit
def _solve(bank: Array, tiny: _Grid, coarse: _Grid, full: _Grid, lines: _Lines) -> tuple[Parameters, Array]:
    def explore(start: Parameters) -> tuple[Parameters, Array]:
        return _refine(start, coarse, lines, np.radians(np.geomspace(10, 3, 8)))

    with jax.default_matmul_precision("highest"):
        found, costs = jax.lax.map(explore, bank[jax.lax.top_k(-_costs(bank, tiny), _STARTS)[1]])
        best = _sweep_distances(found[costs.argmin()], coarse)
        return _refine(best, full, lines, np.radians(np.geomspace(3, 1, 14)))
