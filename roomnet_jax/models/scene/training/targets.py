"""What the network should give for a picture. Each map covers the whole picture, squashed to a square.

Each weight runs from 0, for a cell that has no label, to 1. Directions and depths are as in the network's `Outputs`.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from roomnet_jax.datasets.cameras import barrel_pixels
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.maps import plane_maps
from roomnet_jax.geometry.shell import Planes
from roomnet_jax.io import photos
from roomnet_jax.models.scene.shape import EDGE_BLUR, ROOM_STRIDE, VISIBLE_STRIDE

ANY_FURNITURE = len(Class) + 1
"""In `ClassTargets.classes`: furniture of no named class."""
_OTHER_WEIGHT = 0.35
"""NYUv2's "other" includes whatever nobody labelled, walls among it."""


class RoomTargets(NamedTuple):
    """Of the room as if it were empty."""

    classes: Any
    edges: Any
    normals: Any
    depth: Any
    weight: Any

    @classmethod
    def unknown(cls, side: int) -> RoomTargets:
        grid = side // ROOM_STRIDE
        return cls(_zeros(grid, 3), _zeros(grid, 3), _zeros(grid, 3), _zeros(grid), _zeros(grid))

    @classmethod
    def of_planes(cls, ids: np.ndarray, planes: Planes, camera: Camera, barrel: float = 0) -> RoomTargets:
        """From the plane under each pixel of the square."""
        grid = len(ids) // ROOM_STRIDE
        maps = plane_maps(ids, planes[:, :3] @ camera.rotation, grid, EDGE_BLUR)
        under = planes[ids[ROOM_STRIDE // 2 :: ROOM_STRIDE, ROOM_STRIDE // 2 :: ROOM_STRIDE]]
        approach = -(under[..., :3] * rays(camera, grid, barrel)).sum(-1)
        depth = np.log((under[..., 3] / np.maximum(approach, 1e-3)).clip(0.2, 30)) - camera.log_focal
        return cls(*_halves(*maps, depth, np.ones_like(depth)))

    @classmethod
    def of_teacher(cls, labels: dict[str, np.ndarray], weight: np.ndarray, side: int) -> RoomTargets:
        maps = (labels[f"room_{name}"] for name in ("classes", "edges", "normals", "depth"))
        return cls(*_halves(*(_resized(each, side // ROOM_STRIDE) for each in (*maps, weight))))


class SurfaceTargets(NamedTuple):
    """Of what is visible."""

    normals: Any
    depth: Any
    weight: Any

    @classmethod
    def unknown(cls, side: int) -> SurfaceTargets:
        grid = side // VISIBLE_STRIDE
        return cls(_zeros(grid, 3), _zeros(grid), _zeros(grid))

    @classmethod
    def measured(
        cls, normals: np.ndarray, depth: np.ndarray, camera: Camera, side: int, is_sharp: bool
    ) -> SurfaceTargets:
        """A sensor's edges are rough. They are left out, so that rendered rooms teach all edges."""
        grid = side // VISIBLE_STRIDE
        is_known = _resized(depth > 0, grid) > 0.99
        normals = _resized(normals, grid)
        log_depth = _resized(np.log(depth.clip(0.1, 40)), grid)
        weight = is_known & (np.linalg.norm(normals, axis=-1) > 0.5)
        if not is_sharp:
            is_step = cv2.morphologyEx(log_depth, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 0.12
            flatness = np.interp(np.linalg.norm(cv2.blur(normals, (7, 7)), axis=-1), (0.86, 0.97), (0.2, 1))
            weight = (weight & ~is_step) * flatness
        return cls(*_halves(normals, log_depth - camera.log_focal, weight))

    @classmethod
    def of_teacher(cls, labels: dict[str, np.ndarray], weight: np.ndarray, side: int) -> SurfaceTargets:
        maps = directions.unit(labels["normals"]), labels["depth"], weight
        return cls(*_halves(*(_resized(each, side // VISIBLE_STRIDE) for each in maps)))


class ClassTargets(NamedTuple):
    """The ids have a cell for each pixel, and 0 for unknown."""

    classes: Any
    finishes: Any
    weight: Any

    @classmethod
    def unknown(cls, side: int) -> ClassTargets:
        ids = np.broadcast_to(np.uint8(0), (side, side))
        return cls(ids, ids, _zeros(side // VISIBLE_STRIDE))

    @classmethod
    def labelled(cls, classes: np.ndarray, finishes: np.ndarray, side: int, is_sharp: bool) -> ClassTargets:
        classes, finishes = (photos.resize_ids(each, (side, side)) for each in (classes, finishes))
        weight = np.ones((side, side))
        if not is_sharp:
            weight = _off_outlines(classes, 3) * np.where(classes == Class.OTHER, _OTHER_WEIGHT, 1)
        return cls(classes, finishes, *_halves(_resized(weight, side // VISIBLE_STRIDE)))

    @classmethod
    def of_teacher(cls, labels: dict[str, np.ndarray], weight: np.ndarray, side: int) -> ClassTargets:
        """A teacher that gives no finishes has not learnt sharp outlines either."""
        grid = side // VISIBLE_STRIDE
        classes = _likeliest(labels["classes"], side)
        sureness = np.interp(labels["classes"].max(-1), (0.4, 0.9), (0, 1))
        weight = _resized(weight, grid) * _resized(sureness, grid)
        if "finishes" in labels:
            return cls(classes, _likeliest(labels["finishes"], side) * (classes == Class.WALL), *_halves(weight))
        weight *= _resized(_off_outlines(classes, 9), grid)
        return cls(classes, cls.unknown(side).finishes, *_halves(weight))


def rays(camera: Camera, side: int, barrel: float = 0) -> Float[np.ndarray, "side side 3"]:
    """In the world, at depth 1, for the picture squashed to a square. `barrel` is as in the network's `Outputs`."""
    return cv2.transform(barrel_pixels(camera.size, (side, side), barrel), camera.pixel_to_ray)


def _likeliest(chances: np.ndarray, side: int) -> np.ndarray:
    return (cv2.resize(chances, (side, side)).argmax(-1) + 1).astype(np.uint8)


def _off_outlines(ids: np.ndarray, width: int) -> np.ndarray:
    return cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, np.ones((width, width), np.uint8)) == 0


def _resized(values: np.ndarray, side: int) -> np.ndarray:
    interpolation = cv2.INTER_AREA if min(values.shape[:2]) > side else cv2.INTER_LINEAR
    return cv2.resize(values.astype(np.float32), (side, side), interpolation=interpolation)


def _halves(*maps: np.ndarray) -> list[np.ndarray]:
    """In half precision, so that thousands of pictures stay in memory."""
    return [each.astype(np.float16) for each in maps]


def _zeros(side: int, *channels: int) -> np.ndarray:
    return np.broadcast_to(np.float16(0), (side, side, *channels))
