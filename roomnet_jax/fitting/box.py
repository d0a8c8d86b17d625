"""The camera and the box that best explain a model's evidence, or a mask, and a photo's line segments."""

import dataclasses
import functools
from collections.abc import Sequence

import cv2
import jax
import numpy as np
from jaxtyping import Float, UInt8

from roomnet_jax.fitting import ceilings, soft_room, solver
from roomnet_jax.fitting.lines import NO_SEGMENTS, Segments
from roomnet_jax.fitting.soft_room import CENTRE, DISTANCES, FOCAL, YAW, Parameters
from roomnet_jax.geometry.camera import cell_centres
from roomnet_jax.geometry.evidence import CameraEstimate, DenseEvidence, Evidence, SceneEvidence
from roomnet_jax.geometry.maps import BLUR, soft_surfaces
from roomnet_jax.geometry.room import Face, Room
from roomnet_jax.geometry.room_types import Surface

# A phone's main camera, level, in an ordinary room. It decides only what the evidence leaves open.
_USUAL = np.array([np.log(0.72), 0, 0, -0.1, 0, 0, 0.3, 0.3, 0.8, 1.2, 0.8])
_USUAL_SPREAD = np.array([0.25, np.inf, np.inf, 0.5, 0.07, 3, 5, 5, 5, 5, 5])
_BANK_SPREAD = np.array([0.3, 0, 0, 0.22, 0.02, 0, 0.15, 0.4, 0.7, 0.5, 0.7])

_BANK_SIZE, _MAX_SEGMENTS = 1500, 256
_TINY, _COARSE, _FINEST = 8, 16, 56  # cells a side
_EDGE_CHANNELS = slice(3, 6)


@dataclasses.dataclass(frozen=True)
class Weights:
    """How much each kind of evidence counts. The defaults were chosen on validation rooms."""

    classes: float = 1.3
    edges: float = 1.3
    normals: float = 1.0
    depth: float = 2.0
    hidden: float = 0.4
    """The share of its weight that a cell loses behind furniture."""
    segments: float = 0.02
    usual: float = 0.0005
    camera: float = 0.001
    """Of a model's own camera, in units of the error that it expects."""
    off_centre: float = 0.025
    """How far from the centre a model must put the principal point for the fit to let it leave."""


@dataclasses.dataclass(frozen=True, eq=False)
class Fit:
    parameters: Parameters
    size: tuple[int, int]
    cost: float
    hessian: Float[np.ndarray, "11 11"]
    """Gauss-Newton's, halved: a small step s adds s·hessian·s to the cost."""
    free: Float[np.ndarray, "11"]
    """0 for a parameter that was given, and 1 for the others."""

    @functools.cached_property
    def room(self) -> Room:
        """Without the faces that are out of view."""
        return self._room_at(self.parameters)

    def with_focal(self, focal: float) -> Fit:
        """For a small change: nothing else moves."""
        parameters = np.array(self.parameters)
        parameters[FOCAL] = np.log(focal / np.hypot(*self.size))
        return dataclasses.replace(self, parameters=parameters)

    def with_distances(self, distances: Sequence[float]) -> Fit:
        """They are in the order of `room`'s. A face at infinity stays where it is."""
        own = Room(self.room.camera, tuple(distances)).turned(-self._quarter_turns).distances[: Face.BACK]
        parameters = np.array(self.parameters)
        parameters[DISTANCES:] = np.where(np.isfinite(own), np.log(own), parameters[DISTANCES:])
        return dataclasses.replace(self, parameters=parameters)

    def deviations(self) -> list[Room]:
        """A room for each direction in which the fit is unsure, moved until the cost rises by a ten-thousandth."""
        free = self.free > 0
        eigenvalues, eigenvectors = np.linalg.eigh(self.hessian[np.ix_(free, free)])
        steps = np.zeros((free.sum(), len(free)))
        steps[:, free] = (eigenvectors * np.sqrt(1e-4 / np.maximum(eigenvalues, 1e-4))).T
        return [self._room_at(self.parameters + step) for step in steps]

    @functools.cached_property
    def _seen(self) -> set[int]:
        return soft_room.seen_faces(soft_room.to_room(self.parameters, self.size))

    @property
    def _quarter_turns(self) -> int:
        return round(float(self.parameters[YAW]) / (np.pi / 2))

    def _room_at(self, parameters: Parameters) -> Room:
        return soft_room.to_room(parameters, self.size).keeping(self._seen).turned(self._quarter_turns)


def fit_box(
    evidence: Evidence,
    size: tuple[int, int],
    segments: Segments = NO_SEGMENTS,
    focal: float | None = None,
    weights: Weights | None = None,
) -> Fit:
    """For a picture of this (width, height). A known `focal` length is in its pixels."""
    if not isinstance(evidence, DenseEvidence):
        return fit_to_mask(evidence.layouts["refined"].draw((160, 160)), size, segments, focal)
    weights, shape = weights or Weights(), evidence.room.classes.shape[:2]
    by_cell = np.ones(shape) - weights.hidden * cv2.resize(evidence.furniture, shape, interpolation=cv2.INTER_AREA)
    depth, depth_weight, camera = np.zeros(shape), 0.0, None
    if isinstance(evidence, SceneEvidence):
        depth, depth_weight, camera = evidence.room_depth, weights.depth, evidence.camera
        if ceilings.slopes(evidence):
            by_cell *= ceilings.without_ceiling(evidence)
    by_channel = [*np.repeat([weights.classes, weights.edges, weights.normals], 3), depth_weight]
    grids = _grids(np.dstack([*evidence.room, depth]), by_cell[..., None] * by_channel, evidence.blur, size)
    return _fit(grids, size, segments, weights, focal, camera)


def fit_to_mask(
    ids: UInt8[np.ndarray, "rows columns"],
    size: tuple[int, int],
    segments: Segments = NO_SEGMENTS,
    focal: float | None = None,
    camera: CameraEstimate | None = None,
) -> Fit:
    """The room that best explains surface ids, with 0 for unknown, that cover a picture of this (width, height)."""
    shares = soft_surfaces(ids, grid=40)
    known = shares.sum(-1, keepdims=True)
    shares /= np.maximum(known, 1e-6)
    by_cell = np.broadcast_to(known**2, shares.shape)
    weights = Weights(segments=0.002, usual=0.0001)
    # Two walls are called left and right, but one of them is the box's front.
    two_walls = not (ids == Surface.FRONT_WALL).any()
    orders = ([0, 1, 2, 4, 3], [0, 1, 3, 2, 4]) if two_walls else ([0, 1, 2, 3, 4],)
    grids = (_grids(shares[..., order], by_cell, BLUR, size) for order in orders)
    fits = (_fit(each, size, segments, weights, focal, camera) for each in grids)
    return min(fits, key=lambda fit: fit.cost)


def _fit(
    grids: tuple[solver.Cells, ...],
    size: tuple[int, int],
    segments: Segments,
    weights: Weights,
    focal: float | None,
    camera: CameraEstimate | None = None,
) -> Fit:
    bank = _bank().copy()
    mean = _USUAL.copy()
    weight = np.sqrt(weights.usual) / _USUAL_SPREAD
    if camera:
        mean[:YAW] = camera.mean
        weight[:YAW] = np.sqrt(weights.camera) / camera.error
        is_centred = np.abs(mean[CENTRE]) < weights.off_centre
        mean[CENTRE][is_centred] = 0
        weight[CENTRE][is_centred] = 0
        bank[:, :YAW] = mean[:YAW]
    if focal:
        bank[:, FOCAL] = np.log(focal / np.hypot(*size))
        weight[FOCAL] = 0

    problem = bank, grids, _lines(segments, size, weights.segments), solver.Prior(mean, weight)
    parameters, cost, hessian = jax.device_get(solver.solve(*jax.tree.map(np.float32, problem)))
    return Fit(parameters.astype(float), size, float(cost), hessian.astype(float), np.sign(weight))


def _grids(target: np.ndarray, weight: np.ndarray, blur: float, size: tuple[int, int]) -> tuple[solver.Cells, ...]:
    side = len(target)

    def pooled(maps: np.ndarray, cells: int) -> np.ndarray:
        pool = cv2.resize(np.eye(side), (side, cells), interpolation=cv2.INTER_AREA)
        return (pool @ np.moveaxis(maps, -1, 0) @ pool.T).reshape(-1, cells**2)

    def grid(cells: int) -> solver.Cells:
        points = _from_centre(cell_centres(*size, cells, cells)[..., :2].reshape(-1, 2), size)
        # A logistic step of scale 1.18 σ is the nearest to a Gaussian blur of σ.
        sigma = np.hypot(blur / side, 0.29 * (1 / cells - 1 / side))
        softness = 1.18 * sigma * np.array(size) / np.hypot(*size)
        cell_weight = np.sqrt(pooled(weight, cells)) / cells
        if cells <= _COARSE and len(cell_weight) > len(Surface):
            cell_weight[_EDGE_CHANNELS] = 0  # Pooling washes the edges out.
        return solver.Cells(points.T, softness, pooled(target, cells), cell_weight)

    return grid(_TINY), grid(_COARSE), grid(side if side <= _FINEST else side // 2)


def _lines(segments: Segments, size: tuple[int, int], weight: float) -> solver.Lines:
    """Padded to one number, so that the fit compiles once."""
    ends = np.zeros((_MAX_SEGMENTS, 2, 2))
    ends[: len(segments)] = _from_centre(segments[:_MAX_SEGMENTS], size)
    spans = ends[:, 1] - ends[:, 0]
    lengths = np.linalg.norm(spans, axis=1)
    return solver.Lines(ends.mean(1), spans / np.maximum(lengths, 1e-9)[:, None], np.sqrt(weight * lengths))


def _from_centre(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return (pixels - (np.array(size) - 1) / 2) / np.hypot(*size)


@functools.cache
def _bank() -> Float[np.ndarray, "rooms 11"]:
    rng = np.random.default_rng(0)
    bank = rng.normal(_USUAL, _BANK_SPREAD, (_BANK_SIZE, len(_USUAL)))
    bank[:, YAW] = rng.uniform(-np.pi / 4, np.pi / 4, _BANK_SIZE)
    bank[:, [DISTANCES + Face.LEFT, DISTANCES + Face.RIGHT]] -= 0.2
    return bank
